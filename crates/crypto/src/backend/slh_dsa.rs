//! SLH-DSA, from `slh-dsa`.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::marker::PhantomData;

use slh_dsa::{ParameterSet, Shake128s, Shake192s, Shake256s, Signature, SigningKey, VerifyingKey};
use zeroize::Zeroize;

use super::{Secret, Sign, SigningBackend, Verify, VerifyingBackend};
use crate::random_bytes;

pub(super) struct SlhDsa<P> {
    /// Bytes in each seed and hash value: `n` of FIPS 205.
    n: usize,
    parameters: PhantomData<P>,
}

pub(super) static SHAKE_128S: SlhDsa<Shake128s> = SlhDsa::new(16);
pub(super) static SHAKE_192S: SlhDsa<Shake192s> = SlhDsa::new(24);
pub(super) static SHAKE_256S: SlhDsa<Shake256s> = SlhDsa::new(32);

impl<P> SlhDsa<P> {
    const fn new(n: usize) -> Self {
        Self {
            n,
            parameters: PhantomData,
        }
    }
}

impl<P: ParameterSet + Sync + 'static> VerifyingBackend for SlhDsa<P> {
    fn parse(&self, public_key: &[u8]) -> Option<Box<dyn Verify>> {
        Some(Box::new(VerifyingKey::<P>::try_from(public_key).ok()?))
    }
}

impl<P: ParameterSet> Verify for VerifyingKey<P> {
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        Signature::<P>::try_from(signature).is_ok_and(|signature| {
            self.try_verify_with_context(message, &[], &signature)
                .is_ok()
        })
    }
}

impl<P: ParameterSet + Sync + 'static> SigningBackend for SlhDsa<P> {
    fn generate(&self) -> Option<Arc<dyn Sign>> {
        let mut seeds = Secret::new(vec![0; 3 * self.n]);
        random_bytes(&mut seeds);
        let (secret_seed, rest) = seeds.split_at(self.n);
        let (prf_key, public_seed) = rest.split_at(self.n);
        let key = SigningKey::<P>::slh_keygen_internal(secret_seed, prf_key, public_seed);
        Some(Arc::new(key))
    }

    fn load(&self, secret: &[u8]) -> Option<Arc<dyn Sign>> {
        Some(Arc::new(SigningKey::<P>::try_from(secret).ok()?))
    }
}

impl<P: ParameterSet> Sign for SigningKey<P> {
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        // The hedged variant, which FIPS 205 makes the default. A public key has twice its length.
        let mut randomness = vec![0; self.public_key().len() / 2];
        random_bytes(&mut randomness);
        let signature = self.try_sign_with_context(message, &[], Some(&randomness));
        Some(signature.ok()?.to_bytes().to_vec())
    }

    fn public_key(&self) -> Vec<u8> {
        self.as_ref().to_bytes().to_vec()
    }

    fn secret(&self) -> Option<Secret> {
        let mut bytes = self.to_bytes();
        let secret = Secret::new(bytes.to_vec());
        bytes.as_mut_slice().zeroize();
        Some(secret)
    }
}
