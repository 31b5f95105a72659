//! The senders of a user's capture, as patterns that simulated vehicles repeat.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::AtomicBool;

use postroad_capture::{Body, Capture, Frame, NetworkHeader};
use postroad_files::FileError;
use postroad_station::signing::hashed_id8;
use postroad_wire::network::Network;
use postroad_wire::{Certificate, HashedId8, Ieee1609Dot2Data, Psid, Signer, Time64, geonet, wsmp};

use super::{Content, Demands, message_type};
use crate::control::is_set;
use crate::random::Random;
use crate::time::{self, MICROSECOND, MILLISECOND, Nanos};

/// Reading ends after so many frames: hours of one sender, or minutes of a busy road.
const MOST_FRAMES: usize = 500_000;
/// Every ticket has to list them all.
const MOST_APPLICATIONS: usize = 16;
const LARGEST_BODY_BYTES: usize = 60_000;
/// A longer silence means that the sender was out of range or switched off, and is cut out.
const LONGEST_SILENCE: Nanos = 10 * time::SECOND;
/// No station sends this fast for long: the capture's times are not those of the air.
const SHORTEST_MEAN_INTERVAL: Nanos = 5 * MILLISECOND;

pub(crate) struct Sample {
    /// For each sender, its messages, each with the time until the next. After the last comes the first.
    senders: Vec<Vec<(Content, Nanos)>>,
    /// The time at which each sender's round ends, with all rounds end to end.
    ends: Vec<Nanos>,
    network: Network,
    implicit_ticket_bytes: Option<usize>,
    is_signed: bool,
}

/// The message of a sample that a vehicle sends next.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    sender: usize,
    message: usize,
}

/// A new ticket is a new sender.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sender {
    Ticket(HashedId8),
    Address(Option<[u8; 6]>),
}

struct Message {
    sender: Sender,
    time: Option<Time64>,
    /// With the sender and the content, this tells a forwarded or repeated copy.
    generated: Option<Time64>,
    content: Content,
    network: Network,
    implicit_ticket_bytes: Option<usize>,
}

impl Sample {
    pub(crate) fn read(
        path: &Path,
        cancel: Option<&AtomicBool>,
        notes: &mut Vec<String>,
    ) -> Result<Self, FileError> {
        let mut capture = Capture::open(path).map_err(|error| match error.io_kind {
            Some(std::io::ErrorKind::NotFound) => FileError::new(
                path,
                "no such traffic or file: use periodic, cam, bsm, or a capture",
            ),
            _ => error,
        })?;
        let mut frames = 0;
        let mut messages = Vec::new();
        let mut seen = BTreeSet::new();
        for frame in capture.by_ref().take(MOST_FRAMES) {
            if is_set(cancel) {
                return Err(FileError::new(path, "cancelled"));
            }
            frames += 1;
            let is_new = |it: &Message| {
                let key = (
                    it.sender,
                    it.generated,
                    it.content.psid,
                    it.content.body_bytes,
                );
                it.generated.is_none() || seen.insert(key)
            };
            messages.extend(Message::in_frame(&frame?).filter(is_new));
        }
        let sample = Self::new(&messages).map_err(|problem| FileError::new(path, problem))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        notes.push(sample.describe(&name, frames));
        let warnings = capture.warnings().into_iter();
        notes.extend(warnings.map(|warning| format!("{name}: {}.", warning.message)));
        Ok(sample)
    }

