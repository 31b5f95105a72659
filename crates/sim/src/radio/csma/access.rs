//! One station's EDCA: it waits for an idle channel, counts down, and never retries.

use std::collections::VecDeque;

use crate::radio::Frame;
use crate::random::Random;
use crate::scenario::AccessCategory;
use crate::time::{MICROSECOND, Nanos};

const SLOT: Nanos = 13 * MICROSECOND;
const SIFS: Nanos = 32 * MICROSECOND;
/// After a frame that it could not decode, a station leaves room for an acknowledgement.
const AFTER_FAILURE: Nanos = 120 * MICROSECOND;

#[derive(Clone, Copy)]
pub(super) struct Edca {
    aifs: Nanos,
    window: u64,
}

impl Edca {
    pub(super) fn new(category: AccessCategory) -> Self {
        let (slots, window) = match category {
            AccessCategory::Voice => (2, 3),
            AccessCategory::Video => (3, 7),
            AccessCategory::BestEffort => (6, 15),
            AccessCategory::Background => (9, 15),
        };
        Self {
            aifs: SIFS + slots * SLOT,
            window,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Access {
    /// Frames, each with the time at which it is given up.
    pub queue: VecDeque<(Frame, Nanos)>,
    /// Set while congestion control's gap after the last frame runs.
    pub is_held: bool,
    busy_since: Option<Nanos>,
    busy_time: Nanos,
    /// The backoff counts idle slots from here.
    countdown_from: Nanos,
    backoff_slots: u64,
    deferred_until: Nanos,
}

impl Access {
    pub(super) fn has_frame_ready(&self) -> bool {
        !self.is_held && !self.queue.is_empty()
    }

    /// A frame has become ready where none was. On an idle channel it needs no new backoff.
    pub(super) fn request(&mut self, edca: Edca, now: Nanos, random: &mut Random) {
        if self.busy_since.is_some() {
            if self.backoff_slots == 0 {
                self.draw_backoff(edca, random);
            }
        } else if self.countdown_from + self.backoff_slots * SLOT < now {
            self.countdown_from += (now - self.countdown_from).div_ceil(SLOT) * SLOT;
            self.backoff_slots = 0;
        }
    }

    pub(super) fn draw_backoff(&mut self, edca: Edca, random: &mut Random) {
        self.backoff_slots = random.below(edca.window + 1);
    }

    /// When the station will send, if the channel stays idle.
    pub(super) fn turn(&self) -> Option<Nanos> {
        (self.busy_since.is_none() && self.has_frame_ready())
            .then(|| self.countdown_from + self.backoff_slots * SLOT)
    }

    pub(super) fn note_reception(&mut self, decoded: bool, now: Nanos) {
        self.deferred_until = if decoded { now } else { now + AFTER_FAILURE };
    }

    /// Tells what carrier sense finds. Returns whether the channel has just become idle.
    #[inline]
    pub(super) fn sense(&mut self, is_busy: bool, edca: Edca, now: Nanos) -> bool {
        match (self.busy_since, is_busy) {
            (None, true) => {
                self.busy_since = Some(now);
                // EDCA counts a slot at its start, so the one that was cut short counts too.
                if let Some(idle) = now.checked_sub(self.countdown_from) {
                    self.backoff_slots = self.backoff_slots.saturating_sub(idle / SLOT + 1);
                }
                false
            }
            (Some(since), false) => {
                self.busy_since = None;
                self.busy_time += now - since;
                self.countdown_from = now.max(self.deferred_until) + edca.aifs;
                true
            }
            _ => false,
        }
    }

    pub(super) fn busy_time(&self, now: Nanos) -> Nanos {
        self.busy_time + self.busy_since.map_or(0, |since| now - since)
    }
}
