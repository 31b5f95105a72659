//! A capture of today's traffic, signed anew under another suite.

mod original;
mod pseudonyms;
mod summary;

use std::io::{self, Write};
use std::time::Duration;

use postroad_capture::{Body, Frame, PcapngWriter};
use postroad_station::{Outgoing, SendError, SenderConfig, Suite};
use postroad_wire::geonet::{self, PositionVector};
use postroad_wire::network::{Headers, Network, WrapError};
use postroad_wire::{Location, Psid, Time64};

use original::{Duplicates, Original};
use pseudonyms::Pseudonyms;
pub use summary::{BytesByPurpose, Load, Summary, Traffic};

/// The name of a migration's capture in its folder.
pub const CAPTURE_FILE: &str = "migrated.pcapng";

/// Between messages that have neither a capture time nor a generation time.
const DEFAULT_GAP: Duration = Duration::from_millis(100);
/// The limits on a secured message that Lonc gives for ITS-G5, and Kim and Seo for WAVE.
const ITS_G5_LIMIT: usize = 1428;
const WAVE_LIMIT: usize = 2000;
/// Tickets in use at once: more than a channel has frames in two seconds. With its keys and
/// attestations, each takes up to 150 kB.
const MAX_PSEUDONYMS: usize = 4096;

#[derive(Clone, Debug)]
pub struct Settings {
    pub suite: Suite,
    /// By default that of each message's network.
    pub mtu: Option<usize>,
    /// Its limit and certificate interval are not used: tickets go where the capture has them.
    pub sender: SenderConfig,
}

/// Takes the frames of a capture one by one, and writes the new capture as it goes.
pub struct Migration<W: Write> {
    settings: Settings,
    output: PcapngWriter<W>,
    pseudonyms: Pseudonyms,
    duplicates: Duplicates,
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
            duplicates: Duplicates::default(),
            summary: Summary::new(settings.suite),
            latest: now,
            network: Network::GeoNetworking,
            settings,
        })
    }

    pub fn add(&mut self, frame: &Frame) -> Result<(), Error> {
        let Some(original) = Original::in_frame(frame) else {
            match &frame.body {
                Body::Continuation(bytes) => self.count_continuation(frame, bytes),
                Body::Other(_) => self.summary.other_frames += 1,
                _ => self.summary.unusable_frames += 1,
            }
            return Ok(());
        };
        let time = frame
            .time
            .or(original.generated)
            .unwrap_or(self.latest + DEFAULT_GAP);
        if !pseudonyms::can_certify(time) || original.is_list() {
            self.summary.unusable_frames += 1;
        } else if self.duplicates.has_seen(&original) {
            self.summary.duplicates += 1;
        } else {
            (self.latest, self.network) = (time, original.network);
            self.sign(&original, time)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Migrated<W>, Error> {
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
        self.summary
            .count_before(frame.time.unwrap_or(self.latest), packet_len);
    }

    fn sign(&mut self, original: &Original, time: Time64) -> Result<(), Error> {
        let mut config = self.settings.sender.clone();
        config.mtu = self.settings.mtu.unwrap_or(match original.network {
            Network::GeoNetworking => ITS_G5_LIMIT,
            Network::Wsmp => WAVE_LIMIT,
        });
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
        outgoing.expiry = original.lifetime.map(|lifetime| time + lifetime);
        outgoing.with_certificate = original.has_certificate;
        let sent = pseudonym.sender.send(&outgoing, time).map_err(refused)?;
        let is_protected = pseudonym.attestation_is_complete(sent.sizes.attestation);
        self.summary.count_message(original, &sent, is_protected);
        self.summary.count_before(time, original.packet_len);

        let headers = headers(original, pseudonym.address, time);
        for frame in &sent.frames {
            let packet = headers.wrap(frame).map_err(|source| Error::Wrap {
                frame: original.frame,
                source,
            })?;
            self.output
                .write(time, pseudonym.address, original.network, &packet)?;
            self.summary.count_after(time, frame.len(), packet.len());
        }
        Ok(())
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
