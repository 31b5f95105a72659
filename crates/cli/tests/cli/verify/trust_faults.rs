//! Trust, time and table faults: the outside cases, and what only the command line shows.

use std::fs;
use std::time::Duration;

use postroad_pki::{Edition, Holder, KeySpec, Keys, Profile, TestPki};
use postroad_station::{Mode, Outgoing, Sender, SenderConfig, Suite};
use postroad_wire::lists::{EtsiCrl, List, TrustEntry};
use postroad_wire::{
    HashedId8, Psid, PsidGroupPermissions, PsidSspRange, SspRange, SubjectPermissions,
};
use serde_json::json;

use super::traffic::{Traffic, start};
use crate::support::{Sandbox, test_data};

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn every_trust_fault_gives_its_answer() {
    let folder = test_data("faults/trust");
    let table = fs::read_to_string(folder.join("cases.tsv")).unwrap();
    assert!(table.lines().count() > 20);
    for row in table.lines().skip(1) {
        let [case, arguments, right, _] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let json = if arguments.starts_with("verify") {
            "--json"
        } else {
            ""
        };
        let line = format!(
            "cd '{}' && postroad {arguments} {json}",
            folder.join(case).display()
        );
        let run = Sandbox::new().shell(&line);
        let (term, answers) = right.split_once('=').unwrap();
        let found = match term {
            "exit" => run.status.unwrap().to_string(),
            "accepted" => run.json_lines().last().unwrap()["accepted"].to_string(),
            "last" => {
                let lines = run.json_lines();
                lines[lines.len() - 2]["reason"]
                    .as_str()
                    .unwrap_or("accepted")
                    .to_owned()
            }
            other => panic!("{case}: {other}"),
        };
        assert!(
            answers.split('|').any(|answer| answer == found),
            "{case}: {found}\n{}",
            run.stderr
        );
    }
}

#[test]
fn findings_and_repeats_are_in_the_output() {
    let mut traffic = Traffic::new("classical", 0);
    let tim = Psid(0x83);
    let permissions = &mut traffic.pki.ticket_profile.app_permissions;
    permissions.push(postroad_pki::default_permission(tim));
    let mut sender = Sender::new(traffic.pki.ticket().unwrap(), SenderConfig::default()).unwrap();
    let mut standing = Outgoing::new(tim, b"roadworks");
    standing.expiry = Some(start() + Duration::from_secs(86_400));
    let [denm, standing] = [Outgoing::new(Psid::DENM, b"ice"), standing]
        .map(|it| sender.send(&it, start()).unwrap().frames);
    traffic.messages = vec![denm.clone(), denm, standing.clone(), standing];
    traffic.save();

    let verify = |flags: &str| {
        traffic
            .sandbox
            .run(&format!("verify air.pcapng --trust trust {flags}"))
            .exits(1)
    };
    let lines = verify("--json").json_lines();
    let keys = |at: usize| {
        json!([
            lines[at]["reason"],
            lines[at]["repeat"],
            lines[at]["findings"]
        ])
    };
    assert_eq!(keys(0), json!([null, false, ["no-generation-location"]]));
    assert_eq!(
        keys(1),
        json!(["replay", false, ["no-generation-location"]])
    );
    assert_eq!(keys(3), json!(["replay", true, []]));
    assert_eq!(
        json!([lines[4]["repeats"], lines[4]["findings"]]),
        json!([1, {"no-generation-location": 2}])
    );
    assert_eq!(
        verify("--json --strict").json_lines()[0]["reason"],
        "off-profile"
    );
    let text = verify("").stdout;
    assert!(
        text.contains("finding: a DENM must have a generationLocation")
            && text.contains("1 only repeated"),
        "{text}"
    );
}

#[test]
fn twenty_thousand_senders_are_all_remembered() {
    const SENDERS: usize = 20_000;
    let mut traffic = Traffic::new("classical", 0);
    let mut with_ticket = Vec::new();
    let mut with_digest = Vec::new();
    for _ in 0..SENDERS {
        let mut sender =
            Sender::new(traffic.pki.ticket().unwrap(), SenderConfig::default()).unwrap();
        for (messages, ms) in [(&mut with_ticket, 0), (&mut with_digest, 100)] {
            let now = start() + Duration::from_millis(ms);
            messages.push(
                sender
                    .send(&Outgoing::new(Psid::CAM, b"here"), now)
                    .unwrap()
                    .frames,
            );
        }
    }
    traffic.messages = [with_ticket, with_digest].concat();
    traffic.save();
    let run = traffic
        .sandbox
        .capped("postroad verify air.hex --trust trust");
    assert!(run.exits(0).stdout.contains("40000 accepted"));
}

/// A root whose every further byte is an empty SSP, which takes the most memory once parsed.
fn bloated_root(keys: &Keys, number: usize, bytes: usize) -> Holder {
    let range = Some(SspRange::Opaque(vec![Vec::new(); bytes]));
    let ranges = SubjectPermissions::Explicit(vec![PsidSspRange {
        psid: Psid(9),
        range,
    }]);
    let mut profile = Profile::root(&number.to_string(), start());
    profile
        .issue_permissions
        .push(PsidGroupPermissions::new(ranges));
    Holder::self_signed(Mode::Classical, &profile, keys.clone()).unwrap()
}

fn long_revocation_list(pki: &TestPki, number: u64) -> Vec<u8> {
    let id = |entry: u64| HashedId8((entry * 4 + number).to_be_bytes());
    let list = EtsiCrl {
        this_update: start().to_time32(),
        next_update: (start() + Duration::from_secs(3600)).to_time32(),
        entries: (0..520_000).map(id).collect(),
    };
    pki.root.sign_list(&List::EtsiCrl(list), start()).unwrap()
}

#[test]
fn sixteen_mebibytes_of_trust_files_take_under_200_megabytes() {
    let traffic = Traffic::new("classical", 1);
    let keys = Keys::generate(KeySpec::ticket(Suite::CLASSICAL)).unwrap();
    let roots = |first: usize, count: usize, bytes: usize| {
        Vec::from_iter(
            (first..first + count).map(|number| bloated_root(&keys, number, bytes).certificate),
        )
    };
    let listed = |number: usize| {
        let entry = |certificate| TrustEntry::AuthorisationAuthority {
            certificate,
            access_point: String::new(),
        };
        let entries = roots(number * 31, 31, 65_000)
            .into_iter()
            .map(entry)
            .collect();
        traffic
            .pki
            .root
            .trust_list(entries, Edition::new(start(), number as u32))
            .unwrap()
    };
    let encoded = |count, bytes| {
        roots(0, count, bytes)
            .iter()
            .map(|it| it.as_bytes().to_vec())
            .collect()
    };
    let shapes: [Vec<Vec<u8>>; 4] = [
        encoded(255, 65_000),
        encoded(9_990, 1_400),
        (0..8).map(listed).collect(),
        (0..4)
            .map(|number| long_revocation_list(&traffic.pki, number))
            .collect(),
    ];
    for (number, items) in shapes.iter().enumerate() {
        assert!(items.iter().map(Vec::len).sum::<usize>() > 15 << 20);
        traffic.sandbox.write(
            "crafted.hex",
            String::from_iter(items.iter().map(|it| hex::encode(it) + "\n")),
        );
        // The limit is in KiB, and covers the heap.
        let line = "ulimit -d 195000; postroad verify air.hex --trust crafted.hex --trust trust";
        let run = traffic.sandbox.capped(line).exits(0);
        assert_eq!(run.stderr, "", "shape {number}");
    }
}
