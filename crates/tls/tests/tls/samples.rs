//! What the first release stored must open whole in every later one. See `tests/samples/README.md`.

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use postroad_tls::*;

use crate::support::*;

fn sample(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/format-1");
    folder.join(name)
}

/// The server's certificate, as a client that trusts the kept root has verified it.
fn verified(server: &Identity) -> Certificate {
    let (roots, policy) = (Roots::load(sample("root.pem")).unwrap(), Policy::default());
    let client = ClientConfig::new(&roots, None, &policy).unwrap();
    let server = ServerConfig::new(server, None, &policy).unwrap();
    meet(&client, &server, "localhost")
        .0
        .unwrap()
        .peer_chain
        .remove(0)
}

#[test]
fn each_kept_key_serves_under_its_kept_certificate() {
    for name in [
        "rsa-2048",
        "ecdsa-p256",
        "ml-dsa-44",
        "ml-dsa-65",
        "ml-dsa-87",
        "falcon-512",
        "falcon-1024",
        "slh-dsa-shake-128s",
    ] {
        let identity = Identity::load_beside(&sample(&format!("{name}.pem")), None).unwrap();
        let seen = verified(&identity);
        assert_eq!((&*seen.key, &*seen.subject), (name, "localhost"));
        assert_eq!(
            seen.validity.to_string(),
            "2020-01-01T00:00:00Z to 2119-12-08T00:00:00Z"
        );
    }
}

#[test]
fn the_kept_root_still_issues() {
    let root = Authority::load(sample("root.pem"), sample("root.key")).unwrap();
    assert_eq!(root.algorithm(), Signature::Falcon512);
    let seen = verified(&leaf(&root, Signature::MlDsa44, Usage::Server));
    assert_eq!(seen.issuer, root.identity().certificate().subject);
}

#[test]
fn a_newer_key_or_certificate_is_refused_by_its_version() {
    let folder = Folder::new();
    let pem = |label, der: &[u8]| {
        let body = BASE64_STANDARD.encode(der);
        format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n")
    };
    let refusal = || folder.load("new").unwrap_err().to_string();

    fs::copy(sample("root.pem"), folder.path("new.pem")).unwrap();
    folder.write("new.key", pem("PRIVATE KEY", &[0x30, 5, 2, 1, 2, 5, 0]));
    assert!(refusal().ends_with("PKCS #8 version 3; this release reads up to 2"));
    let certificate = [0x30, 7, 0x30, 5, 0xa0, 3, 2, 1, 3];
    folder.write("new.pem", pem("CERTIFICATE", &certificate));
    assert!(refusal().ends_with("X.509 version 4; this release reads up to 3"));
}
