//! Which library runs which algorithm.
//!
//! Callers check lengths first, and turn a back end's `None` into an error that names the algorithm.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use zeroize::Zeroizing;

use crate::SignatureAlgorithm;

#[cfg(feature = "host")]
mod aws_lc;
#[cfg(feature = "falcon")]
mod falcon;
#[cfg(feature = "host")]
mod falcon_signing;
pub(crate) mod kem;
#[cfg(any(feature = "p256", feature = "brainpool"))]
mod portable_ecdsa;
#[cfg(feature = "host")]
mod slh_dsa;

pub(crate) type Secret = Zeroizing<Vec<u8>>;

pub(crate) trait VerifyingBackend: Sync {
    fn parse(&self, public_key: &[u8]) -> Option<Box<dyn Verify>>;
}

pub(crate) trait Verify: Send + Sync {
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool;
}

pub(crate) trait SigningBackend: Sync {
    fn generate(&self) -> Option<Arc<dyn Sign>>;

    /// Left out by back ends whose keys are never stored.
    fn load(&self, _secret: &[u8]) -> Option<Arc<dyn Sign>> {
        None
    }
}

pub(crate) trait Sign: Send + Sync {
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>>;

    fn public_key(&self) -> Vec<u8>;

    /// Left out by back ends whose keys are never stored.
    fn secret(&self) -> Option<Secret> {
        None
    }
}

#[cfg(feature = "host")]
trait Backend: VerifyingBackend + SigningBackend {}

#[cfg(feature = "host")]
impl<T: VerifyingBackend + SigningBackend> Backend for T {}

#[cfg(feature = "host")]
fn host(algorithm: SignatureAlgorithm) -> Option<&'static dyn Backend> {
    use SignatureAlgorithm::*;
    Some(match algorithm {
        EcdsaP256 => &aws_lc::P256,
        EcdsaP384 => &aws_lc::P384,
        EcdsaP521 => &aws_lc::P521,
        EcdsaBrainpoolP256 => &portable_ecdsa::BrainpoolP256,
        EcdsaBrainpoolP384 => &portable_ecdsa::BrainpoolP384,
        MlDsa44 => &aws_lc::ML_DSA_44,
        MlDsa65 => &aws_lc::ML_DSA_65,
        MlDsa87 => &aws_lc::ML_DSA_87,
        Falcon512 => &falcon::Falcon512,
        Falcon1024 => &falcon::Falcon1024,
        SlhDsaShake128s => &slh_dsa::SHAKE_128S,
        SlhDsaShake192s => &slh_dsa::SHAKE_192S,
        SlhDsaShake256s => &slh_dsa::SHAKE_256S,
        _ => return None,
    })
}

/// Verifiers that need no std.
fn portable(algorithm: SignatureAlgorithm) -> Option<&'static dyn VerifyingBackend> {
    match algorithm {
        #[cfg(feature = "p256")]
        SignatureAlgorithm::EcdsaP256 => Some(&portable_ecdsa::P256),
        #[cfg(feature = "brainpool")]
        SignatureAlgorithm::EcdsaBrainpoolP256 => Some(&portable_ecdsa::BrainpoolP256),
        #[cfg(feature = "brainpool")]
        SignatureAlgorithm::EcdsaBrainpoolP384 => Some(&portable_ecdsa::BrainpoolP384),
        #[cfg(feature = "falcon")]
        SignatureAlgorithm::Falcon512 => Some(&falcon::Falcon512),
        #[cfg(feature = "falcon")]
        SignatureAlgorithm::Falcon1024 => Some(&falcon::Falcon1024),
        _ => None,
    }
}

pub(crate) fn verifying(algorithm: SignatureAlgorithm) -> Option<&'static dyn VerifyingBackend> {
    #[cfg(feature = "host")]
    if let Some(backend) = host(algorithm) {
        return Some(backend);
    }
    portable(algorithm)
}

#[cfg(feature = "host")]
pub(crate) fn signing(algorithm: SignatureAlgorithm) -> Option<&'static dyn SigningBackend> {
    Some(host(algorithm)?)
}

#[cfg(not(feature = "host"))]
pub(crate) fn signing(_: SignatureAlgorithm) -> Option<&'static dyn SigningBackend> {
    None
}
