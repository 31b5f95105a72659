//! Recognises a file by its content, and streams its frames.

use crate::frame::{Body, Frame, Layers};
use crate::hex_lines::HexLines;
use crate::pcap::Pcap;
use crate::pcapng::Pcapng;
use crate::record::{Input, Record, SIZE_LIMIT, Stop};
use crate::{link, network};
use flate2::bufread::MultiGzDecoder;
use postroad_files::FileError;
use postroad_wire::{Certificate, Time64, coer::Reader};
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BUFFER_LEN: usize = 1 << 16;
/// Enough to tell the formats apart, and less than any frame takes, so that a pipe is not held up.
const RECOGNITION_LEN: u64 = 32;
const UNRECOGNISED: &str = "not a pcap or pcapng capture, hex lines, or an IEEE 1609.2 message, \
                            certificate, attestation or list";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Pcap,
    Pcapng,
    HexLines,
    Raw,
}

impl Format {
    /// As `inspect --json` has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pcap => "pcap",
            Self::Pcapng => "pcapng",
            Self::HexLines => "hex",
            Self::Raw => "raw",
        }
    }
}

/// The frames of one file, in constant memory. After an error there are no more.
///
/// A file that is merely cut off gives no error but a [warning](Self::warnings).
pub struct Capture {
    path: PathBuf,
    source: Source,
    frames: u64,
    ended: bool,
    cut_off: bool,
    oddities: Oddities,
}

enum Source {
    Pcap(Pcap),
    Pcapng(Pcapng),
    Hex(HexLines),
    Raw(std::vec::IntoIter<Frame>),
}

#[derive(Default)]
struct Oddities {
    unknown_link_type: Option<u16>,
    snapped: u64,
    undated: u64,
}

impl Capture {
    /// `-` is standard input.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::new(&path, postroad_files::open(&path)?)
    }

    /// `path` only names the input in errors.
    pub fn new(
        path: impl AsRef<Path>,
        input: impl Read + Send + 'static,
    ) -> Result<Self, FileError> {
        let path = path.as_ref().to_owned();
        let source = Source::recognise(Box::new(input)).map_err(|stop| match stop {
            Stop::CutOff => FileError::new(&path, "cut off before its first frame"),
            Stop::Damaged(message) => FileError::new(&path, message),
            Stop::Io(error) => FileError::reading(&path, &error),
        })?;
        Ok(Self {
            path,
            source,
            frames: 0,
            ended: false,
            cut_off: false,
            oddities: Oddities::default(),
        })
    }

    pub fn format(&self) -> Format {
        match self.source {
            Source::Pcap(_) => Format::Pcap,
            Source::Pcapng(_) => Format::Pcapng,
            Source::Hex(_) => Format::HexLines,
            Source::Raw(_) => Format::Raw,
        }
    }

    /// What the user should know about the frames read so far.
    pub fn warnings(&self) -> Vec<FileError> {
        let Oddities {
            unknown_link_type,
            snapped,
            undated,
        } = self.oddities;
        let mut warnings = Vec::new();
        let mut cut_off = self.cut_off;
        if let Source::Hex(lines) = &self.source {
            cut_off |= lines.cut_off;
            let title =
                |&line| FileError::at_line(&self.path, line, "not hex, so taken as a title");
            warnings.extend(lines.titles.iter().filter(|_| self.frames > 0).map(title));
        }
        let messages = [
            cut_off.then(|| format!("cut off in the middle; frames read before that: {}", self.frames)),
            unknown_link_type.map(|kind| format!("frames of link type {kind} cannot be read, and were passed over")),
            (snapped > 0).then(|| {
                format!("frames of which only the start was captured: {snapped}; capture with a larger snap length")
            }),
            (undated > 0).then(|| format!("frames stamped before 2004, whose timestamps were ignored: {undated}")),
        ];
        warnings.extend(
            messages
                .into_iter()
                .flatten()
                .map(|message| FileError::new(&self.path, message)),
        );
        warnings
    }

    fn read(&mut self) -> Result<Option<Frame>, Stop> {
        Ok(match &mut self.source {
            Source::Pcap(file) => file.next()?.map(|record| self.oddities.frame(&record)),
            Source::Pcapng(file) => file.next()?.map(|record| self.oddities.frame(&record)),
            Source::Raw(frames) => frames.next(),
            Source::Hex(lines) => lines.next()?.map(|bytes| {
                let len = bytes.len();
                // Whatever else the line holds, the receiver will say what is wrong with it.
                let layers = network::stored(&bytes).unwrap_or_else(|| Body::Secured(bytes).into());
                Frame {
                    line: Some(lines.line),
                    ..layers.into_frame(len)
                }
            }),
        })
    }

    fn error(&mut self, stop: Stop) -> Option<FileError> {
        Some(match (stop, &self.source) {
            (Stop::CutOff, _) => {
                self.cut_off = true;
                return None;
            }
            (Stop::Io(error), _) => FileError::reading(&self.path, &error),
            (Stop::Damaged(_), Source::Hex(lines)) if lines.is_prose() => {
                FileError::new(&self.path, UNRECOGNISED)
            }
            (Stop::Damaged(how), Source::Hex(lines)) => {
                FileError::at_line(&self.path, lines.line, how)
            }
            (Stop::Damaged(how), _) => FileError::new(
                &self.path,
                format!("cannot be read from frame {} on: {how}", self.frames + 1),
            ),
        })
    }
}

