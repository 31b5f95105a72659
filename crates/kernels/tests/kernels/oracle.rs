//! The outside verifiers whose answers ours must match: AWS-LC or, in the emulated ARM build, RustCrypto.

#![allow(
    unexpected_cfgs,
    reason = "`postroad_emulated` is set by .ci/checks/neon.sh"
)]

pub use chosen::{accepts_ml_dsa, accepts_p256};

#[cfg(not(postroad_emulated))]
mod chosen {
    use aws_lc_rs::digest::{Digest, SHA256};
    use aws_lc_rs::signature::{self, UnparsedPublicKey};
    use postroad_kernels::ml_dsa::Parameters;

    pub fn accepts_ml_dsa(
        parameters: Parameters,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> bool {
        let algorithm = match parameters {
            Parameters::MlDsa44 => &signature::ML_DSA_44,
            Parameters::MlDsa65 => &signature::ML_DSA_65,
            Parameters::MlDsa87 => &signature::ML_DSA_87,
        };
        UnparsedPublicKey::new(algorithm, key)
            .verify(message, signature)
            .is_ok()
    }

    pub fn accepts_p256(key: &[u8], digest: &[u8; 32], signature: &[u8]) -> bool {
        let digest = Digest::import_less_safe(digest, &SHA256).unwrap();
        UnparsedPublicKey::new(&signature::ECDSA_P256_SHA256_FIXED, key)
            .verify_digest(&digest, signature)
            .is_ok()
    }
}

#[cfg(postroad_emulated)]
mod chosen {
    use ml_dsa::{MlDsa44, MlDsa65, MlDsa87, MlDsaParams};
    use p256::ecdsa::signature::hazmat::PrehashVerifier;
    use p256::ecdsa::{Signature, VerifyingKey};
    use postroad_kernels::ml_dsa::Parameters;

    pub fn accepts_ml_dsa(
        parameters: Parameters,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> bool {
        fn accepts<P: MlDsaParams>(key: &[u8], message: &[u8], signature: &[u8]) -> bool {
            let key = ml_dsa::VerifyingKey::<P>::decode(key.try_into().unwrap());
            ml_dsa::Signature::try_from(signature)
                .is_ok_and(|signature| key.verify_with_context(message, &[], &signature))
        }
        match parameters {
            Parameters::MlDsa44 => accepts::<MlDsa44>(key, message, signature),
            Parameters::MlDsa65 => accepts::<MlDsa65>(key, message, signature),
            Parameters::MlDsa87 => accepts::<MlDsa87>(key, message, signature),
        }
    }

    pub fn accepts_p256(key: &[u8], digest: &[u8; 32], signature: &[u8]) -> bool {
        match (
            VerifyingKey::from_sec1_bytes(key),
            Signature::from_slice(signature),
        ) {
            (Ok(key), Ok(signature)) => key.verify_prehash(digest, &signature).is_ok(),
            _ => false,
        }
    }
}
