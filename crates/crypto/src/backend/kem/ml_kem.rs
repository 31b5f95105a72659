//! ML-KEM, from AWS-LC.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use aws_lc_rs::digest;
use aws_lc_rs::kem::{self, Algorithm, DecapsulationKey, EncapsulationKey};

use super::{Decapsulate, KemBackend, Secret};
use crate::{KemPublicKey, KemSecretKey};

pub(super) struct MlKem(&'static Algorithm);

pub(super) static ML_KEM_512: MlKem = MlKem(&kem::ML_KEM_512);
pub(super) static ML_KEM_768: MlKem = MlKem(&kem::ML_KEM_768);
pub(super) static ML_KEM_1024: MlKem = MlKem(&kem::ML_KEM_1024);

impl KemBackend for MlKem {
    fn generate(&self) -> Option<Arc<dyn Decapsulate>> {
        let key = DecapsulationKey::generate(self.0).ok()?;
        let public_key = key
            .encapsulation_key()
            .ok()?
            .key_bytes()
            .ok()?
            .as_ref()
            .to_vec();
        Some(Arc::new(Key { key, public_key }))
    }

    fn load(&self, secret: &[u8]) -> Option<Arc<dyn Decapsulate>> {
        let key = DecapsulationKey::new(self.0, secret).ok()?;
        let place = embedded_public_key(secret.len());
        let public_key = &secret[place.clone()];
        let hash = &secret[place.end..][..32];
        // The check of FIPS 203, section 7.3, made now so that a damaged key file is named as such.
        if digest::digest(&digest::SHA3_256, public_key).as_ref() != hash {
            return None;
        }
        let public_key = public_key.to_vec();
        Some(Arc::new(Key { key, public_key }))
    }

    fn encapsulate(&self, recipient: &KemPublicKey) -> Option<(Vec<u8>, Secret)> {
        let key = EncapsulationKey::new(self.0, recipient.bytes()).ok()?;
        let (ciphertext, secret) = key.encapsulate().ok()?;
        Some((
            ciphertext.as_ref().to_vec(),
            secret.as_ref().to_vec().into(),
        ))
    }
}

/// A decapsulation key is 384k secret bytes, the public key's 384k + 32, its hash, and 32 more secret bytes.
fn embedded_public_key(secret_len: usize) -> Range<usize> {
    (secret_len - 96) / 2..secret_len - 64
}

struct Key {
    key: DecapsulationKey,
    public_key: Vec<u8>,
}

impl Decapsulate for Key {
    fn decapsulate(&self, _: &KemSecretKey, ciphertext: &[u8]) -> Option<Secret> {
        Some(
            self.key
                .decapsulate(ciphertext.into())
                .ok()?
                .as_ref()
                .to_vec()
                .into(),
        )
    }

    fn public_key(&self) -> Vec<u8> {
        self.public_key.clone()
    }

    fn secret(&self) -> Option<Secret> {
        Some(self.key.key_bytes().ok()?.as_ref().to_vec().into())
    }
}
