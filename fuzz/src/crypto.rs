//! Keys, signatures and ciphertexts. Our own arithmetic must agree with the libraries', on every instruction set.

use std::sync::LazyLock;

use postroad_crypto::hash::sha256;
use postroad_crypto::verifier::{Backend, Check, Verifier, ml_dsa_parameters};
use postroad_crypto::{KemPublicKey, PublicKey, SignatureAlgorithm, SigningKey, ecqv};
use postroad_kernels::{Path, ml_dsa, p256};
use postroad_newhope::{Implementation, Kem, ParameterSet};
use postroad_pki::{Holder, KeySpec, Keys};
use postroad_station::encryption::{
    Encrypted, Recipient, Scheme, decrypt, decrypt_reply, encrypt_reply,
};
use postroad_station::key::catalogue_entry;
use postroad_wire::Algorithm;

use crate::input::{Input, Reader, counted, dispatch, explained, seed};
use crate::samples::PKIS;

const READERS: [Reader; 6] = [
    signature,
    implicit_key,
    newhope,
    kem_key,
    ciphertext,
    slh_dsa,
];
const ALGORITHMS: [Algorithm; 9] = [
    Algorithm::EcdsaP256,
    Algorithm::MlDsa44,
    Algorithm::MlDsa65,
    Algorithm::MlDsa87,
    Algorithm::Falcon512,
    Algorithm::Falcon1024,
    Algorithm::EcdsaBrainpoolP256,
    Algorithm::EcdsaBrainpoolP384,
    Algorithm::SlhDsaShake128s,
];
const PLAINTEXT: &[u8] = b"road closed";

static CURVES: LazyLock<Vec<p256::Curve>> =
    LazyLock::new(|| Path::available().map(p256::Curve::new).collect());

/// For each scheme: a recipient, a message to it, and its reply.
static LETTERS: LazyLock<[(Holder, Encrypted, Vec<u8>); 8]> = LazyLock::new(|| {
    Scheme::ALL.map(|scheme| {
        let (pki, (ecies, kem)) = (&PKIS[1], scheme.keys());
        let keys = Keys::generate(KeySpec {
            ecies,
            kem,
            ..pki.ticket_keys
        })
        .unwrap();
        let holder = pki
            .authorisation
            .issue_to(&pki.ticket_profile, keys)
            .unwrap();
        let recipient = Recipient::new(&holder.check_chain().unwrap());
        let sent = recipient.encrypt(scheme, PLAINTEXT).unwrap();
        let reply = encrypt_reply(&sent.key, PLAINTEXT).unwrap();
        (holder, sent, reply)
    })
});

pub fn run(input: &[u8]) -> bool {
    dispatch(&READERS, input)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    // SLH-DSA has a reader of its own, as its signature would fill an input.
    for (number, algorithm) in (0..).zip(&ALGORITHMS[..8]) {
        let key = SigningKey::generate(catalogue_entry(*algorithm)).unwrap();
        let public = key.public_key().compressed();
        let signature = key.sign(PLAINTEXT).unwrap();
        let parts = [
            counted(public.bytes()),
            counted(&signature),
            PLAINTEXT.into(),
        ];
        seeds.push(seed(&[0, number], parts.concat()));
        if key.algorithm().is_ecdsa() {
            seeds.push(seed(
                &[1, number],
                [&parts[0][..], &parts[0], &signature[..signature.len() / 2]].concat(),
            ));
        }
    }
    seeds.push(vec![5, 0, 0]);
    seeds.extend((0..4).map(|set| seed(&[2, set, 0, 0, 0], [set; 96])));
    for number in 0..8 {
        seeds.extend([vec![3, number, 0, 0], vec![4, number, 0, 0]]);
    }
    seeds
}

/// Cut or padded, since a wrong length is refused before any arithmetic.
fn fitted(bytes: &[u8], len: usize) -> Vec<u8> {
    bytes
        .iter()
        .copied()
        .chain(std::iter::repeat(0))
        .take(len)
        .collect()
}

fn signature(input: &mut Input<'_>) -> Option<()> {
    let algorithm = catalogue_entry(*input.pick(&ALGORITHMS));
    let key = match input.counted() {
        key if algorithm.is_ecdsa() => key.to_vec(),
        key => fitted(key, algorithm.public_key_len()),
    };
    let signature = &fitted(input.counted(), algorithm.signature_len());
    let message = input.rest();
    let key = &explained(PublicKey::new(algorithm, key))?;
    let is_valid = key.verify(message, signature).is_ok();
    if algorithm == SignatureAlgorithm::EcdsaP256 {
        for curve in &*CURVES {
            let prepared = curve.prepare(key.bytes());
            assert_eq!(prepared.is_ok(), key.parse().is_ok());
            let key = &prepared.ok()?;
            let digest = sha256(&[message]);
            let check = |digest| p256::Check {
                key,
                digest,
                signature,
            };
            assert_eq!(curve.verify(&check(digest)).is_ok(), is_valid);
            let batch = curve.verify_batch(&[check([0; 32]), check(digest)]);
            assert_eq!(batch[1].is_ok(), is_valid);
        }
    } else if let Some(parameters) = ml_dsa_parameters(algorithm) {
        for path in Path::available() {
            check_ml_dsa(path, parameters, key, message, signature, is_valid);
        }
    }
    is_valid.then_some(())
}

