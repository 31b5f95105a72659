//! pcapng, with any number of sections and interfaces.

use crate::record::{ByteOrder, Filler, Input, Record, Stop, next_header, read_body};
use std::io::{self, Read};

pub const SECTION_HEADER: u32 = 0x0a0d_0d0a;
pub const BYTE_ORDER_MAGIC: u32 = 0x1a2b_3c4d;
pub const INTERFACE_DESCRIPTION: u32 = 1;
const OBSOLETE_PACKET: u32 = 2;
const SIMPLE_PACKET: u32 = 3;
pub const ENHANCED_PACKET: u32 = 6;
const TIME_RESOLUTION: u16 = 9;
const TIME_OFFSET: u16 = 14;
/// Each description costs memory for as long as its section lasts.
const MAX_INTERFACES: usize = 65_536;

pub struct Pcapng {
    input: Input,
    order: ByteOrder,
    interfaces: Vec<Interface>,
    /// The present block, without its type and two lengths.
    body: Vec<u8>,
}

struct Interface {
    link_type: u16,
    ticks_per_s: i128,
    offset_s: i64,
}

impl Pcapng {
    /// The block type alone reads as blank lines, so the magic number counts too.
    pub fn recognises(start: &[u8]) -> bool {
        start.starts_with(&SECTION_HEADER.to_be_bytes())
            && start
                .get(8..12)
                .is_none_or(|magic| order_of(magic).is_some())
    }

    pub fn new(input: Input) -> Self {
        Self {
            input,
            order: ByteOrder { big_endian: false },
            interfaces: Vec::new(),
            body: Vec::new(),
        }
    }

    pub fn next(&mut self) -> Result<Option<Record<'_>>, Stop> {
        let mut filler = Filler::default();
        while let Some(kind) = self.next_block(&mut filler)? {
            match kind {
                SECTION_HEADER => self.start_section()?,
                INTERFACE_DESCRIPTION => self.add_interface()?,
                OBSOLETE_PACKET | SIMPLE_PACKET | ENHANCED_PACKET => {
                    return self.packet(kind).map(Some);
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn next_block(&mut self, filler: &mut Filler) -> Result<Option<u32>, Stop> {
        let Some(header) = next_header::<8>(&mut self.input)? else {
            return Ok(None);
        };
        let kind = self.order.u32(&header, 0);
        let mut framing_len = 12;
        if kind == SECTION_HEADER {
            let magic = self.word()?;
            self.order =
                order_of(&magic).ok_or_else(|| damaged("a section has no byte-order mark"))?;
            framing_len += magic.len();
        }
        let total_len = self.order.u32(&header, 4);
        let body_len = (total_len as usize)
            .checked_sub(framing_len)
            .ok_or_else(|| damaged(&format!("a block claims {total_len} bytes")))?;
        let is_packet = matches!(kind, OBSOLETE_PACKET | SIMPLE_PACKET | ENHANCED_PACKET);
        if !is_packet {
            filler.pass(body_len, "blocks")?;
        }
        if is_packet || matches!(kind, SECTION_HEADER | INTERFACE_DESCRIPTION) {
            read_body(&mut self.input, body_len, &mut self.body)?;
        } else {
            io::copy(
                &mut self.input.by_ref().take(body_len as u64),
                &mut io::sink(),
            )?;
        }
        let closing = self.word()?;
        if self.order.u32(&closing, 0) != total_len {
            return Err(damaged("a block's two lengths differ"));
        }
        Ok(Some(kind))
    }

    fn word(&mut self) -> io::Result<[u8; 4]> {
        let mut word = [0; 4];
        self.input.read_exact(&mut word).map(|()| word)
    }

    fn start_section(&mut self) -> Result<(), Stop> {
        self.interfaces.clear();
        match self.order.u16(self.fixed_part(2)?, 0) {
            1 => Ok(()),
            version => Err(damaged(&format!(
                "it is pcapng version {version}; this release reads version 1"
            ))),
        }
    }

    fn add_interface(&mut self) -> Result<(), Stop> {
        if self.interfaces.len() == MAX_INTERFACES {
            return Err(damaged(&format!(
                "it describes more than {MAX_INTERFACES} interfaces"
            )));
        }
        let link_type = self.order.u16(self.fixed_part(8)?, 0);
        let mut interface = Interface {
            link_type,
            ticks_per_s: 1_000_000,
            offset_s: 0,
        };
        let mut options = &self.body[8..];
        while let Some((header, rest)) = options.split_at_checked(4) {
            let len = usize::from(self.order.u16(header, 2));
            match (self.order.u16(header, 0), rest.get(..len)) {
                (TIME_RESOLUTION, Some(&[exponent])) => {
                    let base: i128 = if exponent < 0x80 { 10 } else { 2 };
                    interface.ticks_per_s = base.saturating_pow((exponent & 0x7f).into());
                }
                (TIME_OFFSET, Some(value)) if len == 8 => {
                    interface.offset_s = self.order.number(value) as i64
                }
                _ => {}
            }
            options = rest.get(len.next_multiple_of(4)..).unwrap_or_default();
        }
        self.interfaces.push(interface);
        Ok(())
    }

    fn packet(&self, kind: u32) -> Result<Record<'_>, Stop> {
        if kind == SIMPLE_PACKET {
            let original_len = self.order.u32(self.fixed_part(4)?, 0);
            let bytes = &self.body[4..];
            let bytes = bytes.get(..original_len as usize).unwrap_or(bytes);
            return Ok(Record {
                link_type: self.interface(0)?.link_type,
                unix_us: None,
                bytes,
                original_len,
            });
        }
        let header = self.fixed_part(20)?;
        let [id, high, low, len, original_len] =
            [0, 4, 8, 12, 16].map(|at| self.order.u32(header, at));
        let interface = self.interface(if kind == OBSOLETE_PACKET {
            self.order.u16(header, 0).into()
        } else {
            id
        })?;
        let ticks = i128::from(high) << 32 | i128::from(low);
        let unix_us =
            ticks * 1_000_000 / interface.ticks_per_s + i128::from(interface.offset_s) * 1_000_000;
        let bytes = self.body[20..]
            .get(..len as usize)
            .ok_or_else(|| damaged("a packet is longer than its block"))?;
        Ok(Record {
            link_type: interface.link_type,
            unix_us: unix_us.try_into().ok(),
            bytes,
            original_len,
        })
    }

    fn interface(&self, id: u32) -> Result<&Interface, Stop> {
        self.interfaces
            .get(id as usize)
            .ok_or_else(|| damaged("a packet names an interface that was not described"))
    }

    fn fixed_part(&self, len: usize) -> Result<&[u8], Stop> {
        self.body
            .get(..len)
            .ok_or_else(|| damaged("a block is too short for its type"))
    }
}

fn order_of(magic: &[u8]) -> Option<ByteOrder> {
    let orders = [false, true].map(|big_endian| ByteOrder { big_endian });
    orders
        .into_iter()
        .find(|order| order.u32(magic, 0) == BYTE_ORDER_MAGIC)
}

fn damaged(how: &str) -> Stop {
    Stop::Damaged(how.to_owned())
}
