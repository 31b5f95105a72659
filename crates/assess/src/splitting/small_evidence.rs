//! The load of the modes with batches and delayed keys, among neighbours that all have the batch list.

use postroad_station::delayed_keys::SLOT_US;
use postroad_station::{Mode, Suite};
use postroad_wire::geonet::{BASIC_HEADER_LEN, SINGLE_HOP_HEADERS_LEN};
use postroad_wire::trailer::{Entry, HEADER_LEN, LoneKey, Margin, PIECE_OVERHEAD, Tagged};

use super::{Channel, Frames, Load, Objects, SplitMode, TRAILER};
use crate::Baseline;
use crate::sizes::Round;

const TAG: Entry<'_> = Entry::Tagged(Tagged {
    margin: Margin::MAX,
    tag: [0; 8],
    key: Some([0; 16]),
});
const KEY: Entry<'_> = Entry::Key(LoneKey {
    ticket: [0; 8],
    index: 0,
    key: [0; 16],
});

impl Channel<'_> {
    pub fn mode_of(
        &self,
        mode: &'static str,
        suite: Suite,
        round: Round,
        baseline: &Baseline,
    ) -> SplitMode {
        let mut objects = Objects {
            message: baseline.traffic_message,
            ticket: baseline.at_classical,
            co_signature: 0,
            attestation: round.ticket,
        };
        match (suite.mode(), suite.algorithm()) {
            (Mode::Hybrid, Some(algorithm)) => objects.co_signature = algorithm.signature_len(),
            (Mode::Tesla, _) => {
                objects.message += HEADER_LEN + TAG.encoded_len();
                // The round shares the tag's trailer.
                objects.attestation -= HEADER_LEN;
            }
            _ => {}
        }
        let largest_object_bytes = (objects.message + objects.ticket)
            .max(objects.co_signature)
            .max(round.ticket);
        let load = (largest_object_bytes <= self.largest_object())
            .then(|| self.with_segment_path(objects, round.segment_path));
        SplitMode {
            mode,
            largest_object_bytes,
            load: load.map(|load| self.with_key_frames(load, suite)),
            own_verdict: None,
        }
    }

    /// The path rides beside the round's first piece. Where that fills its frame, the path gets one of its own.
    fn with_segment_path(&self, mut objects: Objects, path: usize) -> Load {
        let mut load = self.load(objects);
        if path == 0 {
            return load;
        }
        let pieces = load.messages_per_attestation.max(1);
        let piece = objects.attestation.div_ceil(pieces);
        let beside_message = objects.message + objects.ticket + TRAILER + piece;
        let room = match self.frame_bytes.checked_sub(beside_message) {
            Some(room) => room,
            None => self.room_in_continuation().saturating_sub(piece),
        };
        let lacks_room = room < PIECE_OVERHEAD + path;
        if !lacks_room {
            objects.attestation += PIECE_OVERHEAD + path;
            return self.load(objects);
        }
        let rounds_per_s = self
            .traffic
            .tickets_per_s
            .min(self.traffic.messages_per_s / pieces as f64);
        let frame = self.continued(Frames::default(), path);
        load.frames_per_s += rounds_per_s;
        load.bytes_per_s += rounds_per_s * frame.bytes as f64;
        load.duty_cycle += rounds_per_s * frame.airtime_us as f64 / 1e6;
        load
    }

    /// Under `+prompt` each key that is used has a frame, and otherwise one that no message follows within a second.
    fn with_key_frames(&self, mut load: Load, suite: Suite) -> Load {
        let messages_per_s = self.traffic.messages_per_s;
        if suite.is_prompt() || (suite.mode() == Mode::Tesla && messages_per_s < 1.0) {
            let per_s = messages_per_s.min(1e6 / SLOT_US as f64);
            let len = HEADER_LEN + KEY.encoded_len();
            let airtime_us = self.airtime_us(BASIC_HEADER_LEN + SINGLE_HOP_HEADERS_LEN, len);
            load.frames_per_s += per_s;
            load.bytes_per_s += per_s * len as f64;
            load.duty_cycle += per_s * airtime_us as f64 / 1e6;
        }
        load
    }
}
