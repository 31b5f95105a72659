//! Issuing, and the PEM files that people pass around.

use postroad_tls::*;

use crate::support::*;

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T, Error>, phrase: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(phrase), "{message}");
}

#[test]
fn mixed_up_and_damaged_files_are_named() {
    let (pki, folder) = (Pki::shared(Signature::Falcon512), Folder::new());
    folder.save("server", &pki.server);
    folder.save("root", pki.root.identity());
    folder.write("cut.pem", &pki.server.certificate_pem()[..500]);
    folder.write("empty", "");
    let load = |certificate, key| Identity::load(folder.path(certificate), folder.path(key));
    assert_says(load("server.key", "server.pem"), "this is a private key");
    assert_says(load("server.pem", "root.pem"), "root.pem: this is a cert");
    assert_says(load("server.pem", "root.key"), "this is not the key of");
    assert_says(load("cut.pem", "server.key"), "may be cut short");
    assert_says(load("server.pem", "empty"), "no PEM key");
    assert_says(load("absent.pem", "server.key"), "no such file");
    assert_says(Roots::load(folder.path("server.pem")), "of its issuer");
    let leaf = Authority::load(folder.path("server.pem"), folder.path("server.key"));
    assert_says(leaf, "no authority's certificate");
}

#[test]
fn pasted_and_combined_files_are_read() {
    let (pki, folder) = (Pki::shared(Signature::MlDsa44), Folder::new());
    let both = pki.server.certificate_pem() + "a remark\n" + &pki.server.key_pem();
    let path = folder.write("both", format!("\u{feff}{}", both.replace('\n', " \r\n  ")));
    let identity = Identity::load(&path, &path).unwrap();
    assert_eq!(identity.certificate(), pki.server.certificate());
}

#[test]
fn an_expired_root_is_not_trusted() {
    let validity = Validity {
        not_before: "2020-01-01".parse().unwrap(),
        not_after: "2021-01-01".parse().unwrap(),
    };
    let root = Authority::generate(Signature::MlDsa44, validity).unwrap();
    assert_says(root.roots(), "has expired");
}

#[test]
fn impossible_certificates_are_not_issued() {
    let root = &Pki::shared(Signature::MlDsa44).root;
    let issue = |names: &[&str], days| {
        let validity = Validity::days_from_now(days);
        root.issue(Signature::MlDsa44, Usage::Server, names, validity)
    };
    assert_says(issue(&[], 1), "from 1 to 100 names");
    assert_says(issue(&["host:443"], 1), "neither a host name");
    assert_says(issue(&["host"], 31), "its issuer ends");
    issue(&["*.example.org", "::1"], 1).unwrap();
}
