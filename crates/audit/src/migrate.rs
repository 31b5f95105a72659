//! A capture of today's traffic, signed anew under another suite.

mod files;
mod key_frames;
mod lifetimes;
mod original;
mod pseudonyms;
mod radio;
mod repeats;
mod summary;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::time::Duration;

use postroad_capture::{Body, Frame, PcapngWriter};
use postroad_station::{Outgoing, SendError, SenderConfig, Suite};
use postroad_wire::geonet::{self, PositionVector};
use postroad_wire::network::{Headers, Network, WrapError};
use postroad_wire::{Location, Psid, Time64};

pub use files::{Progress, Request, RequestError};
use lifetimes::Lifetimes;
pub use lifetimes::TicketLifetimes;
use original::{Original, Source};
use pseudonyms::Pseudonyms;
use radio::Link;
pub use radio::Radio;
use repeats::Repeats;
use summary::Broadcast;
pub use summary::{BytesByPurpose, Coverage, Load, Summary, Traffic};

/// The name of a migration's capture in its folder.
pub const CAPTURE_FILE: &str = "migrated.pcapng";

/// Between messages that have neither a capture time nor a generation time.
const DEFAULT_GAP: Duration = Duration::from_millis(100);
/// Tickets in use at once: more than a channel has frames in two seconds. With its keys and
/// attestations, each takes up to 150 kB.
const MAX_PSEUDONYMS: usize = 4096;

#[derive(Clone, Debug)]
pub struct Settings {
    pub suite: Suite,
    /// By default that of each message's network, or the sidelink's.
    pub mtu: Option<usize>,
    /// By default that of the radio.
    pub key_margin: Option<Duration>,
    /// Its `mtu` and `key_margin` give way to the two above. Its certificate interval is not used, as tickets go where
    /// the capture has them.
    pub sender: SenderConfig,
}

/// Takes the frames of a capture one by one, and writes the new capture as it goes.
pub struct Migration<W: Write> {
    settings: Settings,
    output: PcapngWriter<W>,
    pseudonyms: Pseudonyms,
    /// When each source may next have a delayed key to send without a message.
    key_deadlines: BTreeSet<(Time64, Source)>,
    repeats: Repeats,
    lifetimes: Lifetimes,
    /// Unless one was chosen, the first message's network decides.
    radio: Option<Radio>,
    link: Link,
    summary: Summary,
    latest: Time64,
    /// Of the latest message.
    network: Network,
}

