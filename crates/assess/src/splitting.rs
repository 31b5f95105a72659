//! What one vehicle puts on the channel once tickets and messages may be split.
//!
//! This counts frames as the sender cuts them under its default settings, from sizes alone, so that it also
//! covers the paper's sizes and algorithms outside the protocol. Tests compare it with the sender.

use postroad_model::airtime::sidelink::{self, Pool};
use postroad_model::airtime::{LINK_HEADER_BYTES, OfdmMode};
use postroad_wire::geonet::{BASIC_HEADER_LEN, SINGLE_HOP_HEADERS_LEN};
use postroad_wire::trailer::{HEADER_LEN, MAX_OBJECT_LEN, PIECE_OVERHEAD};
use postroad_wire::{Psid, wsmp};
use serde::Serialize;

use crate::requirements::{BadRequirement, Sidelink, Traffic};
use crate::rules::severity;
use crate::verdict::Rule;
use crate::{Baseline, Candidate, Check, Requirements, SuiteVerdict, Unit};

mod small_evidence;

/// A trailer with one piece, without the piece's data.
const TRAILER: usize = HEADER_LEN + PIECE_OVERHEAD;
/// With less room than this behind a message, an attestation's piece takes a frame of its own.
const LEAST_SPARE_ROOM: usize = 400;
/// Kept free beside a riding piece, for requests.
const REQUEST_ALLOWANCE: usize = 32;
/// A piece's index is one byte.
const MOST_PIECES: usize = 256;

/// One way to use an algorithm, and its cost.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SplitMode {
    /// `classical`, `partial`, `hybrid` or `pure`; for a KEM, `key`: its public key goes out with each ticket.
    /// Or one of [`crate::SMALL_EVIDENCE_MODES`].
    pub mode: &'static str,
    /// The longest thing that is split.
    pub largest_object_bytes: usize,
    /// Missing where that is too long to be split.
    #[serde(flatten)]
    pub load: Option<Load>,
    /// With batches or delayed keys.
    #[serde(flatten)]
    pub own_verdict: Option<SuiteVerdict>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Load {
    /// For a message without the ticket.
    pub frames_per_message: usize,
    /// An attestation goes out one piece a message, so a newcomer waits for this many.
    pub messages_per_attestation: usize,
    pub frames_per_s: f64,
    /// Secured messages and trailers, without network and link headers.
    pub bytes_per_s: f64,
    /// The share of the time for which the vehicle transmits.
    pub duty_cycle: f64,
}

/// What a mode sends, in bytes.
#[derive(Clone, Copy)]
struct Objects {
    message: usize,
    ticket: usize,
    co_signature: usize,
    attestation: usize,
}

/// The frames of one message.
#[derive(Clone, Copy, Default)]
struct Frames {
    count: usize,
    bytes: usize,
    airtime_us: u64,
    first_len: usize,
}

pub(crate) struct Channel<'a> {
    frame_bytes: usize,
    radio: OfdmMode,
    /// In place of `radio`.
    sidelink: Option<Pool>,
    traffic: &'a Traffic,
}

impl<'a> Channel<'a> {
    pub fn new(requirements: &'a Requirements) -> Result<Self, BadRequirement> {
        let traffic = &requirements.traffic;
        Ok(Self {
            frame_bytes: requirements.size.frame_bytes,
            radio: traffic.radio()?,
            sidelink: traffic.sidelink.map(Sidelink::pool),
            traffic,
        })
    }

