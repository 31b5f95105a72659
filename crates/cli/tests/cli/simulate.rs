//! `postroad simulate`.

mod answers;
mod bad_input;
#[cfg(unix)]
mod browser;
#[cfg(feature = "audit")]
mod capture;
mod formats;
#[cfg(unix)]
mod in_browser;
#[cfg(unix)]
mod town;

use serde_json::Value;

use crate::support::{Sandbox, test_data};

/// A few vehicles close together, so that a run is quick and everyone hears everyone.
const SMALL: &str = "simulate --vehicles 4 --duration 1.5 --length 200";

fn rows(document: &Value) -> &Vec<Value> {
    document["results"].as_array().unwrap()
}

fn count(value: &Value) -> u64 {
    value
        .as_u64()
        .unwrap_or_else(|| panic!("{value} is no count"))
}

#[test]
fn the_default_compares_six_suites_and_writes_three_files() {
    let sandbox = Sandbox::new();
    sandbox.write("postroad-report/notes.txt", "mine");
    let run = sandbox.run(SMALL).exits(0);
    let document: Value =
        serde_json::from_str(&sandbox.read("postroad-report/results.json")).unwrap();
    let csv = sandbox.read("postroad-report/results.csv");
    let html = sandbox.read("postroad-report/report.html");
    assert_eq!(
        (
            count(&document["format"]),
            rows(&document).len(),
            csv.lines().count()
        ),
        (1, 6, 7)
    );
    let suites = [
        "classical",
        "partial:falcon-512",
        "hybrid:falcon-512",
        "hybrid:ml-dsa-44",
        "tesla:falcon-512+batch",
        "tesla:falcon-512+batch+prompt",
    ];
    for ((suite, row), line) in suites.iter().zip(rows(&document)).zip(csv.lines().skip(1)) {
        assert_eq!(row["suite"], *suite);
        assert!(
            run.stdout.contains(&format!("{suite} delivers")),
            "{}",
            run.stdout
        );
        assert!(html.contains(&format!("<strong>{suite}</strong> delivers")));
        let column = csv
            .split(',')
            .position(|name| name == "bytes_sent")
            .unwrap();
        assert_eq!(
            line.split(',').nth(column).unwrap(),
            row["bytes_sent"].to_string()
        );
    }
    // 2420 bytes of signature, ten times a second, are more than ETSI's 3% of the channel.
    assert!(
        run.stdout.contains("Does not fit: hybrid:ml-dsa-44"),
        "{}",
        run.stdout
    );
    assert!(
        run.stdout.contains("Fits:         partial:falcon-512"),
        "{}",
        run.stdout
    );
    assert_eq!(sandbox.read("postroad-report/notes.txt"), "mine");
}

#[test]
fn json_has_the_keys_that_scripts_rely_on() {
    let document = Sandbox::new()
        .run(&format!("{SMALL} --suite Hybrid:Falcon-512 --json"))
        .exits(0)
        .json();
    let keys = "vehicles messages_sent frames_sent bytes_sent airtime_s largest_frame_bytes channel_busy_ratio \
        by_distance/0/from_m by_distance/0/to_m by_distance/0/frame_ratio by_distance/0/message_ratio \
        accepted/classical accepted/pq-certificate accepted/pq-message accepted_by_legacy lost/collision \
        latency_ms/p50 latency_ms/p95 latency_ms/p99 time_to_pq_ms/p50 time_to_pq_ms/p95 \
        time_to_pq_near_ms/p50 time_to_pq_near_ms/p95";
    for key in keys.split_whitespace() {
        assert!(
            document
                .pointer(&format!("/results/0/{key}"))
                .is_some_and(Value::is_number),
            "{key}"
        );
    }
    assert_eq!(rows(&document)[0]["radio"], "its-g5");
}

#[test]
fn one_seed_gives_the_same_files() {
    let sandbox = Sandbox::new();
    let files = |options: &str| {
        sandbox
            .run(&format!(
                "{SMALL} --suite partial:falcon-512 --loss 0.2 --runs 2 --out o {options}"
            ))
            .exits(0);
        ["o/results.json", "o/results.csv", "o/report.html"].map(|name| sandbox.read(name))
    };
    let first = files("--seed 5 --threads 1");
    assert!(first == files("--seed 5 --threads 2"));
    assert!(first[1] != files("--seed 9")[1]);
}

#[test]
fn flags_override_a_file_and_the_printed_scenario_repeats_them() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.toml",
        "\u{feff}vehicles = 7\r\nseed = 3\r\n\r\n[road]\r\nlayout = 'bench'\r\n",
    );
    let printed = sandbox.run("simulate --scenario a.toml --seed 4 --max-busy 0.5 --set road.lanes=2 --print-scenario").exits(0);
    for line in [
        "vehicles = 7",
        "seed = 4",
        "max_busy_ratio = 0.5",
        "lanes = 2",
        "ideal = true",
    ] {
        assert!(
            printed.stdout.lines().any(|printed| printed == line),
            "{line}"
        );
    }
    let again = sandbox.run_with(
        ["simulate", "--scenario", "-", "--print-scenario"],
        &printed.stdout_bytes,
    );
    assert_eq!(again.exits(0).stdout, printed.stdout);
}

