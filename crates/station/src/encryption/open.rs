//! Decrypting. Every failure is the same error, so that the answer to a changed message teaches nothing.

use alloc::vec::Vec;

use postroad_crypto::{KemAlgorithm, KemPublicKey, KemSecretKey, Zeroizing, ecies};
use postroad_wire::encrypted::{Ciphertext, EciesKey, EncryptedData, EncryptedKey, RecipientInfo};
use postroad_wire::{Certificate, Content, Ieee1609Dot2Data};

use super::{Scheme, SessionKey, session_key_id};
use crate::signing::{hash, hashed_id8};

/// A certificate, and the secret keys of its holder.
#[derive(Clone, Copy, Debug)]
pub struct DecryptionKeys<'a> {
    /// The certificate to which messages are addressed.
    pub certificate: &'a Certificate,
    /// For the certificate's encryption key.
    pub ecies: Option<&'a KemSecretKey>,
    /// For its attestation's KEM key.
    pub kem: Option<&'a KemSecretKey>,
}

/// What an encrypted message held. Encryption alone does not say who sent it.
#[non_exhaustive]
pub struct Decrypted {
    /// An encoded `Ieee1609Dot2Data`, with any trailer.
    pub plaintext: Zeroizing<Vec<u8>>,
    /// How the sender protected it.
    pub scheme: Scheme,
    /// For [`encrypt_reply`](super::encrypt_reply).
    pub key: SessionKey,
}

impl core::fmt::Debug for Decrypted {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(
            f,
            "Decrypted({} bytes, {})",
            self.plaintext.len(),
            self.scheme
        )
    }
}

/// The one error of decryption.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot decrypt: the message is damaged, or was not encrypted to this key")]
pub struct DecryptError;

/// Decrypts an encoded `Ieee1609Dot2Data` that names the certificate among its recipients.
pub fn decrypt(message: &[u8], keys: DecryptionKeys<'_>) -> Result<Decrypted, DecryptError> {
    let data = read(message)?;
    let own_id = hashed_id8(keys.certificate);
    // Only the first entry with our name is tried, or one message could ask for any amount of work.
    let encrypted_key = data
        .recipients
        .iter()
        .find_map(|recipient| match recipient {
            RecipientInfo::Certificate(id, key) if *id == own_id => Some(key),
            _ => None,
        });
    let (scheme, key) = encrypted_key
        .and_then(|key| keys.recover(key))
        .ok_or(DecryptError)?;
    Ok(Decrypted {
        plaintext: open(&key, data.ciphertext)?,
        scheme,
        key,
    })
}

/// Decrypts the reply to a message that was encrypted under `key`.
pub fn decrypt_reply(message: &[u8], key: &SessionKey) -> Result<Zeroizing<Vec<u8>>, DecryptError> {
    let data = read(message)?;
    if !data
        .recipients
        .contains(&RecipientInfo::PreSharedKey(session_key_id(key)))
    {
        return Err(DecryptError);
    }
    open(key, data.ciphertext)
}

impl DecryptionKeys<'_> {
    fn recover(&self, key: &EncryptedKey<'_>) -> Option<(Scheme, SessionKey)> {
        match key {
            EncryptedKey::EciesP256(key) => Some((
                Scheme::EciesP256,
                self.unwrap(KemAlgorithm::EciesP256, key)?,
            )),
            EncryptedKey::EciesBrainpoolP256(key) => Some((
                Scheme::EciesBrainpoolP256,
                self.unwrap(KemAlgorithm::EciesBrainpoolP256, key)?,
            )),
            EncryptedKey::Extension { alternative, bytes } => {
                let scheme = Scheme::numbered(*alternative)?;
                Some((scheme, self.decapsulate(scheme, bytes)?))
            }
        }
    }

    fn unwrap(&self, curve: KemAlgorithm, key: &EciesKey) -> Option<SessionKey> {
        let ephemeral = KemPublicKey::new(curve, key.v.0).ok()?;
        let wrapped = ecies::WrappedKey {
            ephemeral,
            ciphertext: key.c,
            tag: key.t,
        };
        let p1 = hash(
            self.certificate.hash_algorithm(),
            &[self.certificate.canonical()],
        );
        ecies::unwrap(self.ecies?, &wrapped, &p1)
            .ok()
            .map(SessionKey::Aes128)
    }

    fn decapsulate(&self, scheme: Scheme, ciphertext: &[u8]) -> Option<SessionKey> {
        let (curve, algorithm) = scheme.keys();
        let kem = self.kem.filter(|key| Some(key.algorithm()) == algorithm)?;
        let (kem_ciphertext, point) =
            ciphertext.split_at_checked(kem.algorithm().ciphertext_len())?;
        if point.len() != curve.map_or(0, KemAlgorithm::public_key_len) {
            return None;
        }
        let kem_secret = kem.decapsulate(kem_ciphertext).ok()?;
        let mut ecdh_secret = Default::default();
        let mut ecdh_key = &[][..];
        if let Some(curve) = curve {
            ecdh_secret = self
                .ecies?
                .agree(&KemPublicKey::new(curve, point).ok()?)
                .ok()?;
            ecdh_key = self.ecies?.public_key().bytes();
        }
        let public_keys = [kem.public_key().bytes(), ecdh_key];
        Some(scheme.derive(
            [&kem_secret, &ecdh_secret],
            ciphertext,
            public_keys,
            self.certificate,
        ))
    }
}

fn read(message: &[u8]) -> Result<EncryptedData<'_>, DecryptError> {
    match Ieee1609Dot2Data::decode(message) {
        Ok((
            Ieee1609Dot2Data {
                content: Content::Encrypted(data),
                ..
            },
            [],
        )) => EncryptedData::decode(data).map_err(|_| DecryptError),
        _ => Err(DecryptError),
    }
}

fn open(key: &SessionKey, ciphertext: Ciphertext<'_>) -> Result<Zeroizing<Vec<u8>>, DecryptError> {
    match (key, ciphertext) {
        (SessionKey::Aes128(_), Ciphertext::Aes128Ccm { nonce, bytes })
        | (SessionKey::Aes256(_), Ciphertext::Aes256Ccm { nonce, bytes }) => {
            key.open(&nonce, bytes).map_err(|_| DecryptError)
        }
        _ => Err(DecryptError),
    }
}
