//! What the first release wrote must stay readable. The samples are never made anew.
//!
//! `today.pcapng` has six classical CAMs of two vehicles, and `migrated` is its migration to `hybrid:falcon-512`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use postroad_audit::migrate::{Migration, Settings};
use postroad_audit::verify::{Options, Verifier};
use postroad_capture::{Capture, Frame};
use postroad_pki::files::load_trust;
use postroad_station::{Protection, SenderConfig};
use postroad_wire::{Psid, Time64};
use serde_json::Value;

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/samples")
        .join(name)
}

fn frames(name: &str) -> Vec<Frame> {
    let mut capture = Capture::open(sample(name)).unwrap();
    let frames = capture.by_ref().map(Result::unwrap).collect();
    assert_eq!(capture.warnings(), []);
    frames
}

#[test]
fn a_stored_migration_verifies_at_its_protection() {
    let trust = load_trust([sample("migrated/trust")]).unwrap();
    assert_eq!((trust.items.len(), trust.warnings), (4, vec![]));
    let mut verifier = Verifier::new(trust.store, &Options::default()).unwrap();
    let file = Arc::from(Path::new("sample"));
    for frame in frames("migrated/migrated.pcapng") {
        verifier.feed(&file, &frame);
    }
    verifier.finish();
    let verdicts: Vec<_> = std::iter::from_fn(|| verifier.poll())
        .map(|record| (record.result, record.psid, record.generation_time))
        .collect();
    let expected: Vec<_> = frames("today.pcapng")
        .iter()
        .map(|frame| (Ok(Protection::PqMessage), Some(Psid::CAM), frame.time))
        .collect();
    assert_eq!((verdicts.len(), verdicts), (6, expected));
}

/// Later releases may add keys.
fn assert_keeps(stored: &Value, present: &Value, path: &str) {
    let Some(object) = stored.as_object() else {
        return assert_eq!(stored, present, "{path}");
    };
    for (key, value) in object {
        assert_keeps(value, &present[key], &format!("{path}.{key}"));
    }
}

#[test]
fn stored_results_keep_their_keys_and_meaning() {
    let settings = Settings {
        key_margin: None,
        suite: "hybrid:falcon-512".parse().unwrap(),
        mtu: None,
        sender: SenderConfig::default(),
    };
    let mut migration = Migration::new(settings, std::io::sink(), Time64(0)).unwrap();
    for frame in frames("today.pcapng") {
        migration.add(&frame).unwrap();
    }
    let mut present = serde_json::to_value(migration.finish().unwrap().summary).unwrap();
    present["format"] = 1.into();
    let stored = std::fs::read(sample("migrated/results.json")).unwrap();
    assert_keeps(&serde_json::from_slice(&stored).unwrap(), &present, "");
}
