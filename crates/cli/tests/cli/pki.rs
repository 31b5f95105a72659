//! `postroad pki`.

use std::collections::HashSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc;

use postroad_pki::enrolment::Records;
use postroad_pki::files::PkiFolder;
use postroad_pki_service::store::{TicketStore, VehicleStore};
use postroad_pki_service::{Client, Endpoint, Vehicle, now};

use crate::support::Sandbox;

/// A PKI in `lab`, and two tickets with keys for encryption in `t`.
pub fn with_tickets(suite: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("pki init lab --suite {suite}"))
        .exits(0);
    sandbox
        .run("pki ticket lab --out t --count 2 --encryption")
        .exits(0);
    sandbox
}

/// Signs ten messages, and gives what `verify` says of the last: its protection, or the reason against it.
#[cfg(feature = "audit")]
pub fn last_verdict(sandbox: &Sandbox, sign: &str, verify: &str) -> String {
    sandbox.write(
        "payloads.hex",
        (0..10)
            .map(|number| format!("c0ffee{number:02}\n"))
            .collect::<String>(),
    );
    sandbox.write(
        "frames.hex",
        sandbox
            .run(&format!("sign payloads.hex {sign}"))
            .exits(0)
            .stdout,
    );
    let lines = sandbox
        .run(&format!("verify frames.hex --json {verify}"))
        .json_lines();
    let messages: Vec<_> = lines
        .iter()
        .filter(|line| line["type"] == "message")
        .collect();
    assert_eq!(messages.len(), 10);
    let last = messages
        .iter()
        .max_by_key(|line| line["frame"].as_u64())
        .unwrap();
    last[if last["verdict"] == "accepted" {
        "protection"
    } else {
        "reason"
    }]
    .as_str()
    .unwrap()
    .into()
}

/// `pki serve lab` on a free port. Dropping it kills it without warning.
pub struct Serving {
    process: Child,
    pub url: String,
}

impl Serving {
    pub fn start(sandbox: &Sandbox) -> Self {
        Self::with(sandbox, "lab --listen 0")
    }

    pub fn with(sandbox: &Sandbox, arguments: &str) -> Self {
        Self::by(sandbox.command(), arguments)
    }

