//! Verification keys: as bytes, and as the library holds them.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use crate::backend::{self, Verify};
use crate::encoding::{check_public_key, compress, debug_key};
use crate::{Error, SignatureAlgorithm, VerifyError};

/// An encoded verification key. Equality is that of the encoding: see [`PublicKey::compressed`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PublicKey {
    algorithm: SignatureAlgorithm,
    bytes: Vec<u8>,
}

impl PublicKey {
    /// Takes the algorithm's standard encoding; for ECDSA a SEC 1 point, compressed or not.
    ///
    /// Checks the shape only, which is cheap and needs no back end. That a point lies on its curve is
    /// checked when the key is used.
    pub fn new(algorithm: SignatureAlgorithm, bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        let bytes = bytes.as_ref();
        check_public_key(algorithm.into(), bytes)?;
        Ok(Self {
            algorithm,
            bytes: bytes.to_vec(),
        })
    }

    pub fn algorithm(&self) -> SignatureAlgorithm {
        self.algorithm
    }

    /// The encoding as it was given. Generated ECDSA keys are compressed.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The key with an ECDSA point in compressed form. Other keys have one form only.
    #[must_use]
    pub fn compressed(&self) -> Self {
        let mut key = self.clone();
        compress(self.algorithm.into(), &mut key.bytes);
        key
    }

    /// Checks one signature; see [`ParsedKey::verify`] for the formats.
    pub fn verify(&self, message: &[u8], signature: &[u8]) -> Result<(), VerifyError> {
        self.parse()?.verify(message, signature)
    }

    /// Validates and decodes the key once, for many verifications.
    pub fn parse(&self) -> Result<ParsedKey, VerifyError> {
        let algorithm = self.algorithm;
        let backend = backend::verifying(algorithm).ok_or(VerifyError::Unsupported(algorithm))?;
        let key = backend.parse(&self.bytes).ok_or(VerifyError::InvalidKey)?;
        Ok(ParsedKey { algorithm, key })
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_key(f, "PublicKey", self.algorithm.into(), &self.bytes)
    }
}

/// A verification key in its library's decoded form: the fastest way to use that library.
pub struct ParsedKey {
    algorithm: SignatureAlgorithm,
    key: Box<dyn Verify>,
}

impl ParsedKey {
    pub fn algorithm(&self) -> SignatureAlgorithm {
        self.algorithm
    }

    /// Checks a signature on `message`.
    ///
    /// ECDSA hashes the message with its curve's SHA-2 and takes `r || s`, with `s` high or low. Falcon is
    /// the original, padded. ML-DSA and SLH-DSA are the pure variants with an empty context.
    pub fn verify(&self, message: &[u8], signature: &[u8]) -> Result<(), VerifyError> {
        let expected = self.algorithm.signature_len();
        let found = signature.len();
        if found != expected {
            return Err(VerifyError::WrongLength { expected, found });
        }
        if self.key.verify(message, signature) {
            Ok(())
        } else {
            Err(VerifyError::BadSignature)
        }
    }
}

impl fmt::Debug for ParsedKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ParsedKey({})", self.algorithm)
    }
}
