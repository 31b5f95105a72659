//! Frames, bytes and airtime before and after a migration.

use std::collections::BTreeMap;

use postroad_model::airtime::{LINK_HEADER_BYTES, OfdmMode};
use postroad_station::{Suite, Transmission};
use postroad_wire::Time64;
use serde::Serialize;

use super::original::{Original, Source};

/// Seconds with traffic for which the load is kept: more than a day.
const MAX_SECONDS: usize = 100_000;

/// Both sides count the same messages: duplicates and frames that were passed over are in neither.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    #[serde(serialize_with = "by_name")]
    pub suite: Suite,
    pub before: Traffic,
    pub after: Traffic,
    /// Issued: one for each in the capture, and for each sender of unsigned messages.
    pub tickets: u64,
    /// Sent before their ticket's attestation was complete.
    pub messages_before_protection: u64,
    /// That had no signature in the capture.
    pub unsigned_messages: u64,
    /// Whether implicit tickets were replaced by explicit ones.
    pub had_implicit_tickets: bool,
    pub duplicates: u64,
    /// V2X frames that are damaged or encrypted, or hold no known application's bytes.
    pub unusable_frames: u64,
    pub other_frames: u64,
    pub bytes_after: BytesByPurpose,
    /// For each second with traffic.
    #[serde(skip)]
    pub load: BTreeMap<u64, Load>,
}

/// Bytes include network and link headers. Airtime is that of 802.11p at 6 Mbit/s.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Traffic {
    pub messages: u64,
    pub frames: u64,
    pub bytes: u64,
    pub airtime_s: f64,
    /// The share of the busiest second that was airtime.
    pub peak_channel_load: f64,
    #[serde(skip)]
    airtime_us: u64,
}

/// They add up to the bytes of the new capture.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct BytesByPurpose {
    pub payload: u64,
    pub security_headers: u64,
    pub certificates: u64,
    pub signatures: u64,
    pub co_signatures: u64,
    pub attestations: u64,
    /// Link, network and trailer headers, repair pieces and repeated messages.
    pub framing: u64,
}

/// The airtime in one second.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    before_us: u64,
    after_us: u64,
}

impl Load {
    /// As a share of the second.
    pub fn before(&self) -> f64 {
        seconds(self.before_us)
    }

    /// As a share of the second.
    pub fn after(&self) -> f64 {
        seconds(self.after_us)
    }
}

impl Summary {
    pub(super) fn new(suite: Suite) -> Self {
        Self {
            suite,
            before: Traffic::default(),
            after: Traffic::default(),
            tickets: 0,
            messages_before_protection: 0,
            unsigned_messages: 0,
            had_implicit_tickets: false,
            duplicates: 0,
            unusable_frames: 0,
            other_frames: 0,
            bytes_after: BytesByPurpose::default(),
            load: BTreeMap::new(),
        }
    }

    pub(super) fn count_message(
        &mut self,
        original: &Original,
        sent: &Transmission,
        is_protected: bool,
    ) {
        self.before.messages += 1;
        self.after.messages += 1;
        self.messages_before_protection += u64::from(!is_protected);
        self.unsigned_messages += u64::from(matches!(original.source, Source::Unsigned(_)));
        self.had_implicit_tickets |= original.is_implicit;
        let (bytes, sizes) = (&mut self.bytes_after, sent.sizes);
        bytes.payload += sizes.payload as u64;
        bytes.security_headers += sizes.headers as u64;
        bytes.certificates += sizes.certificate as u64;
        bytes.signatures += sizes.signature as u64;
        bytes.co_signatures += sizes.co_signature as u64;
        bytes.attestations += sizes.attestation as u64;
        bytes.framing += sizes.splitting as u64;
    }

    pub(super) fn count_before(&mut self, time: Time64, packet_len: usize) {
        let airtime_us = self.before.count(packet_len);
        self.load_at(time).before_us += airtime_us;
    }

    /// A new frame, without and with its network header.
    pub(super) fn count_after(&mut self, time: Time64, frame_len: usize, packet_len: usize) {
        self.bytes_after.framing += (LINK_HEADER_BYTES + packet_len - frame_len) as u64;
        let airtime_us = self.after.count(packet_len);
        self.load_at(time).after_us += airtime_us;
    }

    pub(super) fn finish(&mut self) {
        for load in self.load.values().copied().collect::<Vec<_>>() {
            self.note_peaks(load);
        }
    }

    fn load_at(&mut self, time: Time64) -> &mut Load {
        if self.load.len() > MAX_SECONDS
            && let Some((_, oldest)) = self.load.pop_first()
        {
            self.note_peaks(oldest);
        }
        self.load.entry(time.0 / 1_000_000).or_default()
    }

    fn note_peaks(&mut self, load: Load) {
        self.before.peak_channel_load = self.before.peak_channel_load.max(load.before());
        self.after.peak_channel_load = self.after.peak_channel_load.max(load.after());
    }
}

impl Traffic {
    /// Gives the frame's airtime in microseconds.
    fn count(&mut self, packet_len: usize) -> u64 {
        let len = LINK_HEADER_BYTES + packet_len;
        let airtime_us = OfdmMode::default().airtime_us(len);
        self.frames += 1;
        self.bytes += len as u64;
        self.airtime_us += airtime_us;
        self.airtime_s = seconds(self.airtime_us);
        airtime_us
    }
}

fn seconds(microseconds: u64) -> f64 {
    microseconds as f64 / 1e6
}

fn by_name<S: serde::Serializer>(suite: &Suite, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(suite)
}
