//! One message's way to each of its receivers.

use std::ops::Range;

use postroad_wire::Psid;

use crate::fleet::{Author, Outbound, Work};
use crate::radio::Frame;
use crate::results::{ByteShares, Cause};
use crate::scenario::{Measure, Protection};
use crate::time::{MILLISECOND, Nanos};

/// A Receiver collects a message's pieces for a second, and may raise its protection for one more. Under
/// the largest margin, a delayed key may come as late.
const LAST_UPDATE: Nanos = 2500 * MILLISECOND;
/// One that requires protection holds a message for up to ten seconds while an attestation is on its way.
const LAST_VERDICT: Nanos = 10_000 * MILLISECOND + LAST_UPDATE;

pub(super) struct Record {
    pub sender: usize,
    pub ticket: Option<u32>,
    pub author: Author,
    pub psid: Psid,
    /// Whether it is of the vehicle's main traffic, and not one of the messages that come on top.
    pub is_main: bool,
    /// A frame with a delayed key alone is no message, and has no deliveries.
    pub is_key_frame: bool,
    /// The other honest vehicles on the road when the message was made.
    pub audience: u64,
    /// Those of them that were in range or heard something, by their numbers.
    pub deliveries: Vec<Delivery>,
    pub skipped: Option<Cause>,
    pub frames: usize,
    pub message_frames: usize,
    pub frames_sent: u64,
    pub largest_frame_bytes: usize,
    pub bytes: ByteShares,
    pub airtime: Nanos,
    pub made_at: Nanos,
    pub signed_at: Nanos,
    pub first_frame: Option<Range<Nanos>>,
    /// When the last frame ended or was dropped.
    pub sent_at: Option<Nanos>,
}

#[derive(Clone, Copy)]
pub(super) struct Delivery {
    pub receiver: u32,
    /// `None` beyond the measured range.
    pub distance_m: Option<f32>,
    /// Whether it counts towards ratios by distance.
    pub is_in_zone: bool,
    pub frames: u16,
    pub message_frames: u16,
    has_first_frame: bool,
    /// The first reported loss of a frame of the message itself.
    radio_loss: Option<Cause>,
    rejection: Option<Cause>,
    pub level: Option<Protection>,
    /// Whether it was accepted within the latency budget.
    pub is_in_time: bool,
}

impl Record {
    pub(super) fn new(sender: usize, ticket: Option<u32>, psid: Psid, now: Nanos) -> Self {
        Self {
            sender,
            ticket,
            author: Author::Honest,
            psid,
            is_main: true,
            is_key_frame: false,
            audience: 0,
            deliveries: Vec::new(),
            skipped: None,
            frames: 0,
            message_frames: 0,
            frames_sent: 0,
            largest_frame_bytes: 0,
            bytes: ByteShares::default(),
            airtime: 0,
            made_at: now,
            signed_at: now,
            first_frame: None,
            sent_at: None,
        }
    }

    pub(super) fn describe(&mut self, outbound: &Outbound) {
        let lengths = outbound.packets.iter().map(|packet| packet.secured().len());
        self.largest_frame_bytes = lengths.max().unwrap_or(0);
        self.frames = outbound.packets.len();
        self.message_frames = outbound.message_frames;
        self.bytes = outbound.bytes;
        self.author = outbound.author;
    }

    pub(super) fn drop_frame(&mut self, frame: Frame) {
        self.bytes.remove(frame.bytes as u64);
        if frame.index < self.message_frames {
            for delivery in &mut self.deliveries {
                delivery.radio_loss.get_or_insert(Cause::AccessTimeout);
            }
        }
    }

    /// Returns whether this frame completes the message. A receiver beyond the range gets an entry
    /// only if it `may_join`.
    pub(super) fn receive(
        &mut self,
        frame: Frame,
        receiver: usize,
        outcome: Result<(), Cause>,
        may_join: bool,
    ) -> bool {
        let index = match self.find(receiver) {
            Ok(index) => index,
            Err(index) if may_join && !self.is_key_frame => {
                self.deliveries
                    .insert(index, Delivery::new(receiver, None, false));
                index
            }
            Err(_) => return false,
        };
        let delivery = &mut self.deliveries[index];
        let is_needed = frame.index < self.message_frames;
        match outcome {
            Ok(()) => {
                delivery.frames += 1;
                delivery.has_first_frame |= frame.index == 0;
                delivery.message_frames += u16::from(is_needed);
            }
            Err(cause) if is_needed => _ = delivery.radio_loss.get_or_insert(cause),
            Err(_) => {}
        }
        outcome.is_ok() && is_needed && usize::from(delivery.message_frames) == self.message_frames
    }

