//! BIKE, Classic McEliece, MAYO and UOV, from liboqs. Some of them need megabytes of stack.
//!
//! Never for ML-DSA or HQC: liboqs 0.13 has known faults in both.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use oqs::{kem, sig};

use super::kem::{Decapsulate, KemBackend};
use super::{Secret, Sign, SigningBackend, Verify, VerifyingBackend};
use crate::{KemPublicKey, KemSecretKey};

struct Keys<S> {
    scheme: S,
    public_key: Vec<u8>,
    /// Empty in a key that only verifies.
    secret: Secret,
}

pub(super) struct Signature(pub(super) sig::Algorithm);

impl Signature {
    fn scheme(&self) -> Option<sig::Sig> {
        oqs::init();
        sig::Sig::new(self.0).ok()
    }
}

impl VerifyingBackend for Signature {
    fn parse(&self, public_key: &[u8]) -> Option<Box<dyn Verify>> {
        Some(Box::new(Keys {
            scheme: self.scheme()?,
            public_key: public_key.to_vec(),
            secret: Secret::default(),
        }))
    }
}

impl Verify for Keys<sig::Sig> {
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        let key = self.scheme.public_key_from_bytes(&self.public_key);
        key.zip(self.scheme.signature_from_bytes(signature))
            .is_some_and(|(key, signature)| self.scheme.verify(message, signature, key).is_ok())
    }
}

impl SigningBackend for Signature {
    fn generate(&self) -> Option<Arc<dyn Sign>> {
        let scheme = self.scheme()?;
        let (public_key, secret) = scheme.keypair().ok()?;
        Some(Arc::new(Keys {
            scheme,
            public_key: public_key.into_vec(),
            secret: secret.into_vec().into(),
        }))
    }
}

impl Sign for Keys<sig::Sig> {
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        let secret = self.scheme.secret_key_from_bytes(&self.secret)?;
        Some(self.scheme.sign(message, secret).ok()?.into_vec())
    }

    fn public_key(&self) -> Vec<u8> {
        self.public_key.clone()
    }
}

pub(super) struct Kem(pub(super) kem::Algorithm);

impl Kem {
    fn scheme(&self) -> Option<kem::Kem> {
        oqs::init();
        kem::Kem::new(self.0).ok()
    }
}

impl KemBackend for Kem {
    fn generate(&self) -> Option<Arc<dyn Decapsulate>> {
        let scheme = self.scheme()?;
        let (public_key, secret) = scheme.keypair().ok()?;
        Some(Arc::new(Keys {
            scheme,
            public_key: public_key.into_vec(),
            secret: secret.into_vec().into(),
        }))
    }

    fn encapsulate(&self, recipient: &KemPublicKey) -> Option<(Vec<u8>, Secret)> {
        let scheme = self.scheme()?;
        let key = scheme.public_key_from_bytes(recipient.bytes())?;
        let (ciphertext, secret) = scheme.encapsulate(key).ok()?;
        Some((ciphertext.into_vec(), secret.into_vec().into()))
    }
}

impl Decapsulate for Keys<kem::Kem> {
    fn decapsulate(&self, _: &KemSecretKey, ciphertext: &[u8]) -> Option<Secret> {
        let secret = self.scheme.secret_key_from_bytes(&self.secret)?;
        let ciphertext = self.scheme.ciphertext_from_bytes(ciphertext)?;
        Some(
            self.scheme
                .decapsulate(secret, ciphertext)
                .ok()?
                .into_vec()
                .into(),
        )
    }

    fn public_key(&self) -> Vec<u8> {
        self.public_key.clone()
    }
}
