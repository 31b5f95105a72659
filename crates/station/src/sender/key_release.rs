//! One ticket's delayed keys on the air: a tag with each message, and each key no sooner than its time.

use alloc::{collections::BTreeMap, vec::Vec};

use postroad_wire::trailer::{LoneKey, Margin, Tagged};
use postroad_wire::tree::{Node, SegmentPath};
use postroad_wire::{Certificate, HashedId8, Time64};

use crate::delayed_keys::{self, DelayedKeys, KeySchedule, SEGMENT_LEN, SLOT_US, SegmentKeys};
use crate::signing::Binding;
use crate::time::SECOND;

/// Without `+prompt`, a key gets a frame of its own when no message has followed for this long.
const SILENCE: u64 = SECOND;
/// Twice what the largest margin leaves open. More are owed only if the host's clock stands still.
const MAX_OWED: usize = 64;
/// No later key stands in for a segment's last, so it goes out with this many messages.
const LAST_KEY_REPEATS: u8 = 3;
/// The one before the boundary, the one after it, and one that is made ready.
const MAX_SEGMENTS: usize = 3;

#[derive(Debug)]
pub(super) struct KeyRelease {
    keys: DelayedKeys,
    ticket: HashedId8,
    schedule: KeySchedule,
    segments: Vec<SegmentKeys>,
    /// The keys of tags that have gone out, and that no key since stands in for. Each has the time
    /// of its frame under `+prompt`.
    owed: BTreeMap<u32, Time64>,
    latest_tag: Option<u32>,
    latest_message: Time64,
    /// A finished segment's last key, and how often it is still to be sent.
    last_key: Option<(u32, u8)>,
    pub highest: Option<u32>,
    pub hash_blocks: u64,
}

impl KeyRelease {
    pub fn new(keys: DelayedKeys, id: HashedId8, ticket: &Certificate) -> Self {
        Self {
            highest: keys.record.highest,
            keys,
            ticket: id,
            schedule: KeySchedule::of(ticket),
            segments: Vec::new(),
            owed: BTreeMap::new(),
            latest_tag: None,
            latest_message: Time64(0),
            last_key: None,
            hash_blocks: 0,
        }
    }

    pub fn schedule(&self) -> KeySchedule {
        self.schedule
    }

    pub fn has_tagged(&self) -> bool {
        self.latest_tag.is_some()
    }

    /// Whether a key has gone out whose time, by this clock, is still to come.
    pub fn is_ahead_of(&self, clock: Time64) -> bool {
        self.highest
            .is_some_and(|index| self.schedule.release_time(index) > clock)
    }

    /// The entry for a message. `None` if the ticket has no key for that time.
    pub fn tag(
        &mut self,
        binding: &Binding,
        tbs_data: &[u8],
        generated: Time64,
        margin: Margin,
        clock: Time64,
    ) -> Option<Tagged> {
        let index = self.schedule.tag_index(generated, margin)?;
        let tag_key = self.secret_key(index)?;
        let tag = delayed_keys::tag(self.keys.salt(), (index, &tag_key), binding, tbs_data);
        self.hash_blocks += delayed_keys::blocks_of_tag(tbs_data.len());
        let newest = self.schedule.newest_released(generated)?;
        Some(Tagged {
            margin,
            tag,
            key: self.released_key(newest, clock),
        })
    }

    /// Notes that a message with this entry has been handed to the host.
    pub fn sent(&mut self, entry: &Tagged, generated: Time64) {
        let Some(index) = self.schedule.tag_index(generated, entry.margin) else {
            return;
        };
        if let (Some(newest), Some(_)) = (self.schedule.newest_released(generated), entry.key) {
            self.note_released(newest);
        }
        if let Some(earlier) = self.latest_tag.replace(index)
            && earlier / SEGMENT_LEN + 1 == index / SEGMENT_LEN
        {
            self.last_key = Some((last_of_segment(earlier), LAST_KEY_REPEATS));
        }
        self.latest_message = generated;
        let released = self.schedule.release_time(index);
        let frame_time = prompt_time(generated, entry.margin, released);
        self.owed.entry(index).or_insert(frame_time);
        if self.owed.len() > MAX_OWED {
            self.owed.pop_first();
        }
    }

