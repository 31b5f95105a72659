//! Connections that must fail, and say why.

use std::io::Write;
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use postroad_tls::*;

use crate::support::*;

fn pki() -> &'static Pki {
    Pki::shared(Signature::MlDsa44)
}

fn visit(pki: &Pki, policy: &Policy, identity: &Identity) -> (Ending, Ending) {
    let server = ServerConfig::new(identity, None, &Policy::default()).unwrap();
    meet(&pki.client_config(policy), &server, "localhost")
}

#[test]
fn a_wrong_name() {
    let policy = Policy::default();
    let (client, server) = (pki().client_config(&policy), pki().server_config(&policy));
    let (called, served) = meet(&client, &server, "other.example");
    let names = "it is for localhost, 127.0.0.1, not for other.example";
    assert_fails(called, Cause::WrongName, names);
    assert_fails(served, Cause::Refused, "its name");
}

#[test]
fn a_certificate_outside_its_dates() {
    let now = Time::now();
    for (start, cause, phrase) in [
        (
            -3,
            Cause::Expired,
            format!("expired at {}", now.plus_days(-2)),
        ),
        (2, Cause::NotYetValid, format!("until {}", now.plus_days(2))),
    ] {
        let validity = Validity {
            not_before: now.plus_days(start),
            not_after: now.plus_days(start + 1),
        };
        let root = &pki().root;
        let identity = root.issue(Signature::MlDsa44, Usage::Server, &["localhost"], validity);
        let (called, served) = visit(pki(), &Policy::default(), &identity.unwrap());
        assert_fails(called, cause, &phrase);
        assert_fails(served, Cause::Refused, "expired or is not yet valid");
    }
}

#[test]
fn an_untrusted_root() {
    let stranger = Pki::new(Signature::MlDsa44);
    let (called, served) = visit(pki(), &Policy::default(), &stranger.server);
    assert_fails(called, Cause::Untrusted, "untrusted");
    assert_fails(served, Cause::Refused, "does not trust");
}

/// Flips a bit near the end of a one-section PEM text.
fn with_changed_byte(pem: &str, from_end: usize) -> String {
    let lines: Vec<_> = pem.lines().collect();
    let [begin, body @ .., end] = &lines[..] else {
        panic!("not PEM");
    };
    let mut der = BASE64_STANDARD.decode(body.concat()).unwrap();
    let place = der.len() - from_end;
    der[place] ^= 1;
    format!("{begin}\n{}\n{end}\n", BASE64_STANDARD.encode(der))
}

#[test]
fn a_changed_certificate_signature_of_any_algorithm() {
    for &signature in Signature::ALL {
        let (pki, folder) = (Pki::shared(signature), Folder::new());
        // The root's algorithm is under test, so the leaf's may be a quick one.
        let identity = leaf(&pki.root, Signature::MlDsa44, Usage::Server);
        folder.save("server", &identity);
        let changed = with_changed_byte(&identity.certificate_pem(), 20);
        folder.write("server.pem", changed);
        let (called, _) = visit(pki, &Policy::default(), &folder.load("server").unwrap());
        assert_fails(called, Cause::BadSignature, "bad signature");
    }
}

#[test]
fn a_handshake_signed_with_another_key() {
    // An SLH-DSA key holds its public half, so with a changed secret seed it still fits its certificate.
    let identity = leaf(&pki().root, Signature::SlhDsaShake128s, Usage::Server);
    let folder = Folder::new();
    folder.save("server", &identity);
    folder.write("server.key", with_changed_byte(&identity.key_pem(), 64));
    let (called, served) = visit(pki(), &Policy::default(), &folder.load("server").unwrap());
    assert_fails(called, Cause::BadSignature, "bad signature");
    assert_fails(served, Cause::Refused, "could not verify");
}

#[test]
fn a_classical_key_exchange_when_post_quantum_is_required() {
    let (strict, classical) = (Policy::post_quantum(), Policy::only(KeyExchange::X25519));
    let between = |client, server| {
        let (client, server) = (pki().client_config(client), pki().server_config(server));
        meet(&client, &server, "localhost")
    };
    let required = "post-quantum is required";
    assert_fails(between(&strict, &classical).0, Cause::PqRequired, required);
    let (called, served) = between(&classical, &strict);
    assert_fails(served, Cause::PqRequired, required);
    assert_fails(called, Cause::NothingInCommon, "we offer x25519");
}

#[test]
fn a_classical_signature_anywhere_when_post_quantum_is_required() {
    let (classical, strict) = (Pki::shared(Signature::EcdsaP256), Policy::post_quantum());
    for (pki, signature) in [
        (classical, Signature::MlDsa44),
        (pki(), Signature::EcdsaP256),
    ] {
        let identity = leaf(&pki.root, signature, Usage::Server);
        let (called, _) = visit(pki, &strict, &identity);
        assert_fails(called, Cause::PqRequired, "post-quantum is required");
        let error = ServerConfig::new(&identity, None, &strict).unwrap_err();
        assert!(error.to_string().contains("our own certificate"), "{error}");
    }
}

#[test]
fn a_missing_or_unfit_client_certificate() {
    let roots = pki().roots();
    let server = ServerConfig::new(&pki().server, Some(&roots), &Policy::post_quantum()).unwrap();
    let show = |identity: Option<&Identity>| {
        let client = ClientConfig::new(&roots, identity, &Policy::default()).unwrap();
        meet(&client, &server, "localhost")
    };
    let (called, served) = show(None);
    assert_fails(called, Cause::Refused, "requires a client certificate");
    assert_fails(served, Cause::NoCertificate, "no certificate");

    let stranger = Pki::new(Signature::MlDsa44).root;
    let (called, served) = show(Some(&leaf(&stranger, Signature::MlDsa44, Usage::Client)));
    assert_fails(called, Cause::Refused, "does not trust");
    assert_fails(served, Cause::Untrusted, "client's certificate");

    let (called, _) = show(Some(&leaf(
        &pki().root,
        Signature::EcdsaP256,
        Usage::Client,
    )));
    assert_fails(called, Cause::Refused, "another algorithm");

    let (_, served) = show(Some(&pki().server));
    assert_fails(served, Cause::BadCertificate, "for use by a client");
}

#[test]
fn a_trickle_does_not_extend_the_handshake_deadline() {
    let (listener, address) = listen();
    let mut client = TcpStream::connect(address).unwrap();
    let trickle = thread::spawn(move || {
        client.write_all(&[22, 3, 1, 0x10, 0]).unwrap();
        // One byte short of the record that was announced.
        (1..0x1000).any(|_| {
            thread::sleep(Duration::from_millis(20));
            client.write_all(&[1]).is_err()
        })
    });
    let server = pki().server_config(&Policy::default());
    let ending = server.accept(listener.accept().unwrap().0, Duration::from_millis(200));
    assert_eq!(failure(ending.unwrap_err()).cause, Cause::TimedOut);
    assert!(trickle.join().unwrap(), "the server waited for every byte");
}
