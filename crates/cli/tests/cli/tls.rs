//! `postroad tls`.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

/// A command that listens on a free port of loopback.
struct Listening {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    address: String,
}

impl Listening {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut command = sandbox.command();
        command.args(arguments.split(' ')).arg("--json");
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let mut server = Self {
            lines: BufReader::new(child.stdout.take().unwrap()).lines(),
            address: String::new(),
            child,
        };
        server.address = server.next_line()["address"].as_str().unwrap().into();
        assert!(server.address.starts_with("127.0.0.1:"));
        server
    }

    fn serve(sandbox: &Sandbox, options: &str) -> Self {
        let arguments = format!("tls serve --listen 0 --handshake-timeout 180 {options}");
        Self::start(sandbox, arguments.trim_end())
    }

    fn next_line(&mut self) -> Value {
        serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap()
    }

    fn connect(&self, sandbox: &Sandbox, options: &str) -> Run {
        let address = &self.address;
        sandbox.run(&format!("tls connect {address} --timeout 180 {options}"))
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[test]
fn cert_serve_and_connect_work_together_by_default() {
    let sandbox = Sandbox::new();
    sandbox.run("tls cert").exits(0);
    let mut server = Listening::serve(&sandbox, "");
    let text = server.connect(&sandbox, "--send hello").exits(0).stdout;
    for phrase in ["x25519-ml-kem-768 (post-q", "ml-dsa-44 (post-q", "hello"] {
        assert!(text.contains(phrase), "{text}");
    }
    assert_eq!(server.next_line()["type"], "handshake");

    let options = "--key-exchange kyber512 --require-pq --json";
    let facts = server.connect(&sandbox, options).exits(0).json();
    assert_eq!(facts["key_exchange"], "ml-kem-512");
    let certificate = facts["chain"][0]["bytes"].as_u64().unwrap();
    assert!(facts["bytes_sent"].as_u64().unwrap() > 800);
    assert!(facts["bytes_received"].as_u64().unwrap() > certificate + 768 + 2420);
}

#[test]
fn a_refusal_exits_with_1_and_names_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.run("tls cert").exits(0);
    sandbox.run("tls cert other").exits(0);
    let expired = "tls cert --file old --not-before 2020-01-01 --days 1";
    sandbox.run(expired).exits(0);
    for (serving, connecting, cause, phrase) in [
        (
            "",
            "--name rsu.example",
            "wrong-name",
            " ::1, not for rsu.example",
        ),
        ("", "--trust other/root.pem", "untrusted", "untrusted"),
        ("--cert tls/old.pem", "", "expired", "expired at 2020-01-02"),
        (
            "--key-exchange x25519",
            "--require-pq",
            "pq-required",
            "classical-only",
        ),
        (
            "--client-trust tls/root.pem",
            "",
            "refused",
            "client certificate",
        ),
    ] {
        let server = Listening::serve(&sandbox, serving);
        let run = server.connect(&sandbox, &format!("{connecting} --json"));
        assert_eq!(run.json()["cause"], cause);
        assert!(run.stderr.contains(phrase), "{}", run.stderr);
        run.exits(1);
    }
}

#[test]
fn a_client_certificate_is_issued_under_the_existing_root() {
    let sandbox = Sandbox::new();
    sandbox.run("tls cert --signature falcon-512").exits(0);
    sandbox.run("tls cert --client --name car-7").exits(0);
    let mut server = Listening::serve(&sandbox, "--client-trust tls/root.pem --require-pq");
    server.connect(&sandbox, "--cert tls/client.pem").exits(0);
    let client = &server.next_line()["peer_chain"][0];
    assert_eq!(client["subject"], "car-7");
    assert_eq!(client["key"], "falcon-512");
}

#[test]
fn cert_never_replaces_a_key_and_leaves_nothing_after_an_error() {
    let sandbox = Sandbox::new();
    let wrong_name = sandbox.run("tls cert --name host:1");
    wrong_name.fails_with(&["neither a host name"]);
    assert!(!sandbox.path("tls").exists());
    sandbox.run("tls cert").exits(0);
    let key = sandbox.read("tls/server.key");
    sandbox.run("tls cert").fails_with(&["exists already"]);
    assert_eq!(sandbox.read("tls/server.key"), key);
    let other_root = sandbox.run("tls cert --client --root-signature rsa");
    other_root.fails_with(&["is ml-dsa-44, not rsa-2048"]);
}

#[test]
fn bench_reports_the_baseline_first_and_writes_a_report() {
    let sandbox = Sandbox::new();
    let server = Listening::start(&sandbox, "tls bench --serve 0");
    let bench = "tls bench --seconds 0.1 --clients 2 --signature falcon512 --out out --json";
    for place in [String::new(), format!("--server {}", server.address)] {
        let document = sandbox.run(&format!("{bench} {place}")).exits(0).json();
        let rows = document["results"].as_array().unwrap();
        let brief = |row: &Value| json!([row["key_exchange"], row["signature"], row["failures"]]);
        assert_eq!(
            rows.iter().map(brief).collect::<Value>(),
            json!([["x25519", "rsa-2048", 0], ["ml-kem-768", "falcon-512", 0]])
        );
        assert_eq!(rows[0]["ratio"], 1.0);
        assert!(rows[1]["handshake_bytes"].as_u64() > rows[0]["handshake_bytes"].as_u64());
        let (page, csv) = (
            sandbox.read("out/report.html"),
            sandbox.read("out/results.csv"),
        );
        assert!(page.contains("<svg") && page.contains("ml-kem-768 + falcon-512"));
        assert!(csv.starts_with("key_exchange,signature,handshakes_per_s,ratio,"));
    }
}

#[test]
fn bench_refuses_impossible_settings() {
    let sandbox = Sandbox::new();
    for (option, phrase) in [
        ("--seconds NaN", "seconds must be"),
        ("--clients 0", "clients must"),
        ("--bandwidth 0", "bandwidth must be"),
        ("--delay inf", "delay must be"),
        ("--signature lms", "choose from: rsa-2048"),
    ] {
        let run = sandbox.run(&format!("tls bench {option}"));
        run.fails_with(&[phrase]);
    }
}
