//! OpenSSL 3.5 or later as client, server and issuer.

use std::process::Command;

use postroad_tls::*;

use crate::peer::Peer;
use crate::support::*;

const GROUPS: [(KeyExchange, &str); 8] = [
    (KeyExchange::X25519, "X25519"),
    (KeyExchange::Secp256r1, "P-256"),
    (KeyExchange::Secp256r1MlKem768, "SecP256r1MLKEM768"),
    (KeyExchange::Secp384r1MlKem1024, "SecP384r1MLKEM1024"),
    (KeyExchange::X25519MlKem768, "X25519MLKEM768"),
    (KeyExchange::MlKem512, "MLKEM512"),
    (KeyExchange::MlKem768, "MLKEM768"),
    (KeyExchange::MlKem1024, "MLKEM1024"),
];

/// With what `openssl req` needs to make such a key.
const SIGNATURES: [(Signature, &str); 5] = [
    (Signature::Rsa2048, "rsa:2048"),
    (Signature::EcdsaP256, "ec -pkeyopt ec_paramgen_curve:P-256"),
    (Signature::MlDsa44, "ML-DSA-44"),
    (Signature::MlDsa65, "ML-DSA-65"),
    (Signature::MlDsa87, "ML-DSA-87"),
];

/// `-rev` sends each line back reversed, which our palindrome survives.
const SERVER: &str = "s_server -accept 127.0.0.1:0 -rev -cert server.pem -key server.key";
const CHECKS: &str = "-CAfile root.pem -no-CApath -no-CAstore -verify_return_error";

fn openssl(folder: &Folder, arguments: &str) -> Command {
    let program = std::env::var_os("POSTROAD_OPENSSL").expect("see .ci/setup/openssl.sh");
    let mut command = Command::new(program);
    command
        .current_dir(folder.path(""))
        .args(arguments.split(' '));
    command
}

fn run(folder: &Folder, arguments: &str) {
    let output = openssl(folder, arguments).output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{arguments}: {complaint}");
}

/// Has OpenSSL make `NAME.key` and `NAME.pem`; `issuer` is another such name.
fn certify(folder: &Folder, name: &str, key: &str, issuer: Option<&str>, is_authority: bool) {
    let mut arguments = format!(
        "req -x509 -config /dev/null -newkey {key} -noenc -subj /O=Test/CN={name} -keyout {name}.key -out {name}.pem"
    );
    arguments.extend(issuer.map(|issuer| format!(" -CA {issuer}.pem -CAkey {issuer}.key")));
    arguments += match is_authority {
        true => " -addext basicConstraints=critical,CA:TRUE",
        false => " -addext subjectAltName=DNS:localhost",
    };
    run(folder, &arguments);
}

/// Each group in both directions, with certificates at both ends.
fn shake_hands(folder: &Folder, signature: Signature) {
    let roots = Roots::load(folder.path("root.pem")).unwrap();
    let server = folder.load("server");
    let client = folder.load("client");
    let config = ServerConfig::new(&server.unwrap(), Some(&roots), &Policy::default()).unwrap();
    let (ours, events) = serve(&config, |_| ());
    let groups = GROUPS.map(|(_, name)| name).join(":");
    let arguments = format!("{SERVER} -Verify 2 {CHECKS} -groups {groups}");
    let mut theirs = Peer::start(openssl(folder, &arguments));
    let their_address = theirs.address();
    let client = client.unwrap();

    for (key_exchange, group) in GROUPS {
        let config = ClientConfig::new(&roots, Some(&client), &Policy::only(key_exchange));
        let called = call(&config.unwrap(), their_address, "localhost").unwrap();

        let arguments = format!(
            "s_client -brief -connect {} -groups {group} -cert client.pem -key client.key -verify_hostname localhost {CHECKS}",
            ours.address()
        );
        let mut caller = Peer::start(openssl(folder, &arguments));
        caller.expect("Verification: OK");
        caller.type_line("there and back");
        caller.expect("there and back");

        for negotiated in [called, next_ending(&events).unwrap()] {
            assert_eq!(negotiated.key_exchange, key_exchange);
            assert_eq!(negotiated.peer_signature(), Some(signature.name()));
        }
    }
}

#[test]
#[ignore = "needs OpenSSL 3.5 or later"]
fn handshakes_with_our_certificates() {
    for (signature, _) in SIGNATURES {
        let pki = Pki::shared(signature);
        let folder = Folder::new();
        folder.save("root", pki.root.identity());
        folder.save("server", &pki.server);
        folder.save("client", &leaf(&pki.root, signature, Usage::Client));
        let strictly = "verify -x509_strict -check_ss_sig -CAfile root.pem server.pem client.pem";
        run(&folder, strictly);
        shake_hands(&folder, signature);
    }
}

