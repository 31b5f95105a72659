//! Cryptography's share of a message: Lonc's table III, for every signature algorithm.

use postroad_crypto::{Algorithm, KemAlgorithm};
use serde::Serialize;

use crate::sizes::ECIES_IN_TABLE_III;
use crate::{Basis, Candidate, Requirements};

/// A signature algorithm with the usual KEM of its kind: ECIES, or else ML-KEM-768.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Shares {
    pub signature: &'static str,
    pub kem: &'static str,
    pub messages: [Share; 5],
}

/// Keys, signatures and ciphertexts in one kind of message.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Share {
    /// One of [`Share::KINDS`].
    pub kind: &'static str,
    pub bytes: usize,
    /// Over the frame limit; above 1 where they do not fit.
    pub of_frame: f64,
    /// Over themselves and the smallest payload.
    pub of_small_message: f64,
}

impl Share {
    pub const KINDS: [&str; 5] = [
        "signed",
        "encrypted",
        "signed and encrypted",
        "signed, with certificate",
        "signed and encrypted, with certificate",
    ];
}

/// `None` for a KEM.
pub(crate) fn of(
    candidate: &Candidate,
    all: &[Candidate],
    basis: Basis,
    requirements: &Requirements,
) -> Option<Shares> {
    let signature = candidate.sizes.signature?;
    let is_classical = candidate.algorithm.nist_level().is_none();
    let partner = Algorithm::Kem(if is_classical {
        KemAlgorithm::EciesP256
    } else {
        KemAlgorithm::MlKem768
    });
    let kem = all.iter().find(|kem| kem.algorithm == partner)?;
    let ciphertext = if is_classical && basis == Basis::Published {
        ECIES_IN_TABLE_III
    } else {
        kem.sizes.ciphertext?
    };
    let with_certificate = signature + candidate.sizes.public_key + signature;
    let bytes = [
        signature,
        ciphertext,
        signature + ciphertext,
        with_certificate,
        with_certificate + ciphertext,
    ];
    let payload = *requirements.size.payload_bytes.first()?;
    let messages = std::array::from_fn(|index| Share {
        kind: Share::KINDS[index],
        bytes: bytes[index],
        of_frame: bytes[index] as f64 / requirements.size.frame_bytes as f64,
        of_small_message: bytes[index] as f64 / (bytes[index] + payload) as f64,
    });
    Some(Shares {
        signature: candidate.name,
        kem: kem.name,
        messages,
    })
}
