//! Key encapsulation, and the raw Diffie-Hellman agreement beneath the classical mechanisms.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use zeroize::Zeroizing;

use crate::backend::kem::{self as backend, Decapsulate, KemBackend};
use crate::encoding::{check_public_key, compress, debug_key, load_secret};
use crate::error::expect_length;
use crate::{Error, KemAlgorithm};

/// A secret that two parties share. Wiped when dropped.
pub type SharedSecret = Zeroizing<Vec<u8>>;

/// An encoded encapsulation key.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KemPublicKey {
    algorithm: KemAlgorithm,
    bytes: Vec<u8>,
}

impl KemPublicKey {
    /// Takes the algorithm's standard encoding; for ECIES a SEC 1 point, compressed or not.
    ///
    /// Checks the shape only. The content is checked when the key is used.
    pub fn new(algorithm: KemAlgorithm, bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        let bytes = bytes.as_ref();
        check_public_key(algorithm.into(), bytes)?;
        Ok(Self {
            algorithm,
            bytes: bytes.to_vec(),
        })
    }

    pub fn algorithm(&self) -> KemAlgorithm {
        self.algorithm
    }

    /// The encoding as it was given. Generated SEC 1 points are compressed.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The key with a SEC 1 point in compressed form. Other keys have one form only.
    #[must_use]
    pub fn compressed(&self) -> Self {
        let mut key = self.clone();
        compress(self.algorithm.into(), &mut key.bytes);
        key
    }

    /// Makes a fresh secret, and the ciphertext from which the key's owner gets it.
    pub fn encapsulate(&self) -> Result<(Vec<u8>, SharedSecret), Error> {
        let encapsulated = backend_for(self.algorithm)?.encapsulate(self);
        encapsulated.ok_or(Error::InvalidPublicKey(self.algorithm.into()))
    }
}

impl fmt::Debug for KemPublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_key(f, "KemPublicKey", self.algorithm.into(), &self.bytes)
    }
}

/// A decapsulation key with its public key. Clones share the secret, which is wiped when the last is dropped.
#[derive(Clone)]
pub struct KemSecretKey {
    public_key: KemPublicKey,
    key: Arc<dyn Decapsulate>,
}

impl KemSecretKey {
    /// Makes a key from the system's random generator.
    pub fn generate(algorithm: KemAlgorithm) -> Result<Self, Error> {
        let key = backend_for(algorithm)?.generate();
        Self::new(algorithm, key.ok_or(Error::Backend(algorithm.into()))?)
    }

    /// Reads what [`KemSecretKey::to_secret_bytes`] wrote.
    pub fn from_secret_bytes(algorithm: KemAlgorithm, secret: &[u8]) -> Result<Self, Error> {
        let backend = backend_for(algorithm)?;
        let key = load_secret(algorithm.into(), secret, |secret| backend.load(secret))?;
        Self::new(algorithm, key)
    }

    fn new(algorithm: KemAlgorithm, key: Arc<dyn Decapsulate>) -> Result<Self, Error> {
        let public_key = KemPublicKey::new(algorithm, key.public_key())?.compressed();
        Ok(Self { public_key, key })
    }

    /// The secret: a curve's scalar, or the standard encoding of a decapsulation key.
    ///
    /// Keys of the algorithms that are only benchmarked are refused.
    pub fn to_secret_bytes(&self) -> Result<Zeroizing<Vec<u8>>, Error> {
        self.key
            .secret()
            .ok_or(Error::NotStorable(self.algorithm().into()))
    }

    /// Recovers the secret. Most mechanisms answer a changed ciphertext with another secret, not an error.
    pub fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        let algorithm = self.algorithm();
        expect_length(
            algorithm,
            "ciphertext",
            algorithm.ciphertext_len(),
            ciphertext,
        )?;
        let secret = self.key.decapsulate(self, ciphertext);
        secret.ok_or(Error::InvalidCiphertext(algorithm.into()))
    }

    /// Raw ECDH for the ECIES curves and X25519: the x-coordinate of the shared point.
    ///
    /// The peer's point is validated. The result is not uniform: pass it through a KDF.
    pub fn agree(&self, peer: &KemPublicKey) -> Result<SharedSecret, Error> {
        let algorithm = self.algorithm();
        if algorithm.is_post_quantum() || peer.algorithm != algorithm {
            return Err(Error::WrongAlgorithm {
                algorithm: peer.algorithm.into(),
                operation: "Diffie-Hellman with this key",
            });
        }
        self.key
            .agree(&peer.bytes)
            .ok_or(Error::InvalidPublicKey(algorithm.into()))
    }

    pub fn public_key(&self) -> &KemPublicKey {
        &self.public_key
    }

    pub fn algorithm(&self) -> KemAlgorithm {
        self.public_key.algorithm
    }
}

impl fmt::Debug for KemSecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KemSecretKey(for {:?})", self.public_key)
    }
}

fn backend_for(algorithm: KemAlgorithm) -> Result<&'static dyn KemBackend, Error> {
    backend::find(algorithm).ok_or(Error::Unsupported(algorithm.into()))
}