    /// The finished segment's last key, if it is to go out beside the message just sent.
    pub fn repeat_last_key(&mut self, clock: Time64) -> Option<LoneKey> {
        let (index, left) = self.last_key?;
        let key = self.lone_key(index, clock)?;
        self.last_key = (left > 1).then_some((index, left - 1));
        Some(key)
    }

    /// When a key is next due in a frame of its own.
    pub fn next_deadline(&self) -> Option<Time64> {
        let (_, &prompt_time) = self.owed.first_key_value()?;
        Some(match self.keys.prompt {
            true => prompt_time,
            false => {
                let silent = Time64(self.latest_message.0.saturating_add(SILENCE));
                self.last_release()?.max(silent)
            }
        })
    }

    /// When all keys that are owed can have gone out.
    pub fn last_release(&self) -> Option<Time64> {
        Some(self.schedule.release_time(*self.owed.last_key_value()?.0))
    }

    /// A released key that stands in for the oldest owed one.
    pub fn take_owed(&mut self, clock: Time64) -> Option<LoneKey> {
        let oldest = *self.owed.first_key_value()?.0;
        let newest = self.schedule.newest_released(clock)?;
        if newest < oldest {
            return None;
        }
        // Not the newest of all, which receivers that have been silent would have to hash down from.
        let mut useful = self.owed.range(..=newest.min(last_of_segment(oldest)));
        self.lone_key(*useful.next_back()?.0, clock)
    }

    pub fn segment_path(&mut self, segment: u32) -> Option<SegmentPath> {
        Some(self.segment(segment)?.path.clone())
    }

    fn lone_key(&mut self, index: u32, clock: Time64) -> Option<LoneKey> {
        let key = self.released_key(index, clock)?;
        self.note_released(index);
        Some(LoneKey {
            ticket: self.ticket.0,
            index,
            key,
        })
    }

    /// Every key that goes on the air comes from here.
    fn released_key(&mut self, index: u32, clock: Time64) -> Option<Node> {
        if self.schedule.release_time(index) > clock {
            return None;
        }
        self.secret_key(index)
    }

    fn note_released(&mut self, index: u32) {
        self.highest = self.highest.max(Some(index));
        let first_of_segment = index - index % SEGMENT_LEN;
        self.owed
            .retain(|owed, _| !(first_of_segment..=index).contains(owed));
    }

    fn secret_key(&mut self, index: u32) -> Option<Node> {
        let (key, steps) = self.segment(index / SEGMENT_LEN)?.key(index);
        self.hash_blocks += u64::from(steps);
        Some(key)
    }

    fn segment(&mut self, number: u32) -> Option<&SegmentKeys> {
        let is_it = |segment: &SegmentKeys| segment.path.segment == number;
        if !self.segments.iter().any(is_it) {
            let segment = self.keys.segment(number)?;
            self.hash_blocks += u64::from(SEGMENT_LEN);
            if self.segments.len() == MAX_SEGMENTS {
                self.segments.remove(0);
            }
            self.segments.push(segment);
        }
        self.segments.iter().find(|segment| is_it(segment))
    }
}

/// Halfway from the key's release to the latest that any message's key is released: a margin and a slot
/// after it. Tickets start on whole seconds, so all stations' keys are released at the same moments.
/// Frames sent just then would find an idle 802.11 channel, start together, and nearly all be lost.
fn prompt_time(generated: Time64, margin: Margin, released: Time64) -> Time64 {
    let latest = generated.0.saturating_add(margin.as_micros() + SLOT_US);
    Time64(released.0.midpoint(latest))
}

fn last_of_segment(index: u32) -> u32 {
    index | (SEGMENT_LEN - 1)
}
