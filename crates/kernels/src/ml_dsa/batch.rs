//! Several signatures at once, with their hashes computed four at a time.

use alloc::vec::Vec;

use super::commitment::{Commitment, expect_challenge};
use super::key::PURE_PREFIX;
use super::{Error, PreparedKey};
use crate::keccak::{Shake256, WAYS};

/// A signature to verify, made with an empty context.
#[derive(Clone, Copy, Debug)]
pub struct Check<'a> {
    pub key: &'a PreparedKey,
    pub message: &'a [u8],
    pub signature: &'a [u8],
}

/// Gives for each check, in order, what [`PreparedKey::verify`] gives. Keys and parameter sets may differ.
pub fn verify_batch(checks: &[Check]) -> Vec<Result<(), Error>> {
    let mut results = Vec::with_capacity(checks.len());
    for group in checks.chunks(WAYS) {
        match group {
            [only] => results.push(only.key.verify(only.message, only.signature)),
            _ => results.extend_from_slice(&verify_group(group)[..group.len()]),
        }
    }
    results
}

fn verify_group(group: &[Check]) -> [Result<(), Error>; WAYS] {
    let (path, ways) = (group[0].key.path(), group.len());
    // Ways beyond the group repeat its last check, and are never worked on.
    let checks: [_; WAYS] = core::array::from_fn(|way| group[way.min(ways - 1)]);
    let mut parts = checks.map(|check| check.key.parameters().split(check.signature));

    let inputs = checks.map(|check| [check.key.hash(), PURE_PREFIX, check.message]);
    let mu = Shake256::side_by_side(path, &inputs[..ways]).map(|hash| hash.output::<64>());
    let inputs = parts.map(|parts| [parts.map_or(&[][..], |parts| parts.challenge)]);
    let mut challenges = Shake256::side_by_side(path, &inputs[..ways]);

    let mut commitments = [Commitment::EMPTY; WAYS];
    for way in 0..ways {
        parts[way] = parts[way].and_then(|parts| {
            let key = checks[way].key;
            key.recover_commitment(&parts, &mut challenges[way], &mut commitments[way])?;
            Ok(parts)
        });
    }

    let inputs: [_; WAYS] = core::array::from_fn(|way| [&mu[way], commitments[way].as_bytes()]);
    let hashes = Shake256::side_by_side(path, &inputs[..ways]);
    core::array::from_fn(|way| expect_challenge(&hashes[way], parts[way]?.challenge))
}
