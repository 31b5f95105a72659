//! One vehicle's messages, saved as `air.pcapng` and `air.hex` beside a `trust` folder.

use std::time::Duration;

use postroad_capture::PcapngWriter;
use postroad_pki::TestPki;
use postroad_station::{Outgoing, Sender, SenderConfig};
use postroad_wire::geonet::{self, PositionVector};
use postroad_wire::network::{Headers, Network};
use postroad_wire::{Location, Psid, Time64, cam::Cam};

use crate::support::Sandbox;

/// Within a second after the first message.
pub const AT: &str = "2026-12-01T12:00:00.9Z";
const ADDRESS: [u8; 6] = [2, 0, 0, 0, 0, 1];

pub fn start() -> Time64 {
    "2026-12-01T12:00:00Z".parse().unwrap()
}

pub struct Traffic {
    pub sandbox: Sandbox,
    pub pki: TestPki,
    /// The frames of each message.
    pub messages: Vec<Vec<Vec<u8>>>,
    interval: Duration,
}

impl Traffic {
    pub fn new(suite: &str, count: u32) -> Self {
        Self::with(suite, count, 100, SenderConfig::default())
    }

    pub fn with(suite: &str, count: u32, interval_ms: u64, config: SenderConfig) -> Self {
        let pki = TestPki::new(suite.parse().unwrap(), start()).unwrap();
        let mut sender = Sender::new(pki.ticket().unwrap(), config).unwrap();
        let interval = Duration::from_millis(interval_ms);
        let mut send = |now| {
            let cam = Cam::new(7, now, source().location).encode(100);
            let payload = geonet::single_hop(&source(), geonet::CAM_PORT, &cam);
            sender
                .send(&Outgoing::new(Psid::CAM, &payload), now)
                .unwrap()
                .frames
        };
        let messages = (0..count)
            .map(|index| send(start() + interval * index))
            .collect();
        let traffic = Self {
            sandbox: Sandbox::new(),
            pki,
            messages,
            interval,
        };
        for (name, bytes) in traffic.pki.trust_files() {
            traffic.sandbox.write(&format!("trust/{name}"), bytes);
        }
        traffic.save();
        traffic
    }

    pub fn frames(&self) -> impl Iterator<Item = (Time64, &Vec<u8>)> {
        let times = (0..).map(|index| start() + self.interval * index);
        times
            .zip(&self.messages)
            .flat_map(|(time, frames)| frames.iter().map(move |frame| (time, frame)))
    }

    /// The number of each message's first frame.
    pub fn first_frames(&self) -> Vec<usize> {
        (0..self.messages.len())
            .map(|index| 1 + self.messages[..index].iter().flatten().count())
            .collect()
    }

    pub fn save(&self) {
        let mut capture = PcapngWriter::new(Vec::new()).unwrap();
        for (time, frame) in self.frames() {
            let packet = Headers::new(Network::GeoNetworking, Psid::CAM, source())
                .wrap(frame)
                .unwrap();
            capture
                .write(time, ADDRESS, Network::GeoNetworking, &packet)
                .unwrap();
        }
        self.sandbox.write("air.pcapng", capture.finish().unwrap());
        self.sandbox.write(
            "air.hex",
            self.frames()
                .map(|(_, frame)| hex::encode(frame) + "\n")
                .collect::<String>(),
        );
    }
}

fn source() -> PositionVector {
    PositionVector::new(ADDRESS, start(), Location::from_degrees(48.0, 11.0))
}
