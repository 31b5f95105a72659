//! Falcon verification, from `fn-dsa` in its mode for the original scheme.

use alloc::boxed::Box;

use fn_dsa_vrfy::{
    DOMAIN_NONE, HASH_ID_ORIGINAL_FALCON, VerifyingKey, VerifyingKey512, VerifyingKey1024,
};

use super::{Verify, VerifyingBackend};

pub(super) struct Falcon512;
pub(super) struct Falcon1024;

impl VerifyingBackend for Falcon512 {
    fn parse(&self, public_key: &[u8]) -> Option<Box<dyn Verify>> {
        Some(Box::new(Decoded(VerifyingKey512::decode(public_key)?)))
    }
}

impl VerifyingBackend for Falcon1024 {
    fn parse(&self, public_key: &[u8]) -> Option<Box<dyn Verify>> {
        Some(Box::new(Decoded(VerifyingKey1024::decode(public_key)?)))
    }
}

struct Decoded<K>(K);

impl<K: VerifyingKey + Send + Sync> Verify for Decoded<K> {
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        self.0
            .verify(signature, &DOMAIN_NONE, &HASH_ID_ORIGINAL_FALCON, message)
    }
}