    /// The candidate's modes, the lightest first.
    pub fn modes(&self, candidate: &Candidate, baseline: &Baseline) -> Vec<SplitMode> {
        let sizes = &candidate.sizes;
        let today = Objects {
            message: baseline.traffic_message,
            ticket: baseline.at_classical,
            co_signature: 0,
            attestation: 0,
        };
        let attested = |ticket: usize| Objects {
            attestation: ticket.saturating_sub(today.ticket),
            ..today
        };
        let single = if candidate.algorithm.nist_level().is_some() {
            "pure"
        } else {
            "classical"
        };
        let modes = [
            ("partial", sizes.at_partial.map(attested)),
            (
                "hybrid",
                sizes
                    .at_hybrid
                    .zip(sizes.signature)
                    .map(|(ticket, co_signature)| Objects {
                        co_signature,
                        ..attested(ticket)
                    }),
            ),
            (
                single,
                sizes.at_single.map(|ticket| Objects {
                    message: sizes.traffic_message,
                    ticket,
                    ..today
                }),
            ),
            (
                "key",
                sizes.at_attested_key.or(sizes.at_with_key).map(attested),
            ),
        ];
        let split = |(mode, objects): (_, Option<Objects>)| {
            let objects = objects?;
            let largest_object_bytes = (objects.message + objects.ticket)
                .max(objects.co_signature)
                .max(objects.attestation);
            let load = (largest_object_bytes <= self.largest_object()).then(|| self.load(objects));
            Some(SplitMode {
                mode,
                largest_object_bytes,
                load,
                own_verdict: None,
            })
        };
        modes.into_iter().filter_map(split).collect()
    }

    /// These take the place of the checks that things fit in one frame.
    pub fn checks(&self, candidate: &Candidate, modes: &[SplitMode]) -> Vec<Check> {
        let mut checks = Vec::new();
        for (
            index,
            SplitMode {
                mode,
                largest_object_bytes,
                load,
                ..
            },
        ) in modes.iter().enumerate()
        {
            let mut at_most = |what: &str, subject: &str, unit, limit, value| {
                let requirement = &format!("{mode}-{what}");
                let subject = &format!("{subject} ({mode})");
                checks.push(
                    Rule {
                        requirement,
                        subject,
                        unit,
                        missed: severity(index),
                    }
                    .at_most(limit, Some(value)),
                );
            };
            let Some(load) = load else {
                at_most(
                    "object",
                    "largest object to split",
                    Unit::Bytes,
                    self.largest_object() as f64,
                    *largest_object_bytes as f64,
                );
                continue;
            };
            at_most(
                "duty-cycle",
                "duty cycle",
                Unit::Percent,
                self.traffic.duty_cycle_percent,
                100.0 * load.duty_cycle,
            );
            at_most(
                "frames",
                "frames",
                Unit::PerS,
                self.traffic.frames_per_s,
                load.frames_per_s,
            );
        }
        if let (Some(_), Some(&(_, bytes))) =
            (candidate.sizes.ciphertext, candidate.sizes.messages.first())
        {
            let rule = Rule {
                requirement: "message-object",
                subject: "encrypted message to split",
                unit: Unit::Bytes,
                missed: severity(0),
            };
            checks.push(rule.at_most(self.largest_object() as f64, Some(bytes as f64)));
        }
        checks
    }

    fn largest_object(&self) -> usize {
        MAX_OBJECT_LEN.min(MOST_PIECES * self.room_in_continuation())
    }

    fn room_in_continuation(&self) -> usize {
        self.frame_bytes - TRAILER
    }

    fn load(&self, objects: Objects) -> Load {
        let Traffic {
            messages_per_s,
            tickets_per_s,
            ..
        } = *self.traffic;
        let usual = self.message(objects.message, objects.co_signature);
        let with_ticket = self.message(objects.message + objects.ticket, objects.co_signature);
        let (round, pieces) = self.attestation(objects.attestation, with_ticket, usual);
        // A round sends one piece with each message, so a long one cannot keep up with the ticket.
        let rounds_per_s = tickets_per_s.min(messages_per_s / pieces.max(1) as f64);
        let parts = [
            (usual, messages_per_s - tickets_per_s),
            (with_ticket, tickets_per_s),
            (round, rounds_per_s),
        ];
        let per_s = |of: fn(&Frames) -> f64| {
            parts
                .iter()
                .map(|(frames, rate)| of(frames) * rate)
                .sum::<f64>()
        };
        Load {
            frames_per_message: usual.count,
            messages_per_attestation: pieces,
            frames_per_s: per_s(|frames| frames.count as f64),
            bytes_per_s: per_s(|frames| frames.bytes as f64),
            duty_cycle: per_s(|frames| frames.airtime_us as f64) / 1e6,
        }
    }

