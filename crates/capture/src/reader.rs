//! Streams the frames of a file of any format, and keeps account of what was not read.

mod source;

use crate::fragments::Fragments;
use crate::frame::{Body, Frame, sent_by};
use crate::link::{self, Depth};
use crate::record::{Entry, Stop};
use crate::unread::Unread;
use postroad_files::FileError;
use source::{RecordWarnings, Source};
use std::collections::VecDeque;
use std::io::Read;
use std::path::{Path, PathBuf};

const UNRECOGNISED: &str = "not a pcap or pcapng capture, a US DOT log, hex lines or a dump of V2X traffic, \
                            or a V2X message, certificate, attestation or list";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Pcap,
    Pcapng,
    ObuLog,
    OdeJson,
    HexLines,
    Raw,
}

impl Format {
    /// As `inspect --json` has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pcap => "pcap",
            Self::Pcapng => "pcapng",
            Self::ObuLog => "obu-log",
            Self::OdeJson => "ode-json",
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
    /// The further packets of the last entry.
    pending: VecDeque<Frame>,
    fragments: Fragments,
    frames: u64,
    ended: bool,
    cut_off: bool,
    record_warnings: RecordWarnings,
    /// V2X frames that are stamped before 2004.
    undated: u64,
    expects_clock_offset: bool,
    unread: Unread,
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
            Stop::Unrecognised(kind) => unrecognised(&path, kind),
            Stop::Io(error) => FileError::reading(&path, &error),
        })?;
        Ok(Self {
            path,
            source,
            pending: VecDeque::new(),
            fragments: Fragments::default(),
            frames: 0,
            ended: false,
            cut_off: false,
            record_warnings: RecordWarnings::default(),
            undated: 0,
            expects_clock_offset: false,
            unread: Unread::default(),
        })
    }

    pub fn format(&self) -> Format {
        match self.source {
            Source::Pcap(_) => Format::Pcap,
            Source::Pcapng(_) => Format::Pcapng,
            Source::ObuLog(_) => Format::ObuLog,
            Source::OdeJson(_) => Format::OdeJson,
            Source::Hex(_) => Format::HexLines,
            Source::Raw(_) => Format::Raw,
        }
    }

    /// The caller will [correct each time](Frame::set_clock_offset), so those of an unset clock are not lost.
    pub(crate) fn expect_clock_offset(&mut self) {
        self.expects_clock_offset = true;
    }

    /// What was passed over so far: other traffic, and bytes around V2X packets.
    pub fn unread(&self) -> Unread {
        let mut unread = self.unread.clone();
        self.fragments.count_waiting(&mut unread);
        if let Source::Hex(hex) = &self.source {
            unread.extend(&hex.lines.unread);
        }
        unread
    }

    /// What the user should know about the frames read so far.
    pub fn warnings(&self) -> Vec<FileError> {
        let mut warnings = Vec::new();
        let mut cut_off = self.cut_off;
        let mut incomplete_stamps = 0;
        let mut bare_messages = 0;
        match &self.source {
            Source::Hex(hex) if self.frames > 0 => {
                cut_off |= hex.lines.cut_off;
                incomplete_stamps = hex.lines.incomplete_stamps;
                let title =
                    |&line| FileError::at_line(&self.path, line, "not hex, so taken as a title");
                warnings.extend(hex.lines.titles.iter().map(title));
            }
            Source::OdeJson(records) => bare_messages = records.bare_messages,
            _ => {}
        }
        let mut warn = |message: String| warnings.push(FileError::new(&self.path, message));
        if cut_off {
            warn(format!(
                "cut off in the middle; frames read before that: {}",
                self.frames
            ));
        }
        if let Some(kind) = self.record_warnings.unknown_link_type {
            warn(format!(
                "frames of link type {kind} cannot be read, and were passed over"
            ));
        }
        let snapped = self.record_warnings.snapped;
        if snapped > 0 {
            warn(format!(
                "frames of which only the start was captured: {snapped}; capture with a larger snap length"
            ));
        }
        let undated = self.undated;
        if undated > 0 && !self.expects_clock_offset {
            warn(format!(
                "frames stamped before 2004, whose timestamps were ignored: {undated}"
            ));
        }
        if incomplete_stamps > 0 {
            warn(format!(
                "lines whose timestamp gives no certain date, and was ignored: {incomplete_stamps}; \
                 write times as in 2026-12-01T12:00:00Z, or as Unix times"
            ));
        }
        if bare_messages > 0 {
            warn(format!(
                "records whose message has no IEEE 1609.2 header: {bare_messages}; \
                 the ODE takes signatures off, so they may have been signed on the air"
            ));
        }
        warnings
    }

    /// Replaces a fragment by what its datagram holds, if it completes that.
    fn join_fragments(&mut self, entry: &mut Entry) {
        let [packet] = &mut entry.packets[..] else {
            return;
        };
        let Some(fragment) = packet.fragment.take() else {
            return;
        };
        let protocol = fragment.datagram.protocol;
        match self
            .fragments
            .add(*fragment, entry.unix_us, &mut self.unread)
        {
            Some(whole) => {
                entry.packets =
                    sent_by(link::transport(protocol, &whole, Depth::TOP), packet.source);
                entry.len = whole.len();
            }
            None => packet.body = Body::Fragment,
        }
    }

    fn add_frames(&mut self, mut entry: Entry) {
        self.join_fragments(&mut entry);
        let is_alone = entry.packets.len() == 1;
        let numbers_as_wireshark = matches!(self.format(), Format::Pcap | Format::Pcapng);
        for (index, packet) in entry.packets.into_iter().enumerate() {
            self.frames += u64::from(index == 0 || !numbers_as_wireshark);
            let len = if is_alone { entry.len } else { packet.len };
            let mut frame = Frame {
                number: self.frames,
                line: entry.line,
                stamp_us: entry.unix_us,
                ..packet.into_frame(len)
            };
            frame.set_clock_offset(0);
            let is_v2x = !matches!(frame.body, Body::Other(_) | Body::Fragment);
            self.undated += u64::from(is_v2x && frame.stamp_us.is_some() && frame.time.is_none());
            self.pending.push_back(frame);
        }
    }

    fn error(&mut self, stop: Stop) -> Option<FileError> {
        Some(match (stop, &self.source) {
            (Stop::CutOff, _) => {
                self.cut_off = true;
                return None;
            }
            (Stop::Io(error), _) => FileError::reading(&self.path, &error),
            (Stop::Unrecognised(kind), _) => unrecognised(&self.path, kind),
            (Stop::Damaged(how), Source::Hex(hex)) => {
                FileError::at_line(&self.path, hex.lines.line(), how)
            }
            (Stop::Damaged(how), Source::OdeJson(records)) => {
                FileError::at_line(&self.path, records.line, how)
            }
            (Stop::Damaged(how), _) => FileError::new(
                &self.path,
                format!("cannot be read from frame {} on: {how}", self.frames + 1),
            ),
        })
    }
}

fn unrecognised(path: &Path, kind: Option<&str>) -> FileError {
    match kind {
        Some(kind) => FileError::new(path, format!("{UNRECOGNISED}: it seems to be {kind}")),
        None => FileError::new(path, UNRECOGNISED),
    }
}

impl Iterator for Capture {
    type Item = Result<Frame, FileError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.pending.is_empty() && !self.ended {
            match self.source.next(&mut self.record_warnings) {
                Ok(Some(entry)) => self.add_frames(entry),
                Ok(None) => self.ended = true,
                Err(stop) => {
                    self.ended = true;
                    return self.error(stop).map(Err);
                }
            }
        }
        let frame = self.pending.pop_front()?;
        self.unread.add_frame(&frame);
        Some(Ok(frame))
    }
}
