//! What a root says about its migration, in extension addition 48 of its trust list.
//!
//! An attestation has no date, so of two that differ nobody can tell the newer. A trust list has a date and a number,
//! and every station fetches it anyway. Other stacks skip the addition.

use alloc::vec::Vec;

use super::{KeyFingerprint, read_addition, write_addition};
use crate::Psid;
use crate::attestation::RequiredFrom;
use crate::coer::{self, Reader, Result, Writer};
use crate::lists::{List, TrustList};

const FIELD: &str = "RootPolicy";
/// `CtlFormat`'s preamble follows the version and the alternative of `EtsiTs102941Data`.
const PREAMBLE_AT: usize = 2;
const EXTENSION_BIT: u8 = 0x80;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RootPolicy {
    /// The root's post-quantum key. The list's ECDSA signature is all that ties it to the root for a vehicle that
    /// does not know it yet.
    pub post_quantum_key: KeyFingerprint,
    /// The cut-over, which takes the place of the one in the root's attestation.
    pub required_from: Option<RequiredFrom>,
}

impl RootPolicy {
    /// The payload to sign for `list` with this policy.
    pub fn add_to(&self, list: TrustList) -> Vec<u8> {
        let mut payload = List::Trust(list).encode();
        payload[PREAMBLE_AT] |= EXTENSION_BIT;
        payload.extend(coer::encode(|writer| {
            write_addition(writer, Some(self), Self::write)
        }));
        payload
    }

    /// The policy in a trust list's payload, if it has one. Checks no signature.
    pub fn in_list(payload: &[u8]) -> Option<Self> {
        if payload.get(PREAMBLE_AT)? & EXTENSION_BIT == 0 {
            return None;
        }
        // COER has one encoding for a value, so the additions start where the list would end without them.
        let plain = List::decode(Psid::CTL, payload).ok()?.encode();
        let additions = payload[PREAMBLE_AT + 1..].strip_prefix(&plain[PREAMBLE_AT + 1..])?;
        let read = |reader: &mut Reader<'_>| read_addition(reader, FIELD, true, Self::read);
        coer::decode(FIELD, additions, read).ok()?
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let [extended, has_date] = reader.preamble(FIELD)?;
        let post_quantum_key = reader.array("postQuantumKey")?;
        let required_from = reader.optional(has_date, RequiredFrom::read)?;
        reader.skip_extensions(FIELD, extended)?;
        Ok(Self {
            post_quantum_key,
            required_from,
        })
    }

    fn write(&self, writer: &mut Writer) {
        writer.preamble([false, self.required_from.is_some()]);
        writer.bytes(&self.post_quantum_key);
        if let Some(rule) = self.required_from {
            rule.write(writer);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Time32;
    use crate::attestation::Protection;
    use crate::lists::TrustListKind;

    #[test]
    fn a_policy_reads_back_and_leaves_the_list_as_it_was() {
        let list = TrustList {
            kind: TrustListKind::Root,
            next_update: Time32(5),
            is_full: true,
            sequence: 1,
            commands: Vec::new(),
        };
        let policy = RootPolicy {
            post_quantum_key: [3; 32],
            required_from: Some(RequiredFrom {
                time: Time32(9),
                protection: Protection::PqMessage,
            }),
        };
        let payload = policy.add_to(list.clone());
        assert_eq!(RootPolicy::in_list(&payload), Some(policy));
        let plain = List::decode(Psid::CTL, &payload).unwrap();
        assert_eq!(plain, List::Trust(list));
        assert_eq!(RootPolicy::in_list(&plain.encode()), None);
    }
}
