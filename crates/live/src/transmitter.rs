//! The sending half: pseudonyms, CAMs and network headers.

use std::time::{Duration, Instant};

use postroad_files::FileError;
use postroad_station::{Outgoing, Receiver, Sender};
use postroad_wire::cam::Cam;
use postroad_wire::geonet::{self, PositionVector};
use postroad_wire::network::{Headers, Network};
use postroad_wire::{Location, Psid, Time64};

use crate::report::Line;
use crate::{Error, Fix, Sending};

/// A ticket is given up this long before it expires, so that its last messages are still good.
const EXPIRY_MARGIN: Duration = Duration::from_secs(1);
/// Between attempts, while no ticket can be loaded.
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) struct Transmitter {
    settings: Sending,
    sender: Sender,
    next_change: Instant,
    next_beacon: Instant,
    /// Replaced with each ticket. The station id is its last four bytes.
    address: [u8; 6],
}

/// An application's bytes, to be signed and sent.
#[derive(Clone, Copy)]
pub(crate) struct Message<'a> {
    pub psid: Psid,
    /// The BTP port, if it is not the usual one for the PSID.
    pub port: Option<u16>,
    pub body: &'a [u8],
}

/// The packets of one message, from their network header on.
pub(crate) struct Packets {
    pub source: [u8; 6],
    pub network: Network,
    pub packets: Vec<Vec<u8>>,
}

impl Transmitter {
    pub fn new(mut settings: Sending, now: Time64) -> Result<Self, Error> {
        let credentials = settings.tickets.next_valid(now + EXPIRY_MARGIN)?;
        let sender = Sender::new(credentials, settings.config.clone())?;
        let (next_change, next_beacon) = (Instant::now(), Instant::now());
        let mut transmitter = Self {
            settings,
            sender,
            next_change,
            next_beacon,
            address: [0; 6],
        };
        transmitter.begin_pseudonym(now);
        Ok(transmitter)
    }

    pub fn pseudonym(&self) -> Line {
        Line::Pseudonym {
            ticket: self.sender.ticket_id().to_string(),
            suite: self.sender.credentials().suite().to_string(),
        }
    }

    /// Changes to the next ticket when that is due, and says so.
    pub fn change_pseudonym_if_due(&mut self, now: Time64) -> Result<Option<Line>, FileError> {
        if Instant::now() < self.next_change {
            return Ok(None);
        }
        self.next_change = Instant::now() + RETRY_INTERVAL;
        let credentials = self.settings.tickets.next_valid(now + EXPIRY_MARGIN)?;
        if credentials.ticket() != self.sender.credentials().ticket() {
            self.sender.change_pseudonym(credentials);
        }
        Ok(self.sender.poll_event().map(|_| {
            self.begin_pseudonym(now);
            self.pseudonym()
        }))
    }

    /// New addresses and a new beacon phase, or they would link the two tickets.
    fn begin_pseudonym(&mut self, now: Time64) {
        let mut phase = [0];
        postroad_crypto::random_bytes(&mut self.address);
        postroad_crypto::random_bytes(&mut phase);
        self.address[0] = self.address[0] & 0xfc | 0x02; // Locally administered, and no group.
        let interval = self.settings.beacon_interval.unwrap_or_default();
        self.next_beacon = Instant::now() + interval * u32::from(phase[0]) / 256;
        let left =
            (self.sender.credentials().ticket().tbs().validity.end() - EXPIRY_MARGIN).since(now);
        self.next_change = Instant::now() + self.settings.pseudonym_interval.min(left);
    }

    pub fn next_beacon(&self) -> Option<Instant> {
        self.settings.beacon_interval.map(|_| self.next_beacon)
    }

    /// The body of the CAM that is due, if one is and the position is known.
    pub fn due_cam(&mut self, fix: Option<Fix>, now: Time64) -> Option<Vec<u8>> {
        let interval = self
            .settings
            .beacon_interval
            .filter(|_| self.next_beacon <= Instant::now())?;
        // A station that has fallen behind skips beacons, and sends no burst.
        self.next_beacon = (self.next_beacon + interval).max(Instant::now() + interval / 2);
        let [_, _, station_id @ ..] = self.address;
        let cam = Cam {
            speed_cm_s: fix?.speed_mps.map(centimetres_per_second),
            heading_decidegrees: fix?.heading_degrees.map(decidegrees),
            ..Cam::new(u32::from_be_bytes(station_id), now, fix?.location)
        };
        Some(cam.encode(self.settings.payload))
    }

    pub fn sign(
        &mut self,
        Message { psid, port, body }: Message<'_>,
        fix: Option<Fix>,
        receiver: &mut Receiver,
        now: Time64,
    ) -> Result<Packets, Error> {
        let source = PositionVector {
            speed_cm_s: fix
                .and_then(|fix| fix.speed_mps)
                .map_or(0, |speed| centimetres_per_second(speed) as i16),
            heading_decidegrees: fix
                .and_then(|fix| fix.heading_degrees)
                .map_or(0, decidegrees),
            ..PositionVector::new(
                self.address,
                now,
                fix.map_or(Location::UNKNOWN, |fix| fix.location),
            )
        };
        let network = self.settings.network;
        let payload = match (network, port.or(geonet::port_of_psid(psid))) {
            (Network::Wsmp, _) => body.to_vec(),
            (Network::GeoNetworking, Some(port)) => {
                network.check_len(body.len())?;
                geonet::single_hop(&source, port, body)
            }
            (Network::GeoNetworking, None) => {
                return Err(Error::Unsendable(
                    "this PSID has no usual BTP port: give \"port\"",
                ));
            }
        };
        let mut outgoing = Outgoing::new(psid, &payload);
        outgoing.location = fix.filter(|_| psid == Psid::DENM).map(|fix| fix.location);
        self.sender.listen(receiver);

        let headers = Headers::new(network, psid, source);
        let frames = self.sender.send(&outgoing, now)?.frames;
        let packets = frames
            .iter()
            .map(|frame| headers.wrap(frame))
            .collect::<Result<_, _>>()?;
        Ok(Packets {
            source: self.address,
            network,
            packets,
        })
    }
}

/// Both a CAM and a position vector end at 163.82 m/s.
fn centimetres_per_second(speed_mps: f64) -> u16 {
    (speed_mps * 100.0).round().clamp(0.0, 16_382.0) as u16
}

fn decidegrees(heading_degrees: f64) -> u16 {
    (heading_degrees * 10.0).round().rem_euclid(3600.0) as u16
}
