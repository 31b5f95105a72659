//! A capture of today's traffic, signed anew under another suite.

mod original;
mod pseudonyms;
mod summary;

use std::io::{self, Write};
use std::time::Duration;

use postroad_capture::{Body, Frame, Network, PcapngWriter};
use postroad_station::{Outgoing, SendError, SenderConfig, Suite};
use postroad_wire::geonet::{self, PositionVector};
use postroad_wire::{Location, Time64, trailer, wsmp};

use original::{Duplicates, Original};
use pseudonyms::Pseudonyms;
pub use summary::{Load, Summary, Traffic};

/// Between messages that have neither a capture time nor a generation time.
const DEFAULT_GAP: Duration = Duration::from_millis(100);
/// The limits on a secured message that Lonc gives for ITS-G5, and Kim and Seo for WAVE.
const ITS_G5_LIMIT: usize = 1428;
const WAVE_LIMIT: usize = 2000;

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
    #[error(
        "frame {0} does not fit WSMP, which holds 16383 bytes and a PSID of four bytes: lower --mtu"
    )]
    BeyondWsmp(u64),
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
            pseudonyms: Pseudonyms::new(settings.suite)?,
            duplicates: Duplicates::default(),
            summary: Summary::new(settings.suite),
            latest: now,
            settings,
        })
    }

    pub fn add(&mut self, frame: &Frame) -> Result<(), Error> {
        let Some(original) = Original::in_frame(frame) else {
            match (&frame.body, &frame.network) {
                (Body::Continuation(bytes), Some(header)) => {
                    self.summary.count_before(
                        frame.time.unwrap_or(self.latest),
                        header.encoded_len() + bytes.len(),
                    );
                }
                (Body::Other(_), _) => self.summary.other_frames += 1,
                _ => self.summary.unusable_frames += 1,
            }
            return Ok(());
        };
        let time = frame
            .time
            .or(original.generated)
            .unwrap_or(self.latest + DEFAULT_GAP);
        if !pseudonyms::can_certify(time) {
            self.summary.unusable_frames += 1;
        } else if self.duplicates.has_seen(&original) {
            self.summary.duplicates += 1;
        } else {
            self.latest = time;
            self.sign(frame.number, &original, time)?;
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

    fn sign(&mut self, number: u64, original: &Original, time: Time64) -> Result<(), Error> {
        let mut config = self.settings.sender.clone();
        config.mtu = self.settings.mtu.unwrap_or(match original.network {
            Network::GeoNetworking => ITS_G5_LIMIT,
            Network::Wsmp => WAVE_LIMIT,
        });
        let refused = |source| Error::Send {
            frame: number,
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

        for frame in &sent.frames {
            let packet = packet(original, frame, pseudonym.address, time)
                .ok_or(Error::BeyondWsmp(number))?;
            self.output
                .write(time, pseudonym.address, original.network, &packet)?;
            self.summary.count_after(time, packet.len());
        }
        Ok(())
    }
}

/// A new frame under the network header of the original.
fn packet(original: &Original, frame: &[u8], address: [u8; 6], time: Time64) -> Option<Vec<u8>> {
    match (original.network, trailer::is_continuation(frame)) {
        (Network::Wsmp, false) => wsmp::encode(original.psid, frame),
        (Network::Wsmp, true) => wsmp::encode(wsmp::CONTINUATION_PSID, frame),
        (Network::GeoNetworking, false) => Some([&original.basic_header.encode(), frame].concat()),
        (Network::GeoNetworking, true) => {
            let source = geonet::Packet::decode(&original.payload).map(|packet| packet.source);
            let source =
                source.unwrap_or_else(|_| PositionVector::new(address, time, Location::UNKNOWN));
            Some(geonet::continuation_packet(&source, frame))
        }
    }
}
