//! A pcapng of all that a station sends and hears.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use postroad_capture::{Body, Frame, Network, NetworkHeader, PcapngWriter};
use postroad_files::FileError;
use postroad_wire::{Psid, Time64, geonet, wsmp};

/// Written in place, not atomically: a recording that was cut short is still worth having.
pub(crate) struct Recorder {
    path: PathBuf,
    writer: PcapngWriter<BufWriter<File>>,
}

impl Recorder {
    pub fn create(path: &Path) -> Result<Self, FileError> {
        let writer =
            File::create_new(path).and_then(|file| PcapngWriter::new(BufWriter::new(file)));
        Ok(Self {
            path: path.into(),
            writer: writer.map_err(|error| FileError::writing(path, &error))?,
        })
    }

    pub fn sent(
        &mut self,
        time: Time64,
        source: [u8; 6],
        network: Network,
        packet: &[u8],
    ) -> Result<(), FileError> {
        self.writer
            .write(time, source, network, packet)
            .map_err(|error| FileError::writing(&self.path, &error))
    }

    pub fn heard(&mut self, time: Time64, frame: &Frame) -> Result<(), FileError> {
        let (Body::Secured(body) | Body::Continuation(body) | Body::Unsecured(body)) = &frame.body
        else {
            return Ok(());
        };
        let (network, packet) = match (frame.network, &frame.body) {
            (Some(NetworkHeader::GeoNetworking { basic, .. }), _) => (
                Network::GeoNetworking,
                Some([&basic.encode()[..], &frame.inner_headers, body].concat()),
            ),
            (Some(NetworkHeader::Wsmp { psid, .. }), _) => {
                (Network::Wsmp, wsmp::encode(psid.unwrap_or(Psid(0)), body))
            }
            // A bare frame needs some header to be read back.
            (None, Body::Continuation(_)) => {
                (Network::Wsmp, wsmp::encode(wsmp::CONTINUATION_PSID, body))
            }
            (None, _) => (Network::GeoNetworking, Some(geonet::secured_packet(body))),
        };
        packet.map_or(Ok(()), |packet| {
            self.sent(time, frame.source.unwrap_or_default(), network, &packet)
        })
    }

    pub fn finish(self) -> Result<(), FileError> {
        let flushed: io::Result<()> = self.writer.finish().and_then(|mut file| file.flush());
        flushed.map_err(|error| FileError::writing(&self.path, &error))
    }
}
