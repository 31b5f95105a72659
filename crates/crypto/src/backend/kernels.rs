//! ML-DSA verification without std, from `postroad-kernels`.

use alloc::boxed::Box;
use alloc::vec::Vec;

use postroad_kernels::ml_dsa::{Parameters, PreparedKey};

use super::{Verify, VerifyingBackend};

pub(super) struct MlDsa(Parameters);

pub(super) static ML_DSA_44: MlDsa = MlDsa(Parameters::MlDsa44);
pub(super) static ML_DSA_65: MlDsa = MlDsa(Parameters::MlDsa65);
pub(super) static ML_DSA_87: MlDsa = MlDsa(Parameters::MlDsa87);

/// Stays encoded: a prepared key is over ten times as large, and only the verifier has a budget for those.
struct EncodedKey(Parameters, Vec<u8>);

impl VerifyingBackend for MlDsa {
    fn parse(&self, public_key: &[u8]) -> Option<Box<dyn Verify>> {
        Some(Box::new(EncodedKey(self.0, public_key.to_vec())))
    }
}

impl Verify for EncodedKey {
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        PreparedKey::new(self.0, &self.1).is_ok_and(|key| key.verify(message, signature).is_ok())
    }
}
