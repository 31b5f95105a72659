//! Today's stack against the published vectors in docs/vectors/.
//!
//! They are also the kept samples of version 1 of the trailer and the attestation. A change that
//! fails here breaks other people's implementations, and is not mended by generating them again.

mod derive;
mod derive_hashes;
mod sequences;

use std::process::Command;

use postroad_crypto::hash::sha256;
use postroad_station::Reassembler;
use postroad_station::encryption::decrypt_reply;
use postroad_wire::attestation::Attestation;
use postroad_wire::trailer::{self, Entry, Trailer};
use serde_json::Value;
use sha3::{Digest, Sha3_256};

use derive::{Addressee, Holder, bytes, items, parts, text};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// The files with a PKI and its traffic.
const MODES: [&str; 8] = [
    "classical",
    "partial",
    "hybrid-falcon",
    "hybrid-ml-dsa",
    "inline",
    "pure",
    "batch",
    "tesla",
];

fn load(name: &str) -> Value {
    let json = std::fs::read(format!("{REPOSITORY}/docs/vectors/{name}.json")).unwrap();
    let file: Value = serde_json::from_slice(&json).unwrap();
    assert_eq!(file["format"], 1);
    file
}

#[test]
fn every_derived_value_comes_out_the_same() {
    for name in MODES
        .into_iter()
        .chain(["trailers", "trailers-tesla", "encryption"])
    {
        let published = load(name);
        let mut again = published.clone();
        let lists = again.as_object_mut().unwrap().values_mut();
        let cases = lists.filter_map(Value::as_array_mut).flatten();
        let removed = cases.filter_map(|case| case.as_object_mut()?.remove("derived"));
        assert!(removed.count() >= 3, "{name}");
        derive::fill(&mut again);
        for (key, cases) in published.as_object().unwrap() {
            for (published, again) in items(cases).iter().zip(items(&again[key])) {
                assert_eq!(published, again, "{name}: {}", published["name"]);
            }
        }
    }
}

#[test]
fn attestations_and_trailers_are_written_as_published() {
    let mut attestations = 0;
    let mut trailers = 0;
    for file in MODES.map(load) {
        for entry in items(&file["certificates"]) {
            if let Some(read) = Holder::named(&file, entry["name"].as_str().unwrap()).attestation {
                let written = Attestation::assemble(read.claims(), read.signature()).unwrap();
                assert_eq!(text(written.as_bytes()), entry["attestation"]);
                attestations += 1;
            }
        }
        let sent = items(&file["sequences"])
            .iter()
            .filter(|it| it.get("sender").is_some());
        for frame in sent.flat_map(|sequence| items(&sequence["frames"])) {
            let frame = bytes(&frame["frame"]);
            let (message, read) = parts(&frame);
            let entries: Vec<Entry> = read.iter().flat_map(Trailer::entries).collect();
            let mut written = message.to_vec();
            trailer::append(&mut written, &entries);
            assert_eq!(written, frame);
            trailers += usize::from(read.is_some());
        }
    }
    assert!(
        attestations >= 9 && trailers >= 30,
        "{attestations}, {trailers}"
    );
}

#[test]
fn any_sufficient_pieces_rebuild_each_object_and_fewer_do_not() {
    let file = load("splits");
    assert_eq!(items(&file["objects"]).len(), 6);
    for case in items(&file["objects"]) {
        let frames: Vec<_> = items(&case["frames"]).iter().map(bytes).collect();
        let needed = case["needed"].as_u64().unwrap() as u32;
        let object = bytes(&case["object"]);
        for choice in (0..1u32 << frames.len()).filter(|choice| choice.count_ones() == needed) {
            let mut reassembler = Reassembler::default();
            let chosen = (0..frames.len()).rev().filter(|at| choice >> at & 1 == 1);
            let steps = chosen.map(|at| {
                let piece = parts(&frames[at]).1.unwrap().pieces().next().unwrap();
                assert_eq!(piece.object.check, sha256(&[&object])[..3]);
                reassembler.add(&piece)
            });
            let mut expected = vec![None; needed as usize - 1];
            expected.push(Some(object.clone()));
            assert!(steps.eq(expected), "{}: {choice:b}", case["name"]);
        }
    }
}

#[test]
fn each_scheme_decrypts_its_message_and_reply_under_the_documented_key() {
    let file = load("encryption");
    assert_eq!(items(&file["encryptions"]).len(), 8);
    for case in items(&file["encryptions"]) {
        let to = Addressee::of(case);
        let derived = &case["derived"];
        let opened = to.decrypt(&case["message"]).unwrap();
        assert_eq!(opened.scheme, to.scheme);
        assert_eq!(text(&opened.plaintext), case["plaintext"]);
        if to.scheme.is_post_quantum() {
            let key = Sha3_256::digest(bytes(&derived["key_input"]));
            assert_eq!(key[..], *opened.key.as_bytes(), "{}", to.scheme);
        }
        let answer = decrypt_reply(&bytes(&case["reply"]), &opened.key).unwrap();
        assert_eq!(text(&answer), case["reply_plaintext"]);
        for damaged in items(&case["undecryptable"]) {
            assert!(
                to.decrypt(&damaged["message"]).is_none(),
                "{}",
                damaged["name"]
            );
        }
    }
}

#[test]
#[ignore = "needs Java and Bouncy Castle"]
fn an_implementation_of_the_manual_agrees_with_every_vector() {
    let jars =
        std::env::var("POSTROAD_BC_CLASSPATH").expect("POSTROAD_BC_CLASSPATH names the jars");
    let run = |command: &mut Command| {
        let output = command.output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    };
    let classes = tempfile::tempdir().unwrap();
    let sources = format!("{REPOSITORY}/interop/bouncy-castle/vectors");
    run(Command::new("javac")
        .args(["-cp", &jars, "-sourcepath", &sources, "-d"])
        .arg(classes.path())
        .arg(format!("{sources}/CheckVectors.java")));
    let classpath = format!("{jars}:{}", classes.path().display());
    let folder = format!("{REPOSITORY}/docs/vectors");
    let report = run(Command::new("java").args(["-cp", &classpath, "CheckVectors", &folder]));

    let mut names = [
        &MODES[..],
        &["encryption", "splits", "trailers", "trailers-tesla"],
    ]
    .concat();
    names.sort_unstable_by_key(|name| format!("{name}.json"));
    let line = |name: &&str| {
        let file = load(name);
        let cases: usize = file
            .as_object()
            .unwrap()
            .values()
            .map(|it| items(it).len())
            .sum();
        format!("{name}.json: {cases} cases agree\n")
    };
    assert_eq!(report, names.iter().map(line).collect::<String>());
}
