//! `postroad verify`.

mod clock;
mod inputs;
mod material;
mod real_data;
pub mod traffic;
mod trust_faults;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use postroad_station::{SenderConfig, Split};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox};
use traffic::{AT, Traffic};

/// One field of every message.
pub fn column(run: &Run, key: &str) -> Vec<Value> {
    let lines = run.json_lines();
    lines
        .iter()
        .filter(|line| line["type"] == "message")
        .map(|line| line[key].clone())
        .collect()
}

fn summary(run: &Run) -> Value {
    run.json_lines().pop().unwrap()
}

#[test]
fn each_message_gets_one_line_with_its_final_protection() {
    for (suite, protection) in [
        ("classical", "classical"),
        ("partial:falcon-512", "pq-certificate"),
        ("inline:falcon-512", "pq-certificate"),
        ("hybrid:ml-dsa-44", "pq-message"),
        ("pure:ml-dsa-44", "pq-message"),
    ] {
        let traffic = Traffic::new(suite, 6);
        for input in [
            "air.pcapng",
            "air.hex",
            &format!("air.hex --at {AT}"),
            "air.pcapng --threads 3 --backend library",
        ] {
            let run = traffic
                .sandbox
                .run(&format!("verify {input} --trust trust --json"))
                .exits(0);
            assert_eq!(
                column(&run, "frame"),
                traffic.first_frames(),
                "{suite} {input}"
            );
            assert_eq!(
                column(&run, "protection"),
                [protection; 6],
                "{suite} {input}"
            );
            let summary = summary(&run);
            assert_eq!(
                (&summary["format"], &summary["accepted"]),
                (&json!(1), &json!(6))
            );
            assert_eq!(
                (&summary["frames"], run.stderr.as_str()),
                (&json!(traffic.frames().count()), "")
            );
        }
    }
}

#[test]
fn messages_seconds_apart_keep_their_pieces() {
    let mut config = SenderConfig::default();
    config.mtu = 4000;
    for suite in ["hybrid:ml-dsa-44", "pure:ml-dsa-44"] {
        let traffic = Traffic::with(suite, 8, 3000, config.clone());
        for input in ["air.pcapng", "air.hex"] {
            let run = traffic
                .sandbox
                .run(&format!("verify {input} --trust trust --json --threads 2"))
                .exits(0);
            // The attestation takes the first few messages to arrive.
            assert_eq!(
                column(&run, "protection")[4..],
                ["pq-message"; 4],
                "{suite} {input}"
            );
        }
    }
}

#[test]
fn a_message_that_is_repeated_with_each_piece_counts_once() {
    let mut config = SenderConfig::default();
    config.split = Split::Plain;
    config.repeat_message = true;
    let traffic = Traffic::with("hybrid:ml-dsa-44", 5, 100, config);
    let run = traffic
        .sandbox
        .run("verify air.pcapng --trust trust --require pq-message --json")
        .exits(0);
    assert_eq!(column(&run, "frame"), traffic.first_frames());
}

#[test]
fn a_split_message_that_lacks_a_frame_is_reported_in_its_place() {
    let mut traffic = Traffic::new("pure:ml-dsa-44", 3);
    traffic.messages[1].pop();
    traffic.save();
    for input in ["air.pcapng", "air.hex"] {
        let run = traffic
            .sandbox
            .run(&format!("verify {input} --trust trust --json"))
            .exits(1);
        assert_eq!(
            column(&run, "reason"),
            [Value::Null, json!("malformed"), Value::Null]
        );
        assert_eq!(column(&run, "frame"), traffic.first_frames());
    }
}

#[test]
fn signatures_are_checked_whatever_the_verdict() {
    let mut traffic = Traffic::new("classical", 3);
    traffic.messages[1][0][20] ^= 1;
    traffic.save();
    for (options, reason) in [
        ("", "unknown-issuer"),
        ("--trust trust --at 2027-01-01", "stale"),
    ] {
        let run = traffic
            .sandbox
            .run(&format!("verify air.hex --json {options}"))
            .exits(1);
        assert_eq!(column(&run, "signature"), ["valid", "invalid", "valid"]);
        assert_eq!(column(&run, "reason")[2], reason);
    }
}

#[test]
fn several_files_are_one_stream() {
    let run = Traffic::new("classical", 2)
        .sandbox
        .run("verify air.hex air.pcapng --trust trust --json")
        .exits(1);
    assert_eq!(
        column(&run, "reason"),
        [Value::Null, Value::Null, json!("replay"), json!("replay")]
    );
    assert_eq!(column(&run, "frame"), [1, 2, 1, 2]);
    assert_eq!(column(&run, "file")[2], "air.pcapng");
}

#[test]
fn people_get_examples_sentences_and_totals() {
    let sandbox = Traffic::new("classical", 8).sandbox;
    let text = sandbox
        .run("verify air.hex --trust trust --at 2026-12-02T12:00Z")
        .exits(1)
        .stdout;
    for phrase in [
        "line 1: CAM from ",
        "rejected (stale), signature valid",
        "1 day before reception",
        "and 3 more",
        "0 accepted, 0 undecided, 8 rejected, in 8 frames",
    ] {
        assert!(text.contains(phrase), "no {phrase:?} in {text}");
    }
    let text = sandbox
        .run("verify air.hex --trust trust --all")
        .exits(0)
        .stdout;
    assert!(
        text.contains("line 8: CAM") && text.contains("own generation time"),
        "{text}"
    );
}

#[test]
fn a_cut_capture_gives_its_verdicts_and_a_warning() {
    let sandbox = Traffic::new("classical", 3).sandbox;
    let capture = std::fs::read(sandbox.path("air.pcapng")).unwrap();
    let run = sandbox
        .run_with(
            ["verify", "-", "--trust", "trust", "--json"],
            &capture[..capture.len() - 9],
        )
        .exits(0);
    assert_eq!(column(&run, "verdict"), ["accepted"; 2]);
    assert!(
        run.stderr.contains("standard input: cut off"),
        "{}",
        run.stderr
    );
}

#[test]
fn an_unreadable_file_does_not_cost_the_other_verdicts() {
    let sandbox = Traffic::new("classical", 2).sandbox;
    sandbox.write("slip.hex", sandbox.read("air.hex") + "03zz\n");
    let run = sandbox.run("verify nowhere.pcap slip.hex --trust trust --json");
    assert_eq!(
        column(
            &run.fails_with(&["nowhere.pcap", "slip.hex, line 3"]),
            "verdict"
        ),
        ["accepted"; 2]
    );
}

#[test]
fn wrong_usage_names_the_mend() {
    let sandbox = Sandbox::new();
    sandbox
        .run("verify x --require quantum")
        .fails_with(&["pq-certificate"]);
    sandbox
        .run("verify x --at yesterday")
        .fails_with(&["2026-12-01T12:00:00Z"]);
    sandbox
        .run("verify x --trust nowhere")
        .fails_with(&["nowhere", "no such file"]);
}

#[test]
fn verdicts_on_a_pipe_come_before_its_end() {
    let sandbox = Traffic::new("classical", 1).sandbox;
    let mut command = sandbox.command();
    command
        .args(["verify", "-", "--trust", "trust", "--json"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(sandbox.read("air.hex").as_bytes())
        .unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    assert!(line.contains(r#""verdict":"accepted""#), "{line}");
    assert!(child.wait().unwrap().success());
}
