//! Other people's captures, certificates and lists, and the receiver cases, against their known answers.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;

use serde_json::{Value, json};

use super::column;
use crate::support::{Run, Sandbox, test_data};

/// Words that start with `@` are paths in the test data.
fn run(arguments: &str) -> Run {
    let argument = |word: &str| {
        word.strip_prefix('@')
            .map_or(OsString::from(word), |name| test_data(name).into())
    };
    Sandbox::new().run_with(arguments.split_whitespace().map(argument), b"")
}

fn expected(prefix: &str) -> BTreeMap<String, Value> {
    let mut all: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(test_data("expected.json")).unwrap()).unwrap();
    all.retain(|name, _| name.starts_with(prefix));
    assert!(!all.is_empty());
    all
}

fn tally<'a>(values: impl IntoIterator<Item = &'a Value>) -> Value {
    let mut counts = BTreeMap::<&str, u64>::new();
    values
        .into_iter()
        .filter_map(Value::as_str)
        .for_each(|value| *counts.entry(value).or_default() += 1);
    json!(counts)
}

fn ids(holder: &Value) -> impl Iterator<Item = &str> {
    let certificates = holder["certificates"].as_array().into_iter().flatten();
    certificates.map(|certificate| certificate["hashed_id8"].as_str().unwrap())
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn every_case_gives_its_answer() {
    let table = fs::read_to_string(test_data("cases/cases.tsv")).unwrap();
    assert!(table.lines().count() > 30);
    for row in table.lines().skip(1) {
        let [case, level, answer] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        for backend in ["tuned", "library"] {
            let run = run(&format!(
                "verify @cases/{case}.hex --trust @cases/trust --at 2026-12-01T12:00:00Z --require {level} --backend {backend} --json"
            ));
            let key = if answer == "accepted" {
                "verdict"
            } else {
                "reason"
            };
            assert_eq!(
                column(&run, key).last(),
                Some(&json!(answer)),
                "{case}: {}",
                run.stdout
            );
            run.exits((answer != "accepted").into());
        }
    }
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn captures() {
    for (name, expected) in expected("captures/") {
        let verified = run(&format!("verify @{name} --json")).exits(1);
        let mut lines = verified.json_lines();
        assert_eq!(lines.pop().unwrap()["frames"], expected["frames"], "{name}");
        lines.retain(|line| line["reason"] != "unsigned");
        assert_eq!(lines.len(), expected["signed"], "{name}");
        assert_eq!(
            tally(lines.iter().map(|line| &line["signature"])),
            expected["signatures"],
            "{name}"
        );

        let inspected = run(&format!("inspect @{name} --json")).exits(0).json();
        let frames = inspected["frames"].as_array().unwrap();
        assert_eq!(
            tally(frames.iter().map(|frame| &frame["signer_form"])),
            expected["signer"],
            "{name}"
        );
        let carried: BTreeSet<_> = frames.iter().flat_map(ids).collect();
        assert_eq!(
            carried,
            expected["certificates"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(Value::as_str)
                .collect(),
            "{name}"
        );

        let capture = postroad_capture::Capture::open(test_data(&name)).unwrap();
        let signed_part = |frame: postroad_capture::Frame| {
            let (message, _) =
                postroad_wire::Ieee1609Dot2Data::decode(frame.body.for_receiver()?).unwrap();
            Some(message.signed()?.tbs_data.to_vec())
        };
        let distinct: BTreeSet<_> = capture
            .map(Result::unwrap)
            .filter_map(signed_part)
            .collect();
        assert_eq!(distinct.len(), expected["distinct"], "{name}");
    }
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn certificates_and_lists() {
    let all = expected("certificates/");
    for (name, expected) in &all {
        // Everything above it, and nothing else.
        let (mut trust, mut above) = (
            String::new(),
            expected.get("signer").unwrap_or(&expected["issuer"]),
        );
        while let Some((file, issuer)) = all.iter().find(|(_, other)| other["hashedId8"] == *above)
        {
            trust += &format!(" --trust @{file}");
            above = &issuer["issuer"];
        }
        let verified = run(&format!("verify @{name} --json{trust}"));
        assert_eq!(
            column(&verified, "signature"),
            [expected["signature"].clone()],
            "{name}"
        );
        if expected["signature"] == "invalid" {
            assert_eq!(
                column(&verified.exits(1), "verdict"),
                ["rejected"],
                "{name}"
            );
        }

        let inspected = run(&format!("inspect @{name} --json")).exits(0).json();
        if expected.get("signer").is_some() {
            assert_eq!(
                (&inspected["signer"], &inspected["entries"]),
                (&expected["signer"], &expected["entries"]),
                "{name}"
            );
            assert_eq!(
                json!(ids(&inspected).collect::<Vec<_>>()),
                expected["certificates"],
                "{name}"
            );
        } else {
            let algorithm = match expected["curve"].as_str().unwrap() {
                "P-256" => "ecdsa-p256",
                "bp256" => "ecdsa-brainpool-p256",
                _ => "ecdsa-brainpool-p384",
            };
            assert_eq!(inspected["algorithm"], algorithm, "{name}");
            assert_eq!(
                (&inspected["hashed_id8"], &inspected["issuer"]),
                (&expected["hashedId8"], &expected["issuer"]),
                "{name}"
            );
        }
    }
}