    fn message(&self, message: usize, co_signature: usize) -> Frames {
        if message > self.frame_bytes {
            let trailer = if co_signature > 0 {
                TRAILER + co_signature
            } else {
                0
            };
            return self.continuations(Frames::default(), message + trailer);
        }
        // A part rides behind the message only if that saves a frame.
        let room = self.frame_bytes.saturating_sub(message + TRAILER);
        let further = self.room_in_continuation();
        let rest = co_signature.saturating_sub(room);
        if rest.div_ceil(further) == co_signature.div_ceil(further) {
            return self.continuations(self.first_frame(message), co_signature);
        }
        let riding = room.min(co_signature / (rest.div_ceil(further) + 1));
        self.continuations(
            self.first_frame(message + TRAILER + riding),
            co_signature - riding,
        )
    }

    /// What a round of an attestation adds to the messages, and how many pieces it has.
    ///
    /// The round starts with the ticket, whose message fixes the size of the pieces.
    fn attestation(&self, len: usize, with_ticket: Frames, usual: Frames) -> (Frames, usize) {
        let spare = |message: Frames| self.frame_bytes.saturating_sub(message.first_len + TRAILER);
        let room = match spare(with_ticket) {
            ..LEAST_SPARE_ROOM => self.room_in_continuation(),
            spare => spare - REQUEST_ALLOWANCE,
        };
        let pieces = len.div_ceil(room);
        let piece = len.div_ceil(pieces.max(1));
        let messages = std::iter::once(with_ticket).chain(std::iter::repeat(usual));
        let round = messages
            .take(pieces)
            .fold(Frames::default(), |round, message| {
                if piece > spare(message) {
                    return self.continued(round, piece);
                }
                let longer = self.first_frame(message.first_len + TRAILER + piece);
                Frames {
                    bytes: round.bytes + TRAILER + piece,
                    airtime_us: round.airtime_us + longer.airtime_us
                        - self.first_frame(message.first_len).airtime_us,
                    ..round
                }
            });
        (round, pieces)
    }

    /// A sidelink has WSMP's header in place of GeoNetworking's.
    fn airtime_us(&self, geonet_headers: usize, len: usize) -> u64 {
        match &self.sidelink {
            Some(pool) => {
                let headers = sidelink::LINK_HEADER_BYTES + wsmp::header_len(Psid::BSM, len);
                pool.airtime_us(headers + len).round() as u64
            }
            None => self
                .radio
                .airtime_us(LINK_HEADER_BYTES + geonet_headers + len),
        }
    }

    fn first_frame(&self, len: usize) -> Frames {
        let airtime_us = self.airtime_us(BASIC_HEADER_LEN, len);
        Frames {
            count: 1,
            bytes: len,
            airtime_us,
            first_len: len,
        }
    }

    fn continuations(&self, before: Frames, object: usize) -> Frames {
        let pieces = object.div_ceil(self.room_in_continuation());
        (0..pieces).fold(before, |frames, _| {
            self.continued(frames, object.div_ceil(pieces))
        })
    }

    fn continued(&self, before: Frames, piece: usize) -> Frames {
        let len = TRAILER + piece;
        let headers = BASIC_HEADER_LEN + SINGLE_HOP_HEADERS_LEN;
        Frames {
            count: before.count + 1,
            bytes: before.bytes + len,
            airtime_us: before.airtime_us + self.airtime_us(headers, len),
            first_len: if before.count == 0 {
                len
            } else {
                before.first_len
            },
        }
    }
}
