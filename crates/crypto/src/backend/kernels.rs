//! ML-DSA verification without std, from `postroad-kernels`.

use alloc::boxed::Box;

use postroad_kernels::ml_dsa::{Parameters, PreparedKey};

use super::{Verify, VerifyingBackend};

pub(super) struct MlDsa(Parameters);

pub(super) static ML_DSA_44: MlDsa = MlDsa(Parameters::MlDsa44);
pub(super) static ML_DSA_65: MlDsa = MlDsa(Parameters::MlDsa65);
pub(super) static ML_DSA_87: MlDsa = MlDsa(Parameters::MlDsa87);

impl VerifyingBackend for MlDsa {
    fn parse(&self, public_key: &[u8]) -> Option<Box<dyn Verify>> {
        Some(Box::new(PreparedKey::new(self.0, public_key).ok()?))
    }
}

impl Verify for PreparedKey {
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        PreparedKey::verify(self, message, signature).is_ok()
    }
}
