//! Writes a capture of any length and its trust files, to measure `postroad verify` on.
//!
//!     large_capture DIR [MESSAGES] [SUITE]
//!
//! A hundred vehicles send ten CAMs a second each, and change their tickets every 30 seconds.

use std::error::Error;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::PathBuf;
use std::time::Duration;

use postroad_capture::PcapngWriter;
use postroad_pki::TestPki;
use postroad_station::{Outgoing, Sender, SenderConfig};
use postroad_wire::geonet::{self, PositionVector};
use postroad_wire::network::{Headers, Network};
use postroad_wire::{Location, Psid, Time64, cam::Cam};

const VEHICLES: u64 = 100;
const MESSAGES_PER_TICKET: u64 = 300;
const BODY_LEN: usize = 100;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(
        arguments
            .next()
            .ok_or("usage: large_capture DIR [MESSAGES] [SUITE]")?,
    );
    let messages: u64 = arguments
        .next()
        .map_or(Ok(1_000_000), |count| count.parse())?;
    let suite = arguments.next().as_deref().unwrap_or("classical").parse()?;

    let start: Time64 = "2026-12-01T12:00:00Z".parse()?;
    let pki = TestPki::new(suite, start)?;
    fs::create_dir_all(folder.join("trust"))?;
    for (name, bytes) in pki.trust_files() {
        fs::write(folder.join("trust").join(name), bytes)?;
    }
    let mut capture =
        PcapngWriter::new(BufWriter::new(File::create(folder.join("capture.pcapng"))?))?;
    let mut senders = Vec::new();
    for index in 0..messages {
        let vehicle = index % VEHICLES;
        let round = index / VEHICLES;
        if round == 0 {
            senders.push(Sender::new(pki.ticket()?, SenderConfig::default())?);
        }
        let sender = &mut senders[vehicle as usize];
        if (round + 1 + vehicle * 3).is_multiple_of(MESSAGES_PER_TICKET) {
            sender.change_pseudonym(pki.ticket()?);
        }
        let now = start + Duration::from_millis(index);
        let address = [2, 0, 0, 0, 0, vehicle as u8];
        let place = Location::from_degrees(48.0, 11.0);
        let source = PositionVector::new(address, now, place);
        let cam = Cam::new(vehicle as u32, now, place).encode(BODY_LEN);
        let payload = geonet::single_hop(&source, geonet::CAM_PORT, &cam);
        for frame in sender
            .send(&Outgoing::new(Psid::CAM, &payload), now)?
            .frames
        {
            let packet = Headers::new(Network::GeoNetworking, Psid::CAM, source).wrap(&frame)?;
            capture.write(now, address, Network::GeoNetworking, &packet)?;
        }
    }
    capture.finish()?;
    Ok(())
}
