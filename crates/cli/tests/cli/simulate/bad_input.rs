//! A fault is named, the exit status is 2, and nothing is half-written.

use crate::support::Sandbox;

#[test]
fn a_bad_file_is_named_with_its_line_and_leaves_no_report() {
    let export = "<fcd-export>\n<timestep time=\"0\">\n<vehicle id=\"a\" x=\"1\" y=\"2\"/>\n<vehicle id=\"b\" x=";
    for (flag, name, content, phrases) in [
        (
            "--scenario",
            "a.toml",
            "seed = 1\nvehicels = 5\n",
            ["a.toml, line 2", "vehicles"],
        ),
        (
            "--scenario",
            "a.toml",
            "\n\nloss = 1.5\n",
            ["a.toml, line 3", "from 0 to 1"],
        ),
        (
            "--scenario",
            "a.toml",
            "\nsuites = ['hybrid:rsa']\n",
            ["a.toml, line 2", "falcon-512"],
        ),
        (
            "--scenario",
            "a.toml",
            "\ndevice = 'abacus'\n",
            ["a.toml, line 2", "rpi4"],
        ),
        (
            "--scenario",
            "a.toml",
            "seed = 1\nsuites = [\"classi",
            ["a.toml, line 2", "unclosed"],
        ),
        ("--trace", "t.xml", export, ["t.xml, line 4", "cut off"]),
        (
            "--trace",
            "t.csv",
            "1,2,0,0,90\n\n2,2,0,0,90\n3,2",
            ["t.csv, line 4", "cut off"],
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, content);
        let run = sandbox
            .run(&format!("simulate {flag} {name} --json"))
            .fails_with(&phrases);
        assert!(
            run.stdout.is_empty() && !sandbox.path("postroad-report").exists(),
            "{content}"
        );
    }
}

#[test]
fn a_bad_flag_is_named_with_what_would_be_right() {
    let sandbox = Sandbox::new();
    for (flags, phrases) in [
        ("--vehicles 0", ["--vehicles is 0", "from 1"]),
        ("--duration -1", ["--duration is -1", "from 0.1"]),
        (
            "--legacy-share NaN",
            ["--legacy-share is NaN", "from 0 to 1"],
        ),
        ("--min-delivery 80", ["--min-delivery is 80", "from 0 to 1"]),
        ("--radio wifi", ["wifi", "lte-v2x"]),
        ("--scenario motorway", ["motorway", "junction"]),
        ("--set road.lane=2", ["--set road.lane", "lanes"]),
        ("--pcap a.pcapng", ["--pcap", "single suite"]),
        ("--trace absent.xml", ["absent.xml", "no such file"]),
    ] {
        sandbox
            .run(&format!("simulate {flags}"))
            .fails_with(&phrases);
    }
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn a_failed_run_keeps_the_last_report() {
    let sandbox = Sandbox::new();
    sandbox.write("out/report.html", "old");
    sandbox.write("out/results.csv/in-the-way", "");
    sandbox
        .run(&format!("{} --suite classical --out out", super::SMALL))
        .fails_with(&["results.csv", "folder"]);
    assert_eq!(sandbox.read("out/report.html"), "old");
    assert_eq!(sandbox.path("out").read_dir().unwrap().count(), 2);
}

#[test]
#[cfg(unix)]
fn ctrl_c_stops_a_long_run_and_leaves_nothing() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let sandbox = Sandbox::new();
    let arguments =
        "simulate --suite classical --vehicles 100 --duration 80000 --pcap a.pcapng".split(' ');
    let mut child = sandbox
        .command()
        .args(arguments)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines();
    let warning = stderr.next().unwrap().unwrap();
    Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(warning.starts_with("This will take about"), "{warning}");
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn trust_files_replace_an_earlier_runs_but_never_a_pkis() {
    let sandbox = Sandbox::new();
    let simulate = |options: &str| {
        sandbox.run(&format!(
            "simulate --vehicles 2 --duration 0.2 --pcap a.pcapng {options}"
        ))
    };
    simulate("--suite partial:ml-dsa-44 --out o").exits(0);
    assert!(sandbox.path("o/trust/root.att").exists());
    simulate("--suite classical --out o").exits(0);
    assert_eq!(sandbox.path("o/trust").read_dir().unwrap().count(), 2);

    sandbox.write("pki/trust/root.oer", "mine");
    simulate("--suite classical --out pki").fails_with(&["trust", "another --out"]);
    assert_eq!(sandbox.read("pki/trust/root.oer"), "mine");
}