    fn new(messages: &[Message]) -> Result<Self, String> {
        // By order of appearance, so that no result depends on a ticket's hash.
        let mut numbers = BTreeMap::new();
        let mut timelines = Vec::<Vec<_>>::new();
        for message in messages {
            let Some(time) = message.time else { continue };
            let number = *numbers.entry(message.sender).or_insert(timelines.len());
            timelines.resize_with(timelines.len().max(number + 1), Vec::new);
            timelines[number].push((time, message.content));
        }
        let (mut timelines, lone): (Vec<_>, Vec<_>) =
            timelines.into_iter().partition(|sent| sent.len() > 1);
        if timelines.is_empty() {
            return Err("no sender has two readable V2X messages with times, so there is no interval to repeat".into());
        }
        // A single CAM is from the edge of range. A single DENM or the like is an event, which some sender gets.
        let events = lone.into_iter().flatten().filter(|it| !it.1.is_beacon());
        for (index, event) in events.enumerate() {
            let count = timelines.len();
            timelines[index % count].push(event);
        }

        let senders: Vec<_> = timelines.into_iter().map(intervals).collect();
        let lengths = senders.iter().map(|sent| sent.iter().map(|it| it.1).sum());
        let ends = lengths.scan(0, |end, length: Nanos| {
            *end += length;
            Some(*end)
        });
        let by_wsmp = messages.iter().filter(|it| it.network == Network::Wsmp);
        let sample = Self {
            ends: ends.collect(),
            senders,
            network: match 2 * by_wsmp.count() > messages.len() {
                true => Network::Wsmp,
                false => Network::GeoNetworking,
            },
            implicit_ticket_bytes: messages.iter().find_map(|it| it.implicit_ticket_bytes),
            is_signed: messages.iter().any(|it| it.content.with_certificate),
        };
        if sample.mean_interval() < SHORTEST_MEAN_INTERVAL {
            return Err("its senders' messages are under 5 ms apart on average; was it replayed faster than it was recorded?".into());
        }
        if sample.applications().len() > MOST_APPLICATIONS {
            return Err(format!(
                "it has more than {MOST_APPLICATIONS} applications (PSIDs); filter it"
            ));
        }
        Ok(sample)
    }

    /// Puts a vehicle at a random moment of all senders' time. Returns the wait for its first message.
    pub(super) fn start(&self, place: &mut Place, random: &mut Random) -> Nanos {
        let moment = random.below(self.ends.last().copied().unwrap_or(0));
        place.sender = self.ends.partition_point(|&end| end <= moment);
        let sent = &self.senders[place.sender];
        // Back from the end of the round, which is when its first message is due again.
        let mut wait = self.ends[place.sender] - moment;
        place.message = sent.len();
        while place.message > 0 && wait > sent[place.message - 1].1 {
            place.message -= 1;
            wait -= sent[place.message].1;
        }
        place.message %= sent.len();
        wait
    }

    /// The message at `place`, and the time until the next.
    pub(super) fn next(&self, place: &mut Place) -> (Content, Nanos) {
        let sent = &self.senders[place.sender];
        let message = sent[place.message];
        place.message = (place.message + 1) % sent.len();
        message
    }

    pub(super) fn demands(&self) -> Demands {
        let total_s = time::seconds(self.ends.last().copied().unwrap_or(0));
        let rate = |(psid, count)| (psid, count as f64 / total_s);
        Demands {
            network: Some(self.network),
            ticket_bytes: self.implicit_ticket_bytes,
            shows_tickets: self.is_signed,
            rates_hz: self.applications().into_iter().map(rate).collect(),
        }
    }

    fn mean_interval(&self) -> Nanos {
        let messages: usize = self.senders.iter().map(Vec::len).sum();
        self.ends.last().copied().unwrap_or(0) / messages as u64
    }

    /// With the number of messages of each.
    fn applications(&self) -> BTreeMap<Psid, usize> {
        let mut counts = BTreeMap::new();
        for (content, _) in self.senders.iter().flatten() {
            *counts.entry(content.psid).or_default() += 1;
        }
        counts
    }

    fn describe(&self, name: &str, frames: usize) -> String {
        let kinds = self
            .applications()
            .into_iter()
            .map(|(psid, count)| format!("{count} {}", message_type(psid).to_uppercase()));
        let senders = self.senders.len();
        format!(
            "Each vehicle repeats a sender of {name}. Its {}{frames} frames gave {} from {senders} sender{}, a message every {:.0} ms on average.",
            if frames == MOST_FRAMES { "first " } else { "" },
            kinds.collect::<Vec<_>>().join(", "),
            if senders == 1 { "" } else { "s" },
            time::seconds(self.mean_interval()) * 1000.0,
        )
    }
}

