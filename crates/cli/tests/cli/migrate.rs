use std::collections::BTreeSet;
use std::time::Duration;

use postroad_capture::{Body, Capture};
use postroad_wire::Ieee1609Dot2Data;
use serde_json::{Value, json};

use crate::support::{Sandbox, test_data};
use crate::verify::traffic::Traffic;

/// Migrates and verifies. Gives the summary, and the verdict on each message.
fn migrate_and_verify(sandbox: &Sandbox, capture: &str, suite: &str) -> (Value, Vec<Value>) {
    let summary = sandbox
        .run_with(
            [
                "migrate", capture, "--suite", suite, "--out", "out", "--json",
            ],
            b"",
        )
        .exits(0)
        .json();
    let mut lines = sandbox
        .run("verify out/migrated.pcapng --trust out/trust --json")
        .exits(0)
        .json_lines();
    let verified = lines.pop().unwrap();
    assert_eq!(
        verified["accepted"], summary["after"]["messages"],
        "{capture} under {suite}"
    );
    let count = |value: &Value| value.as_u64().unwrap();
    assert_eq!(
        count(&verified["frames"]) + count(&summary["duplicate_frames_after"]),
        summary["after"]["frames"],
        "{capture} under {suite}"
    );

    let purposes = summary["bytes_after"].as_object().unwrap().values();
    assert_eq!(
        purposes.filter_map(Value::as_u64).sum::<u64>(),
        summary["after"]["bytes"]
    );

    let best = suite
        .parse::<postroad_station::Suite>()
        .unwrap()
        .protection()
        .name();
    let below = lines
        .iter()
        .filter(|line| line["protection"] != best)
        .count() as u64;
    assert!(
        below <= summary["messages_before_protection"].as_u64().unwrap(),
        "{capture} under {suite}: {below}"
    );
    (summary, lines)
}

/// Thirty CAMs of a vehicle that changes its pseudonym half-way, and a copy of the last.
fn todays_traffic() -> String {
    use postroad_station::{Outgoing, Sender, SenderConfig, Suite};
    use postroad_wire::geonet::{self, PositionVector};
    use postroad_wire::{Location, Psid, Time64};

    let start: Time64 = "2021-05-01T08:00:00Z".parse().unwrap();
    let pki = postroad_pki::TestPki::new(Suite::CLASSICAL, start).unwrap();
    let mut sender = Sender::new(pki.ticket().unwrap(), SenderConfig::default()).unwrap();
    let mut lines = Vec::new();
    for n in 0..30 {
        if n == 15 {
            sender.change_pseudonym(pki.ticket().unwrap());
        }
        let time = start + Duration::from_millis(100) * n;
        let source = PositionVector::new(
            [2, 0, 0, 0, 0, n as u8 / 15],
            time,
            Location::from_degrees(48.0, 11.0),
        );
        let payload = geonet::single_hop(&source, geonet::CAM_PORT, &[n as u8; 80]);
        lines.push(hex::encode(
            &sender
                .send(&Outgoing::new(Psid::CAM, &payload), time)
                .unwrap()
                .frames[0],
        ));
    }
    lines.push(lines[29].clone());
    lines.join("\n")
}

#[test]
fn the_suggested_check_accepts_a_capture_with_delayed_keys() {
    let sandbox = Sandbox::new();
    sandbox.write("today.hex", todays_traffic());
    let migrated = sandbox
        .run("migrate today.hex --suite tesla:falcon-512+batch --out out")
        .exits(0);
    let suggested = migrated
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("Check the capture: postroad "))
        .unwrap();
    let verified = sandbox.run(suggested).exits(0);
    assert!(verified.stdout.contains("pq-message, by a delayed key"));
}

fn times_and_payloads(path: std::path::PathBuf) -> Vec<(Option<postroad_wire::Time64>, Vec<u8>)> {
    let message = |frame: postroad_capture::Frame| {
        let Body::Secured(bytes) = &frame.body else {
            return None;
        };
        let (data, _) = Ieee1609Dot2Data::decode(bytes).unwrap();
        let signed = data.signed().unwrap();
        Some((
            signed.header.generation_time,
            signed.payload.unsecured_data().unwrap().to_vec(),
        ))
    };
    Capture::open(path)
        .unwrap()
        .map(Result::unwrap)
        .filter_map(message)
        .collect()
}