    pub fn by(mut command: std::process::Command, arguments: &str) -> Self {
        command
            .args(["pki", "serve", "--json"])
            .args(arguments.split(' '))
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut serving = Self {
            process: command.spawn().unwrap(),
            url: String::new(),
        };
        let line = BufReader::new(serving.process.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        serving.url = serde_json::from_str::<serde_json::Value>(&line).unwrap()["url"]
            .as_str()
            .unwrap()
            .into();
        assert!(serving.url.starts_with("http://127.0.0.1:"));
        serving
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
#[cfg(feature = "audit")]
fn from_enrolment_to_revocation() {
    let sandbox = Sandbox::new();
    sandbox
        .run("pki init lab --suite hybrid:falcon-512")
        .exits(0);
    let server = Serving::start(&sandbox);
    sandbox
        .run("pki register lab WDB1240221A000001 --out car")
        .exits(0);
    let refill = |count| {
        sandbox.run(&format!(
            "pki refill car --url {} --out t --count {count} --json",
            server.url
        ))
    };
    refill(1).fails_with(&["pki enrol car"]);
    sandbox
        .run(&format!("pki enrol car --url {}", server.url))
        .exits(0);
    let fetched = refill(100).exits(0).json();
    let ids: HashSet<_> = fetched["tickets"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["hashed_id8"].as_str())
        .collect();
    assert_eq!(ids.len(), 100);

    let verdict = |ticket| {
        last_verdict(
            &sandbox,
            &format!("--tickets t --ticket {ticket}"),
            "--trust car/trust --require pq-message",
        )
    };
    assert_eq!([0, 99].map(verdict), ["pq-message"; 2]);
    sandbox.run("pki revoke lab t/99.oer").exits(0);
    refill(1).exits(0);
    assert_eq!([0, 99].map(verdict), ["pq-message", "revoked"]);
    sandbox.run("pki revoke lab authorisation").exits(0);
    assert!(refill(1).exits(1).stderr.contains("revoked"));
    assert_eq!(verdict(0), "revoked");
}

#[test]
fn killing_the_server_under_load_loses_nothing_that_it_handed_out() {
    let sandbox = Sandbox::new();
    sandbox
        .run("pki init lab --suite partial:ml-dsa-44")
        .exits(0);
    let pki = PkiFolder::open(sandbox.path("lab")).unwrap();
    let mut handed_out = Vec::new();
    // Each run is killed after another number of certificates, while seven more clients are in mid-request.
    for (run, enough) in [1, 3, 9, 14, 20, 33, 47, 60].into_iter().enumerate() {
        let server = Serving::start(&sandbox);
        let (sender, received) = mpsc::channel();
        std::thread::scope(|scope| {
            for number in 0..8 {
                let name = format!("car-{run}-{number}");
                let sender = sender.clone();
                let vehicle = Vehicle::manufacture(
                    &pki,
                    pki.settings().clone(),
                    &name,
                    &sandbox.path(&name),
                    false,
                    None,
                );
                let vehicle = vehicle.unwrap();
                let mut client = Client::new(Endpoint::new(&server.url, None).unwrap());
                scope.spawn(move || -> Option<()> {
                    let credential = vehicle.enrol(&mut client, now()).ok()?.holder;
                    sender.send(credential.clone()).ok()?;
                    loop {
                        let keys = vehicle.settings().ticket_keys();
                        let usual = vehicle.usual_attributes();
                        sender
                            .send(
                                vehicle
                                    .fetch_ticket(&mut client, &credential, keys, usual, now())
                                    .ok()?
                                    .holder,
                            )
                            .ok()?;
                    }
                });
            }
            drop(sender);
            let before_the_kill: Vec<_> = received.iter().take(enough).collect();
            drop(server);
            assert_eq!(before_the_kill.len(), enough);
            handed_out.extend(before_the_kill.into_iter().chain(&received));
        });
    }
    let vehicles = VehicleStore::open(&pki).unwrap();
    let tickets = TicketStore::open(&pki).unwrap();
    for holder in &handed_out {
        let credential = vehicles
            .credential(holder.id())
            .unwrap()
            .map(|credential| credential.certified);
        let stored = tickets
            .find(holder.id())
            .unwrap()
            .or(credential)
            .expect("a certificate was lost");
        assert_eq!(
            (&stored.certificate, &stored.attestation),
            (&holder.certificate, &holder.attestation)
        );
    }
    assert!(tickets.count().unwrap() > 0);
}

#[test]
fn a_refill_over_quota_keeps_what_came_and_says_why() {
    let sandbox = with_tickets("classical");
    let server = Serving::start(&sandbox);
    sandbox
        .run("pki register lab car --out car --quota 3")
        .exits(0);
    sandbox
        .run(&format!("pki enrol car --url {}", server.url))
        .exits(0);
    let run = sandbox
        .run(&format!(
            "pki refill car --url {} --out t --count 5 --lifetime 1d --psid cam",
            server.url
        ))
        .exits(1);
    assert!(
        run.stdout.contains("3 tickets: t/2.oer to 4.oer")
            && run.stderr.contains("deniedtoomanycerts")
    );
    let listed = sandbox
        .run("pki list lab --vehicles --tickets --json")
        .json();
    assert_eq!(
        (
            &listed["vehicles"][0]["tickets_in_7_days"],
            &listed["ticket_count"]
        ),
        (&3.into(), &5.into())
    );
}

#[test]
fn nothing_overwrites_a_pki_or_a_key() {
    let sandbox = with_tickets("classical");
    sandbox.run("pki register lab car --out car").exits(0);
    let keys =
        ["lab/private/root.key", "t/0.key", "car/canonical.key"].map(|name| sandbox.path(name));
    let before = keys.each_ref().map(|path| fs::read(path).unwrap());
    sandbox
        .run("pki init lab --suite classical")
        .fails_with(&["lab", "never overwritten"]);
    sandbox
        .run("pki register lab other --out car")
        .fails_with(&["canonical.key", "exists already"]);
    sandbox.run("pki ticket lab --out t").exits(0);
    fs::remove_file(sandbox.path("lab/pki.toml")).unwrap();
    sandbox
        .run("pki init lab --suite classical")
        .fails_with(&["root.key", "exists already"]);
    assert_eq!(keys.each_ref().map(|path| fs::read(path).unwrap()), before);
    assert!(sandbox.path("t/2.key").exists());
    #[cfg(unix)]
    for path in keys {
        assert_eq!(
            std::os::unix::fs::PermissionsExt::mode(&fs::metadata(path).unwrap().permissions())
                & 0o777,
            0o600
        );
    }
}

#[test]
fn a_passphrase_guards_the_pkis_keys() {
    let sandbox = Sandbox::new();
    sandbox.write("right", "\u{feff}correct horse\r\n");
    sandbox.write("wrong", "battery staple\n");
    sandbox
        .run("pki init lab --suite classical --passphrase-file right")
        .exits(0);
    sandbox
        .run("pki ticket lab --out t")
        .fails_with(&["authorisation.key", "--passphrase-file"]);
    sandbox
        .run("pki revoke lab authorisation --passphrase-file wrong")
        .fails_with(&["passphrase is wrong"]);
    sandbox
        .run("pki list lab --issue ectl")
        .fails_with(&["root.key", "--passphrase-file"]);
    assert!(!sandbox.path("lab/private/manager.key").exists());
    let mut command = sandbox.command();
    command
        .args(["pki", "ticket", "lab", "--out", "t"])
        .env("POSTROAD_PASSPHRASE", "correct horse");
    assert!(command.output().unwrap().status.success());
    assert_eq!(
        sandbox.run("pki list lab --tickets --json").json()["tickets"][0]["status"],
        "valid"
    );
}

#[test]
fn a_locked_ticket_gets_no_new_key_that_is_open_or_locked_otherwise() {
    let sandbox = Sandbox::new();
    sandbox.write("right", "correct horse");
    sandbox.write("wrong", "battery staple");
    sandbox.run("pki init lab --suite classical").exits(0);
    let ticket = "pki ticket lab --out t --out-passphrase-file right";
    sandbox.run(ticket).exits(0);
    let attest = |flag| sandbox.run(&format!("pki attest lab t --suite hybrid:ml-dsa-44 {flag}"));
    for flag in ["", "--out-passphrase-file wrong"] {
        attest(flag).fails_with(&["0.key", "--out-passphrase-file"]);
        assert!(!sandbox.path("t/0.pq.key").exists() && !sandbox.path("t/0.att").exists());
    }
    attest("--out-passphrase-file right").exits(0);
    assert!(sandbox.path("t/0.pq.key").exists());
}

#[test]
fn a_pki_that_has_lost_its_suite_is_not_taken_for_classical() {
    let sandbox = with_tickets("hybrid:ml-dsa-44");
    sandbox.write("lab/pki.toml", "format = 1");
    let run = sandbox.run("pki ticket lab --out t");
    run.fails_with(&["pki.toml", "no suite"]);
}

#[test]
fn impossible_wishes_are_refused_and_leave_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .run("pki init lab --suite hybird:falcon-512")
        .fails_with(&["hybrid", "ml-dsa-44"]);
    sandbox
        .run("pki init lab --suite classical --root-algorithm falcon-512")
        .fails_with(&["root.algorithm"]);
    sandbox
        .run("pki ticket lab --out t")
        .fails_with(&["lab", "pki init"]);
    assert!(!sandbox.path("lab").exists());
    sandbox
        .run("pki init lab --suite classical --psid cam --region circle:48,11,1000")
        .exits(0);
    sandbox
        .run("pki ticket lab --out t --psid denm")
        .fails_with(&["37"]);
    sandbox
        .run("pki ticket lab --out t --region circle:49,11,10")
        .fails_with(&["region"]);
    sandbox
        .run("pki ticket lab --out t --start 2099-01-01")
        .fails_with(&["issuer's validity"]);
    sandbox
        .run("pki ticket lab --out t --kem ml-kem-768")
        .fails_with(&["classical", "--kem ecies"]);
    sandbox
        .run("pki register lab car --out t --psid denm")
        .fails_with(&["37"]);
    assert!(!sandbox.path("t").exists());
    sandbox.run("pki revoke lab root").fails_with(&["root"]);
    sandbox
        .run("pki revoke lab authorisation --vehicle nobody")
        .fails_with(&["nobody"]);
    assert_eq!(
        sandbox.run("pki list lab --json").json()["authorities"][2]["status"],
        "valid"
    );
}

#[test]
#[cfg(feature = "audit")]
fn a_fleet_migrates_with_the_tickets_that_it_has() {
    let sandbox = with_tickets("classical");
    sandbox.run("pki revoke lab t/1.oer").exits(0);
    let ticket = fs::read(sandbox.path("t/0.oer")).unwrap();
    let verdict = |ticket| {
        last_verdict(
            &sandbox,
            &format!("--tickets t --ticket {ticket}"),
            "--trust lab/trust",
        )
    };
    assert_eq!(verdict(0), "classical");
    sandbox
        .run("pki attest lab t/0.oer --suite hybrid:ml-dsa-44 --root-algorithm falcon-512")
        .exits(0);
    assert!(
        sandbox
            .run("pki attest lab t")
            .exits(1)
            .stderr
            .contains("1.oer: not attested (revoked)")
    );
    sandbox
        .run("pki attest lab --suite hybrid:falcon-512")
        .fails_with(&["attested already", "pki rotate"]);
    sandbox
        .run("pki attest lab --required-from 2130-01-01")
        .exits(0);
    assert_eq!([0, 1].map(verdict), ["pq-message", "revoked"]);
    assert_eq!(fs::read(sandbox.path("t/0.oer")).unwrap(), ticket);
    sandbox.run("pki ticket lab --out t").exits(0);
    assert_eq!(verdict(2), "pq-message");
}

#[test]
#[cfg(feature = "audit")]
fn another_pkis_certificates_are_attested_without_its_keys() {
    let sandbox = with_tickets("classical");
    sandbox.run("pki init other --suite classical").exits(0);
    sandbox.run("pki ticket other --out u").exits(0);
    fs::remove_dir_all(sandbox.path("lab/private")).unwrap();
    sandbox
        .run("pki attest new t lab/trust --suite partial:falcon-512")
        .exits(0);
    assert_eq!(
        last_verdict(&sandbox, "--tickets t", "--trust new/trust"),
        "pq-certificate"
    );
    sandbox
        .run("pki attest new u --suite partial:falcon-512")
        .exits(1);
    assert!(!sandbox.path("u/0.att").exists());
}

#[test]
#[cfg(feature = "audit")]
fn an_ectl_brings_in_another_root() {
    let sandbox = with_tickets("classical");
    sandbox
        .run("pki init hub --suite partial:ml-dsa-44")
        .exits(0);
    sandbox
        .run("pki list hub --issue ectl --root lab/trust/root.oer")
        .exits(0);
    assert_eq!(
        last_verdict(
            &sandbox,
            "--tickets t",
            "--trust hub/manager --trust lab/trust/ctl.oer"
        ),
        "classical"
    );
}

#[test]
fn the_benchmark_counts_real_tickets() {
    let run = Sandbox::new().run(
        "pki bench --clients 2 --seconds 0.01 --suite classical --suite partial:falcon-512 --json",
    );
    let rows = &run.exits(0).json()["results"];
    assert_eq!(
        (&rows[0]["ratio"], &rows[1]["suite"], &rows[1]["failures"]),
        (&1.0.into(), &"partial:falcon-512".into(), &0.into())
    );
    assert!(
        rows[1]["tickets"].as_u64() >= Some(10) && rows[1]["response_bytes"].as_u64() > Some(666)
    );
}

#[test]
fn a_folder_that_init_was_killed_in_is_recovered() {
    let sandbox = Sandbox::new();
    sandbox.run("pki init lab --suite classical").exits(0);
    let key = fs::read(sandbox.path("lab/private/root.key")).unwrap();
    for later in [
        "pki.toml",
        "trust/ctl.oer",
        "trust/crl.oer",
        "trust/authorisation.oer",
    ] {
        fs::remove_file(sandbox.path("lab").join(later)).unwrap();
    }
    let run = sandbox
        .run("pki init lab --suite partial:ml-dsa-44")
        .exits(0);
    assert!(run.stderr.contains("unfinished-1"), "{}", run.stderr);
    assert_eq!(
        fs::read(sandbox.path("lab/unfinished-1/private/root.key")).unwrap(),
        key
    );
    sandbox.run("pki ticket lab --out t").exits(0);
}

#[test]
fn a_foreign_keys_curve_is_named() {
    // The generators of P-256 and of brainpoolP256r1, and a number that is too large for either.
    let p256 = "036b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296";
    let brainpool = "038bd2aeb9cb7e57cb2c4b482ffc81b7afb9de27e1e3bd23c23a4453bd9ace3262";
    let sandbox = with_tickets("classical");
    let assumed = sandbox
        .run(&format!("pki register lab a --key {p256}"))
        .exits(0);
    assert!(assumed.stderr.contains("ecdsa-p256") && assumed.stderr.contains("--curve"));
    let stated = sandbox.run(&format!(
        "pki register lab b --key {brainpool} --curve brainpool-p256"
    ));
    assert_eq!(stated.exits(0).stderr, "");
    sandbox
        .run(&format!("pki register lab c --key 02{}", "ff".repeat(32)))
        .fails_with(&["--curve"]);
}
