//! Trust material, key files, ticket folders, and TLS certificates and keys.

mod chains;

use std::path::Path;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use postroad_pki::files::{KeyFile, Passphrase, SupplementFiles, TicketFolder, TicketWriter};
use postroad_pki::{Holder, KeySpec, Keys};
use postroad_station::delayed_keys::ReleaseRecord;
use postroad_station::encryption::Scheme;
use postroad_station::{Outgoing, Sender, SenderConfig};
use postroad_tls::{Authority, Identity, Roots, Signature, Usage, Validity};
use postroad_wire::{Algorithm, Psid};

use crate::input::{Input, Reader, counted, dispatch, explained, seed};
use crate::samples::{self, PKIS, at};
use crate::scratch::{Scratch, kept_sample};

const READERS: [Reader; 7] = [
    chains::run,
    key_file,
    ticket_folder,
    pem,
    der,
    supplements,
    locked_key_file,
];

static HOLDERS: LazyLock<[Holder; 7]> = LazyLock::new(|| {
    PKIS.each_ref()
        .map(|pki| pki.holder(&pki.ticket_profile).unwrap())
});

pub fn run(input: &[u8]) -> bool {
    dispatch(&READERS, input)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::from_iter(chains::seeds().iter().map(|it| seed(&[0], it)));
    let curves = [
        Algorithm::EcdsaP256,
        Algorithm::EcdsaBrainpoolP256,
        Algorithm::EcdsaBrainpoolP384,
    ];
    for (scheme, curve) in Scheme::ALL.into_iter().zip(curves.into_iter().cycle()) {
        let (ecies, kem) = scheme.keys();
        let spec = KeySpec {
            signing: curve,
            post_quantum: None,
            ecies,
            kem,
            token: None,
        };
        seeds.push(seed(
            &[1],
            encode(&KeyFile::new(None, &Keys::generate(spec).unwrap())),
        ));
    }
    for (number, holder) in (0..).zip(&*HOLDERS) {
        seeds.push(seed(
            &[1],
            encode(&KeyFile::new(Some(&holder.certificate), &holder.keys)),
        ));
        seeds.push(vec![2, number, 0, 0, 0]);
    }
    seeds.extend([vec![5, 0, 0, 0, 0], vec![6, 0, 0]]);
    for (name, bytes) in kept_sample("pki", "token-1") {
        if name.extension().is_some_and(|it| it == "key") {
            seeds.push(seed(&[1], bytes));
        }
    }
    for algorithm in [
        Signature::EcdsaP256,
        Signature::MlDsa44,
        Signature::Falcon512,
        Signature::Rsa2048,
    ] {
        let root = Authority::generate(algorithm, Validity::days_from_now(9000)).unwrap();
        let certificate = root.identity().certificate_pem();
        let key = root.identity().key_pem();
        seeds.push(seed(&[3], certificate.clone() + &key));
        seeds.push(seed(
            &[4],
            [counted(&unwrapped(&key)), unwrapped(&certificate)].concat(),
        ));
    }
    seeds
}

fn encode(keys: &KeyFile) -> Vec<u8> {
    keys.encode(Path::new("0.key"), None).unwrap().to_vec()
}

/// Without a passphrase: behind Argon2 and the cipher lies the same body.
fn key_file(input: &mut Input<'_>) -> Option<()> {
    let decode = |bytes: &[u8]| KeyFile::decode(Path::new("0.key"), bytes, None);
    let keys = explained(decode(input.rest()))?;
    let written = encode(&keys);
    assert_eq!(encode(&decode(&written).unwrap()), written);
    // A key that loads signs what its public key verifies, or says that it cannot. One in a token is not tried, as that
    // would load whichever module the input names.
    for key in keys.signing.iter().chain(&keys.post_quantum) {
        if key.location().is_none()
            && !key.algorithm().name().starts_with("slh")
            && let Ok(signature) = key.sign(b"message")
        {
            key.public_key().verify(b"message", &signature).unwrap();
        }
    }
    for key in keys.ecies.iter().chain(&keys.kem) {
        if let Ok((ciphertext, _)) = key.public_key().encapsulate() {
            explained(key.decapsulate(&ciphertext));
        }
    }
    Some(())
}

/// A locked file opens only as it was written.
fn locked_key_file(input: &mut Input<'_>) -> Option<()> {
    /// The name, the format, the lock and the salt.
    const HEAD_LEN: usize = 30;
    static LOCKED: LazyLock<(Passphrase, Vec<u8>)> = LazyLock::new(|| {
        let passphrase = Passphrase::new("open".into()).unwrap();
        let keys = KeyFile::new(None, &HOLDERS[0].keys);
        let bytes = keys.encode(Path::new("0.key"), Some(&passphrase)).unwrap();
        (passphrase, bytes.to_vec())
    });
    let (passphrase, written) = &*LOCKED;
    // Another salt costs a run of Argon2, and then only gives a wrong key. So the head is cut, and not changed.
    let (head, sealed) = written.split_at(HEAD_LEN);
    let mut bytes = [head, &input.damage(sealed)].concat();
    bytes.truncate(input.number_or(u64::MAX) as usize);
    explained(KeyFile::decode(
        Path::new("0.key"),
        &bytes,
        Some(passphrase),
    ))?;
    assert_eq!(&bytes, written);
    Some(())
}