#[test]
fn payloads_timing_and_pseudonym_changes_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("<b>today.hex", todays_traffic());
    let (summary, verdicts) = migrate_and_verify(&sandbox, "<b>today.hex", "hybrid:ml-dsa-44");
    assert_eq!(
        times_and_payloads(sandbox.path("out/migrated.pcapng")),
        times_and_payloads(sandbox.path("<b>today.hex"))[..30]
    );
    assert_eq!(
        verdicts
            .iter()
            .map(|line| line["signer"].to_string())
            .collect::<BTreeSet<_>>()
            .len(),
        2
    );
    assert_eq!(
        (
            &summary["tickets"],
            &summary["duplicates"],
            &summary["before"]["frames"]
        ),
        (&2.into(), &1.into(), &31.into())
    );
    assert!(!sandbox.read("out/report.html").contains("<b>today"));
}

#[test]
fn the_same_suite_costs_the_same() {
    let sandbox = Sandbox::new();
    sandbox.write("today.hex", todays_traffic());
    let (summary, _) = migrate_and_verify(&sandbox, "today.hex", "classical");
    assert_eq!(summary["before"], summary["after"]);
}

#[test]
fn a_capture_without_messages_is_an_error_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("cut.hex", &todays_traffic()[..100]);
    sandbox
        .run("migrate cut.hex --suite partial:falcon-512 --out out")
        .fails_with(&["cut.hex", "no V2X message"]);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_post_quantum_capture_in_hex_counts_its_continuation_frames() {
    let traffic = Traffic::new("hybrid:ml-dsa-44", 3);
    let before =
        |capture| migrate_and_verify(&traffic.sandbox, capture, "classical").0["before"].clone();
    assert_eq!(before("air.hex"), before("air.pcapng"));
    assert_eq!(before("air.hex")["frames"], traffic.frames().count());
}

#[test]
fn a_psid_beyond_wsmp_costs_only_its_own_message() {
    use postroad_wire::*;

    let header = HeaderInfo::new(Psid(u32::MAX), crate::verify::traffic::start());
    let tbs_data = encode_tbs_data(&Payload::unsecured(b"x"), &header);
    let signature = Signature::new(Algorithm::EcdsaP256, &[1; 64][..]).unwrap();
    let message = encode_signed(
        HashAlgorithm::Sha256,
        &tbs_data,
        &Signer::Digest(HashedId8([1; 8])),
        &signature,
    );
    let sandbox = Sandbox::new();
    sandbox.write("today.hex", hex::encode(message) + "\n" + &todays_traffic());
    let (summary, verdicts) = migrate_and_verify(&sandbox, "today.hex", "classical");
    assert_eq!(
        (&summary["unusable_frames"], verdicts.len()),
        (&1.into(), 30)
    );
}

