//! What the first release stored must open whole in every later one. See `tests/samples/README.md`.

use std::fs;
use std::path::{Path, PathBuf};

use postroad_crypto::hash::sha256;
use postroad_pki::files::{KeyFile, Passphrase, PkiFolder, Role, TicketFolder, Tickets};
use postroad_pki::settings::Settings;
use postroad_station::encryption::{Recipient, Scheme, decrypt, sign_whole};
use postroad_station::{
    Backend, Event, InlineExecutor, Outgoing, Policy, Protection, Receiver, Reception, TrustStore,
};
use postroad_wire::{Psid, encode_unsecured};

use crate::support::{now, suite, validate};

fn sample(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/format-1");
    folder.join(name)
}

fn passphrase() -> Option<Passphrase> {
    Passphrase::new("Prüfung".into())
}

fn trust() -> TrustStore {
    let files = fs::read_dir(sample("pki/trust")).unwrap();
    let files: Vec<_> = files
        .map(|it| fs::read(it.unwrap().path()).unwrap())
        .collect();
    let mut trust = TrustStore::new();
    let findings = trust.add_all(files.iter().map(Vec::as_slice));
    assert_eq!(findings.iter().filter(|it| it.result.is_ok()).count(), 8);
    trust
}

#[test]
fn each_algorithms_kept_secret_still_gives_its_public_key_and_works() {
    let expected = fs::read_to_string(sample("keys/public-sha256.txt")).unwrap();
    assert_eq!(expected.lines().count(), 17);
    for (name, hash) in expected.lines().map(|line| line.split_once(' ').unwrap()) {
        let file = KeyFile::read(&sample(&format!("keys/{name}.key")), None).unwrap();
        let (algorithm, public) = match (file.signing, file.ecies.or(file.kem)) {
            (Some(key), None) => {
                let signature = key.sign(b"kept").unwrap();
                key.public_key().verify(b"kept", &signature).unwrap();
                (key.algorithm().name(), key.public_key().bytes().to_vec())
            }
            (None, Some(key)) => {
                let (ciphertext, secret) = key.public_key().encapsulate().unwrap();
                assert_eq!(key.decapsulate(&ciphertext).unwrap()[..], secret[..]);
                (key.algorithm().name(), key.public_key().bytes().to_vec())
            }
            _ => panic!("{name} should hold one key"),
        };
        assert_eq!((algorithm, &*hex::encode(sha256(&[&public]))), (name, hash));
    }
}

#[test]
fn each_kept_ticket_signs_what_a_receiver_accepts() {
    let mut tickets = Tickets::new(sample("tickets"), passphrase());
    for id in TICKET_IDS {
        let credentials = tickets.next_valid(now()).unwrap();
        let frame = sign_whole(credentials, &Outgoing::new(Psid::CAM, b"kept"), now()).unwrap();
        let mut receiver = Receiver::new(trust(), Policy::requiring(Protection::PqMessage));
        receiver.receive(&frame, Reception::tagged(0), now());
        InlineExecutor::new(Backend::Library).run(&mut receiver, now());
        let accepted = std::iter::from_fn(|| receiver.poll_event()).find_map(|event| match event {
            Event::Accepted(it) => Some((it.signer().to_string(), it.payload().to_vec())),
            _ => None,
        });
        assert_eq!(accepted, Some((id.into(), b"kept".into())));
    }
}

/// One that was classical and then attested, an open one, and one under the passphrase.
const TICKET_IDS: [&str; 3] = ["92b4ff976a51a5b9", "70e6bdc867e4fd28", "d6a58467f6c70038"];

#[test]
fn each_kept_ticket_decrypts_and_so_does_the_kept_message() {
    let folder = TicketFolder::open(sample("tickets")).unwrap();
    let passphrase = passphrase();
    let holders = [0, 1, 2].map(|number| folder.holder(number, passphrase.as_ref()).unwrap());
    for holder in &holders {
        assert_eq!(
            holder.check_chain().unwrap().protection(),
            Protection::PqMessage
        );
        let recipient = Recipient::new(&validate(&trust(), holder).unwrap());
        let sent = recipient.encrypt(Scheme::MlKem768P256, b"new").unwrap();
        let opened = decrypt(&sent.message, holder.decryption_keys()).unwrap();
        assert_eq!(*opened.plaintext, b"new");
    }
    let message = fs::read(sample("to-ticket-2.bin")).unwrap();
    let opened = decrypt(&message, holders[2].decryption_keys()).unwrap();
    assert_eq!(*opened.plaintext, encode_unsecured(b"kept for ever"));
    assert!(
        folder
            .holder(2, None)
            .unwrap_err()
            .message
            .contains("passphrase")
    );
}

