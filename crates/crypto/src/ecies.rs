//! ECIES as in IEEE 1609.2, clause 5.3.5: wraps a 16-byte key with KDF2 and MAC1 over SHA-256.

use alloc::vec::Vec;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use zeroize::Zeroizing;

use crate::ccm::NotAuthentic;
use crate::hash::sha256;
use crate::{Error, KemPublicKey, KemSecretKey};

const KEY_LEN: usize = 16;
const MAC_KEY_LEN: usize = 32;

/// The standard's `v`, `c` and `t`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WrappedKey {
    pub ephemeral: KemPublicKey,
    pub ciphertext: [u8; KEY_LEN],
    pub tag: [u8; 16],
}

/// Wraps `key` for `recipient`. `p1` is the hash of where the recipient's key came from.
pub fn wrap(recipient: &KemPublicKey, key: &[u8; KEY_LEN], p1: &[u8]) -> Result<WrappedKey, Error> {
    danger_wrap_with_ephemeral(
        &KemSecretKey::generate(recipient.algorithm())?,
        recipient,
        key,
        p1,
    )
}

/// For known-answer tests: an ephemeral key used twice gives the difference of the wrapped keys away.
pub fn danger_wrap_with_ephemeral(
    ephemeral: &KemSecretKey,
    recipient: &KemPublicKey,
    key: &[u8; KEY_LEN],
    p1: &[u8],
) -> Result<WrappedKey, Error> {
    let stream = kdf2(&ephemeral.agree(recipient)?, p1, KEY_LEN + MAC_KEY_LEN);
    let (mask, mac_key) = stream.split_at(KEY_LEN);
    let ciphertext = core::array::from_fn(|index| key[index] ^ mask[index]);
    Ok(WrappedKey {
        ephemeral: ephemeral.public_key().clone(),
        ciphertext,
        tag: mac1(mac_key, &ciphertext),
    })
}

pub fn unwrap(
    secret: &KemSecretKey,
    wrapped: &WrappedKey,
    p1: &[u8],
) -> Result<Zeroizing<[u8; KEY_LEN]>, NotAuthentic> {
    let shared = secret.agree(&wrapped.ephemeral).map_err(|_| NotAuthentic)?;
    let stream = kdf2(&shared, p1, KEY_LEN + MAC_KEY_LEN);
    let (mask, mac_key) = stream.split_at(KEY_LEN);
    check_mac1(mac_key, &wrapped.ciphertext, &wrapped.tag)?;
    Ok(Zeroizing::new(core::array::from_fn(|index| {
        wrapped.ciphertext[index] ^ mask[index]
    })))
}

/// KDF2 of IEEE 1363a with SHA-256, which is also the KDF of ANSI X9.63.
pub fn kdf2(secret: &[u8], parameter: &[u8], len: usize) -> Zeroizing<Vec<u8>> {
    // Growing would leave copies behind that nobody wipes.
    let mut stream = Zeroizing::new(Vec::with_capacity(len.next_multiple_of(32)));
    for counter in (1u32..).take(len.div_ceil(32)) {
        let block = Zeroizing::new(sha256(&[secret, &counter.to_be_bytes(), parameter]));
        stream.extend_from_slice(block.as_ref());
    }
    stream.truncate(len);
    stream
}

/// HMAC-SHA-256 cut to 128 bits: MAC1, and the `keyTag` of ETSI TS 102 941.
pub fn mac1(key: &[u8], message: &[u8]) -> [u8; 16] {
    let tag = hmac(key, message).finalize().into_bytes();
    core::array::from_fn(|index| tag[index])
}

/// Compares in constant time.
pub fn check_mac1(key: &[u8], message: &[u8], tag: &[u8; 16]) -> Result<(), NotAuthentic> {
    hmac(key, message)
        .verify_truncated_left(tag)
        .map_err(|_| NotAuthentic)
}

fn hmac(key: &[u8], message: &[u8]) -> Hmac<Sha256> {
    Hmac::<Sha256>::new_from_slice(key)
        .expect("HMAC takes a key of any length")
        .chain_update(message)
}