#[test]
fn only_an_earlier_migration_is_replaced_and_all_of_it() {
    let sandbox = Traffic::new("classical", 3).sandbox;
    let root = || std::fs::read(sandbox.path("trust/root.oer")).unwrap();
    let original = root();
    sandbox
        .run("migrate air.hex --suite classical --out .")
        .fails_with(&["not a migration's"]);
    assert_eq!(root(), original);

    migrate_and_verify(&sandbox, "air.hex", "partial:falcon-512");
    assert!(sandbox.path("out/trust/root.att").exists());
    migrate_and_verify(&sandbox, "air.hex", "classical");
    assert_eq!(sandbox.path("out/trust").read_dir().unwrap().count(), 2);
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn every_supplied_capture_migrates_to_one_that_verifies() {
    let captures = [
        ("lab-cam.pcapng", 37),
        ("lab-cam-unsigned.pcapng", 10),
        ("lab-denm.pcapng", 18),
        ("us-bsm.hex", 511),
        ("us-message-1.bin", 1),
        ("us-message-2.bin", 1),
    ];
    for (name, messages) in captures {
        let capture = test_data(&format!("captures/{name}"));
        for suite in [
            "partial:falcon-512",
            "partial:ml-dsa-87",
            "hybrid:ml-dsa-44",
            "inline:falcon-512",
            "pure:ml-dsa-44",
        ] {
            let (summary, _) =
                migrate_and_verify(&Sandbox::new(), capture.to_str().unwrap(), suite);
            assert_eq!(summary["after"]["messages"], messages, "{name}");
        }
    }
}

#[test]
fn each_repeat_costs_what_its_first_copy_does() {
    let sandbox = Sandbox::new();
    let first = todays_traffic().lines().next().unwrap().to_owned() + "\n";
    let [once, repeated] = [1, 20].map(|copies| {
        sandbox.write("today.hex", first.repeat(copies));
        migrate_and_verify(&sandbox, "today.hex", "hybrid:ml-dsa-44").0
    });
    for side in ["before", "after"] {
        assert_eq!(repeated[side]["messages"], 1);
        for key in ["frames", "bytes", "airtime_s"] {
            let ratio = repeated[side][key].as_f64().unwrap() / once[side][key].as_f64().unwrap();
            assert!((ratio - 20.0).abs() < 1e-9, "{side}.{key}: {ratio}");
        }
    }
}

#[test]
fn the_answer_starts_with_the_share_that_it_covers() {
    let sandbox = Sandbox::new();
    let arp = format!("{}0806{}\n", "ff".repeat(12), "00".repeat(28));
    sandbox.write(
        "today.hex",
        format!("{}\n{}038100400380\n", todays_traffic(), arp.repeat(8)),
    );
    let run = sandbox
        .run("migrate today.hex --suite partial:falcon-512 --out out")
        .exits(0);
    assert!(
        run.stdout
            .starts_with("The comparison covers 31 of the capture's 40 frames (77%"),
        "{}",
        run.stdout
    );
    for phrase in [
        "cannot be migrated (1) and other traffic (8)",
        "ARP (8, 336 bytes)",
        "on its-g5",
        "2 tickets are valid for",
    ] {
        assert!(run.stdout.contains(phrase), "{phrase}: {}", run.stdout);
    }
}

#[test]
fn several_suites_share_a_report_and_give_what_each_gives_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("today.hex", todays_traffic());
    let suites = ["partial:falcon-512", "hybrid:ml-dsa-44", "classical"];
    let all = sandbox
        .run("migrate today.hex --suite partial:falcon-512,hybrid:ml-dsa-44 --suite classical --suite classical --out all --json")
        .exits(0)
        .json();
    assert_eq!(all["results"].as_array().unwrap().len(), 3);
    for (index, suite) in suites.into_iter().enumerate() {
        let alone = migrate_and_verify(&sandbox, "today.hex", suite).0;
        assert_eq!(all["results"][index], alone["results"][0]);
        let folder = suite.replace(':', "-");
        sandbox
            .run(&format!(
                "verify all/{folder}/migrated.pcapng --trust all/{folder}/trust"
            ))
            .exits(0);
        assert!(
            sandbox
                .read("all/report.html")
                .contains(&format!("{folder}/migrated.pcapng"))
        );
    }
}

#[test]
fn airtime_is_that_of_the_radio_asked_for() {
    let sandbox = Sandbox::new();
    let first = todays_traffic().lines().next().unwrap().to_owned();
    let packet_len = 4 + first.len() / 2;
    assert!((340..=370).contains(&packet_len), "{packet_len}");
    sandbox.write("one.hex", first);
    let on = |flag: &str| {
        sandbox
            .run(&format!(
                "migrate one.hex --suite hybrid:ml-dsa-44 --out out --json {flag}"
            ))
            .exits(0)
            .json()
    };
    // 40 µs of preamble, then 48 bits in each symbol of 8 µs.
    let wlan_us = 40 + 8 * (22 + 8 * (38 + packet_len)).div_ceil(48);
    // Two of ten sub-channels hold 389 bytes, for a millisecond.
    for (flag, radio, airtime_us, header_len) in [
        ("", "its-g5", wlan_us, 38),
        ("--radio DSRC", "dsrc", wlan_us, 38),
        ("--radio c-v2x", "lte-v2x", 200, 16),
    ] {
        let result = on(flag);
        assert_eq!(result["radio"], radio);
        assert_eq!(result["before"]["bytes"], header_len + packet_len);
        assert_eq!(result["before"]["airtime_s"], airtime_us as f64 / 1e6);
    }
    assert!(on("--radio lte-v2x")["after"]["frames"].as_u64() < on("")["after"]["frames"].as_u64());
    sandbox
        .run("migrate one.hex --suite classical --out out --radio lora")
        .fails_with(&["--radio", "nr-v2x"]);
}