#[test]
fn a_trace_as_a_spreadsheet_saves_it_gives_the_same_results() {
    let sandbox = Sandbox::new();
    for (name, y) in [("0.csv", 0.5), ("1.csv", 40.5)] {
        let clean: String = (0..10).map(|x| format!("{x},{y},0,36,90\n")).collect();
        let saved = clean
            .replace(',', ";")
            .replace('.', ",")
            .replace('\n', "\r\n\r\n");
        sandbox.write(&format!("clean/t/{name}"), &clean);
        sandbox.write(
            &format!("saved/t/{name}"),
            format!("\u{feff}My drive\r\nx;y;z;speed;heading\r\n{saved}"),
        );
    }
    let run = |folder| {
        sandbox
            .run(&format!(
                "simulate --trace {folder}/t --suite classical --json"
            ))
            .exits(0)
            .json()
    };
    let clean = run("clean");
    let saved = run("saved");
    assert_eq!(clean["results"], saved["results"]);
    assert_eq!(rows(&clean)[0]["messages_sent"], 20);
    assert!(
        clean["notes"]
            .to_string()
            .contains("x and y in metres, a line every 0.1 s")
    );
}

#[test]
fn a_suite_gets_no_verdict_where_classical_fails_too() {
    let run = Sandbox::new()
        .run(&format!(
            "{SMALL} --suite classical,partial:ml-dsa-44 --loss 1"
        ))
        .exits(0);
    assert!(
        run.stdout.contains("No verdict:   partial:ml-dsa-44"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_capacity_search_and_forgers_have_their_tables() {
    let sandbox = Sandbox::new();
    let run = sandbox.run("simulate --raw-frames 2x1400 --scenario line --duration 0.3 --min-delivery 0 --max-busy 0.2 --max-vehicles 64").exits(0);
    assert!(
        run.stdout.contains("Most vehicles") && run.stdout.contains("busy-ratio"),
        "{}",
        run.stdout
    );
    assert!(
        sandbox
            .read("postroad-report/report.html")
            .contains("id=\"capacity\"")
    );
    let run = sandbox
        .run(&format!(
            "{SMALL} --suite partial:falcon-512 --forger-share 0.25 --set forgers.break_after_s=0.5"
        ))
        .exits(0);
    assert!(run.stdout.contains("broken real tickets"), "{}", run.stdout);
    assert!(
        sandbox
            .read("postroad-report/report.html")
            .contains("id=\"forgeries\"")
    );
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn a_sumo_export_runs_in_every_mode() {
    let modes = [
        ("partial", "pq-certificate"),
        ("hybrid", "pq-message"),
        ("inline", "pq-certificate"),
        ("pure", "pq-message"),
    ];
    let mut expected = vec![("classical".to_owned(), "classical")];
    for algorithm in ["falcon-512", "ml-dsa-44"] {
        expected.extend(modes.map(|(mode, level)| (format!("{mode}:{algorithm}"), level)));
    }
    let trace = test_data("traces/highway.fcd.xml");
    let mut arguments = vec![
        "simulate",
        "--json",
        "--duration",
        "2",
        "--trace",
        trace.to_str().unwrap(),
    ];
    arguments.extend(expected.iter().flat_map(|(suite, _)| ["--suite", suite]));
    let document = Sandbox::new().run_with(arguments, b"").exits(0).json();
    assert_eq!(rows(&document).len(), 9);
    for (row, (suite, level)) in rows(&document).iter().zip(&expected) {
        assert_eq!(
            (&row["suite"], count(&row["vehicles"])),
            (&suite.as_str().into(), 50)
        );
        assert!(count(&row["largest_frame_bytes"]) <= 1428, "{suite}");
        let reached = ["pq-message", "pq-certificate", "classical"]
            .into_iter()
            .find(|level| count(&row["accepted"][level]) > 0);
        assert_eq!(reached, Some(*level), "{suite}");
    }
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn v2verifiers_own_traces_get_the_reading_that_makes_sense() {
    for (name, reading) in [
        (
            "pq-v2verifier_0.csv",
            "x and y in metres, a line every 0.1 s",
        ),
        (
            "v2verifier_coordinate_trace.csv",
            "latitude and longitude in degrees, lines as waypoints",
        ),
    ] {
        let trace = test_data("traces").join(name);
        let run = Sandbox::new()
            .run_with(
                [
                    "simulate",
                    "--suite",
                    "classical",
                    "--trace",
                    trace.to_str().unwrap(),
                ],
                b"",
            )
            .exits(0);
        assert!(run.stdout.contains(reading), "{}", run.stdout);
    }
}

#[test]
fn messages_that_were_never_signed_do_not_count_as_on_the_air() {
    let profile =
        br#"{"results": [{"algorithm": "ecdsa-p256", "operation": "sign", "mean_us": 450000},
        {"algorithm": "ecdsa-p256", "operation": "verify", "mean_us": 45}]}"#;
    let sandbox = Sandbox::new();
    let arguments =
        "simulate --suite classical --vehicles 3 --length 100 --duration 2 --device - --out o";
    let run = sandbox.run_with(arguments.split(' '), profile).exits(0);
    let document: serde_json::Value =
        serde_json::from_str(&sandbox.read("o/results.json")).unwrap();
    let count = |key: &str| document["results"][0][key].as_f64().unwrap();
    assert_eq!(
        [count("messages_sent"), count("messages_unsigned")],
        [60.0, 48.0]
    );
    let per_message = format!(" {:.0} ", count("bytes_sent") / 12.0);
    assert!(run.stdout.contains(&per_message), "{}", run.stdout);
}
