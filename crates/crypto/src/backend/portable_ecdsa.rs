//! ECDSA in plain Rust, from RustCrypto: the brainpool curves, and P-256 where there is no AWS-LC.

use alloc::boxed::Box;

use ecdsa::signature::Verifier;
use ecdsa::{Signature, VerifyingKey};

use super::{Verify, VerifyingBackend};

macro_rules! verifying {
    ($backend:ident, $curve:ty) => {
        pub(super) struct $backend;

        impl VerifyingBackend for $backend {
            fn parse(&self, public_key: &[u8]) -> Option<Box<dyn Verify>> {
                Some(Box::new(
                    VerifyingKey::<$curve>::from_sec1_bytes(public_key).ok()?,
                ))
            }
        }

        impl Verify for VerifyingKey<$curve> {
            fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
                Signature::<$curve>::from_slice(signature)
                    .is_ok_and(|signature| Verifier::verify(self, message, &signature).is_ok())
            }
        }
    };
}

#[cfg(feature = "p256")]
verifying!(P256, p256::NistP256);
#[cfg(feature = "brainpool")]
verifying!(BrainpoolP256, bp256::BrainpoolP256r1);
#[cfg(feature = "brainpool")]
verifying!(BrainpoolP384, bp384::BrainpoolP384r1);

#[cfg(feature = "host")]
mod signing {
    use alloc::sync::Arc;
    use alloc::vec::Vec;

    use ecdsa::signature::Signer;
    use ecdsa::{Signature, SigningKey};
    use zeroize::Zeroizing;

    use crate::backend::{Secret, Sign, SigningBackend};
    use crate::random::sample_scalar;

    macro_rules! signing {
        ($backend:ty, $curve:ty, $scalar_len:literal) => {
            impl SigningBackend for $backend {
                fn generate(&self) -> Option<Arc<dyn Sign>> {
                    sample_scalar::<$scalar_len, _>(|candidate| self.load(candidate))
                }

                fn load(&self, secret: &[u8]) -> Option<Arc<dyn Sign>> {
                    Some(Arc::new(SigningKey::<$curve>::from_slice(secret).ok()?))
                }
            }

            impl Sign for SigningKey<$curve> {
                fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
                    let signature: Signature<$curve> = self.try_sign(message).ok()?;
                    Some(signature.to_bytes().to_vec())
                }

                fn public_key(&self) -> Vec<u8> {
                    self.verifying_key().to_sec1_point(true).as_bytes().to_vec()
                }

                fn secret(&self) -> Option<Secret> {
                    Some(Zeroizing::new(self.to_bytes()).to_vec().into())
                }
            }
        };
    }

    signing!(super::BrainpoolP256, bp256::BrainpoolP256r1, 32);
    signing!(super::BrainpoolP384, bp384::BrainpoolP384r1, 48);
}