/// A long silence, and the way back from the last message to the first, take the mean of the other intervals.
fn intervals(mut timeline: Vec<(Time64, Content)>) -> Vec<(Content, Nanos)> {
    timeline.sort_by_key(|&(time, _)| time);
    let until_next = |index: usize| {
        let interval = timeline.get(index + 1)?.0.since(timeline[index].0);
        let interval = Nanos::try_from(interval.as_nanos()).ok()?;
        // Two messages with one generation time would look like a replay.
        (interval <= LONGEST_SILENCE).then_some(interval.max(MICROSECOND))
    };
    let known: Vec<_> = (0..timeline.len()).filter_map(until_next).collect();
    let mean =
        (known.iter().sum::<Nanos>().checked_div(known.len() as u64)).unwrap_or(LONGEST_SILENCE);
    (0..timeline.len())
        .map(|index| (timeline[index].1, until_next(index).unwrap_or(mean)))
        .collect()
}

impl Message {
    /// `None` unless the frame holds an application's bytes in the clear.
    fn in_frame(frame: &Frame) -> Option<Self> {
        let message = match &frame.body {
            Body::Unsecured(body) => {
                Self::unsigned(frame, &[&frame.inner_headers[..], body].concat())
            }
            Body::Secured(bytes) => match Ieee1609Dot2Data::decode(bytes).ok()?.0.content {
                postroad_wire::Content::Signed(signed) => Self::signed(frame, &signed),
                postroad_wire::Content::Unsecured(payload) => Self::unsigned(frame, payload),
                _ => None,
            },
            _ => None,
        }?;
        let Content {
            psid, body_bytes, ..
        } = message.content;
        // Revocation and trust lists are an authority's, not a vehicle's.
        let is_list = matches!(psid, Psid::CRL | Psid::CTL | Psid::IEEE_CRL);
        (!is_list && wsmp::can_name(psid) && body_bytes <= LARGEST_BODY_BYTES).then_some(message)
    }

    fn signed(frame: &Frame, signed: &postroad_wire::SignedData<'_>) -> Option<Self> {
        let header = &signed.header;
        let mut message = Self::new(frame, header.psid, signed.payload.unsecured_data()?);
        message.sender = Sender::Ticket(match signed.signer {
            Signer::Digest(id) => id,
            Signer::Certificates(chain) => {
                let ticket = Certificate::decode(chain.first()).ok()?;
                message.content.with_certificate = true;
                message.implicit_ticket_bytes =
                    ticket.is_implicit().then_some(ticket.as_bytes().len());
                hashed_id8(&ticket)
            }
            Signer::SelfSigned => return None,
        });
        message.generated = header.generation_time;
        message.time = frame.time.or(header.generation_time);
        Some(message)
    }

    fn unsigned(frame: &Frame, payload: &[u8]) -> Option<Self> {
        let psid = match frame.network {
            Some(NetworkHeader::Wsmp { psid, .. }) => psid?,
            _ => geonet::psid_of_port(geonet::Packet::decode(payload).ok()?.port?)?,
        };
        Some(Self::new(frame, psid, payload))
    }

    fn new(frame: &Frame, psid: Psid, payload: &[u8]) -> Self {
        // Hex lines have no network header, so the payload must tell.
        let network = match frame.network {
            Some(header) => header.network(),
            None if psid != Psid::BSM && geonet::Packet::decode(payload).is_ok() => {
                Network::GeoNetworking
            }
            None => Network::Wsmp,
        };
        let headers_len = match network {
            Network::GeoNetworking => geonet::SINGLE_HOP_HEADERS_LEN,
            Network::Wsmp => 0,
        };
        Self {
            sender: Sender::Address(frame.source),
            time: frame.time,
            generated: None,
            content: Content::new(psid, payload.len().saturating_sub(headers_len)),
            network,
            implicit_ticket_bytes: None,
        }
    }
}
