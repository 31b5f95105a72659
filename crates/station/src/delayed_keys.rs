//! The keys of `tesla` (RFC 4082): one for each time slot, in hash chains under one tree.
//!
//! A message gets a tag under a key that is still secret, and the key follows a moment later. This
//! file has what senders and receivers both compute. docs/protocol.md gives the bytes.

mod secret;

use core::time::Duration;

use postroad_crypto::PublicKey;
use postroad_crypto::short_hash::{self, Purpose, short_hash, short_mac};
use postroad_wire::attestation::Commitment;
use postroad_wire::trailer::Margin;
use postroad_wire::tree::{Node, SegmentPath};
use postroad_wire::{Certificate, Time64};

pub(crate) use secret::SegmentKeys;
pub use secret::{DelayedKeys, ReleaseRecord, Secret};

use crate::hash_tree::root_of_path;
use crate::key::wire_algorithm;
use crate::signing::Binding;
use crate::time::{MILLISECOND, microseconds};

/// The time between two keys' releases, in microseconds.
pub const SLOT_US: u64 = 50 * MILLISECOND;
/// The keys of one hash chain: 102.4 seconds' worth.
pub const SEGMENT_LEN: u32 = 2048;

/// When each of a ticket's keys is released.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeySchedule {
    start: Time64,
}

impl KeySchedule {
    pub fn of(ticket: &Certificate) -> Self {
        Self {
            start: ticket.tbs().validity.start.into(),
        }
    }

    /// From when the key may be shown.
    pub fn release_time(self, index: u32) -> Time64 {
        Time64(self.start.0 + u64::from(index) * SLOT_US)
    }

    /// `None` before the ticket's start, and years after it.
    pub fn newest_released(self, time: Time64) -> Option<u32> {
        (time.0.checked_sub(self.start.0)? / SLOT_US)
            .try_into()
            .ok()
    }

    /// The first key that is released at least `margin` after a message was generated.
    pub fn tag_index(self, generated: Time64, margin: Margin) -> Option<u32> {
        let elapsed = generated.0.checked_sub(self.start.0)?;
        let due = elapsed.checked_add(margin.as_micros())?;
        due.div_ceil(SLOT_US).try_into().ok()
    }
}

/// The segments that a ticket needs, so that even its last message has a key under any margin.
pub fn segments_for(lifetime: Duration) -> u32 {
    let end = microseconds(lifetime).saturating_add(Margin::MAX.as_micros());
    let last_segment = end.div_ceil(SLOT_US) / u64::from(SEGMENT_LEN);
    u32::try_from(last_segment + 1).unwrap_or(u32::MAX)
}

/// From the ticket's verification key, so that no other ticket's keys hash the same way.
pub fn salt_of(key: &PublicKey) -> Node {
    let algorithm = wire_algorithm(key.algorithm()).map_or(0, |it| it.id());
    short_hash::key_salt(algorithm, key.bytes())
}

/// The tag of a message under the key at `index`. `tbs_data` is canonical.
pub fn tag(salt: &Node, (index, key): (u32, &Node), ticket: &Binding, tbs_data: &[u8]) -> [u8; 8] {
    let tag_key = short_hash(Purpose::TagKey, salt, index, &[key]);
    short_mac(&tag_key, &[ticket, &index.to_be_bytes(), tbs_data])
}

/// The SHA-256 blocks that [`tag`] takes: the derived key, HMAC's three, and the data with its padding.
pub(crate) fn blocks_of_tag(tbs_data_len: usize) -> u64 {
    4 + (size_of::<Binding>() + 4 + tbs_data_len + 9).div_ceil(64) as u64
}

/// Whether the anchor in a path is that of its segment under this commitment.
pub fn is_committed(path: &SegmentPath, salt: &Node, commitment: Commitment) -> bool {
    let root = root_of_path(
        Purpose::SegmentNode,
        salt,
        commitment.depth,
        path.segment,
        &path.siblings,
        |position| segment_leaf(salt, position, &path.anchor),
    );
    root == Some(commitment.root)
}

fn segment_leaf(salt: &Node, position: u32, anchor: &Node) -> Node {
    short_hash(Purpose::SegmentLeaf, salt, position, &[anchor])
}
