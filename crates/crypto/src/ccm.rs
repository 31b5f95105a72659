//! AES-CCM as IEEE 1609.2 uses it: a 12-byte nonce, a 16-byte tag and no associated data.

use alloc::vec::Vec;
use core::fmt;

use aes::{Aes128, Aes256};
use ccm::Ccm;
use ccm::aead::{Aead, KeyInit};
use ccm::consts::{U12, U16};
use zeroize::Zeroizing;

pub type Nonce = [u8; 12];

/// The nonce leaves three bytes for the length.
pub const MAX_PLAINTEXT_LEN: usize = (1 << 24) - 1;

/// A key for AES-CCM, wiped when dropped.
#[derive(Clone)]
pub enum Key {
    Aes128(Zeroizing<[u8; 16]>),
    Aes256(Zeroizing<[u8; 32]>),
}

/// Why nothing was encrypted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SealError {
    #[error("{0} bytes are too many for one message: AES-CCM takes at most {MAX_PLAINTEXT_LEN}")]
    TooLong(usize),
    #[error("this build has no random generator: encrypting needs the cargo feature `host`")]
    NoRandomness,
}

/// The ciphertext was changed, or made with another key. Says no more, on purpose.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the ciphertext is not authentic")]
pub struct NotAuthentic;

impl Key {
    pub fn generate_128() -> Result<Self, SealError> {
        let mut key = Zeroizing::new([0; 16]);
        fill_randomly(key.as_mut())?;
        Ok(Self::Aes128(key))
    }

    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Aes128(key) => key.as_ref(),
            Self::Aes256(key) => key.as_ref(),
        }
    }

    /// Encrypts under a random nonce. The tag follows the ciphertext.
    pub fn seal(&self, plaintext: &[u8]) -> Result<(Nonce, Vec<u8>), SealError> {
        let mut nonce = Nonce::default();
        fill_randomly(&mut nonce)?;
        Ok((nonce, self.danger_seal_with_nonce(&nonce, plaintext)?))
    }

    /// For known-answer tests: a nonce used twice gives both plaintexts away.
    pub fn danger_seal_with_nonce(
        &self,
        nonce: &Nonce,
        plaintext: &[u8],
    ) -> Result<Vec<u8>, SealError> {
        match self {
            Self::Aes128(key) => {
                Ccm::<Aes128, U16, U12>::new((&**key).into()).encrypt(nonce.into(), plaintext)
            }
            Self::Aes256(key) => {
                Ccm::<Aes256, U16, U12>::new((&**key).into()).encrypt(nonce.into(), plaintext)
            }
        }
        .map_err(|_| SealError::TooLong(plaintext.len()))
    }

    pub fn open(
        &self,
        nonce: &Nonce,
        ciphertext: &[u8],
    ) -> Result<Zeroizing<Vec<u8>>, NotAuthentic> {
        match self {
            Self::Aes128(key) => {
                Ccm::<Aes128, U16, U12>::new((&**key).into()).decrypt(nonce.into(), ciphertext)
            }
            Self::Aes256(key) => {
                Ccm::<Aes256, U16, U12>::new((&**key).into()).decrypt(nonce.into(), ciphertext)
            }
        }
        .map(Zeroizing::new)
        .map_err(|_| NotAuthentic)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key(AES-{})", 8 * self.as_bytes().len())
    }
}

#[cfg(feature = "host")]
fn fill_randomly(bytes: &mut [u8]) -> Result<(), SealError> {
    crate::random_bytes(bytes);
    Ok(())
}

#[cfg(not(feature = "host"))]
fn fill_randomly(_: &mut [u8]) -> Result<(), SealError> {
    Err(SealError::NoRandomness)
}