/// What a migration leaves besides its capture.
pub struct Migrated<W> {
    pub output: W,
    pub summary: Summary,
    /// Names and contents of what `verify --trust` needs.
    pub trust_files: Vec<(String, Vec<u8>)>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("frame {frame} cannot be sent under this suite: {source}")]
    Send { frame: u64, source: SendError },
    #[error("frame {frame} cannot be sent: {source}; lower --mtu")]
    Wrap { frame: u64, source: WrapError },
    #[error(
        "at frame {frame}, more than {limit} tickets are in use at once; cut the capture by place or by sender"
    )]
    TooManySenders { frame: u64, limit: usize },
    #[error("no test ticket could be issued: {0}")]
    Issue(#[from] postroad_pki::Error),
    #[error("the new capture cannot be written: {0}")]
    Write(#[from] io::Error),
}

impl<W: Write> Migration<W> {
    /// `now` is the time of a first message that has none.
    pub fn new(settings: Settings, output: W, now: Time64) -> Result<Self, Error> {
        Ok(Self {
            output: PcapngWriter::new(output)?,
            pseudonyms: Pseudonyms::new(settings.suite, MAX_PSEUDONYMS)?,
            key_deadlines: BTreeSet::new(),
            repeats: Repeats::default(),
            lifetimes: Lifetimes::default(),
            radio: None,
            link: Link::of(Radio::ItsG5),
            summary: Summary::new(settings.suite),
            latest: now,
            network: Network::GeoNetworking,
            settings,
        })
    }

    /// Counts in this radio's airtime, and cuts frames to fit it. By default it is 802.11p at 6 Mbit/s.
    pub fn on_radio(self, radio: Radio) -> Self {
        Self {
            radio: Some(radio),
            link: Link::of(radio),
            ..self
        }
    }

    pub fn add(&mut self, frame: &Frame) -> Result<(), Error> {
        let is_covered = match &frame.body {
            // It counts with the frame that completes its datagram.
            Body::Fragment => return Ok(()),
            Body::Other(_) => {
                self.summary.other_frames += 1;
                false
            }
            Body::Continuation(bytes) => {
                self.count_continuation(frame, bytes);
                true
            }
            _ => {
                let is_usable = self.add_message(frame)?;
                self.summary.unusable_frames += u64::from(!is_usable);
                is_usable
            }
        };
        self.summary.coverage.count(frame.len, is_covered);
        Ok(())
    }

    /// Whether the frame has a message that can be migrated.
    fn add_message(&mut self, frame: &Frame) -> Result<bool, Error> {
        let Some(original) = Original::in_frame(frame) else {
            return Ok(false);
        };
        let time = frame
            .time
            .or(original.generated)
            .unwrap_or(self.latest + DEFAULT_GAP);
        if !pseudonyms::can_certify(time) || original.is_list() {
            return Ok(false);
        }
        self.radio
            .get_or_insert(Radio::usual_under(original.network));
        let before = self.link.cost(original.packet_len);
        let (time, after) = match original.id.and_then(|id| self.repeats.cost_of(id)) {
            Some(after) => {
                self.summary.duplicates += 1;
                self.summary.duplicate_frames_after += after.cost.frames;
                // Its generation time is that of its first copy.
                (frame.time.unwrap_or(self.latest), after)
            }
            None => {
                self.latest = time;
                self.network = original.network;
                self.write_keys_due(time)?;
                let (time, after) = self.sign(&original, time)?;
                self.repeats.remember(original.id, after);
                (time, after)
            }
        };
        self.lifetimes.add(&original);
        self.summary.count_before(time, before);
        self.summary.count_after(time, after);
        Ok(true)
    }

    pub fn finish(mut self) -> Result<Migrated<W>, Error> {
        self.write_keys_due(Time64::MAX)?;
        self.summary.radio = self.radio.unwrap_or(Radio::ItsG5);
        self.summary.ticket_lifetimes = self.lifetimes.summary();
        self.summary.finish();
        Ok(Migrated {
            output: self.output.finish()?,
            summary: self.summary,
            trust_files: self.pseudonyms.trust_files(),
        })
    }

    /// Of a capture that is post-quantum already. In hex it may lack the header that it had on the air.
    fn count_continuation(&mut self, frame: &Frame, bytes: &[u8]) {
        let packet_len = match frame.network {
            Some(header) => header.encoded_len() + bytes.len(),
            None => Headers::new(self.network, Psid::CAM, PositionVector::default())
                .wrap(bytes)
                .map_or(bytes.len(), |packet| packet.len()),
        };
        self.summary.count_before(
            frame.time.unwrap_or(self.latest),
            self.link.cost(packet_len),
        );
    }

    /// Writes the message's new frames. Gives their time and what they take.
    fn sign(&mut self, original: &Original, time: Time64) -> Result<(Time64, Broadcast), Error> {
        let mut config = self.settings.sender.clone();
        config.mtu = self
            .settings
            .mtu
            .unwrap_or(self.link.usual_mtu(original.network));
        let usual_margin = match self.radio.is_some_and(Radio::is_sidelink) {
            true => SenderConfig::KEY_MARGIN_SIDELINK,
            false => SenderConfig::KEY_MARGIN_802_11,
        };
        config.key_margin = self.settings.key_margin.unwrap_or(usual_margin);
        let refused = |source| Error::Send {
            frame: original.frame,
            source,
        };
        let pseudonym = self
            .pseudonyms
            .of(original, time, |ticket, certificate_interval| {
                config.certificate_interval = certificate_interval;
                self.summary.tickets += 1;
                postroad_station::Sender::new(ticket, config).map_err(refused)
            })?;

        let time = pseudonym.distinct_time(time);
        let mut outgoing = Outgoing::new(original.psid, &original.payload);
        outgoing.location = original.location;
        // IEEE 1609.2 makes a message invalid unless it expires after its generation.
        let lifetime = original.lifetime.filter(|lifetime| !lifetime.is_zero());
        outgoing.expiry = lifetime.map(|lifetime| time + lifetime);
        outgoing.with_certificate = original.has_certificate;
        pseudonym.set_clock(time);
        let source = original.source;
        if let Some(earlier) = pseudonym.sender.next_deadline() {
            self.key_deadlines.remove(&(earlier, source));
        }
        let sent = pseudonym.sender.send(&outgoing, time).map_err(refused)?;
        let deadline = pseudonym.sender.next_deadline();
        self.key_deadlines.extend(deadline.map(|at| (at, source)));
        let is_protected = pseudonym.attestation_is_complete(sent.sizes.attestation);
        self.summary.count_message(original, is_protected);

        let headers = headers(original, pseudonym.address, time);
        pseudonym.headers = Some(headers);
        let mut broadcast = Broadcast::of(&sent);
        for frame in &sent.frames {
            let packet = headers.wrap(frame).map_err(|source| Error::Wrap {
                frame: original.frame,
                source,
            })?;
            self.output
                .write(time, pseudonym.address, original.network, &packet)?;
            broadcast.add_frame(frame.len(), self.link.cost(packet.len()));
        }
        self.write_last_keys()?;
        Ok((time, broadcast))
    }
}

/// Those of the original, as far as it shows them.
fn headers(original: &Original, address: [u8; 6], time: Time64) -> Headers {
    let source = geonet::Packet::decode(&original.payload).map_or_else(
        |_| PositionVector::new(address, time, Location::UNKNOWN),
        |packet| packet.source,
    );
    Headers {
        basic: original.basic_header,
        ..Headers::new(original.network, original.psid, source)
    }
}
