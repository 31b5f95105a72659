//! Scenarios, traces, sweeps, devices and requirements.

use crate::support::Sandbox;

/// Each line of shell is refused with its phrase, and leaves no file behind.
#[track_caller]
fn refuses(sandbox: &Sandbox, cases: &[(&str, &str)]) {
    let files = || sandbox.path("").read_dir().unwrap().count();
    let before = files();
    for (line, phrase) in cases {
        sandbox.capped(line).fails_with(&[phrase]);
        assert_eq!(files(), before, "{line}");
    }
}

#[test]
fn absurd_numbers_are_refused_by_their_flag() {
    let sandbox = Sandbox::new();
    for (command, flags) in [
        (
            "simulate",
            "vehicles duration warm-up length payload mtu loss redundancy pseudonym-change",
        ),
        (
            "simulate",
            "legacy-share forger-share cores min-delivery max-latency max-busy max-vehicles",
        ),
        ("simulate", "runs threads trace-step"),
        (
            "simulate",
            "roadside-units denm-rate perception-share stale-share",
        ),
        ("simulate", "latency-budget clock-bound trace-start"),
        (
            "plan",
            "sales sales-growth vehicle-lifetime start-year update-years",
        ),
        (
            "plan",
            "updatable-share tolerated-loss latency-budget threads",
        ),
        ("sweep s.toml", "threads"),
        ("assess", "cores arrivals deadline"),
        ("bench algorithms", "budget"),
        ("bench verify", "keys rounds"),
        ("bench receive", "senders messages threads rounds revoked"),
        ("bench split", "mtu senders messages threads"),
    ] {
        for flag in flags.split(' ') {
            for value in ["-1", "NaN", "inf", "4294967296", "18446744073709551615"] {
                let line = format!("postroad {command} --{flag}={value}");
                refuses(&sandbox, &[(&line, &format!("--{flag}"))]);
            }
        }
    }
}

#[test]
fn settings_that_are_endless_huge_or_deep_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("lists.toml", format!("x = {}", "[".repeat(500_000)));
    sandbox.write("keys.toml", format!("grid{} = 1", ".a".repeat(400_000)));
    sandbox.write(
        "wide.toml",
        format!("grid.seeds = [{}]", "1,".repeat(100_000)),
    );
    sandbox.write(
        "lists.json",
        format!("{{\"notes\": {}", "[".repeat(500_000)),
    );
    sandbox.write("name.toml", format!("name = '{}'", "n".repeat(256)));
    let deep_key = format!("postroad simulate --set road{}=1", ".a".repeat(50_000));
    refuses(
        &sandbox,
        &[
            ("postroad simulate --scenario /dev/zero", "larger than"),
            ("postroad simulate --device /dev/zero", "larger than"),
            ("yes | postroad sweep -", "larger than"),
            ("postroad plan --config /dev/zero", "larger than"),
            ("postroad plan --config lists.toml", "lists.toml"),
            ("yes | postroad plan -", "save this one to a file"),
            (
                "postroad plan --quantum-years $(seq -s, 2030 2042)",
                "at most 12",
            ),
            ("postroad assess --requirements /dev/zero", "larger than"),
            ("postroad simulate --scenario lists.toml", "lists.toml"),
            ("postroad assess --requirements lists.toml", "lists.toml"),
            ("postroad assess --device lists.json", "lists.json"),
            ("postroad sweep keys.toml", "keys.toml"),
            ("postroad sweep wide.toml", "the most is 20000"),
            ("postroad simulate --scenario name.toml", "255 characters"),
            (&deep_key, "--set road.a:"),
        ],
    );
}

#[test]
fn a_trace_without_an_end_or_a_shape_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("commas.csv", ",".repeat(2 << 20));
    sandbox.write("s.toml", "settings.trace = '/dev/zero'\n[grid]");
    let export = |rest| format!("(echo '<fcd-export>'; {rest}) | postroad simulate --trace -");
    refuses(
        &sandbox,
        &[
            ("postroad simulate --trace /dev/zero", "not text"),
            ("postroad sweep s.toml", "ordinary file"),
            ("postroad simulate --trace commas.csv", "longer than 1 MiB"),
            ("yes 1,2 | postroad simulate --trace -", "256 MiB"),
            (&export("yes"), "longer than 1 MiB"),
            (&export("yes '<a>'"), "nested too deeply"),
        ],
    );
}

#[test]
fn a_town_or_a_sample_of_traffic_without_an_end_is_refused() {
    let city = "--scenario city --set road.length_m=1e7 --set road.block_m=20";
    let long_element = "\"<a b='$(printf %9000s)'/>\"";
    refuses(
        &Sandbox::new(),
        &[
            (
                "postroad simulate --buildings /dev/zero",
                "longer than 1 MiB",
            ),
            (
                &format!("yes {long_element} | postroad simulate --buildings /dev/stdin"),
                "no <poly> in 256 MiB",
            ),
            (&format!("postroad simulate {city}"), "200 blocks"),
            ("postroad simulate --traffic /dev/zero", "not a pcap"),
        ],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn work_that_cannot_fit_is_refused_with_an_estimate_and_a_mend() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        "settings.road.length_m = 41700\ngrid.vehicles = [2, 5000]",
    );
    for (command, mend) in [
        (
            "simulate --suite classical --vehicles 5000 --length 41700 --duration 1",
            "fewer vehicles",
        ),
        ("simulate --runs 10000", "fewer runs"),
        (
            "simulate --duration 86400 --pseudonym-change 1",
            "pseudonyms less often",
        ),
        ("sweep s.toml", "vehicles = 5000"),
        (
            "bench receive --suite hybrid:ml-dsa-44 --messages 3000",
            "fewer senders",
        ),
    ] {
        let run = sandbox.capped(&format!("postroad {command}"));
        run.fails_with(&["needs about", "1024 MiB that `ulimit -v` allows", mend]);
    }
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_outgrows_its_estimate_stops_in_good_order() {
    // These frames are made far faster than they can be sent, and queue up.
    let line = "postroad simulate --scenario bench --raw-frames 64x65000 --duration 20";
    refuses(&Sandbox::new(), &[(line, "has run out of the 1024 MiB")]);
}

#[test]
#[cfg(target_os = "linux")]
fn threads_give_way_to_memory() {
    let sandbox = Sandbox::new();
    let line = "simulate --raw-frames 1x100 --vehicles 3 --duration 0.5 --runs 1024 --json";
    let crowded = sandbox.capped(&format!("postroad {line} --threads 1024"));
    assert_eq!(crowded.exits(0).json()["results"][0]["runs"], 1024);
}

#[test]
fn toml_that_nests_by_brackets_and_dots_together_is_refused() {
    let sandbox = Sandbox::new();
    let level = format!("{{{}a=", "a.".repeat(70));
    sandbox.write(
        "deep.toml",
        format!("a = {}1{}", level.repeat(70), "}".repeat(70)),
    );
    for command in ["simulate --scenario", "sweep", "assess --requirements"] {
        let line = format!("postroad {command} deep.toml");
        refuses(&sandbox, &[(&line, "line 1: nested more than 16 levels")]);
    }
}
