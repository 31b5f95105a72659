//! LMS from `hbs-lms` and XMSS from `xmss`. Their keys are stateful, so they live only in memory.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use std::sync::Mutex;

use hbs_lms::{HssParameter, LmotsAlgorithm, LmsAlgorithm, Seed, Sha256_256};
use xmss::{DetachedSignature, KeyPair, XmssSha2_10_256};
use zeroize::Zeroizing;

use super::{Sign, SigningBackend, Verify, VerifyingBackend};
use crate::random_bytes;

/// Both parameter sets have trees of height 10.
const SIGNATURES_PER_KEY: u32 = 1 << 10;

/// A key that counts its signatures, so that the end of its life does not rest on the library's checks.
struct Stateful<K> {
    public_key: Vec<u8>,
    state: Mutex<(u32, K)>,
}

trait SignOnce: Send + 'static {
    fn sign_once(&mut self, message: &[u8]) -> Option<Vec<u8>>;
}

fn shared(public_key: &[u8], key: impl SignOnce) -> Arc<dyn Sign> {
    Arc::new(Stateful {
        public_key: public_key.to_vec(),
        state: Mutex::new((SIGNATURES_PER_KEY, key)),
    })
}

impl<K: SignOnce> Sign for Stateful<K> {
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        let (remaining, key) = &mut *self.state.lock().ok()?;
        *remaining = remaining.checked_sub(1)?;
        key.sign_once(message)
    }

    fn public_key(&self) -> Vec<u8> {
        self.public_key.clone()
    }
}

pub(super) struct Lms;

/// Room for every other level of the tree. Without them each signature costs a key generation.
const LMS_TREE_CACHE_LEN: usize = 48 << 10;

struct LmsKey {
    key: hbs_lms::SigningKey<Sha256_256>,
    tree_cache: Vec<u8>,
}

struct LmsPublicKey(Vec<u8>);

impl VerifyingBackend for Lms {
    fn parse(&self, public_key: &[u8]) -> Option<Box<dyn Verify>> {
        Some(Box::new(LmsPublicKey(public_key.to_vec())))
    }
}

impl Verify for LmsPublicKey {
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        // The library trusts the type fields, and panics where they promise more bytes than there are.
        const ONE_LEVEL_H10_W4: [u8; 12] = [0, 0, 0, 1, 0, 0, 0, 6, 0, 0, 0, 3];
        const TREE_TYPE_AT: usize = 12 + 32 + 67 * 32;
        self.0.starts_with(&ONE_LEVEL_H10_W4)
            && matches!(signature, [0, 0, 0, 0, 0, 0, 0..=3, _, 0, 0, 0, 3, ..])
            && signature[TREE_TYPE_AT..].starts_with(&[0, 0, 0, 6])
            && hbs_lms::verify::<Sha256_256>(message, signature, &self.0).is_ok()
    }
}

impl SigningBackend for Lms {
    fn generate(&self) -> Option<Arc<dyn Sign>> {
        let mut seed = Seed::default();
        random_bytes(seed.as_mut_slice());
        let parameters = [HssParameter::new(
            LmotsAlgorithm::LmotsW4,
            LmsAlgorithm::LmsH10,
        )];
        let mut buffer = vec![0; LMS_TREE_CACHE_LEN];
        let mut used = buffer.as_mut_slice();
        let (key, public_key) =
            hbs_lms::keygen::<Sha256_256>(&parameters, &seed, Some(&mut used)).ok()?;
        let tree_cache = used.to_vec();
        Some(shared(public_key.as_slice(), LmsKey { key, tree_cache }))
    }
}

impl SignOnce for LmsKey {
    fn sign_once(&mut self, message: &[u8]) -> Option<Vec<u8>> {
        let signature = self
            .key
            .try_sign_with_aux(message, Some(&mut self.tree_cache.as_mut_slice()));
        Some(signature.ok()?.as_ref().to_vec())
    }
}

impl Drop for LmsKey {
    fn drop(&mut self) {
        zeroize::Zeroize::zeroize(self.key.as_mut_slice());
    }
}

pub(super) struct Xmss;

impl VerifyingBackend for Xmss {
    fn parse(&self, public_key: &[u8]) -> Option<Box<dyn Verify>> {
        Some(Box::new(
            xmss::VerifyingKey::<XmssSha2_10_256>::try_from(public_key).ok()?,
        ))
    }
}

impl Verify for xmss::VerifyingKey<XmssSha2_10_256> {
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        DetachedSignature::try_from(signature)
            .is_ok_and(|signature| self.verify_detached(&signature, message).is_ok())
    }
}

impl SigningBackend for Xmss {
    fn generate(&self) -> Option<Arc<dyn Sign>> {
        let mut seed = Zeroizing::new([0; 96]);
        random_bytes(&mut *seed);
        let pair = KeyPair::<XmssSha2_10_256>::from_seed(&*seed).ok()?;
        let public_key = pair.verifying_key().clone();
        Some(shared(public_key.as_ref(), pair))
    }
}

impl SignOnce for KeyPair<XmssSha2_10_256> {
    fn sign_once(&mut self, message: &[u8]) -> Option<Vec<u8>> {
        Some(
            self.signing_key()
                .sign_detached(message)
                .ok()?
                .as_ref()
                .to_vec(),
        )
    }
}
