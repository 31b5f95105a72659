//! `postroad sign`.

use postroad_wire::{Ieee1609Dot2Data, Time64};

use crate::pki::with_tickets;
use crate::support::Sandbox;

fn frames(sandbox: &Sandbox, flags: &str, input: &[u8]) -> Vec<Vec<u8>> {
    let run = sandbox
        .run_with(
            format!("sign --tickets t {flags}").split_whitespace(),
            input,
        )
        .exits(0);
    run.stdout
        .lines()
        .map(|line| hex::decode(line).unwrap())
        .collect()
}

fn messages(frames: &[Vec<u8>]) -> Vec<(Vec<u8>, Time64)> {
    let read = |frame: &Vec<u8>| {
        let signed = Ieee1609Dot2Data::decode(frame).ok()?.0.signed()?.clone();
        Some((
            signed.payload.unsecured_data()?.to_vec(),
            signed.header.generation_time?,
        ))
    };
    frames.iter().filter_map(read).collect()
}

#[test]
fn lines_as_people_save_them_become_messages_100_ms_apart() {
    let sandbox = with_tickets("classical");
    let last = postroad_pki_service::now();
    let sent = messages(&frames(
        &sandbox,
        &format!("--at {last}"),
        "\u{feff}# two\r\n0xC0 0xFF\r\n\r\nee:01".as_bytes(),
    ));
    assert_eq!(
        sent,
        [
            (
                vec![0xc0, 0xff],
                last - std::time::Duration::from_millis(100)
            ),
            (vec![0xee, 1], last)
        ]
    );
}

#[test]
fn splitting_follows_its_flags() {
    let sandbox = with_tickets("hybrid:ml-dsa-44");
    let with = |flags| frames(&sandbox, &format!("--mtu 600 {flags}"), b"c0ffee");
    let usual = with("");
    let redundant = with("--redundancy 0.5");
    let repeated = with("--split plain --repeat-message");
    assert!(
        [&usual, &redundant, &repeated]
            .into_iter()
            .flatten()
            .all(|frame| frame.len() <= 600)
    );
    assert!(redundant.len() >= usual.len() + 2);
    assert_eq!(messages(&usual).len(), 1);
    assert!(messages(&repeated).len() > 2420 / 600);
}

#[test]
#[cfg(feature = "audit")]
fn every_mode_verifies_at_its_protection() {
    for (suite, protection) in [
        ("classical --curve brainpool-p384", "classical"),
        ("partial:ml-dsa-44", "pq-certificate"),
        ("hybrid:falcon-512 --root-algorithm ml-dsa-87", "pq-message"),
        ("inline:falcon-512", "pq-certificate"),
        ("pure:ml-dsa-65 --ticket-algorithm falcon-512", "pq-message"),
    ] {
        assert_eq!(
            crate::pki::last_verdict(&with_tickets(suite), "--tickets t", "--trust lab/trust"),
            protection,
            "{suite}"
        );
    }
}

#[test]
fn mistakes_are_named_and_nothing_is_signed() {
    let sandbox = with_tickets("classical");
    sandbox.write("good.hex", "00\n");
    sandbox.write("bad.hex", "00\n0g\n");
    sandbox.write("log.hex", "00\r1796126400 c0ffee\r");
    for (arguments, phrases) in [
        ("log.hex --tickets t", ["log.hex, line 2", "timestamp"]),
        ("bad.hex --tickets t", ["bad.hex, line 2", "'g'"]),
        ("--tickets t", ["standard input", "nothing to sign"]),
        ("good.hex --tickets lab", ["lab", "pki ticket"]),
        ("good.hex --tickets t --psid 139", ["not permit", "139"]),
        ("good.hex --tickets t --mtu 10", ["--mtu", "100"]),
        (
            "good.hex --tickets t --at 2099-01-01",
            ["no ticket is valid", "2099"],
        ),
    ] {
        assert_eq!(
            sandbox
                .run(&format!("sign {arguments}"))
                .fails_with(&phrases)
                .stdout,
            ""
        );
    }
}