    /// If the verdict raises the protection, returns that before it, and the delivery.
    pub(super) fn judge(
        &mut self,
        receiver: usize,
        outcome: Result<Protection, Cause>,
        is_in_time: bool,
    ) -> Option<(Option<Protection>, Delivery)> {
        let index = self.find(receiver).ok()?;
        let delivery = &mut self.deliveries[index];
        match outcome {
            Ok(level) => {
                delivery.is_in_time |= is_in_time;
                (Some(level) > delivery.level).then(|| (delivery.level.replace(level), *delivery))
            }
            Err(cause) => {
                if delivery.rejection.is_none_or(may_follow_from_loss) {
                    delivery.rejection = Some(cause);
                }
                None
            }
        }
    }

    /// Splits the time until a verdict at `now`, in the order of [`crate::results::LatencyShares`].
    pub(super) fn stages(&self, work: Work, now: Nanos) -> [Nanos; 6] {
        let first = self.first_frame.clone().unwrap_or(now..now);
        // The work may have begun with an earlier message, whose certificate this one shares.
        let verifying = work.verifying.min(now - first.end);
        let waiting = work.waiting.min(now - first.end - verifying);
        [
            self.signed_at - self.made_at,
            first.start - self.signed_at,
            first.end - first.start,
            now - first.end - waiting - verifying,
            waiting,
            verifying,
        ]
    }

    pub(super) fn is_settled(&self, best: Protection, now: Nanos) -> bool {
        let is_final = |delivery: &Delivery| {
            let is_refused = self.frames == 1 && delivery.rejection.is_some();
            delivery.frames == 0 || delivery.level >= Some(best) || is_refused
        };
        let awaits_verdict = |delivery: &Delivery| {
            let is_held = delivery.has_first_frame || self.is_whole(delivery);
            is_held && delivery.level.is_none() && delivery.rejection.is_none()
        };
        match self.sent_at {
            None => false,
            Some(sent_at) if now > sent_at + LAST_VERDICT => true,
            Some(sent_at) if now > sent_at + LAST_UPDATE => {
                !self.deliveries.iter().any(awaits_verdict)
            }
            Some(_) => self.deliveries.iter().all(is_final),
        }
    }

    pub(super) fn is_whole(&self, delivery: &Delivery) -> bool {
        self.skipped.is_none() && usize::from(delivery.message_frames) == self.message_frames
    }

    /// How a delivery ended.
    pub(super) fn outcome(&self, delivery: &Delivery) -> Result<Protection, Cause> {
        if let Some(level) = delivery.level {
            return Ok(level);
        }
        if delivery.distance_m.is_none() {
            return Err(Cause::OutOfRange);
        }
        let radio_loss =
            (!self.is_whole(delivery)).then(|| delivery.radio_loss.unwrap_or(Cause::WeakSignal));
        Err(match (self.skipped, delivery.rejection) {
            (Some(cause), _) => cause,
            (None, Some(cause)) if may_follow_from_loss(cause) => radio_loss.unwrap_or(cause),
            (None, Some(cause)) => cause,
            // It is whole and still waits for a core, long after it has stopped being fresh.
            (None, None) => radio_loss.unwrap_or(Cause::Stale),
        })
    }

    fn find(&self, receiver: usize) -> Result<usize, usize> {
        self.deliveries
            .binary_search_by_key(&(receiver as u32), |delivery| delivery.receiver)
    }
}

/// Whether a Receiver says this of a message that merely lacks a frame, which is the radio's doing.
fn may_follow_from_loss(cause: Cause) -> bool {
    matches!(
        cause,
        Cause::PqMissing | Cause::Unreadable | Cause::Rejected
    )
}

impl Delivery {
    pub(super) fn new(receiver: usize, distance_m: Option<f64>, is_in_zone: bool) -> Self {
        Self {
            receiver: receiver as u32,
            distance_m: distance_m.map(|distance| distance as f32),
            is_in_zone,
            frames: 0,
            message_frames: 0,
            has_first_frame: false,
            radio_loss: None,
            rejection: None,
            level: None,
            is_in_time: false,
        }
    }

    /// The distance by which it is counted, if it is. Bins include their upper end, and a millimetre
    /// absorbs rounding.
    pub(super) fn counted_distance_m(&self) -> Option<f64> {
        let distance_m = f64::from(self.distance_m?) - 1e-3;
        self.is_in_zone.then_some(distance_m)
    }

    /// Whether it counts towards `delivery_ratio`.
    pub(super) fn is_close(&self, measure: &Measure) -> bool {
        self.counted_distance_m()
            .is_some_and(|distance_m| distance_m < measure.delivery_range_m)
    }
}
