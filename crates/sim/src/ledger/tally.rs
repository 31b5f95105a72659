//! The counts of one run, or of several added up.

use super::record::{Delivery, Record};
use crate::fleet::{Author, Effort};
use crate::histogram::Histogram;
use crate::results::{ByteShares, Cause, Playback, Role};
use crate::scenario::{Level, Measure};
use crate::time::Nanos;

const CAUSES: usize = Cause::ALL.len();

#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub vehicles: usize,
    pub forgers: usize,
    /// Of one run.
    pub duration: Nanos,
    pub messages_sent: u64,
    pub messages_skipped: u64,
    pub messages_unsigned: u64,
    pub frames_sent: u64,
    pub bytes: ByteShares,
    pub airtime: Nanos,
    pub largest_frame_bytes: usize,
    /// Summed over vehicles: on the road, measuring the channel, and finding it busy.
    pub vehicle_time: u128,
    pub listening_time: u128,
    pub busy_time: u128,
    pub deliveries: u64,
    /// By [`Level`].
    pub accepted: [u64; 3],
    pub accepted_by_legacy: u64,
    pub accepted_by_legacy_from_upgraded: u64,
    /// By [`Cause`].
    pub lost: [u64; CAUSES],
    pub bins: Vec<Bin>,
    /// Within the delivery range.
    pub close: Bin,
    pub latency: Latency,
    pub protected_latency: Latency,
    pub time_to_pq: Histogram,
    pub time_to_pq_near: Histogram,
    pub contacts: Histogram,
    pub contact_time: u128,
    pub contacts_cut_off: u64,
    pub minted: Forged,
    pub stolen: Forged,
    pub effort: Effort,
    pub playback: Option<Playback>,
}

#[derive(Clone, Default)]
pub(crate) struct Bin {
    pub deliveries: u64,
    pub frames_made: u64,
    pub frames_arrived: u64,
    pub whole: u64,
    pub accepted: u64,
    pub protected: u64,
    pub lost: [u64; CAUSES],
}

