//! HQC, from `hqc-kem`.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::marker::PhantomData;

use hqc_kem::{
    Ciphertext, DecapsulationKey, EncapsulationKey, Hqc128Params, Hqc192Params, Hqc256Params,
    HqcKem, HqcParams, hqc128, hqc192, hqc256,
};
use zeroize::Zeroizing;

use super::{Decapsulate, KemBackend, Secret};
use crate::{KemPublicKey, KemSecretKey, random_bytes};

pub(super) struct Hqc<P> {
    message_len: usize,
    parameters: PhantomData<P>,
}

pub(super) static HQC_128: Hqc<Hqc128Params> = Hqc::new(hqc128::MESSAGE_SIZE);
pub(super) static HQC_192: Hqc<Hqc192Params> = Hqc::new(hqc192::MESSAGE_SIZE);
pub(super) static HQC_256: Hqc<Hqc256Params> = Hqc::new(hqc256::MESSAGE_SIZE);

impl<P> Hqc<P> {
    const fn new(message_len: usize) -> Self {
        Self {
            message_len,
            parameters: PhantomData,
        }
    }
}

impl<P: HqcParams + Sync> KemBackend for Hqc<P>
where
    DecapsulationKey<P>: Send + Sync,
{
    fn generate(&self) -> Option<Arc<dyn Decapsulate>> {
        let mut seed = Zeroizing::new([0; 32]);
        random_bytes(&mut *seed);
        Some(Arc::new(HqcKem::<P>::generate_key_deterministic(&seed).1))
    }

    fn encapsulate(&self, recipient: &KemPublicKey) -> Option<(Vec<u8>, Secret)> {
        let mut message = Secret::new(vec![0; self.message_len]);
        let mut salt = [0; 16];
        random_bytes(&mut message);
        random_bytes(&mut salt);
        let key = EncapsulationKey::<P>::try_from(recipient.bytes()).ok()?;
        let (ciphertext, secret) = key.encapsulate_deterministic(&message, &salt).ok()?;
        Some((
            ciphertext.as_ref().to_vec(),
            secret.as_ref().to_vec().into(),
        ))
    }
}

impl<P: HqcParams> Decapsulate for DecapsulationKey<P>
where
    Self: Send + Sync,
{
    fn decapsulate(&self, _: &KemSecretKey, ciphertext: &[u8]) -> Option<Secret> {
        let secret = DecapsulationKey::decapsulate(self, &Ciphertext::try_from(ciphertext).ok()?);
        Some(secret.as_ref().to_vec().into())
    }

    fn public_key(&self) -> Vec<u8> {
        self.encapsulation_key().as_ref().to_vec()
    }
}