/// Alone, in a batch, and polynomial by polynomial.
fn check_ml_dsa(
    path: Path,
    parameters: ml_dsa::Parameters,
    key: &PublicKey,
    message: &[u8],
    signature: &[u8],
    is_valid: bool,
) {
    let mut verifier = Verifier::on_path(path, Backend::Tuned, 1 << 20);
    let key_id = &[0; 32];
    let check = |message| Check {
        key_id,
        key,
        message,
        signature,
        trusted: true,
    };
    assert_eq!(verifier.verify(&check(message)).is_ok(), is_valid);
    assert_eq!(
        verifier.verify_batch(&[check(b""), check(message)])[1].is_ok(),
        is_valid
    );
    let mut partial = verifier.begin(key_id, key, true).unwrap();
    let parts = parameters.split(signature).unwrap();
    let polynomials = parts.polynomials.chunks(parameters.polynomial_len());
    let absorbed = polynomials
        .enumerate()
        .rev()
        .try_for_each(|(at, it)| partial.absorb(at, it));
    let finished = absorbed.and_then(|()| partial.finish(message, parts.challenge, parts.hints));
    assert_eq!(finished.is_ok(), is_valid);
}

/// Only the genuine signature verifies.
fn slh_dsa(input: &mut Input<'_>) -> Option<()> {
    static SIGNED: LazyLock<(PublicKey, Vec<u8>)> = LazyLock::new(|| {
        let key = SigningKey::generate(SignatureAlgorithm::SlhDsaShake128s).unwrap();
        (key.public_key().clone(), key.sign(PLAINTEXT).unwrap())
    });
    let (genuine_key, genuine) = &*SIGNED;
    let key = input.damage(genuine_key.bytes());
    let key = explained(PublicKey::new(genuine_key.algorithm(), key))?;
    let signature = input.damage(genuine);
    explained(key.verify(PLAINTEXT, &signature))?;
    assert!(key.bytes() == genuine_key.bytes() && signature == *genuine);
    Some(())
}

fn implicit_key(input: &mut Input<'_>) -> Option<()> {
    let algorithm = catalogue_entry(*input.pick(&ALGORITHMS));
    let issuer = PublicKey::new(algorithm, input.counted()).ok()?;
    let value = input.counted();
    let key = explained(ecqv::reconstruct(algorithm, input.rest(), value, &issuer))?;
    key.parse().unwrap();
    Some(())
}

/// Every implementation gives the same bytes, also for keys and ciphertexts that no honest party makes.
fn newhope(input: &mut Input<'_>) -> Option<()> {
    let set = *input.pick(&ParameterSet::ALL);
    let script = input.rest();
    let exchange = |implementation| {
        let kem = Kem::with_implementation(set, implementation);
        let input = &mut Input(script);
        let seed = sha256(&[&script[script.len().saturating_sub(4)..]]);
        let [mut public, mut secret, mut ciphertext] = [
            set.public_key_len(),
            set.secret_key_len(),
            set.ciphertext_len(),
        ]
        .map(|len| vec![0; len]);
        kem.generate(
            [seed; 2].as_flattened().try_into().unwrap(),
            &mut public,
            &mut secret,
        )
        .unwrap();
        let mut damaged = |bytes: &[u8]| fitted(&input.damage(bytes), bytes.len());
        let sent = kem
            .encapsulate(&damaged(&public), &seed, &mut ciphertext)
            .unwrap();
        let received = kem
            .decapsulate(&damaged(&secret), &damaged(&ciphertext))
            .unwrap();
        (*sent.as_bytes(), *received.as_bytes(), ciphertext)
    };
    let plain = exchange(Implementation::PLAIN);
    for implementation in
        Implementation::available().filter(|it| it.name() != Implementation::PLAIN.name())
    {
        assert!(exchange(implementation) == plain, "{implementation:?}");
    }
    (plain.0 == plain.1).then_some(())
}

fn kem_key(input: &mut Input<'_>) -> Option<()> {
    let keys = &input.pick(&*LETTERS).0.keys;
    let key = keys.kem.as_ref().or(keys.ecies.as_ref())?;
    let public = KemPublicKey::new(key.algorithm(), input.damage(key.public_key().bytes()));
    let (ciphertext, sent) = explained(explained(public)?.encapsulate())?;
    assert_eq!(ciphertext.len(), key.algorithm().ciphertext_len());
    (explained(key.decapsulate(&input.damage(&ciphertext)))? == sent).then_some(())
}

/// Nothing decrypts to anything but what was sent.
fn ciphertext(input: &mut Input<'_>) -> Option<()> {
    let (holder, sent, reply) = input.pick(&*LETTERS);
    let opened = decrypt(&input.damage(&sent.message), holder.decryption_keys());
    let answer = decrypt_reply(&input.damage(reply), &sent.key);
    let plaintexts = [opened.map(|opened| opened.plaintext), answer];
    assert!(plaintexts.iter().flatten().all(|it| **it == PLAINTEXT));
    plaintexts.iter().all(Result::is_ok).then_some(())
}