#[test]
fn etsi_1_2_1_becomes_todays_format_and_shows_its_lifetimes() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "old.hex",
        include_str!("../../../audit/tests/samples/etsi-1.2.1.hex"),
    );
    let (summary, verdicts) = migrate_and_verify(&sandbox, "old.hex", "partial:falcon-512");
    assert_eq!(
        Vec::from_iter(verdicts.iter().map(|line| &line["psid"])),
        [36, 36, 36, 37, 36]
    );
    assert_eq!(summary["etsi_v1_2_1_messages"], 5);
    assert_eq!(summary["tickets"], 3);
    assert_eq!(
        summary["ticket_lifetimes"],
        json!({"tickets": 2, "shortest_s": 86_400, "median_s": 604_800, "longest_s": 604_800})
    );
}

#[test]
fn unsigned_senders_behind_a_forwarder_get_a_ticket_each() {
    let sandbox = Sandbox::new();
    let bsm = include_str!("../../../audit/tests/samples/applications.hex")
        .lines()
        .last()
        .unwrap();
    let mut other = hex::decode(bsm).unwrap();
    // Within the BSM's temporary id.
    other[13] ^= 1;
    let forwarded = |packet: &str| format!("{}88dc{packet}\n", "ff".repeat(12));
    sandbox.write(
        "today.hex",
        [bsm, &hex::encode(other), bsm].map(forwarded).concat(),
    );
    let summary = migrate_and_verify(&sandbox, "today.hex", "classical").0;
    assert_eq!([&summary["tickets"], &summary["unsigned_messages"]], [2, 3]);
    assert_eq!(summary["radio"], "dsrc");
}

#[test]
fn implicit_tickets_stay_implicit_where_the_suite_has_such_a_form() {
    let sandbox = Sandbox::new();
    let now = postroad_host::now();
    let pki = postroad_pki::TestPki::new(postroad_station::Suite::CLASSICAL, now).unwrap();
    let profile = postroad_pki::Profile {
        id: postroad_pki::VehicleSeeds::random(7).ticket_id(7, 0),
        ..pki.ticket_profile.clone()
    };
    let ticket = pki
        .implicit_holder(&profile)
        .unwrap()
        .credentials()
        .unwrap();
    let mut sender = postroad_station::Sender::new(ticket, Default::default()).unwrap();
    let bsm = postroad_station::Outgoing::new(postroad_wire::Psid::BSM, b"body");
    let lines = (0..10).map(|n| {
        let sent = sender.send(&bsm, now + Duration::from_millis(100 * n));
        hex::encode(&sent.unwrap().frames[0]) + "\n"
    });
    sandbox.write("us.hex", lines.collect::<String>());
    for (suite, is_implicit) in [
        ("classical", true),
        ("hybrid:falcon-512", true),
        ("inline:falcon-512", false),
    ] {
        let (summary, verdicts) = migrate_and_verify(&sandbox, "us.hex", suite);
        assert_eq!(
            (&summary["had_implicit_tickets"], verdicts.len()),
            (&json!(true), 10)
        );
        let shown = sandbox.run("inspect out/migrated.pcapng").exits(0).stdout;
        assert_eq!(shown.contains(", implicit"), is_implicit, "{suite}");
        if suite == "classical" {
            assert_eq!(summary["before"]["bytes"], summary["after"]["bytes"]);
        }
    }
}

#[test]
fn a_key_margin_that_is_given_holds_on_a_sidelink_too() {
    let sandbox = Sandbox::new();
    sandbox
        .run("simulate --suite classical --vehicles 2 --duration 1 --pcap today.pcapng --out s")
        .exits(0);
    for (flag, margin) in [("", "130 ms"), ("--key-margin 40", "40 ms")] {
        sandbox
            .run(&format!(
                "migrate today.pcapng --suite tesla:falcon-512 --radio lte-v2x --out m {flag}"
            ))
            .exits(0);
        let shown = sandbox.run("inspect m/migrated.pcapng").exits(0).stdout;
        let mut margins = shown
            .lines()
            .filter(|line| line.contains("margin"))
            .peekable();
        assert!(
            margins.peek().is_some() && margins.all(|line| line.contains(margin)),
            "{shown}"
        );
    }
}
