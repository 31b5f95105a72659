use std::fs;
use std::path::Path;

use postroad_pki::files::{KeyFile, Passphrase, TicketFolder, TicketWriter};
use postroad_pki::{KeySpec, Keys, TestPki};

use crate::support::{now, suite, suites};

/// P-256 with the secret 1, whose public key is the curve's base point.
const OPEN_SAMPLE: &str = "504f5354524f41442d4b45590100400a65636473612d7032353620\
                           0000000000000000000000000000000000000000000000000000000000000001";
/// The same under the passphrase `sample`, made with OpenSSL's Argon2id and AES-CCM.
const LOCKED_SAMPLE: &str = "504f5354524f41442d4b45590101000102030405060708090a0b0c0d0e0f1011121314\
                             15161718191a1bb6ddddb0c2f654bd9adc9b4c3140caf0ff130fbd86b118d853f39f04\
                             9b6ab36c48b6a1e874fbda190b43c69d430329cc568bc3614b1411e35b6c6639eb";
const BASE_POINT: &str = "036b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296";

fn decode(bytes: &[u8], passphrase: Option<&str>) -> Result<KeyFile, String> {
    let passphrase = passphrase.and_then(|text| Passphrase::new(text.into()));
    KeyFile::decode(Path::new("a.key"), bytes, passphrase.as_ref())
        .map_err(|error| error.to_string())
}

#[test]
fn format_1_reads_as_it_always_did() {
    let (open, locked) = (
        hex::decode(OPEN_SAMPLE).unwrap(),
        hex::decode(LOCKED_SAMPLE).unwrap(),
    );
    for keys in [
        decode(&open, None).unwrap(),
        decode(&locked, Some("sample")).unwrap(),
    ] {
        assert_eq!(
            hex::encode(keys.signing.as_ref().unwrap().public_key().bytes()),
            BASE_POINT
        );
        assert_eq!(*keys.encode(Path::new("a.key"), None).unwrap(), open);
    }
    assert!(
        decode(&locked, Some("Sample"))
            .unwrap_err()
            .contains("passphrase is wrong")
    );
    assert!(
        decode(&locked, None)
            .unwrap_err()
            .contains("--passphrase-file")
    );
}

#[test]
fn a_newer_or_shortened_key_file_is_refused() {
    let mut bytes = hex::decode(OPEN_SAMPLE).unwrap();
    assert!((0..bytes.len()).all(|len| decode(&bytes[..len], None).is_err()));
    bytes[12] = 2;
    assert!(decode(&bytes, None).unwrap_err().contains("format 2"));
}

#[test]
fn a_locked_file_and_debug_output_show_no_secret() {
    let suite = suite("hybrid:ml-dsa-44");
    let keys = Keys::generate(KeySpec::ticket(suite).with_encryption(suite)).unwrap();
    let (file, passphrase) = (
        KeyFile::new(None, &keys),
        Passphrase::new("hunter2".into()).unwrap(),
    );
    let locked = file.encode(Path::new("a.key"), Some(&passphrase)).unwrap();
    let secret = keys.signing.to_secret_bytes().unwrap();
    assert!(!locked.windows(secret.len()).any(|window| window == *secret));
    let shown = format!("{file:?} {passphrase:?}");
    assert!(
        ![
            hex::encode(&secret[..4]),
            format!("{:?}", &secret[..4]).replace(']', ""),
            "hunter2".into()
        ]
        .iter()
        .any(|it| shown.contains(it))
    );
    let read = KeyFile::decode(Path::new("a.key"), &locked, Some(&passphrase)).unwrap();
    assert_eq!(
        read.into_keys(Path::new("a.key")).unwrap().public(),
        keys.public()
    );
}

#[test]
fn tickets_are_added_after_those_there_and_read_back_whole() {
    let folder = tempfile::tempdir().unwrap();
    for (number, suite) in (0..).zip(suites()) {
        let pki = TestPki::new(suite, now()).unwrap();
        let ticket = pki.holder(&pki.ticket_profile).unwrap();
        assert_eq!(
            TicketWriter::new(folder.path(), None).unwrap().add(&ticket),
            Ok(number)
        );
        let read = TicketFolder::open(folder.path())
            .unwrap()
            .holder(number, None)
            .unwrap();
        assert_eq!(read.check_chain().unwrap().protection(), suite.protection());
        assert_eq!(read.credentials().unwrap().suite(), suite);
    }
    let tickets = TicketFolder::open(folder.path()).unwrap();
    assert_eq!(tickets.valid_at(now()).unwrap().len(), 5);
    assert!(
        tickets
            .valid_at(postroad_wire::Time64(0))
            .unwrap_err()
            .message
            .contains("no ticket is valid")
    );

    fs::remove_file(folder.path().join("2.att")).unwrap();
    assert!(tickets.holder(2, None).unwrap_err().path.ends_with("2.att"));
    fs::rename(folder.path().join("1.key"), folder.path().join("0.key")).unwrap();
    assert!(
        tickets
            .holder(0, None)
            .unwrap_err()
            .message
            .contains("not the key of")
    );
}

#[test]
fn a_ticket_that_is_only_staged_leaves_nothing() {
    let (folder, pki) = (
        tempfile::tempdir().unwrap(),
        TestPki::new(suite("partial:ml-dsa-44"), now()).unwrap(),
    );
    let (path, ticket) = (
        folder.path().join("t"),
        pki.holder(&pki.ticket_profile).unwrap(),
    );
    let mut writer = TicketWriter::new(&path, None).unwrap();
    drop(writer.stage(&ticket).unwrap());
    assert!(!path.exists());
    assert_eq!(writer.add(&ticket), Ok(0));
}
