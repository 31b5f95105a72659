//! Against interop/bouncy-castle/Enrolment.java.

use std::io::Write;
use std::process::{Command, Stdio};

use postroad_pki::enrolment::scms::{Caterpillar, PendingTickets};
use postroad_pki::{Form, Holder, TestPki};
use postroad_station::Suite;
use postroad_station::encryption::{Scheme, decrypt};
use postroad_wire::encode_unsecured;
use postroad_wire::scms::Expansion;

use crate::encryption::holder_for;
use crate::lab::{ID, Lab};
use crate::scms;
use crate::support::now;

/// One answer for each line. They are few and short, so no pipe fills up.
fn ask(lines: &[String]) -> Vec<String> {
    let classpath =
        std::env::var("POSTROAD_BC_CLASSPATH").expect("POSTROAD_BC_CLASSPATH names Bouncy Castle");
    let program = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../interop/bouncy-castle/Enrolment.java"
    );
    let mut java = Command::new("java");
    java.args(["-XX:TieredStopAtLevel=1", "-cp", &classpath, program])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut java = java.spawn().unwrap();
    writeln!(java.stdin.take().unwrap(), "{}", lines.join("\n")).unwrap();
    let output = java.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(String::from)
        .collect()
}

fn with_secret(command: &str, holder: &Holder, messages: &[&[u8]]) -> String {
    let secret = holder
        .keys
        .ecies
        .as_ref()
        .unwrap()
        .to_secret_bytes()
        .unwrap();
    let arguments = [&[holder.certificate.as_bytes(), &secret], messages].concat();
    format!(
        "{command} {}",
        arguments
            .iter()
            .map(hex::encode)
            .collect::<Vec<_>>()
            .join(" ")
    )
}

#[test]
#[ignore = "needs Java and Bouncy Castle"]
fn each_decrypts_the_others_ecies_messages() {
    let pki = TestPki::new(Suite::CLASSICAL, now()).unwrap();
    let mut cases = Vec::new();
    let mut lines = Vec::new();
    for scheme in [Scheme::EciesP256, Scheme::EciesBrainpoolP256] {
        for len in [0, 15, 16, 300] {
            let ((holder, recipient), plaintext) =
                (holder_for(&pki, scheme), encode_unsecured(&vec![0x5a; len]));
            lines.push(with_secret(
                "decrypt",
                &holder,
                &[&recipient.encrypt(scheme, &plaintext).unwrap().message],
            ));
            lines.push(format!(
                "encrypt {} {}",
                hex::encode(holder.certificate.as_bytes()),
                hex::encode(&plaintext)
            ));
            cases.push((holder, plaintext));
        }
    }
    let answers = ask(&lines);
    assert_eq!(answers.len(), 16);
    for ((holder, plaintext), [decrypted, encrypted]) in cases.iter().zip(answers.as_chunks().0) {
        assert_eq!(*decrypted, hex::encode(plaintext));
        assert_eq!(
            *decrypt(&hex::decode(encrypted).unwrap(), holder.decryption_keys())
                .unwrap()
                .plaintext,
            *plaintext
        );
    }
}

#[test]
#[ignore = "needs Java and Bouncy Castle"]
fn it_parses_our_classical_requests_and_responses() {
    let lab = Lab::new(Suite::CLASSICAL, Suite::CLASSICAL);
    let enrolment = &lab.pki.enrolment;
    let authorisation = &lab.pki.authorisation;
    let for_credential = lab.enrolment_request(ID, &lab.canonical, now());
    let [enrolled, replayed] = [(); 2].map(|()| lab.enrol(for_credential.request()).response);
    let credential = for_credential.finish(&enrolled).unwrap();
    let for_ticket = lab.ticket_request(&credential, lab.usual());
    let [authorised, refused] = [(); 2].map(|()| lab.authorise(for_ticket.request()).response);
    let ticket = for_ticket.finish(&authorised).unwrap();
    let (question, answer) = lab.validations.take().remove(0);

    let described = ask(&[
        with_secret(
            "exchange",
            enrolment,
            &[for_credential.request(), &enrolled],
        ),
        with_secret(
            "exchange",
            enrolment,
            &[for_credential.request(), &replayed],
        ),
        with_secret(
            "exchange",
            authorisation,
            &[for_ticket.request(), &authorised],
        ),
        with_secret("exchange", authorisation, &[for_ticket.request(), &refused]),
        with_secret("exchange", enrolment, &[&question, &answer]),
    ]);
    let id = hex::encode(ID);
    let ea_id = enrolment.id();
    let [credential, ticket] =
        [credential, ticket].map(|holder| hex::encode(holder.certificate.as_bytes()));
    let expected = [
        format!("itsId={id} code=0 certificate={credential}"),
        format!("itsId={id} code=13 certificate="),
        format!("eaId={ea_id} code=0 certificate={ticket}"),
        format!("eaId={ea_id} code=9 certificate="),
        format!("eaId={ea_id} code=0 certificate="),
    ];
    assert_eq!(described, expected);
}

#[test]
#[ignore = "needs Java and Bouncy Castle"]
fn it_parses_our_us_requests() {
    let lab = Lab::new(Suite::CLASSICAL, Suite::CLASSICAL);
    let authority = &lab.pki.enrolment;
    let for_credential = scms::ask_for_credential(&lab, &lab.canonical).request;
    let credential = scms::credential(&lab);
    let mut lines = vec![with_secret("us-credential", authority, &[&for_credential])];
    let mut expected = vec![format!(
        "type=0 canonicalId={}",
        str::from_utf8(ID).unwrap()
    )];
    for (form, number) in [(Form::Explicit, 0), (Form::Implicit, 1)] {
        let request = scms::usual(&Caterpillar::generate().unwrap(), form);
        let Some(Expansion::Original(keys)) = request.expansion.clone() else {
            panic!("another expansion");
        };
        let pending = PendingTickets::new(request, &credential, &lab.enrolment).unwrap();
        lines.push(with_secret("us-tickets", authority, &[&pending.request]));
        expected.push(format!(
            "type={number} signing={} encryption={}",
            hex::encode(keys.signing_expansion),
            hex::encode(keys.encryption_expansion)
        ));
    }
    assert_eq!(ask(&lines), expected);
}
