//! Which library runs which key encapsulation mechanism.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::Secret;
use crate::{KemAlgorithm, KemPublicKey, KemSecretKey};

#[cfg(feature = "host")]
mod curves;
#[cfg(feature = "host")]
mod ml_kem;

pub(crate) trait KemBackend: Sync {
    fn generate(&self) -> Option<Arc<dyn Decapsulate>>;

    /// Left out by back ends whose keys are never stored.
    fn load(&self, _secret: &[u8]) -> Option<Arc<dyn Decapsulate>> {
        None
    }

    /// Returns the ciphertext and the shared secret.
    fn encapsulate(&self, recipient: &KemPublicKey) -> Option<(Vec<u8>, Secret)>;
}

pub(crate) trait Decapsulate: Send + Sync {
    /// `owner` holds `self`, for mechanisms that are built on the public interface.
    fn decapsulate(&self, owner: &KemSecretKey, ciphertext: &[u8]) -> Option<Secret>;

    fn public_key(&self) -> Vec<u8>;

    /// Left out by back ends whose keys are never stored.
    fn secret(&self) -> Option<Secret> {
        None
    }

    /// Left out by all but the curves.
    fn agree(&self, _peer: &[u8]) -> Option<Secret> {
        None
    }
}

#[cfg(feature = "host")]
pub(crate) fn find(algorithm: KemAlgorithm) -> Option<&'static dyn KemBackend> {
    use KemAlgorithm::*;
    Some(match algorithm {
        EciesP256 => &curves::P256,
        EciesBrainpoolP256 => &curves::BrainpoolP256,
        X25519 => &curves::X25519,
        MlKem512 => &ml_kem::ML_KEM_512,
        MlKem768 => &ml_kem::ML_KEM_768,
        MlKem1024 => &ml_kem::ML_KEM_1024,
        _ => return None,
    })
}

#[cfg(not(feature = "host"))]
pub(crate) fn find(_: KemAlgorithm) -> Option<&'static dyn KemBackend> {
    None
}
