//! A fleet's life through the command line, against live stations.

mod proxy;
mod replicas;
mod small_evidence;
mod unattended;
mod us;

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use postroad_pki_service::now;
use serde_json::Value;

use crate::pki::{Serving, last_verdict};
use crate::support::Sandbox;

/// Waits for something that must come, however loaded the machine is.
#[track_caller]
fn eventually<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(
            start.elapsed() < Duration::from_secs(90),
            "it never happened: {what}"
        );
        thread::sleep(Duration::from_millis(20));
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

fn signal(process: &Child, name: &str) {
    let kill = format!("kill -{name} {}", process.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
}

/// A station on loopback, and all that it has printed so far.
struct Station {
    process: Child,
    lines: Arc<Mutex<Vec<Value>>>,
    reader: Option<JoinHandle<()>>,
}

impl Station {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let arguments = format!("station --json --duration 400 --listen 127.0.0.1:0 {arguments}");
        let mut process = sandbox
            .command()
            .args(arguments.split_whitespace())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let lines = Arc::new(Mutex::new(Vec::new()));
        let read = Arc::clone(&lines);
        let reader = thread::spawn(move || {
            for line in output
                .lines()
                .map_while(|line| serde_json::from_str(&line.ok()?).ok())
            {
                read.lock().unwrap().push(line);
            }
        });
        Self {
            process,
            lines,
            reader: Some(reader),
        }
    }

    fn all(&self, test: impl Fn(&Value) -> bool) -> Vec<Value> {
        self.lines
            .lock()
            .unwrap()
            .iter()
            .filter(|line| test(line))
            .cloned()
            .collect()
    }

    #[track_caller]
    fn wait_for(&self, what: &str, test: impl Fn(&Value) -> bool) -> Value {
        eventually(what, || self.all(&test).pop())
    }

    #[track_caller]
    fn wait_for_warning(&self, phrase: &str) {
        self.wait_for(phrase, |it| {
            it["type"] == "warning" && it["detail"].as_str().unwrap().contains(phrase)
        });
    }

    fn address(&self) -> String {
        self.wait_for("a start", |it| it["type"] == "started")["listen"]
            .as_str()
            .unwrap()
            .into()
    }

    /// The tickets that it has sent under, in order.
    fn tickets(&self) -> Vec<Value> {
        self.all(|it| it["type"] == "pseudonym")
            .iter()
            .map(|it| it["ticket"].clone())
            .collect()
    }

    /// Waits until it has fetched a file and has then read its trust again.
    fn wait_for_trust(&self, file: &str) {
        eventually(file, || {
            let lines = self.lines.lock().unwrap();
            let has_file = |it: &Value| {
                it["files"]
                    .as_array()
                    .is_some_and(|files| files.contains(&file.into()))
            };
            let fetched = lines.iter().rposition(has_file)?;
            lines[fetched..]
                .iter()
                .any(|it| it["type"] == "trust-reloaded")
                .then_some(())
        });
    }

    /// Waits for its end, and gives its exit status and summary.
    fn end(&mut self) -> (Option<i32>, Value) {
        let status = eventually("a station's end", || self.process.try_wait().unwrap());
        self.reader.take().unwrap().join().unwrap();
        (
            status.code(),
            self.wait_for("a summary", |it| it["type"] == "summary"),
        )
    }

    fn interrupt(&mut self) -> Value {
        signal(&self.process, "INT");
        let (status, summary) = self.end();
        assert_eq!(status, Some(0));
        summary
    }
}

impl Drop for Station {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
        if thread::panicking() {
            for line in self
                .all(|it| it["type"] == "warning" || it["type"] == "rejected")
                .iter()
                .take(60)
            {
                eprintln!("{}: {line}", self.process.id());
            }
        }
    }
}