#[derive(Clone, Default)]
pub(crate) struct Latency {
    pub histogram: Histogram,
    /// Totals, in the order of [`crate::results::LatencyShares`].
    pub stages: [u128; 6],
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Forged {
    pub heard: u64,
    pub accepted: u64,
    pub accepted_by_legacy: u64,
}

/// Adds the named fields of one value to those of another.
macro_rules! add_fields {
    ($to:ident, $from:ident: $($($field:ident).+),+) => {
        $($to.$($field).+ += $from.$($field).+;)+
    };
}

impl Tally {
    pub(super) fn new(measure: &Measure, roles: &[Role], duration: Nanos) -> Self {
        Self {
            vehicles: roles.len(),
            forgers: roles.iter().filter(|&&role| role == Role::Forger).count(),
            duration,
            bins: vec![Bin::default(); (measure.range_m / measure.bin_m).ceil() as usize],
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, record: &Record, roles: &[Role], measure: &Measure, best: Level) {
        add_fields!(self, record: frames_sent, airtime);
        self.bytes.add(record.bytes);
        self.largest_frame_bytes = self.largest_frame_bytes.max(record.largest_frame_bytes);
        if roles[record.sender] == Role::Forger {
            return self.add_forged(record, roles);
        }
        self.messages_sent += 1;
        self.messages_skipped += u64::from(record.skipped == Some(Cause::CongestionControl));
        self.messages_unsigned += u64::from(record.skipped == Some(Cause::SignerBusy));
        self.deliveries += record.audience;
        self.lost[Cause::OutOfRange as usize] += record.audience - record.deliveries.len() as u64;
        for delivery in &record.deliveries {
            let outcome = record.outcome(delivery);
            match outcome {
                Ok(level) => self.accepted[level as usize] += 1,
                Err(cause) => self.lost[cause as usize] += 1,
            }
            if outcome.is_ok() && roles[delivery.receiver as usize] == Role::Legacy {
                self.accepted_by_legacy += 1;
                self.accepted_by_legacy_from_upgraded +=
                    u64::from(roles[record.sender] == Role::Upgraded);
            }
            if let Some(distance_m) = delivery.distance_m.filter(|_| delivery.is_in_zone) {
                // Bins include their upper end, and a millimetre absorbs rounding.
                let distance_m = f64::from(distance_m) - 1e-3;
                let bin = ((distance_m / measure.bin_m) as usize).min(self.bins.len() - 1);
                self.bins[bin].add(record, delivery, outcome, best);
                if distance_m < measure.delivery_range_m {
                    self.close.add(record, delivery, outcome, best);
                }
            }
        }
    }

    fn add_forged(&mut self, record: &Record, roles: &[Role]) {
        let forged = if record.author == Author::Thief {
            &mut self.stolen
        } else {
            &mut self.minted
        };
        for delivery in &record.deliveries {
            let accepted = u64::from(delivery.level.is_some());
            if roles[delivery.receiver as usize] == Role::Legacy {
                forged.accepted_by_legacy += accepted;
            } else {
                forged.heard += u64::from(delivery.message_frames > 0);
                forged.accepted += accepted;
            }
        }
    }

    /// Adds another run of the same scenario.
    pub(crate) fn merge(&mut self, other: &Self) {
        add_fields!(self, other:
            messages_sent, messages_skipped, messages_unsigned,
            frames_sent, airtime, vehicle_time, listening_time,
            busy_time, deliveries, accepted_by_legacy, accepted_by_legacy_from_upgraded,
            contact_time, contacts_cut_off, effort.pseudonym_changes, effort.processor_time,
            minted.heard, minted.accepted, minted.accepted_by_legacy,
            stolen.heard, stolen.accepted, stolen.accepted_by_legacy
        );
        self.bytes.add(other.bytes);
        self.largest_frame_bytes = self.largest_frame_bytes.max(other.largest_frame_bytes);
        add_each(&mut self.accepted, &other.accepted);
        add_each(&mut self.lost, &other.lost);
        for (mine, theirs) in self.bins.iter_mut().zip(&other.bins) {
            mine.merge(theirs);
        }
        self.close.merge(&other.close);
        self.latency.merge(&other.latency);
        self.protected_latency.merge(&other.protected_latency);
        self.time_to_pq.merge(&other.time_to_pq);
        self.time_to_pq_near.merge(&other.time_to_pq_near);
        self.contacts.merge(&other.contacts);
    }
}

impl Bin {
    fn add(
        &mut self,
        record: &Record,
        delivery: &Delivery,
        outcome: Result<Level, Cause>,
        best: Level,
    ) {
        self.deliveries += 1;
        self.frames_made += record.frames as u64;
        self.frames_arrived += u64::from(delivery.frames);
        self.whole += u64::from(record.is_whole(delivery));
        match outcome {
            Ok(level) => {
                self.accepted += 1;
                self.protected += u64::from(level >= best);
            }
            Err(cause) => self.lost[cause as usize] += 1,
        }
    }

    fn merge(&mut self, other: &Self) {
        add_fields!(self, other: deliveries, frames_made, frames_arrived, whole, accepted, protected);
        add_each(&mut self.lost, &other.lost);
    }
}

impl Latency {
    pub(super) fn add(&mut self, stages: [Nanos; 6]) {
        self.histogram.add(stages.iter().sum());
        add_each(&mut self.stages, &stages.map(u128::from));
    }

    fn merge(&mut self, other: &Self) {
        self.histogram.merge(&other.histogram);
        add_each(&mut self.stages, &other.stages);
    }
}

impl ByteShares {
    pub fn total(&self) -> u64 {
        self.clone()
            .shares_mut()
            .into_iter()
            .map(|share| *share)
            .sum()
    }

    pub(super) fn shares_mut(&mut self) -> [&mut u64; 7] {
        let Self {
            headers,
            payload,
            envelope,
            certificates,
            signatures,
            co_signatures,
            attestations,
        } = self;
        [
            headers,
            payload,
            envelope,
            certificates,
            signatures,
            co_signatures,
            attestations,
        ]
    }

    fn add(&mut self, mut other: Self) {
        for (mine, theirs) in self.shares_mut().into_iter().zip(other.shares_mut()) {
            *mine += *theirs;
        }
    }
}

fn add_each<T: Copy + std::ops::AddAssign>(to: &mut [T], from: &[T]) {
    to.iter_mut()
        .zip(from)
        .for_each(|(mine, theirs)| *mine += *theirs);
}
