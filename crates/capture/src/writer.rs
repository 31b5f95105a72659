//! Writes pcapng, as a capture of an Ethernet interface would look.

use crate::pcapng::{BYTE_ORDER_MAGIC, ENHANCED_PACKET, INTERFACE_DESCRIPTION, SECTION_HEADER};
use postroad_wire::Time64;
use postroad_wire::network::Network;
use std::io::{self, Write};

const BROADCAST: [u8; 6] = [0xff; 6];
const ETHERNET_HEADER_LEN: usize = 14;
const LINK_ETHERNET: u32 = 1;
/// Wireshark refuses longer Ethernet frames.
const SNAP_LEN: u32 = 262_144;

/// Writes each frame as it comes, in several small writes: give it a buffered output.
#[derive(Debug)]
pub struct PcapngWriter<W: Write> {
    output: W,
}

impl<W: Write> PcapngWriter<W> {
    pub fn new(output: W) -> io::Result<Self> {
        let mut writer = Self { output };
        let version_1_0 = 1;
        let unknown_length = u32::MAX;
        writer.block(
            SECTION_HEADER,
            &[
                BYTE_ORDER_MAGIC,
                version_1_0,
                unknown_length,
                unknown_length,
            ],
            &[],
        )?;
        writer.block(INTERFACE_DESCRIPTION, &[LINK_ETHERNET, SNAP_LEN], &[])?;
        Ok(writer)
    }

    /// Adds a broadcast frame. `packet` starts with its network header.
    pub fn write(
        &mut self,
        time: Time64,
        source: [u8; 6],
        network: Network,
        packet: &[u8],
    ) -> io::Result<()> {
        let len = u32::try_from(ETHERNET_HEADER_LEN + packet.len())
            .ok()
            .filter(|&len| len <= SNAP_LEN)
            .ok_or_else(|| {
                io::Error::new(io::ErrorKind::InvalidInput, "frame too long for a capture")
            })?;
        let interface = 0;
        let unix_us = time.to_unix_micros();
        let words = [interface, (unix_us >> 32) as u32, unix_us as u32, len, len];
        self.block(
            ENHANCED_PACKET,
            &words,
            &[
                &BROADCAST,
                &source,
                &network.ether_type().to_be_bytes(),
                packet,
            ],
        )
    }

    pub fn output_mut(&mut self) -> &mut W {
        &mut self.output
    }

    /// Flushes, and returns the output.
    pub fn finish(mut self) -> io::Result<W> {
        self.output.flush()?;
        Ok(self.output)
    }

    fn block(&mut self, kind: u32, words: &[u32], parts: &[&[u8]]) -> io::Result<()> {
        let data_len: usize = parts.iter().map(|part| part.len()).sum();
        let padded_len = data_len.next_multiple_of(4);
        let total_len = (12 + 4 * words.len() + padded_len) as u32;
        for word in [kind, total_len].iter().chain(words) {
            self.output.write_all(&word.to_le_bytes())?;
        }
        for part in parts {
            self.output.write_all(part)?;
        }
        self.output.write_all(&[0; 3][..padded_len - data_len])?;
        self.output.write_all(&total_len.to_le_bytes())
    }
}
