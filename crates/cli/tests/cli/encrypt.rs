//! `postroad encrypt`.

use std::fs;

use crate::pki::with_tickets;
use crate::support::{Run, Sandbox};

pub fn pipe(sandbox: &Sandbox, arguments: &str, input: &[u8]) -> Run {
    sandbox.run_with(arguments.split_whitespace(), input)
}

#[test]
fn any_bytes_come_back_under_each_scheme() {
    let sandbox = with_tickets("partial:ml-dsa-44");
    let bytes: Vec<u8> = (0..=255).cycle().take(100_000).collect();
    for (number, kem, alternative) in [
        (2, "Kyber1024", 51),
        (3, "newhope-1024-cca", 53),
        (4, "ml-kem-768+p256", 48),
    ] {
        sandbox
            .run(&format!("pki ticket lab --out t --kem {kem}"))
            .exits(0);
        for input in [&bytes[..], b""] {
            let run = pipe(
                &sandbox,
                &format!("encrypt --to t/{number}.oer --trust lab/trust"),
                input,
            )
            .exits(0);
            assert_eq!(
                (run.stdout_bytes[13], run.stderr.contains("research")),
                (0x80 | alternative, kem.contains("hope"))
            );
            assert_eq!(
                pipe(
                    &sandbox,
                    &format!("decrypt --key t/{number}.key"),
                    &run.stdout_bytes
                )
                .exits(0)
                .stdout_bytes,
                input
            );
        }
    }
}

#[test]
fn ecies_is_never_a_fall_back() {
    for suite in ["classical", "hybrid:ml-dsa-44"] {
        let sandbox = with_tickets(suite);
        let _ = fs::remove_file(sandbox.path("t/0.att"));
        let encrypt = |flags| {
            pipe(
                &sandbox,
                &format!("encrypt --to t/0.oer --trust lab/trust {flags}"),
                b"secret",
            )
        };
        assert!(
            encrypt("")
                .fails_with(&["t/0.oer", "no post-quantum", "--kem ecies"])
                .stdout
                .is_empty()
        );
        assert_eq!(
            pipe(
                &sandbox,
                "decrypt --key t/0.key",
                &encrypt("--kem ecies").exits(0).stdout_bytes
            )
            .stdout,
            "secret"
        );
    }
}

#[test]
fn the_recipient_must_validate() {
    let sandbox = with_tickets("partial:ml-dsa-44");
    sandbox.run("pki init other --suite classical").exits(0);
    sandbox
        .run("encrypt --to t/0.oer --trust other/trust")
        .fails_with(&["unknown-issuer"]);
    sandbox
        .run("encrypt --to t/0.oer --trust lab/trust --at 2099-01-01")
        .fails_with(&["certificate-expired"]);
    fs::copy(sandbox.path("t/0.att"), sandbox.path("t/1.att")).unwrap();
    sandbox
        .run("encrypt --to t/1.oer --trust lab/trust")
        .fails_with(&["pq-invalid"]);
    sandbox.run("pki revoke lab t/0.oer").exits(0);
    sandbox
        .run("encrypt --to t/0.oer --trust lab/trust")
        .fails_with(&["revoked"]);
}
