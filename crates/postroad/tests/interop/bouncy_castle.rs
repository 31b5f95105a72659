use std::io::Write;
use std::process::{Command, Stdio};

use postroad::{Event, Policy, Receiver, Reception, TrustStore};
use postroad_crypto::verifier::{Backend, Check, Verifier};
use postroad_crypto::{PublicKey, SigningKey};
use postroad_station::Suite;
use postroad_station::key::catalogue_entry;
use postroad_wire::Algorithm;

use crate::{COMPATIBLE, INCOMPATIBLE, Traffic, now};

fn request(command: &str, values: &[&[u8]]) -> String {
    values.iter().fold(command.to_owned(), |line, value| {
        format!("{line} {}", hex::encode(value))
    })
}

/// One answer for each request.
fn ask(requests: &[String]) -> Vec<String> {
    let classpath = std::env::var("POSTROAD_BC_CLASSPATH")
        .expect("POSTROAD_BC_CLASSPATH names Bouncy Castle's jars");
    let program = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../interop/bouncy-castle/Its.java"
    );
    let mut java = Command::new("java");
    let mut java = java
        .args(["-cp", &classpath, program])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, text) = (java.stdin.take().unwrap(), requests.join("\n"));
    let writer = std::thread::spawn(move || input.write_all(text.as_bytes()));
    let output = java.wait_with_output().unwrap();
    writer.join().unwrap().unwrap();
    let answers: Vec<String> = String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(Into::into)
        .collect();
    assert_eq!(answers.len(), requests.len(), "{answers:?}");
    answers
}

#[test]
#[ignore = "needs Java and Bouncy Castle"]
fn it_verifies_the_compatible_suites_and_their_chains_and_fails_on_the_others() {
    let checks = |suite| {
        let traffic = Traffic::new(suite);
        let (root, authority) = (
            traffic.pki.root.certificate.as_bytes(),
            traffic.pki.authorisation.certificate.as_bytes(),
        );
        [
            request("message", &[&traffic.with_ticket[0], &traffic.ticket]),
            request("message", &[&traffic.with_digest[0], &traffic.ticket]),
            request("certificate", &[&traffic.ticket, authority]),
            request("certificate", &[authority, root]),
            request("message", &[&traffic.tampered(), &traffic.ticket]),
            request("certificate", &[&traffic.ticket, root]),
        ]
    };
    let suites = [&COMPATIBLE[..], &INCOMPATIBLE].concat();
    let answers = ask(&suites.iter().copied().flat_map(checks).collect::<Vec<_>>());
    for (suite, answers) in suites.iter().zip(answers.chunks(6)) {
        match COMPATIBLE.contains(suite) {
            true => assert_eq!(
                answers,
                ["true", "true", "true", "true", "false", "false"],
                "{suite}"
            ),
            false => assert!(
                answers.iter().all(|answer| answer != "true"),
                "{suite}: {answers:?}"
            ),
        }
    }
}

#[test]
#[ignore = "needs Java and Bouncy Castle"]
fn we_verify_the_messages_that_it_signs() {
    let pki = Traffic::new("classical").pki;
    let credentials = pki.ticket().unwrap();
    let secret = credentials.key().to_secret_bytes().unwrap();
    let sign = |command: &str| {
        request(
            command,
            &[
                &secret,
                credentials.ticket().as_bytes(),
                command.as_bytes(),
                &now().0.to_be_bytes(),
            ],
        )
    };
    let commands = ["sign-with-ticket", "sign-with-digest"];

    let mut trust = TrustStore::new();
    let added = trust.add(pki.trust_files().iter().map(|(_, bytes)| bytes));
    assert!(added.iter().all(Result::is_ok));
    let mut receiver = Receiver::new(trust, Policy::default());
    for (payload, answer) in commands.iter().zip(ask(&commands.map(sign))) {
        let frame = hex::decode(&answer).unwrap_or_else(|_| panic!("{answer}"));
        let events = receiver.receive(&frame, Reception::default(), now());
        assert!(
            matches!(&events[..], [Event::Accepted(delivery)] if delivery.payload() == payload.as_bytes()),
            "{events:?}"
        );
    }
}

/// SLH-DSA is exchanged in the tests of the `crypto` crate.
#[test]
#[ignore = "needs Java and Bouncy Castle"]
fn falcon_and_ml_dsa_signatures_verify_in_both_directions() {
    const MESSAGE: &[u8] = b"a message for both sides";
    let algorithms: Vec<_> = Suite::ALGORITHMS
        .into_iter()
        .filter(|one| *one != Algorithm::SlhDsaShake128s)
        .collect();
    let ours = |algorithm: &Algorithm| {
        let key = SigningKey::generate(catalogue_entry(*algorithm)).unwrap();
        request(
            algorithm.name(),
            &[
                MESSAGE,
                key.public_key().bytes(),
                &key.sign(MESSAGE).unwrap(),
            ],
        )
    };
    for (algorithm, answer) in algorithms
        .iter()
        .zip(ask(&algorithms.iter().map(ours).collect::<Vec<_>>()))
    {
        let ["true", key, signature] = answer.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{algorithm}: {answer}")
        };
        let key = PublicKey::new(catalogue_entry(*algorithm), hex::decode(key).unwrap()).unwrap();
        let signature = hex::decode(signature).unwrap();
        for backend in [Backend::Tuned, Backend::Library] {
            let mut verifier = Verifier::new(backend, Verifier::DEFAULT_MEMORY_CAP_BYTES);
            let check = Check {
                key_id: &[0; 32],
                key: &key,
                message: MESSAGE,
                signature: &signature,
                trusted: true,
            };
            // Often enough for the key to be prepared.
            assert!(
                (0..20).all(|_| verifier.verify(&check).is_ok()),
                "{algorithm} on {backend}"
            );
            assert!(
                verifier
                    .verify(&Check {
                        message: b"another",
                        ..check
                    })
                    .is_err()
            );
        }
    }
}
