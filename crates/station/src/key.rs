//! Verification keys, between their form on the wire and the catalogue's.

use alloc::sync::Arc;

use postroad_crypto::hash::sha256;
use postroad_crypto::{PublicKey, SignatureAlgorithm};
use postroad_wire::{Algorithm, SignedData, VerificationKey};

/// Identifies a key: the SHA-256 of its algorithm's number and its bytes.
pub type KeyId = [u8; 32];

/// A verification key, with the id under which executors keep its prepared form.
#[derive(Debug)]
pub struct Key {
    id: KeyId,
    algorithm: Algorithm,
    public: PublicKey,
}

impl Key {
    /// `None` if the bytes do not have the form of a key.
    pub fn new(key: &VerificationKey) -> Option<Arc<Self>> {
        let algorithm = key.algorithm();
        let public = PublicKey::new(catalogue_entry(algorithm), key.as_bytes()).ok()?;
        Some(Arc::new(Self {
            id: sha256(&[&[algorithm.id()], key.as_bytes()]),
            algorithm,
            public,
        }))
    }

    pub fn id(&self) -> &KeyId {
        &self.id
    }

    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    /// Whether a message names this key's algorithm and hash. No signature covers those fields.
    pub(crate) fn could_have_signed(&self, signed: &SignedData<'_>) -> bool {
        signed.signature.algorithm() == self.algorithm && signed.hash == self.algorithm.hash()
    }
}

/// The catalogue's entry for an algorithm of the protocol.
pub const fn catalogue_entry(algorithm: Algorithm) -> SignatureAlgorithm {
    match algorithm {
        Algorithm::EcdsaP256 => SignatureAlgorithm::EcdsaP256,
        Algorithm::EcdsaBrainpoolP256 => SignatureAlgorithm::EcdsaBrainpoolP256,
        Algorithm::EcdsaBrainpoolP384 => SignatureAlgorithm::EcdsaBrainpoolP384,
        Algorithm::EcdsaP384 => SignatureAlgorithm::EcdsaP384,
        Algorithm::Falcon512 => SignatureAlgorithm::Falcon512,
        Algorithm::Falcon1024 => SignatureAlgorithm::Falcon1024,
        Algorithm::MlDsa44 => SignatureAlgorithm::MlDsa44,
        Algorithm::MlDsa65 => SignatureAlgorithm::MlDsa65,
        Algorithm::MlDsa87 => SignatureAlgorithm::MlDsa87,
        Algorithm::SlhDsaShake128s => SignatureAlgorithm::SlhDsaShake128s,
    }
}

/// The protocol's name for a catalogue entry, if it has one.
pub fn wire_algorithm(entry: SignatureAlgorithm) -> Option<Algorithm> {
    Algorithm::ALL
        .into_iter()
        .find(|algorithm| catalogue_entry(*algorithm) == entry)
}

/// A key as it goes into a certificate or attestation, if the protocol has its algorithm.
pub fn wire_key(key: &PublicKey) -> Option<VerificationKey> {
    VerificationKey::new(wire_algorithm(key.algorithm())?, key.bytes())
}
