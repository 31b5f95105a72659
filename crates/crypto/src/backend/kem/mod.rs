//! Which library runs which key encapsulation mechanism.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::Secret;
use crate::{KemAlgorithm, KemPublicKey, KemSecretKey};

#[cfg(feature = "host")]
mod curves;
#[cfg(feature = "catalogue")]
mod hqc;
#[cfg(feature = "host")]
mod ml_kem;
#[cfg(feature = "host")]
mod newhope;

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
    use postroad_newhope::ParameterSet;
    Some(match algorithm {
        EciesP256 => &curves::P256,
        EciesBrainpoolP256 => &curves::BrainpoolP256,
        X25519 => &curves::X25519,
        MlKem512 => &ml_kem::ML_KEM_512,
        MlKem768 => &ml_kem::ML_KEM_768,
        MlKem1024 => &ml_kem::ML_KEM_1024,
        NewHope512Cpa => &newhope::NewHope(ParameterSet::Cpa512),
        NewHope512Cca => &newhope::NewHope(ParameterSet::Cca512),
        NewHope1024Cpa => &newhope::NewHope(ParameterSet::Cpa1024),
        NewHope1024Cca => &newhope::NewHope(ParameterSet::Cca1024),
        #[cfg(feature = "catalogue")]
        Hqc128 => &hqc::HQC_128,
        #[cfg(feature = "catalogue")]
        Hqc192 => &hqc::HQC_192,
        #[cfg(feature = "catalogue")]
        Hqc256 => &hqc::HQC_256,
        _ => return survey(algorithm),
    })
}

#[cfg(feature = "survey")]
fn survey(algorithm: KemAlgorithm) -> Option<&'static dyn KemBackend> {
    use super::liboqs::Kem;
    use KemAlgorithm::*;
    use oqs::kem::Algorithm as Oqs;
    Some(match algorithm {
        BikeL1 => &Kem(Oqs::BikeL1),
        BikeL3 => &Kem(Oqs::BikeL3),
        BikeL5 => &Kem(Oqs::BikeL5),
        McEliece348864 => &Kem(Oqs::ClassicMcEliece348864),
        McEliece460896 => &Kem(Oqs::ClassicMcEliece460896),
        McEliece6688128 => &Kem(Oqs::ClassicMcEliece6688128),
        McEliece6960119 => &Kem(Oqs::ClassicMcEliece6960119),
        McEliece8192128 => &Kem(Oqs::ClassicMcEliece8192128),
        _ => return None,
    })
}

#[cfg(all(feature = "host", not(feature = "survey")))]
fn survey(_: KemAlgorithm) -> Option<&'static dyn KemBackend> {
    None
}

#[cfg(not(feature = "host"))]
pub(crate) fn find(_: KemAlgorithm) -> Option<&'static dyn KemBackend> {
    None
}