/// Ann and Bob are honest, Cat is removed, and Dan never upgrades. All four, and their PKI, are as the first release
/// stored them. Bob listens, and nobody is restarted.
#[test]
fn a_classical_fleet_migrates_rotates_and_loses_no_honest_message() {
    let sandbox = Sandbox::with_sample("format-1-classical");
    let service = Serving::with(&sandbox, "pki --listen 0");
    let url = &service.url;
    let run = |command: &str| sandbox.run(command).exits(0);
    let maintained =
        |name| format!("--maintain {name} --url {url} --maintain-interval 0.5 --stock 2");
    let mut bob = Station::start(&sandbox, &maintained("bob"));
    let [mut ann, mut cat, mut dan] = ["ann", "cat", "dan"].map(|name| {
        let sending = format!(
            "--position 48.1,11.5 --pseudonym-change 3 --peer {}",
            bob.address()
        );
        Station::start(&sandbox, &format!("{} {sending}", maintained(name)))
    });
    // Waits until Bob has accepted a message under the station's newest ticket, which is of `suite`.
    let heard = |station: &Station, suite: &str, protection: &str| {
        eventually(&format!("a message of {suite}"), || {
            let newest = station
                .all(|it| it["type"] == "pseudonym")
                .pop()
                .filter(|it| it["suite"] == suite)?;
            bob.all(|it| it["signer"] == newest["ticket"] && it["protection"] == protection)
                .pop()
        })
    };
    for station in [&ann, &cat, &dan] {
        heard(station, "classical", "classical");
    }

    let attested = run("pki attest pki --suite hybrid:falcon-512 --json").json();
    let pin = attested["root_fingerprint"].as_str().unwrap();
    dan.wait_for_warning("pki upgrade dan");
    for name in ["ann", "bob", "cat"] {
        run(&format!(
            "pki upgrade {name} --url {url} --root-fingerprint {pin}"
        ));
    }
    let fleet = &run("pki list pki --json").json()["fleet"];
    assert_eq!(
        (&fleet["upgraded"], &fleet["classical"]),
        (&3.into(), &1.into())
    );
    for station in [&ann, &cat] {
        heard(station, "hybrid:falcon-512", "pq-message");
    }

    let cut_over = now() + Duration::from_secs(2);
    run(&format!(
        "pki attest pki --required-from {}",
        cut_over.to_time32()
    ));
    assert_eq!(dan.end().0, Some(1));
    eventually("the cut-over at Bob's", || {
        (last_verdict(&sandbox, "--tickets dan/tickets", "--trust bob/trust") == "pq-missing")
            .then_some(())
    });
    sandbox
        .run(&format!("pki upgrade dan --url {url}"))
        .exits(1);

    for role in ["root", "enrolment", "authorisation"] {
        run(&format!("pki rotate pki {role} --suite hybrid:ml-dsa-44"));
    }
    for station in [&bob, &ann, &cat] {
        station.wait_for_trust("authorisation-2.oer");
    }
    // In place of waiting a week for the old tickets to run out.
    sandbox
        .shell("rm ann/tickets/*.oer cat/tickets/*.oer")
        .exits(0);
    heard(&ann, "hybrid:ml-dsa-44", "pq-message");
    let offending = heard(&cat, "hybrid:ml-dsa-44", "pq-message");

    let removed = run(&format!(
        "pki revoke pki --owner-of {} --json",
        offending["signer"].as_str().unwrap()
    ))
    .json();
    assert_eq!(removed["revoked"][0]["vehicle"], "cat");
    for ticket in cat.tickets() {
        assert!(
            removed["revoked"]
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it["hashed_id8"] == ticket)
        );
    }
    assert_eq!(cat.end().0, Some(1));
    bob.wait_for_trust("ticket-crl-2.oer");
    assert_eq!(
        last_verdict(&sandbox, "--tickets cat/tickets", "--trust bob/trust"),
        "revoked"
    );

    // Ann stops once Bob has the evidence for a ticket that she has just begun.
    let count = ann.tickets().len();
    eventually("another of Ann's tickets", || {
        (ann.tickets().len() > count).then_some(())
    });
    heard(&ann, "hybrid:ml-dsa-44", "pq-message");
    let sent = ann.interrupt()["messages_sent"].as_u64().unwrap() as usize;
    let tickets = ann.tickets();
    let of_ann = |bob: &Station, kind: &str| {
        bob.all(|it| it["type"] == kind && tickets.contains(&it["signer"]))
    };
    eventually("a verdict on each of Ann's messages", || {
        (of_ann(&bob, "message").len() + of_ann(&bob, "rejected").len() >= sent).then_some(())
    });
    bob.interrupt();
    assert_eq!(of_ann(&bob, "rejected"), [] as [Value; 0]);
    assert_eq!(of_ann(&bob, "message").len(), sent);
}