#[test]
fn the_kept_migrated_pki_issues_under_its_locked_keys() {
    let pki = PkiFolder::open(sample("pki")).unwrap();
    let passphrase = passphrase();
    let settings = pki.settings();
    assert_eq!(settings.suite(), suite("hybrid:falcon-512"));
    let [.., authority] = Role::ALL.map(|role| pki.authority(role, passphrase.as_ref()).unwrap());
    let ticket = settings.issue_checked_ticket(&authority, settings.ticket_keys(), now());
    let chain = validate(&trust(), &ticket.unwrap()).unwrap();
    assert_eq!(chain.protection(), Protection::PqMessage);
}

/// The file has every key and every form of value.
#[test]
fn the_kept_settings_mean_what_they_did() {
    use postroad_wire::{Algorithm, Region};
    let settings = Settings::read(&sample("every-key.toml")).unwrap();
    assert_eq!((settings.port(), settings.quota), (8080, 200));
    let root = &settings.root;
    assert_eq!(root.name.as_deref(), Some("Pilot root"));
    let keys = settings.signing_keys(root);
    assert_eq!(
        (keys.signing, keys.post_quantum),
        (Algorithm::EcdsaBrainpoolP384, Some(Algorithm::MlDsa87))
    );
    assert_eq!(
        root.start.as_ref().unwrap().value,
        "2026-01-01".parse().unwrap()
    );
    let rule = settings.required_from(root).unwrap();
    assert_eq!(
        (&*rule.time.to_string(), rule.protection),
        ("2030-01-01T00:00:00Z", Protection::PqCertificate)
    );
    let levels = [
        root,
        &settings.enrolment,
        &settings.authorisation,
        &settings.credentials,
        &settings.tickets,
    ];
    assert_eq!(
        levels.map(|level| level.lifetime.as_ref().unwrap().value.0.as_secs()),
        [
            20 * 31_556_952,
            100 * 604_800,
            400 * 86_400,
            12 * 3600,
            90 * 60
        ]
    );
    let size = |region: &Region| match region {
        Region::Identified(countries) => countries.len(),
        Region::Rectangles(rectangles) => rectangles.len(),
        Region::Polygon(corners) => corners.len(),
        Region::Circle { radius_m, .. } => usize::from(*radius_m),
        #[allow(unreachable_patterns, reason = "more shapes may come")]
        _ => 0,
    };
    assert_eq!(
        levels.map(|level| level.region.as_ref().map(|area| size(&area.value.0))),
        [Some(2), Some(1), Some(3), None, Some(5000)]
    );
    let held = settings.ticket_permissions();
    let held: Vec<_> = (held.iter())
        .map(|it| (it.psid.0, hex::encode(it.ssp.as_ref().unwrap().as_bytes())))
        .collect();
    let expected = [(36, "018000"), (37, "01ffffff"), (32, "0080")];
    assert_eq!(held, expected.map(|(psid, ssp)| (psid, ssp.to_owned())));
}

#[test]
fn a_newer_file_is_refused_by_its_version_whatever_follows_that() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let newer = "format = 2\nsuite = { mode = 'new' }\n[hsm]\nslot = 1";
    fs::write(path("pki.toml"), newer).unwrap();
    let refusal = PkiFolder::open(folder.path()).unwrap_err();
    assert!(refusal.message.contains("format 2"), "{refusal}");

    let files: [(_, &[u8], _); 3] = [
        ("1.key", b"POSTROAD-KEY\x02", "format 2"),
        ("1.att", b"\xa7\x03another layout", " 3"),
        ("1.oer", b"\x80\x04another layout", " 4"),
    ];
    for (name, ..) in files {
        fs::copy(sample("tickets").join(name), path(name)).unwrap();
    }
    for (name, newer, version) in files {
        fs::write(path(name), newer).unwrap();
        let tickets = TicketFolder::open(folder.path()).unwrap();
        let refusal = tickets.holder(1, None).unwrap_err();
        assert_eq!(refusal.path, path(name));
        let names_it = ["format", "version"]
            .iter()
            .any(|word| refusal.message.contains(word));
        assert!(names_it && refusal.message.contains(version), "{refusal}");
    }
}

#[test]
fn a_key_file_that_refers_to_a_token_opens_without_it() {
    let path = sample("../token-1/0.key");
    let file = KeyFile::read(&path, None).unwrap();
    assert_eq!(*file.encode(&path, None).unwrap(), fs::read(&path).unwrap());
    let ticket = file.certificate.unwrap();
    assert_eq!(
        ticket.as_bytes(),
        fs::read(path.with_extension("oer")).unwrap()
    );
    let key = file.signing.unwrap();
    let certified = ticket.verification_key().unwrap();
    assert_eq!(key.public_key().bytes(), certified.as_bytes());
    assert!(
        key.location()
            .unwrap()
            .starts_with("pkcs11:token=road;id=%")
    );
    assert!(file.post_quantum.is_some());
}
