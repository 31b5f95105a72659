//! The WAVE Short Message Protocol (IEEE 1609.3): version 3, and version 2 for reading.

use crate::Psid;
use crate::coer::{Problem, Reader, Result, Writer};
use alloc::vec::Vec;

pub const ETHER_TYPE: u16 = 0x88dc;
/// Where continuation frames go: a PSID that is registered for testing.
pub const CONTINUATION_PSID: Psid = Psid(0x7f);
/// The most that the length field can count.
pub const MAX_DATA_LEN: usize = 0x3fff;

const VERSION: u8 = 3;
const FIELD: &str = "WSMP header";
/// The first PSID that takes one, two, three and four bytes, and the first that has no encoding.
const PSID_STARTS: [u32; 5] = [0, 0x80, 0x4080, 0x20_4080, 0x1020_4080];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Packet<'a> {
    pub version: u8,
    /// `None` if the packet is addressed by port instead.
    pub psid: Option<Psid>,
    pub header_len: usize,
    /// The secured message with its trailer, or a continuation frame.
    pub data: &'a [u8],
}

impl<'a> Packet<'a> {
    /// Bytes beyond the WSM length are the link's padding, and are ignored.
    pub fn decode(input: &'a [u8]) -> Result<Self> {
        let mut reader = Reader::new(input);
        let first = reader.u8(FIELD)?;
        let version = first & 0x07;
        let (psid, len) = match version {
            VERSION => read_version_3(&mut reader, first)?,
            2 if first == 2 => read_version_2(&mut reader)?,
            _ => return Err(reader.error_behind(1, FIELD, Problem::UnknownVersion(first))),
        };
        Ok(Self {
            version,
            psid,
            header_len: reader.position(),
            data: reader.bytes("WSM data", len)?,
        })
    }
}

/// A version 3 packet. `None` if `data` exceeds [`MAX_DATA_LEN`] or the PSID has no encoding.
pub fn encode(psid: Psid, data: &[u8]) -> Option<Vec<u8>> {
    let extra = psid_len(psid)? - 1;
    if data.len() > MAX_DATA_LEN {
        return None;
    }
    let len = u16::try_from(data.len()).ok()?;
    let mut writer = Writer::with_capacity(header_len(psid, data.len()) + data.len());
    let transport_protocol = 0;
    writer.bytes(&[VERSION, transport_protocol]);
    let mut digits = (psid.0 - PSID_STARTS[extra]).to_be_bytes();
    digits[3 - extra] |= !(0xff >> extra);
    writer.bytes(&digits[3 - extra..]);
    if len < 0x80 {
        writer.u8(len as u8)
    } else {
        writer.u16(0x8000 | len)
    }
    writer.bytes(data);
    Some(writer.into_bytes())
}

/// How many bytes [`encode`] puts before the data.
pub fn header_len(psid: Psid, data_len: usize) -> usize {
    2 + psid_len(psid).unwrap_or(4) + if data_len < 0x80 { 1 } else { 2 }
}

/// Whether a PSID has an encoding.
pub fn can_name(psid: Psid) -> bool {
    psid_len(psid).is_some()
}

fn psid_len(psid: Psid) -> Option<usize> {
    PSID_STARTS.iter().position(|&start| psid.0 < start)
}

fn read_version_3(reader: &mut Reader<'_>, first: u8) -> Result<(Option<Psid>, usize)> {
    if first >> 4 != 0 {
        return Err(reader.error_behind(1, FIELD, Problem::Unsupported("has an unknown subtype")));
    }
    if first & 0x08 != 0 {
        skip_elements(reader)?;
    }
    let transport_protocol = reader.u8(FIELD)?;
    let psid = match transport_protocol >> 1 {
        0 => Some(read_psid(reader)?),
        1 => reader.u32("WSMP ports").map(|_| None)?,
        _ => {
            return Err(reader.error_behind(1, FIELD, Problem::Unsupported("has an unknown TPID")));
        }
    };
    if transport_protocol & 1 != 0 {
        skip_elements(reader)?;
    }
    Ok((psid, read_length(reader)?))
}

fn read_version_2(reader: &mut Reader<'_>) -> Result<(Option<Psid>, usize)> {
    const FIRST_DATA_ELEMENT: u8 = 128;
    const SAFETY_SUPPLEMENT: u8 = 129;
    let psid = read_psid(reader)?;
    let mut element = reader.u8(FIELD)?;
    while element < FIRST_DATA_ELEMENT {
        let len = reader.u8(FIELD)?;
        reader.bytes(FIELD, len.into())?;
        element = reader.u8(FIELD)?;
    }
    let mut len = usize::from(reader.u16("WSM length")? & 0x0fff);
    // The supplement's control bytes count as data; the top bit of each announces another.
    let mut more = element == SAFETY_SUPPLEMENT;
    while more && len > 0 {
        more = reader.u8(FIELD)? & 0x80 != 0;
        len -= 1;
    }
    Ok((Some(psid), len))
}

fn skip_elements(reader: &mut Reader<'_>) -> Result<()> {
    for _ in 0..read_length(reader)? {
        reader.u8("WAVE element")?;
        let len = read_length(reader)?;
        reader.bytes("WAVE element", len)?;
    }
    Ok(())
}

fn read_length(reader: &mut Reader<'_>) -> Result<usize> {
    const FIELD: &str = "WSM length";
    match reader.u8(FIELD)? {
        short @ 0..0x80 => Ok(short.into()),
        high @ 0x80..0xc0 => Ok(u16::from_be_bytes([high & 0x3f, reader.u8(FIELD)?]).into()),
        _ => Err(reader.error_behind(1, FIELD, Problem::OutOfRange)),
    }
}

/// The leading ones of a p-encoded PSID count the bytes that follow.
fn read_psid(reader: &mut Reader<'_>) -> Result<Psid> {
    let first = reader.u8("WSMP PSID")?;
    let extra = first.leading_ones() as usize;
    if extra > 3 {
        return Err(reader.error_behind(1, "WSMP PSID", Problem::OutOfRange));
    }
    let digits = reader.bytes("WSMP PSID", extra)?.iter();
    let value = digits.fold(u32::from(first & 0x7f >> extra), |value, &digit| {
        value << 8 | u32::from(digit)
    });
    Ok(Psid(PSID_STARTS[extra] + value))
}