#[test]
#[ignore = "needs OpenSSL 3.5 or later"]
fn handshakes_with_its_certificates() {
    for (signature, key) in SIGNATURES {
        let folder = Folder::new();
        certify(&folder, "root", key, None, true);
        certify(&folder, "server", key, Some("root"), false);
        certify(&folder, "client", key, Some("root"), false);
        shake_hands(&folder, signature);
    }
}

#[test]
#[ignore = "needs OpenSSL 3.5 or later"]
fn we_issue_under_its_slh_dsa_intermediate() {
    let folder = Folder::new();
    certify(&folder, "root", "ML-DSA-87", None, true);
    certify(&folder, "middle", "SLH-DSA-SHAKE-128s", Some("root"), true);
    let middle = Authority::load(folder.path("middle.pem"), folder.path("middle.key")).unwrap();
    let identity = leaf(&middle, Signature::MlDsa44, Usage::Server);
    folder.save("server", &identity);
    let verify = "verify -CAfile root.pem -untrusted server.pem server.pem";
    run(&folder, verify);

    let roots = Roots::load(folder.path("root.pem"));
    let policy = Policy::post_quantum();
    let client = ClientConfig::new(&roots.unwrap(), None, &policy).unwrap();
    let server = ServerConfig::new(&identity, None, &policy).unwrap();
    let called = meet(&client, &server, "localhost").0.unwrap();
    assert_eq!(called.peer_chain[1].key, "slh-dsa-shake-128s");
}

#[test]
#[ignore = "needs OpenSSL 3.5 or later"]
fn a_classical_only_openssl_is_refused_in_both_directions() {
    let pki = Pki::shared(Signature::MlDsa44);
    let folder = Folder::new();
    folder.save("server", &pki.server);
    let strict = Policy::post_quantum();
    let (ours, events) = serve(&pki.server_config(&strict), |_| ());
    for limit in [
        "-groups X25519",
        "-sigalgs ecdsa_secp256r1_sha256",
        "-tls1_2",
    ] {
        let mut theirs = Peer::start(openssl(&folder, &format!("{SERVER} {limit}")));
        let called = call(&pki.client_config(&strict), theirs.address(), "localhost");
        assert_fails(called, Cause::PqRequired, "classical-only");

        let arguments = format!("s_client -connect {} {limit}", ours.address());
        let _caller = Peer::start(openssl(&folder, &arguments));
        assert_fails(next_ending(&events), Cause::PqRequired, "classical-only");
    }
}

#[test]
#[ignore = "needs OpenSSL 3.5 or later"]
fn every_form_of_an_ml_dsa_key_serves() {
    for algorithm in ["ML-DSA-44", "ML-DSA-87"] {
        let folder = Folder::new();
        certify(&folder, "root", algorithm, None, true);
        certify(&folder, "server", algorithm, Some("root"), false);
        let roots = Roots::load(folder.path("root.pem")).unwrap();
        let client = ClientConfig::new(&roots, None, &Policy::default()).unwrap();
        // The last three are those of oqs-provider and of drafts.
        for form in [
            "seed-priv",
            "seed-only",
            "priv-only",
            "oqskeypair",
            "bare-seed",
            "bare-priv",
        ] {
            let convert = format!(
                "pkey -in server.key -provparam ml-dsa.output_formats={form} -out {form}.key"
            );
            run(&folder, &convert);
            let identity = Identity::load(
                folder.path("server.pem"),
                folder.path(&format!("{form}.key")),
            );
            let server = ServerConfig::new(&identity.expect(form), None, &Policy::default());
            meet(&client, &server.unwrap(), "localhost").0.expect(form);
        }
    }
}

#[test]
#[ignore = "needs OpenSSL 3.5 or later"]
fn a_pinned_certificate_that_is_no_authority_vouches_for_itself_alone() {
    let folder = Folder::new();
    certify(&folder, "pinned", "ML-DSA-44", None, false);
    certify(&folder, "issued", "ML-DSA-44", Some("pinned"), false);
    certify(&folder, "root", "ML-DSA-44", None, true);
    let pem = |name: &str| folder.load(name).unwrap().certificate_pem();
    for trusted in [pem("pinned"), pem("pinned") + &pem("root")] {
        let roots = Roots::from_pem(&trusted).unwrap();
        let handshake = |server: &str, client: &str, name| {
            let [server, client] = [server, client].map(|it| folder.load(it).unwrap());
            let server = ServerConfig::new(&server, Some(&roots), &Policy::default()).unwrap();
            let client = ClientConfig::new(&roots, Some(&client), &Policy::default()).unwrap();
            meet(&client, &server, name)
        };
        handshake("pinned", "pinned", "localhost").0.unwrap();
        assert_fails(
            handshake("pinned", "pinned", "other").0,
            Cause::WrongName,
            "other",
        );
        assert_fails(
            handshake("issued", "pinned", "localhost").0,
            Cause::Untrusted,
            "",
        );
        assert_fails(
            handshake("pinned", "issued", "localhost").1,
            Cause::Untrusted,
            "",
        );
    }
}
