//! The tags of one message and its copies, and the time test that each must pass.

use postroad_wire::Time64;
use postroad_wire::trailer::{Margin, Tagged};
use smallvec::SmallVec;

use super::chains::{HeardKey, KeyChains};
use crate::delayed_keys::{self, SLOT_US};
use crate::receiver::context::Serial;
use crate::receiver::evidence::HeardMessage;
use crate::rejection::Gap;
use crate::signing::Binding;
use crate::time::{Instant, MILLISECOND};

/// A message has one true tag, so any more are false. The first are kept: a forger hears the
/// message no sooner than the receiver does.
const MAX_TAGS: usize = 8;
/// A sender without `+prompt` that falls silent sends the key a second after its last message.
const KEY_WAIT: u64 = 1200 * MILLISECOND;

/// An upper estimate of an entry's memory, its place in the table included.
pub(in crate::receiver) const TAGS_COST: usize =
    2 * (32 + size_of::<Tags>()) + MAX_TAGS * size_of::<Tag>() + 64;

#[derive(Debug, Default)]
pub(super) struct Tags {
    /// The copies in progress. The entry goes with the last of them.
    holders: SmallVec<[Serial; 2]>,
    /// Those that came in time, and whose key has not.
    timely: SmallVec<[Tag; 1]>,
    /// Why others have gone.
    fault: Option<Gap>,
    /// The key beside the message, if it could not be checked then.
    unchecked_key: Option<HeardKey>,
}

#[derive(Debug)]
struct Tag {
    /// One index serves the time test, the HMAC and the key.
    index: u32,
    tag: [u8; 8],
    frame: u64,
    key_due_until: Instant,
}

/// What held when one copy's frame came.
pub(super) struct Arrival {
    /// `None` if the host does not know it.
    pub time: Option<Time64>,
    pub instant: Instant,
    pub frame: u64,
    /// In microseconds.
    pub clock_bound: u64,
    pub newest_known: Option<u32>,
}

impl Tags {
    pub fn hold(&mut self, copy: Serial) -> &mut Self {
        if let Err(at) = self.holders.binary_search(&copy) {
            self.holders.insert(at, copy);
        }
        self
    }

    /// Says whether no copy is left.
    pub fn release(&mut self, copy: Serial) -> bool {
        if let Ok(at) = self.holders.binary_search(&copy) {
            self.holders.remove(at);
        }
        self.holders.is_empty()
    }

    pub fn add(&mut self, tagged: Tagged, message: &HeardMessage, arrival: &Arrival) {
        let tag = match time_test(tagged, message, arrival) {
            Ok(tag) => tag,
            Err(fault) => return self.note(fault),
        };
        let is_same = |other: &Tag| (other.index, other.tag) == (tag.index, tag.tag);
        if self.timely.len() < MAX_TAGS && !self.timely.iter().any(is_same) {
            self.timely.push(tag);
        }
    }

    /// Checks the tags whose keys have come, and says whether one is true.
    pub fn verify(
        &mut self,
        chains: &KeyChains,
        ticket: &Binding,
        tbs_data: &[u8],
        hash_blocks: &mut u64,
    ) -> bool {
        let Some(salt) = chains.salt() else {
            return false;
        };
        let mut at = 0;
        while let Some(tag) = self.timely.get(at) {
            let fault = match chains.key(tag.index, hash_blocks) {
                None if chains.reaches(tag.index) => {
                    at += 1;
                    continue;
                }
                None => Gap::EarlyTag,
                // The key was heard first, and could only be checked later.
                Some(known) if known.frame <= tag.frame => Gap::LateTag,
                Some(known) => {
                    *hash_blocks += delayed_keys::blocks_of_tag(tbs_data.len());
                    let key = (tag.index, &known.key);
                    if delayed_keys::tag(salt, key, ticket, tbs_data) == tag.tag {
                        return true;
                    }
                    Gap::BadTag
                }
            };
            self.timely.remove(at);
            self.note(fault);
        }
        false
    }

    /// The indices of the keys that are waited for.
    pub fn indices(&self) -> impl Iterator<Item = u32> {
        self.timely.iter().map(|tag| tag.index)
    }

    pub fn key_due_until(&self) -> Instant {
        let ends = self.timely.iter().map(|tag| tag.key_due_until);
        ends.max().unwrap_or(0)
    }

    /// Why no tag is left.
    pub fn fault(&self) -> Gap {
        self.fault.unwrap_or(Gap::NoTag)
    }

    pub fn keep_key(&mut self, key: Option<HeardKey>) {
        self.unchecked_key = self.unchecked_key.or(key);
    }

    pub fn take_key(&mut self) -> Option<HeardKey> {
        self.unchecked_key.take()
    }

    fn note(&mut self, fault: Gap) {
        if fault.is_invalid() || self.fault.is_none() {
            self.fault = Some(fault);
        }
    }
}

/// The rule that all rests on (RFC 4082, 3.5): when the frame arrived, no sender's clock can have
/// reached the key's release time.
fn time_test(tagged: Tagged, message: &HeardMessage, arrival: &Arrival) -> Result<Tag, Gap> {
    let arrived = arrival.time.ok_or(Gap::NoArrivalTime)?.0;
    let index = message.schedule.tag_index(message.generated, tagged.margin);
    let index = index.ok_or(Gap::EarlyTag)?;
    let released = message.schedule.release_time(index).0;
    let latest_sender_time = arrived.saturating_add(arrival.clock_bound);
    if latest_sender_time >= released || arrival.newest_known >= Some(index) {
        return Err(Gap::LateTag);
    }
    if released - latest_sender_time > Margin::MAX.as_micros() + SLOT_US {
        return Err(Gap::EarlyTag);
    }
    Ok(Tag {
        index,
        tag: tagged.tag,
        frame: arrival.frame,
        key_due_until: arrival
            .instant
            .saturating_add(released - arrived + KEY_WAIT),
    })
}