impl Iterator for Capture {
    type Item = Result<Frame, FileError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let error = match self.read() {
            Ok(Some(frame)) => {
                self.frames += 1;
                return Some(Ok(Frame {
                    number: self.frames,
                    ..frame
                }));
            }
            Ok(None) => (self.frames == 0 && self.format() == Format::HexLines)
                .then(|| FileError::new(&self.path, UNRECOGNISED)),
            Err(stop) => self.error(stop),
        };
        self.ended = true;
        error.map(Err)
    }
}

impl Source {
    fn recognise(input: Box<dyn Read + Send>) -> Result<Self, Stop> {
        let (mut start, mut input) = peek(input)?;
        if start.starts_with(&GZIP_MAGIC) {
            (start, input) = peek(Box::new(MultiGzDecoder::new(input)))?;
        }
        if start.is_empty() {
            Err(Stop::Damaged("it is empty".into()))
        } else if Pcap::recognises(&start) {
            Pcap::new(input).map(Self::Pcap)
        } else if Pcapng::recognises(&start) {
            Ok(Self::Pcapng(Pcapng::new(input)))
        } else if HexLines::recognises(&start) {
            Ok(Self::Hex(HexLines::new(input)))
        } else {
            let mut bytes = Vec::new();
            input.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes)?;
            if bytes.len() > SIZE_LIMIT {
                let limit_mib = SIZE_LIMIT >> 20;
                return Err(Stop::Damaged(format!(
                    "{UNRECOGNISED} of at most {limit_mib} MiB"
                )));
            }
            let frames = raw_frames(&bytes).ok_or_else(|| Stop::Damaged(UNRECOGNISED.into()))?;
            Ok(Self::Raw(frames.into_iter()))
        }
    }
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

/// One thing of any kind, or certificates one after another.
fn raw_frames(bytes: &[u8]) -> Option<Vec<Frame>> {
    let (mut frames, mut reader, mut rest) = (Vec::new(), Reader::new(bytes), bytes);
    while let Ok(certificate) = Certificate::delimit(&mut reader) {
        frames.push(
            Layers::from(Body::Certificate(certificate.to_vec())).into_frame(certificate.len()),
        );
        rest = reader.rest();
    }
    // An editor may have added a line end.
    if frames.is_empty() || !rest.trim_ascii().is_empty() {
        let stray = || (!frames.is_empty()).then(|| Body::Certificate(rest.to_vec()).into());
        frames.push(network::stored(rest).or_else(stray)?.into_frame(rest.len()));
    }
    Some(frames)
}

impl Oddities {
    fn frame(&mut self, record: &Record<'_>) -> Frame {
        let layers = link::decode(record.link_type, record.bytes).unwrap_or_else(|| {
            self.unknown_link_type = Some(record.link_type);
            Layers::other("unknown link type")
        });
        let time = record
            .unix_us
            .map(Time64::from_unix_micros)
            .filter(|time| time.0 > 0);
        if !matches!(layers.body, Body::Other(_)) {
            self.snapped += u64::from(record.original_len as usize > record.bytes.len());
            self.undated += u64::from(record.unix_us.is_some() && time.is_none());
        }
        Frame {
            time,
            ..layers.into_frame(record.bytes.len())
        }
    }
}
