//! What a receiver knows of one ticket's keys, and how much hashing it will spend on more.

use alloc::vec::Vec;

use postroad_crypto::short_hash::step_down;
use postroad_wire::attestation::Commitment;
use postroad_wire::tree::{Node, SegmentPath};
use smallvec::SmallVec;

use crate::delayed_keys::{self, SEGMENT_LEN};
use crate::time::{Instant, SECOND};

/// The next segment, the current one, and two for messages that wait long on a capture.
const MAX_SEGMENTS: usize = 4;
/// Keys without a message that are kept until they can be checked.
const MAX_PUT_ASIDE: usize = 4;
/// A key at most this far above a known one is always checked: 1.6 s of silence. So a flood of
/// false keys cannot use up what a neighbour's true ones need.
const FREE_STEPS: u32 = 32;
/// Longer walks, to an anchor or across a silence, may take this many steps a second for each ticket.
/// There is a budget for each [`Source`]. A whole segment costs about as much as two ECDSA verifications.
const STEPS_PER_SECOND: [u64; 2] = [2 * SEGMENT_LEN as u64, 32 * SEGMENT_LEN as u64];

/// A key that has not been checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct HeardKey {
    pub index: u32,
    pub key: Node,
    /// The count of the frame that brought it.
    pub frame: u64,
}

/// Each has its own budget of steps.
#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    Anyone,
    /// Beside the first copy of a message whose ECDSA signature has verified.
    Signed,
}

#[derive(Debug, Default)]
pub(super) struct KeyChains {
    /// With the salt. `None` until the ticket's attestation has verified.
    commitment: Option<(Commitment, Node)>,
    /// By ascending number.
    segments: SmallVec<[Segment; 2]>,
    put_aside: Vec<HeardKey>,
    /// By [`Source`]: the time until which the steps so far have used up the budget.
    spent_until: [Instant; 2],
    has_news: bool,
}

#[derive(Debug)]
struct Segment {
    number: u32,
    /// How many of its keys are known. With none, `top` is the anchor.
    known: u32,
    top: Node,
    /// The frame that brought `top`.
    frame: u64,
}

/// A key that has verified.
pub(super) struct KnownKey {
    pub key: Node,
    /// By this frame, it or a later one had been heard.
    pub frame: u64,
}

impl KeyChains {
    /// An upper estimate of its memory.
    pub const COST: usize = size_of::<Self>()
        + 2 * MAX_SEGMENTS * size_of::<Segment>()
        + MAX_PUT_ASIDE * size_of::<HeardKey>()
        + 64;

    pub fn is_committed(&self) -> bool {
        self.commitment.is_some()
    }

    pub fn is_under(&self, commitment: Commitment) -> bool {
        self.commitment.is_some_and(|(own, _)| own == commitment)
    }

    /// Forgets what was known under any other commitment.
    pub fn commit(&mut self, commitment: Commitment, salt: Node) {
        self.commitment = Some((commitment, salt));
        self.segments.clear();
    }

    pub fn salt(&self) -> Option<&Node> {
        self.commitment.as_ref().map(|(_, salt)| salt)
    }

    /// Whether the tree has a place for this key.
    pub fn reaches(&self, index: u32) -> bool {
        self.commitment
            .is_none_or(|(commitment, _)| (index / SEGMENT_LEN) >> commitment.depth == 0)
    }

    pub fn has_segment(&self, number: u32) -> bool {
        self.segments.iter().any(|it| it.number == number)
    }

    /// Says whether the path is new and true.
    pub fn add_segment(&mut self, path: &SegmentPath, hash_blocks: &mut u64) -> bool {
        let Some((commitment, salt)) = self.commitment else {
            return false;
        };
        let at = self.segments.partition_point(|it| it.number < path.segment);
        let is_too_old = at == 0 && self.segments.len() == MAX_SEGMENTS;
        if is_too_old || self.has_segment(path.segment) {
            return false;
        }
        *hash_blocks += 1 + u64::from(commitment.depth);
        if !delayed_keys::is_committed(path, &salt, commitment) {
            return false;
        }
        let segment = Segment {
            number: path.segment,
            known: 0,
            top: path.anchor,
            frame: 0,
        };
        self.segments.insert(at, segment);
        if self.segments.len() > MAX_SEGMENTS {
            self.segments.remove(0);
        }
        true
    }

    /// Says whether the key has been dealt with: true, false or known already. If not, its segment
    /// or the budget for it is lacking.
    pub fn check(
        &mut self,
        heard: HeardKey,
        source: Source,
        now: Instant,
        hash_blocks: &mut u64,
    ) -> bool {
        let number = heard.index / SEGMENT_LEN;
        let segment = self.segments.iter_mut().find(|it| it.number == number);
        let (Some(segment), Some((_, salt))) = (segment, &self.commitment) else {
            return false;
        };
        let known = heard.index % SEGMENT_LEN + 1;
        let steps = known.saturating_sub(segment.known);
        if steps == 0 {
            return true;
        }
        if steps > FREE_STEPS {
            // A second's budget may be spent at once.
            let spent_until = &mut self.spent_until[source as usize];
            let cost = u64::from(steps) * SECOND / STEPS_PER_SECOND[source as usize];
            let until = now.max(*spent_until).saturating_add(cost);
            if until > now.saturating_add(SECOND) {
                return false;
            }
            *spent_until = until;
        }
        *hash_blocks += u64::from(steps);
        if step_down(salt, heard.index, heard.key, steps) == segment.top {
            (segment.known, segment.top, segment.frame) = (known, heard.key, heard.frame);
            self.has_news = true;
        }
        true
    }

    /// A later key stands in for earlier ones, so the oldest makes way.
    pub fn put_aside(&mut self, key: HeardKey) {
        if self.put_aside.len() == MAX_PUT_ASIDE {
            self.put_aside.remove(0);
        }
        self.put_aside.push(key);
    }

    pub fn check_put_aside(&mut self, now: Instant, hash_blocks: &mut u64) {
        if self.put_aside.is_empty() {
            return;
        }
        let mut keys = core::mem::take(&mut self.put_aside);
        keys.retain(|key| !self.check(*key, Source::Anyone, now, hash_blocks));
        self.put_aside = keys;
    }

    /// Whether a key has verified since the last call.
    pub fn take_news(&mut self) -> bool {
        core::mem::take(&mut self.has_news)
    }

    /// The index of the latest key that has verified.
    pub fn newest(&self) -> Option<u32> {
        let segment = self.segments.iter().rfind(|it| it.known > 0)?;
        Some(segment.number * SEGMENT_LEN + segment.known - 1)
    }

    /// The key at an index, if it or a later one of its segment has verified.
    pub fn key(&self, index: u32, hash_blocks: &mut u64) -> Option<KnownKey> {
        let number = index / SEGMENT_LEN;
        let segment = self.segments.iter().find(|it| it.number == number)?;
        let steps = segment.known.checked_sub(index % SEGMENT_LEN + 1)?;
        *hash_blocks += u64::from(steps);
        Some(KnownKey {
            key: step_down(self.salt()?, index + steps, segment.top, steps),
            frame: segment.frame,
        })
    }
}
