//! `postroad decrypt`.

use crate::encrypt::pipe;
use crate::pki::with_tickets;

#[test]
fn every_damage_gives_the_same_error_and_no_output() {
    let sandbox = with_tickets("partial:ml-dsa-44");
    let message = pipe(
        &sandbox,
        "encrypt --to t/0.oer --trust lab/trust",
        b"secret",
    )
    .exits(0)
    .stdout_bytes;
    let expected = pipe(&sandbox, "decrypt --key t/1.key", &message)
        .exits(1)
        .stderr;
    let changed = |at: usize| [&message[..at], &[message[at] ^ 1], &message[at + 1..]].concat();
    for damaged in [0, 8, 13, 100, 1120, 1145, message.len() - 1]
        .map(changed)
        .into_iter()
        .chain([message[..50].into()])
    {
        let run = pipe(&sandbox, "decrypt --key t/0.key", &damaged).exits(1);
        assert_eq!((run.stdout.as_str(), &run.stderr), ("", &expected));
    }
}

#[test]
fn a_signed_message_is_given_out_only_once_verified() {
    let sandbox = with_tickets("partial:ml-dsa-44");
    let encrypt = |flags| {
        pipe(
            &sandbox,
            &format!("encrypt --to t/0.oer --trust lab/trust {flags}"),
            b"secret",
        )
        .exits(0)
        .stdout_bytes
    };
    let decrypt =
        |flags, message: &[u8]| pipe(&sandbox, &format!("decrypt --key t/0.key {flags}"), message);
    let (signed, unsigned) = (encrypt("--tickets t --ticket 1"), encrypt(""));

    let run = decrypt("--trust lab/trust --require pq-certificate", &signed).exits(0);
    assert!(run.stdout == "secret" && run.stderr.contains("pq-certificate protection"));
    decrypt("", &signed).fails_with(&["--trust"]);
    assert_eq!(
        decrypt("--raw", &signed).exits(0).stdout_bytes[..2],
        [3, 0x81]
    );
    for (flags, message, reason) in [
        (
            "--trust lab/trust --require pq-message",
            &signed,
            "pq-missing",
        ),
        ("--trust lab/trust --at 2099-01-01", &signed, "stale"),
        ("--trust lab/trust", &unsigned, "unsigned"),
    ] {
        let run = decrypt(flags, message).exits(1);
        assert!(
            run.stdout.is_empty() && run.stderr.contains(reason),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn a_file_without_a_decryption_key_is_named() {
    let sandbox = with_tickets("classical");
    sandbox
        .run("decrypt --key t/0.oer")
        .fails_with(&["t/0.oer", ".key"]);
    sandbox
        .run("decrypt --key lab/private/root.key")
        .fails_with(&["root.key", "--encryption"]);
}
