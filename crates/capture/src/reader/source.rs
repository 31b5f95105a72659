//! Tells the formats apart, and gives the entries of each in one form.

use crate::frame::{Body, Layers};
use crate::hex_lines::{HexItem, HexLines};
use crate::link::{self, Depth};
use crate::obu_log::{Layout, ObuLog};
use crate::ode_json::OdeJson;
use crate::pcap::Pcap;
use crate::pcapng::Pcapng;
use crate::raw::Raw;
use crate::record::{Entry, Input, Record, Stop};
use crate::stored;
use flate2::bufread::MultiGzDecoder;
use postroad_files::utf8_reader;
use std::collections::VecDeque;
use std::io::{self, BufReader, Cursor, Read};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BUFFER_LEN: usize = 1 << 16;
/// Enough to tell the formats apart, and less than any frame takes, so that a pipe is not held up.
const RECOGNITION_LEN: u64 = 32;
/// A text whose first lines, or bytes, are hex of nothing that we know is some other list of numbers.
const MAX_UNKNOWN_LINES: usize = 1000;
const MAX_UNKNOWN_BYTES: usize = 8 << 20;
/// What other files start with, and what to do about those that may hold a capture.
const OTHER_FILES: [(&[u8], &str); 13] = [
    (b"PK\x03\x04", "a zip archive; unpack it"),
    (b"\xfd7zXZ", "compressed with xz; unpack it"),
    (b"BZh9", "compressed with bzip2; unpack it"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it"),
    (b"\x04\x22\x4d\x18", "compressed with lz4; unpack it"),
    (b"7z\xbc\xaf", "a 7-Zip archive; unpack it"),
    (b"snoop\0", "a snoop capture; convert it with editcap"),
    (
        b"GMBU",
        "a Network Monitor capture; convert it with editcap",
    ),
    (b"LOGG", "a Vector BLF log; convert it with editcap"),
    (b"\x89PNG", "an image"),
    (b"%PDF-", "a PDF document"),
    (b"-----BEGIN", "PEM, as X.509 certificates and keys are"),
    (b"<?xml", "XML"),
];

pub enum Source {
    Pcap(Pcap),
    Pcapng(Pcapng),
    ObuLog(ObuLog),
    OdeJson(OdeJson),
    Hex(Box<Hex>),
    Raw(Raw),
}

/// What the user should hear about a capture's records.
#[derive(Default)]
pub struct RecordWarnings {
    pub unknown_link_type: Option<u16>,
    pub snapped: u64,
}

impl Source {
    pub fn recognise(input: Box<dyn Read + Send>) -> Result<Self, Stop> {
        let (mut start, mut input) = peek(input)?;
        if start.starts_with(&GZIP_MAGIC) {
            (start, input) = peek(Box::new(MultiGzDecoder::new(input)))?;
        }
        if start.is_empty() {
            return Err(Stop::Damaged("it is empty".into()));
        }
        if let Some((_, kind)) = OTHER_FILES.iter().find(|other| start.starts_with(other.0)) {
            return Err(Stop::Unrecognised(Some(kind)));
        }
        if is_container(&start) {
            return Self::container(&start, input);
        }
        let text = io::read_to_string(utf8_reader(&start[..]))?;
        if text.contains(|c: char| c.is_ascii_control() && !c.is_ascii_whitespace()) {
            return Raw::new(input).map(Self::Raw);
        }
        let (start, text) = peek(Box::new(utf8_reader(input)))?;
        let whole_characters = start.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        Ok(match OdeJson::recognises(whole_characters) {
            true => Self::OdeJson(OdeJson::new(text)),
            false => Self::Hex(Box::new(Hex::new(text))),
        })
    }

    fn container(start: &[u8], input: Input) -> Result<Self, Stop> {
        if Pcap::recognises(start) {
            return Pcap::new(input).map(Self::Pcap);
        }
        Ok(match Layout::recognise(start) {
            Some(layout) if !Pcapng::recognises(start) => Self::ObuLog(ObuLog::new(input, layout)),
            _ => Self::Pcapng(Pcapng::new(input)),
        })
    }

    pub fn next(&mut self, record_warnings: &mut RecordWarnings) -> Result<Option<Entry>, Stop> {
        match self {
            Self::Pcap(file) => Ok(file.next()?.map(|record| record_warnings.entry(&record))),
            Self::Pcapng(file) => Ok(file.next()?.map(|record| record_warnings.entry(&record))),
            Self::ObuLog(log) => log.next(),
            Self::OdeJson(records) => records.next(),
            Self::Hex(hex) => hex.next(record_warnings),
            Self::Raw(raw) => raw.next(),
        }
    }
}

/// Whether the bytes start a binary file of timed records.
fn is_container(start: &[u8]) -> bool {
    Pcap::recognises(start) || Pcapng::recognises(start) || Layout::recognise(start).is_some()
}

/// The first bytes, and the whole input still.
fn peek(mut input: Box<dyn Read + Send>) -> io::Result<(Vec<u8>, Input)> {
    let mut start = Vec::new();
    input
        .by_ref()
        .take(RECOGNITION_LEN)
        .read_to_end(&mut start)?;
    let whole = Cursor::new(start.clone()).chain(input);
    Ok((start, Box::new(BufReader::with_capacity(BUFFER_LEN, whole))))
}

impl RecordWarnings {
    fn entry(&mut self, record: &Record<'_>) -> Entry {
        let packets =
            link::decode(record.link_type, record.bytes, Depth::TOP).unwrap_or_else(|| {
                self.unknown_link_type = Some(record.link_type);
                vec![Layers::other("unknown link type")]
            });
        let is_v2x = packets
            .iter()
            .any(|packet| !matches!(packet.body, Body::Other(_)));
        self.snapped += u64::from(is_v2x && record.original_len as usize > record.bytes.len());
        Entry {
            unix_us: record.unix_us,
            ..Entry::new(packets, record.bytes.len())
        }
    }
}

/// Hex lines and dumps, with what their bytes turn out to be.
pub struct Hex {
    pub lines: HexLines,
    /// A capture or log that was dumped whole, and the line where it starts.
    dumped_file: Option<(Source, u64)>,
    /// Until one line is recognised, it is not known whether the others are bad messages or no messages.
    held: VecDeque<Entry>,
    is_recognised: bool,
}

impl Hex {
    fn new(text: Input) -> Self {
        Self {
            lines: HexLines::new(text),
            dumped_file: None,
            held: VecDeque::new(),
            is_recognised: false,
        }
    }

    fn next(&mut self, record_warnings: &mut RecordWarnings) -> Result<Option<Entry>, Stop> {
        let unknown = Stop::Unrecognised(Some("hex, but of no V2X packet or link layer"));
        let mut held_bytes = 0;
        while !self.is_recognised {
            if self.held.len() == MAX_UNKNOWN_LINES || held_bytes > MAX_UNKNOWN_BYTES {
                return Err(unknown);
            }
            let Some(entry) = self.read(record_warnings)? else {
                return if self.is_recognised {
                    Ok(self.held.pop_front())
                } else {
                    Err(unknown)
                };
            };
            held_bytes += entry.len;
            self.held.push_back(entry);
        }
        match self.held.pop_front() {
            Some(entry) => Ok(Some(entry)),
            None => self.read(record_warnings),
        }
    }

    fn read(&mut self, record_warnings: &mut RecordWarnings) -> Result<Option<Entry>, Stop> {
        loop {
            if let Some((file, line)) = &mut self.dumped_file
                && let Some(entry) = file.next(record_warnings)?
            {
                return Ok(Some(Entry {
                    line: Some(*line),
                    ..entry
                }));
            }
            self.dumped_file = None;
            let Some(item) = self.lines.next()? else {
                return Ok(None);
            };
            let start = &item.bytes[..item.bytes.len().min(RECOGNITION_LEN as usize)];
            if !is_container(start) {
                return Ok(Some(self.entry(item)));
            }
            self.is_recognised = true;
            let start = start.to_vec();
            let file = Source::container(&start, Box::new(Cursor::new(item.bytes)))?;
            self.dumped_file = Some((file, item.line));
        }
    }

    fn entry(&mut self, item: HexItem) -> Entry {
        let len = item.bytes.len();
        let mut packets = stored::packets(&item.bytes);
        self.is_recognised |= packets
            .iter()
            .any(|packet| !matches!(packet.body, Body::Malformed(_)));
        if packets.is_empty() {
            packets.push(match item.is_dump {
                // A dump of a capture has whatever was on the link.
                true => Layers::other("frame of an unknown kind"),
                // The receiver will say what is wrong with it.
                false => Body::Secured(item.bytes).into(),
            });
        }
        Entry {
            packets,
            len,
            unix_us: item.unix_us,
            line: Some(item.line),
        }
    }
}
