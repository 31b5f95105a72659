//! The classic pcap format, in either byte order, with microseconds or nanoseconds.

use crate::record::{ByteOrder, Input, Record, Stop, next_header, read_body};
use std::io::Read;

const MICROSECONDS: u32 = 0xa1b2_c3d4;
const NANOSECONDS: u32 = 0xa1b2_3c4d;

pub struct Pcap {
    input: Input,
    order: ByteOrder,
    ticks_per_us: u32,
    link_type: u16,
    buffer: Vec<u8>,
}

impl Pcap {
    pub fn recognises(start: &[u8]) -> bool {
        start.first_chunk().is_some_and(|&magic| {
            [u32::from_le_bytes(magic), u32::from_be_bytes(magic)]
                .iter()
                .any(|magic| [MICROSECONDS, NANOSECONDS].contains(magic))
        })
    }

    pub fn new(mut input: Input) -> Result<Self, Stop> {
        let mut header = [0; 24];
        input.read_exact(&mut header)?;
        let order = ByteOrder {
            big_endian: header[0] == 0xa1,
        };
        let ticks_per_us = if order.u32(&header, 0) == NANOSECONDS {
            1000
        } else {
            1
        };
        // The upper half holds flags.
        let link_type = order.u32(&header, 20) as u16;
        Ok(Self {
            input,
            order,
            ticks_per_us,
            link_type,
            buffer: Vec::new(),
        })
    }

    pub fn next(&mut self) -> Result<Option<Record<'_>>, Stop> {
        let Some(header) = next_header::<16>(&mut self.input)? else {
            return Ok(None);
        };
        // A recorder that crashed, or reserved its file, leaves zeros that would read as empty frames.
        if header == [0; 16] {
            return Err(Stop::Damaged("zeros stand where a frame should".into()));
        }
        let [seconds, ticks, len, original_len] =
            [0, 4, 8, 12].map(|at| self.order.u32(&header, at));
        read_body(&mut self.input, len as usize, &mut self.buffer)?;
        let unix_us = i64::from(seconds) * 1_000_000 + i64::from(ticks / self.ticks_per_us);
        Ok(Some(Record {
            link_type: self.link_type,
            unix_us: Some(unix_us),
            bytes: &self.buffer,
            original_len,
        }))
    }
}
