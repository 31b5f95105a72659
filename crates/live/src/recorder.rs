//! A pcapng of all that a station sends and hears.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use postroad_capture::{Body, Frame, NetworkHeader, PcapngWriter};
use postroad_files::FileError;
use postroad_wire::geonet::PositionVector;
use postroad_wire::network::{Headers, Network};
use postroad_wire::{Psid, Time64, wsmp};

const BUFFER_LEN: usize = 64 << 10;

/// Written in place, so that a recording outlives a power cut. It grows by whole frames only.
pub(crate) struct Recorder {
    path: PathBuf,
    file: File,
    saved_len: u64,
    unsaved: PcapngWriter<Vec<u8>>,
}

impl Recorder {
    pub fn create(path: &Path) -> Result<Self, FileError> {
        let failed = |error| FileError::writing(path, &error);
        let mut recorder = Self {
            path: path.into(),
            unsaved: PcapngWriter::new(Vec::new()).map_err(failed)?,
            file: File::create_new(path).map_err(failed)?,
            saved_len: 0,
        };
        // Without its header the file is no capture at all.
        recorder
            .save()
            .inspect_err(|_| drop(fs::remove_file(path)))?;
        Ok(recorder)
    }

    /// `packet` starts with its network header.
    pub fn add(
        &mut self,
        time: Time64,
        source: [u8; 6],
        network: Network,
        packet: &[u8],
    ) -> Result<(), FileError> {
        self.unsaved
            .write(time, source, network, packet)
            .map_err(|error| self.failed(&error))?;
        if self.unsaved.output_mut().len() >= BUFFER_LEN {
            self.save()?;
        }
        Ok(())
    }

    pub fn add_heard(&mut self, time: Time64, frame: &Frame) -> Result<(), FileError> {
        let (Body::Secured(body) | Body::Continuation(body) | Body::Unsecured(body)) = &frame.body
        else {
            return Ok(());
        };
        let network = frame
            .network
            .map_or(Network::GeoNetworking, |header| header.network());
        let packet = match frame.network {
            Some(NetworkHeader::GeoNetworking { basic, .. }) => {
                Some([&basic.encode()[..], &frame.inner_headers, body].concat())
            }
            Some(NetworkHeader::Wsmp { psid, .. }) => wsmp::encode(psid.unwrap_or(Psid(0)), body),
            // A bare frame needs some header to be read back.
            None => Headers::new(network, Psid::CAM, PositionVector::default())
                .wrap(body)
                .ok(),
        };
        packet.map_or(Ok(()), |packet| {
            self.add(time, frame.source.unwrap_or_default(), network, &packet)
        })
    }

    /// If the disk takes only a part, that part is taken back.
    pub fn save(&mut self) -> Result<(), FileError> {
        let bytes = std::mem::take(self.unsaved.output_mut());
        if let Err(error) = self.file.write_all(&bytes) {
            let _ = self.file.set_len(self.saved_len);
            return Err(self.failed(&error));
        }
        self.saved_len += bytes.len() as u64;
        Ok(())
    }

    fn failed(&self, error: &io::Error) -> FileError {
        FileError::writing(&self.path, error)
    }
}