/// A ticket that loads can be sent with.
fn ticket_folder(input: &mut Input<'_>) -> Option<()> {
    let holder = input.pick(&*HOLDERS);
    let scratch = Scratch::new("0.oer", input.damage(holder.certificate.as_bytes()));
    scratch.add(
        "0.key",
        input.damage(&encode(&KeyFile::new(None, &holder.keys))),
    );
    if let Some(attestation) = &holder.attestation {
        scratch.add("0.att", input.damage(attestation.as_bytes()));
    }
    let folder = TicketFolder::open(scratch.folder.path()).unwrap();
    let credentials = explained(folder.credentials(0, None))?;
    let mut sender = Sender::new(credentials, SenderConfig::default()).unwrap();
    explained(sender.send(&Outgoing::new(Psid::CAM, b"here"), at(0))).map(drop)
}

/// The same for the files that `tesla` and `+batch` add.
fn supplements(input: &mut Input<'_>) -> Option<()> {
    static FILES: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
        let pki = samples::pki(samples::SMALL_EVIDENCE[0]);
        let folder = tempfile::tempdir().unwrap();
        let mut writer = TicketWriter::new(folder.path(), None).unwrap();
        writer
            .add(&pki.holder(&pki.ticket_profile).unwrap())
            .unwrap();
        writer
            .supplements(0)
            .store_record(ReleaseRecord::default())
            .unwrap();
        let extensions = SupplementFiles::ALL
            .into_iter()
            .chain(["oer", "att", "key"]);
        let read = |name: String| {
            (
                name.clone(),
                std::fs::read(folder.path().join(name)).unwrap(),
            )
        };
        extensions.map(|it| read(format!("0.{it}"))).collect()
    });
    let (added, plain) = FILES.split_at(SupplementFiles::ALL.len());
    let scratch = Scratch::new(&plain[0].0, &plain[0].1);
    for (name, bytes) in &plain[1..] {
        scratch.add(name, bytes);
    }
    for (name, bytes) in added {
        scratch.add(name, input.damage(bytes));
    }
    let folder = TicketFolder::open(scratch.folder.path()).unwrap();
    let mut sender = Sender::new(
        explained(folder.credentials(0, None))?,
        SenderConfig::default(),
    )
    .unwrap();
    samples::send(&mut sender, &Outgoing::new(Psid::CAM, b"here"), 0)
        .pop()
        .map(drop)
}

fn pem(input: &mut Input<'_>) -> Option<()> {
    check_pem(input.rest())
}

/// Wrapped here, so that the fuzzer need not write base64.
fn der(input: &mut Input<'_>) -> Option<()> {
    let blocks = [
        ("PRIVATE KEY", input.counted()),
        ("CERTIFICATE", input.rest()),
    ];
    let text = blocks.map(|(label, der)| {
        let body = BASE64_STANDARD.encode(der);
        format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n")
    });
    check_pem(text.concat().as_bytes())
}

/// An identity reads back as it is written, and an authority issues or says why not.
fn check_pem(text: &[u8]) -> Option<()> {
    use postroad_crypto::SignatureAlgorithm::{EcdsaP256, Falcon512, MlDsa44};
    for algorithm in [EcdsaP256, MlDsa44, Falcon512] {
        explained(postroad_crypto::SigningKey::import(algorithm, text));
        explained(postroad_crypto::PublicKey::import(algorithm, text));
    }
    let file = Scratch::new("both.pem", text);
    explained(Roots::load(&file.path));
    let identity = explained(Identity::load(&file.path, &file.path))?;
    let again = file.add(
        "again.pem",
        identity.certificate_pem() + &identity.key_pem(),
    );
    assert_eq!(
        Identity::load(&again, &again).unwrap().certificate(),
        identity.certificate()
    );
    serde_json::to_string(identity.certificate()).unwrap();
    let authority = explained(Authority::load(&again, &again))?;
    let validity = identity.certificate().validity;
    let issued = explained(authority.issue(Signature::EcdsaP256, Usage::Server, &["a"], validity))?;
    assert_eq!(issued.certificate().issuer, identity.certificate().subject);
    Some(())
}

fn unwrapped(pem: &str) -> Vec<u8> {
    let body = String::from_iter(pem.lines().filter(|line| !line.starts_with('-')));
    BASE64_STANDARD.decode(body).unwrap()
}
