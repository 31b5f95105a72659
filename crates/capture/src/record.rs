//! What the readers of the capture formats have in common.

use crate::frame::Layers;
use std::io::{self, BufRead, Read};

/// 2004 to 2100, in seconds since 1970. A number in this range may be a timestamp.
pub const LIKELY_SECONDS: std::ops::Range<i64> = 1_072_915_200..4_102_444_800;

/// No frame or list is near this size; a length beyond it is damage, and must not be allocated.
pub const SIZE_LIMIT: usize = 4 << 20;

/// Input that never comes to a frame must end: an endless pipe, or a gzip bomb of blank lines.
const MAX_FILLER_ITEMS: u32 = 100_000;
const MAX_FILLER_BYTES: usize = 64 << 20;

pub type Input = Box<dyn BufRead + Send>;

/// One captured packet.
pub struct Record<'a> {
    pub link_type: u16,
    pub unix_us: Option<i64>,
    pub bytes: &'a [u8],
    /// More than `bytes` holds if the capture kept only the start.
    pub original_len: u32,
}

/// What any reader makes of one record, line or item.
pub struct Entry {
    /// At least one.
    pub packets: Vec<Layers>,
    pub len: usize,
    pub unix_us: Option<i64>,
    pub line: Option<u64>,
}

impl Entry {
    pub fn new(packets: Vec<Layers>, len: usize) -> Self {
        Self {
            packets,
            len,
            unix_us: None,
            line: None,
        }
    }
}

/// Why reading ends before the end of the input.
pub enum Stop {
    CutOff,
    Damaged(String),
    /// The whole file is of no format that we read. The text says what it seems to be, if anything.
    Unrecognised(Option<&'static str>),
    Io(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutOff,
            _ => Self::Io(error),
        }
    }
}

/// Reads a record's header; `None` if the input ends cleanly before it.
pub fn next_header<const N: usize>(input: &mut Input) -> Result<Option<[u8; N]>, Stop> {
    let mut header = [0; N];
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }
    input.read_exact(&mut header)?;
    Ok(Some(header))
}

/// Replaces `buffer` by the next `len` bytes.
pub fn read_body(input: &mut Input, len: usize, buffer: &mut Vec<u8>) -> Result<(), Stop> {
    if len > SIZE_LIMIT {
        return Err(too_large("a record", len));
    }
    buffer.resize(len, 0);
    Ok(input.read_exact(buffer)?)
}

pub fn too_large(what: &str, len: usize) -> Stop {
    let limit_mib = SIZE_LIMIT >> 20;
    Stop::Damaged(format!(
        "{what} of {len} bytes is over the limit of {limit_mib} MiB"
    ))
}

/// Counts the lines or blocks that have passed since the last frame.
#[derive(Default)]
pub struct Filler {
    items: u32,
    bytes: usize,
}

impl Filler {
    pub fn pass(&mut self, len: usize, items: &str) -> Result<(), Stop> {
        self.items += 1;
        self.bytes = self.bytes.saturating_add(len);
        let excess = if self.items > MAX_FILLER_ITEMS {
            format!("{MAX_FILLER_ITEMS} {items}")
        } else if self.bytes > MAX_FILLER_BYTES {
            format!("{} MiB", MAX_FILLER_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err(Stop::Damaged(format!(
            "more than {excess} pass without a frame"
        )))
    }
}

#[derive(Clone, Copy)]
pub struct ByteOrder {
    pub big_endian: bool,
}

/// Callers check lengths first.
impl ByteOrder {
    pub fn u16(self, bytes: &[u8], at: usize) -> u16 {
        self.number(&bytes[at..at + 2]) as u16
    }

    pub fn u32(self, bytes: &[u8], at: usize) -> u32 {
        self.number(&bytes[at..at + 4]) as u32
    }

    pub fn number(self, bytes: &[u8]) -> u64 {
        let push = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        if self.big_endian {
            bytes.iter().fold(0, push)
        } else {
            bytes.iter().rev().fold(0, push)
        }
    }
}
