//! The ways to get a key to a recipient, and the derivation of that key.

use alloc::string::String;
use core::{fmt, str::FromStr};

use postroad_crypto::{KemAlgorithm, KemPublicKey, Zeroizing};
use postroad_wire::attestation::KemKey;
use postroad_wire::{BaseEncryptionKey, Certificate, CompressedPoint, PublicEncryptionKey};
use sha3::{Digest, Sha3_256};

use super::SessionKey;
use crate::signing::binding;

/// How the key of an encrypted message reaches its recipient.
///
/// The number is the alternative of `EncryptedDataEncryptionKey`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scheme {
    /// The standard's ECIES on P-256, with AES-128-CCM.
    EciesP256 = 0,
    /// The standard's ECIES on brainpoolP256r1, with AES-128-CCM.
    EciesBrainpoolP256 = 1,
    /// ML-KEM-768 together with ECDH on P-256: safe while either is. This and the rest use AES-256-CCM.
    #[default]
    MlKem768P256 = 48,
    /// ML-KEM-512 alone.
    MlKem512 = 49,
    /// ML-KEM-768 alone.
    MlKem768 = 50,
    /// ML-KEM-1024 alone.
    MlKem1024 = 51,
    /// For research: NewHope was not standardised.
    NewHope512Cca = 52,
    /// For research: NewHope was not standardised.
    NewHope1024Cca = 53,
}

impl Scheme {
    /// Every scheme.
    pub const ALL: [Self; 8] = [
        Self::MlKem768P256,
        Self::MlKem512,
        Self::MlKem768,
        Self::MlKem1024,
        Self::NewHope512Cca,
        Self::NewHope1024Cca,
        Self::EciesP256,
        Self::EciesBrainpoolP256,
    ];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self.keys() {
            (Some(only), None) | (None, Some(only)) => only.name(),
            _ => "ml-kem-768+p256",
        }
    }

    /// The keys that a recipient needs: its certificate's ECIES key, and its attestation's KEM key.
    pub const fn keys(self) -> (Option<KemAlgorithm>, Option<KemAlgorithm>) {
        match self {
            Self::EciesP256 => (Some(KemAlgorithm::EciesP256), None),
            Self::EciesBrainpoolP256 => (Some(KemAlgorithm::EciesBrainpoolP256), None),
            Self::MlKem768P256 => (Some(KemAlgorithm::EciesP256), Some(KemAlgorithm::MlKem768)),
            Self::MlKem512 => (None, Some(KemAlgorithm::MlKem512)),
            Self::MlKem768 => (None, Some(KemAlgorithm::MlKem768)),
            Self::MlKem1024 => (None, Some(KemAlgorithm::MlKem1024)),
            Self::NewHope512Cca => (None, Some(KemAlgorithm::NewHope512Cca)),
            Self::NewHope1024Cca => (None, Some(KemAlgorithm::NewHope1024Cca)),
        }
    }

    /// Whether a recording stays secret from a quantum computer.
    pub const fn is_post_quantum(self) -> bool {
        self.keys().1.is_some()
    }

    /// Whether it rests on an algorithm that no standard has adopted.
    pub const fn is_research(self) -> bool {
        matches!(self, Self::NewHope512Cca | Self::NewHope1024Cca)
    }

    pub(super) fn numbered(number: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|scheme| *scheme as u8 == number)
    }

    /// The scheme that uses `algorithm` and nothing else.
    pub fn of(algorithm: KemAlgorithm) -> Option<Self> {
        let alone = [(Some(algorithm), None), (None, Some(algorithm))];
        Self::ALL
            .into_iter()
            .find(|scheme| alone.contains(&scheme.keys()))
    }

    /// The AES-256 key. Each list has the KEM's value, then any of ECDH; the scheme fixes every length.
    pub(super) fn derive(
        self,
        secrets: [&[u8]; 2],
        ciphertext: &[u8],
        public_keys: [&[u8]; 2],
        recipient: &Certificate,
    ) -> SessionKey {
        const LABEL: &[u8] = b"postroad encryption";
        let context: [&[u8]; 3] = [&binding(recipient), LABEL, &[self as u8]];
        let mut hasher = Sha3_256::new();
        for part in secrets
            .into_iter()
            .chain([ciphertext])
            .chain(public_keys)
            .chain(context)
        {
            hasher.update(part);
        }
        SessionKey::Aes256(Zeroizing::new(hasher.finalize().into()))
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Scheme {
    type Err = UnknownScheme;

    fn from_str(name: &str) -> Result<Self, UnknownScheme> {
        const HYBRID: [&str; 5] = [
            "mlkem768p256",
            "p256mlkem768",
            "secp256r1mlkem768",
            "kyber768p256",
            "hybrid",
        ];
        let letters: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
        if HYBRID
            .iter()
            .any(|known| known.eq_ignore_ascii_case(&letters))
        {
            return Ok(Self::MlKem768P256);
        }
        name.trim()
            .parse()
            .ok()
            .and_then(Self::of)
            .ok_or_else(|| UnknownScheme(name.into()))
    }
}

/// A name that is not that of a [`Scheme`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a way to encrypt: use one of {names}", names = Scheme::ALL.map(Scheme::name).join(", "))]
pub struct UnknownScheme(String);

/// A key as it goes into an attestation, if a scheme uses its algorithm there.
pub fn kem_key(key: &KemPublicKey) -> Option<KemKey> {
    let scheme = Scheme::of(key.algorithm()).filter(|scheme| scheme.is_post_quantum())?;
    Some(KemKey {
        algorithm: scheme as u8,
        bytes: key.bytes().into(),
    })
}

/// A key as it goes into a certificate, if it is an ECIES key.
pub fn ecies_key(key: &KemPublicKey) -> Option<PublicEncryptionKey> {
    let on_curve = match key.algorithm() {
        KemAlgorithm::EciesP256 => BaseEncryptionKey::EciesP256,
        KemAlgorithm::EciesBrainpoolP256 => BaseEncryptionKey::EciesBrainpoolP256,
        _ => return None,
    };
    Some(PublicEncryptionKey::new(on_curve(
        CompressedPoint::from_sec1(key.bytes())?,
    )))
}

pub(super) fn from_kem_key(key: &KemKey) -> Option<KemPublicKey> {
    let (None, Some(algorithm)) = Scheme::numbered(key.algorithm)?.keys() else {
        return None;
    };
    KemPublicKey::new(algorithm, &key.bytes).ok()
}

pub(super) fn from_ecies_key(key: &PublicEncryptionKey) -> Option<KemPublicKey> {
    match (key.symmetric_algorithm, &key.key) {
        (0, BaseEncryptionKey::EciesP256(point)) => {
            KemPublicKey::new(KemAlgorithm::EciesP256, point.0).ok()
        }
        (0, BaseEncryptionKey::EciesBrainpoolP256(point)) => {
            KemPublicKey::new(KemAlgorithm::EciesBrainpoolP256, point.0).ok()
        }
        _ => None,
    }
}
