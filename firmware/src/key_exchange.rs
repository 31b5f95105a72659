//! Whole key exchanges, each as a KEM's three operations from bytes on the air to bytes on the air.

use alloc::{format, vec};

use ml_kem::{Decapsulate, DecapsulationKey768, EncapsulationKey768, KeyExport};
use p256::elliptic_curve::sec1::ToSec1Point;
use postroad_crypto::hash::sha256;
use postroad_newhope::{Implementation, Kem, ParameterSet};

use crate::fixture::{Fixture, array};
use crate::measure::{check, measure, note};

pub fn run(fixture: &Fixture) {
    for set in ParameterSet::ALL {
        newhope(
            fixture,
            set,
            Implementation::PLAIN,
            &format!("{}-plain", set.name()),
        );
        newhope(fixture, set, Implementation::tuned(), set.name());
    }
    ml_kem(fixture);
    diffie_hellman::<x25519_dalek::StaticSecret>(fixture, "x25519");
    diffie_hellman::<p256::SecretKey>(fixture, "ecdh-p256");
}

fn newhope(fixture: &Fixture, set: ParameterSet, implementation: Implementation, name: &str) {
    let [key_seed, seed, digest, secret] = fixture.fields(set.name());
    let (key_seed, seed) = (array(key_seed), array(seed));
    let kem = Kem::with_implementation(set, implementation);
    let mut public_key = vec![0; set.public_key_len()];
    let mut secret_key = vec![0; set.secret_key_len()];
    let mut ciphertext = vec![0; set.ciphertext_len()];

    measure(name, "generate", || {
        kem.generate(&key_seed, &mut public_key, &mut secret_key)
    })
    .unwrap();
    let sent = measure(name, "encapsulate", || {
        kem.encapsulate(&public_key, &seed, &mut ciphertext)
    })
    .unwrap();
    let received = measure(name, "decapsulate", || {
        kem.decapsulate(&secret_key, &ciphertext)
    })
    .unwrap();
    note_sizes(name, &public_key, &ciphertext);

    let same_bytes = sha256(&[&public_key, &secret_key, &ciphertext]) == digest;
    check(
        name,
        "known answer",
        same_bytes && sent.as_bytes() == secret && received.as_bytes() == secret,
    );
    if set.is_cca() {
        ciphertext[0] ^= 1;
        let other = kem.decapsulate(&secret_key, &ciphertext).unwrap();
        check(
            name,
            "a changed ciphertext gives another key",
            other.as_bytes() != secret,
        );
    }
}

fn ml_kem(fixture: &Fixture) {
    const NAME: &str = "ml-kem-768";
    let [expanded_key, ciphertext, secret] = fixture.fields(NAME);
    #[expect(
        deprecated,
        reason = "the host's library exports only the expanded form"
    )]
    let key = DecapsulationKey768::from_expanded(&array(expanded_key).into()).unwrap();
    check(
        NAME,
        "known answer",
        key.decapsulate(&array(ciphertext).into()).as_slice() == secret,
    );

    let (key_seed, seed) = core::hint::black_box(([1; 64].into(), [2; 32].into()));
    let (key, public_key) = measure(NAME, "generate", || {
        let key = DecapsulationKey768::from_seed(key_seed);
        let public_key = key.encapsulation_key().to_bytes();
        (key, public_key)
    });
    let (ciphertext, sent) = measure(NAME, "encapsulate", || {
        EncapsulationKey768::new(&public_key)
            .unwrap()
            .encapsulate_deterministic(&seed)
    });
    let received = measure(NAME, "decapsulate", || key.decapsulate(&ciphertext));
    note_sizes(NAME, &public_key, &ciphertext);
    check(NAME, "both sides agree", sent == received);
}

trait DiffieHellman {
    type Public: AsRef<[u8]>;

    fn from_scalar(scalar: [u8; 32]) -> Self;
    fn public(&self) -> Self::Public;
    fn agree(&self, peer: &Self::Public) -> [u8; 32];
}

fn diffie_hellman<Key: DiffieHellman>(fixture: &Fixture, name: &str) {
    let [first, second, secret] = fixture.fields(name);
    let (first, second) = (
        Key::from_scalar(array(first)),
        Key::from_scalar(array(second)),
    );
    let public_key = measure(name, "generate", || first.public());
    let (reply, sent) = measure(name, "encapsulate", || {
        (second.public(), second.agree(&public_key))
    });
    let received = measure(name, "decapsulate", || first.agree(&reply));
    note_sizes(name, public_key.as_ref(), reply.as_ref());
    check(name, "known answer", sent == secret && received == secret);
}

impl DiffieHellman for x25519_dalek::StaticSecret {
    type Public = x25519_dalek::PublicKey;

    fn from_scalar(scalar: [u8; 32]) -> Self {
        scalar.into()
    }

    fn public(&self) -> Self::Public {
        self.into()
    }

    fn agree(&self, peer: &Self::Public) -> [u8; 32] {
        self.diffie_hellman(peer).to_bytes()
    }
}

impl DiffieHellman for p256::SecretKey {
    /// Compressed, as IEEE 1609.2 sends it.
    type Public = p256::Sec1Point;

    fn from_scalar(scalar: [u8; 32]) -> Self {
        Self::from_slice(&scalar).unwrap()
    }

    fn public(&self) -> Self::Public {
        self.public_key().to_sec1_point(true)
    }

    fn agree(&self, peer: &Self::Public) -> [u8; 32] {
        let peer = p256::PublicKey::from_sec1_bytes(peer.as_bytes()).unwrap();
        array(
            p256::ecdh::diffie_hellman(self.to_nonzero_scalar(), peer.as_affine())
                .raw_secret_bytes(),
        )
    }
}

fn note_sizes(name: &str, public_key: &[u8], ciphertext: &[u8]) {
    note(name, "public_key_bytes", public_key.len());
    note(name, "ciphertext_bytes", ciphertext.len());
}
