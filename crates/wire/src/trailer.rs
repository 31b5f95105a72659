//! The trailer: post-quantum bytes that follow a standard message, or fill a continuation frame.
//!
//! Nothing in a trailer is authenticated until the object that it helps to rebuild verifies.

use alloc::vec::Vec;
use core::fmt;

/// Opens every trailer. A secured message starts with 3, so the two cannot be confused.
pub const MARKER: [u8; 2] = *b"PQ";
/// The only version so far.
pub const VERSION: u8 = 1;
/// Marker, version and length.
pub const HEADER_LEN: usize = 5;
/// An entry's type and length.
pub const ENTRY_HEADER_LEN: usize = 3;
/// All that a piece takes besides its data.
pub const PIECE_OVERHEAD: usize = 20;
/// The length field of an object has 16 bits.
pub const MAX_OBJECT_LEN: usize = u16::MAX as usize;

const PIECE: u8 = 1;
const REQUEST: u8 = 2;

/// The first bytes of a hash that say which certificate or message an object belongs to.
pub type Subject = [u8; 8];

/// A trailer whose entries are known to lie within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trailer<'a> {
    entries: &'a [u8],
}

impl<'a> Trailer<'a> {
    /// Reads the trailer at the start of `bytes`. Bytes without the marker are no trailer, and
    /// bytes after its stated length are ignored: link layers pad.
    pub fn read(bytes: &'a [u8]) -> Result<Option<Self>, TrailerError> {
        let Some(rest) = bytes.strip_prefix(&MARKER) else {
            return Ok(None);
        };
        let (&[version, high, low], rest) =
            rest.split_first_chunk().ok_or(TrailerError::CutShort)?;
        if version != VERSION {
            return Err(TrailerError::Version(version));
        }
        let len = usize::from(u16::from_be_bytes([high, low]));
        let entries = rest.get(..len).ok_or(TrailerError::CutShort)?;
        let mut unread = entries;
        while !unread.is_empty() {
            (_, _, unread) = split_entry(unread).ok_or(TrailerError::EntryOverruns)?;
        }
        Ok(Some(Self { entries }))
    }

    /// The bytes that the trailer takes in its frame.
    pub fn encoded_len(&self) -> usize {
        HEADER_LEN + self.entries.len()
    }

    /// The entries, in the order sent.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let mut unread = self.entries;
        core::iter::from_fn(move || {
            let (entry_type, body, rest) = split_entry(unread)?;
            unread = rest;
            let known = match entry_type {
                PIECE => Piece::read(body).map(Entry::Piece),
                REQUEST => match body.as_chunks() {
                    (subjects, []) => Some(Entry::Request(subjects)),
                    _ => None,
                },
                _ => None,
            };
            Some(known.unwrap_or(Entry::Unknown { entry_type, body }))
        })
    }

    /// The entries that are pieces.
    pub fn pieces(&self) -> impl Iterator<Item = Piece<'a>> + use<'a> {
        self.entries().filter_map(|entry| match entry {
            Entry::Piece(piece) => Some(piece),
            _ => None,
        })
    }
}

/// Whether a frame is a trailer alone.
pub fn is_continuation(frame: &[u8]) -> bool {
    frame.starts_with(&MARKER)
}

/// Appends a trailer to `frame`, or nothing if there are no entries.
///
/// # Panics
///
/// If the entries take more than 65,535 bytes together.
pub fn append(frame: &mut Vec<u8>, entries: &[Entry<'_>]) {
    if entries.is_empty() {
        return;
    }
    let length_field = |len: usize| {
        u16::try_from(len)
            .expect("entries fit a trailer")
            .to_be_bytes()
    };
    let len: usize = entries.iter().map(Entry::encoded_len).sum();
    frame.reserve(HEADER_LEN + len);
    frame.extend(MARKER);
    frame.push(VERSION);
    frame.extend(length_field(len));
    for entry in entries {
        frame.push(match entry {
            Entry::Piece(_) => PIECE,
            Entry::Request(_) => REQUEST,
            Entry::Unknown { entry_type, .. } => *entry_type,
        });
        frame.extend(length_field(entry.encoded_len() - ENTRY_HEADER_LEN));
        match entry {
            Entry::Piece(piece) => piece.write(frame),
            Entry::Request(subjects) => frame.extend(subjects.as_flattened()),
            Entry::Unknown { body, .. } => frame.extend(*body),
        }
    }
}

fn split_entry(bytes: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    let (&[entry_type, high, low], rest) = bytes.split_first_chunk()?;
    let (body, rest) = rest.split_at_checked(u16::from_be_bytes([high, low]).into())?;
    Some((entry_type, body, rest))
}

/// Why bytes that start with the marker are not a trailer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrailerError {
    /// The frame ends before the trailer does.
    CutShort,
    /// A version that this release does not know.
    Version(u8),
    /// An entry's length points beyond the trailer.
    EntryOverruns,
}

impl fmt::Display for TrailerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CutShort => f.write_str("the frame ends inside its trailer"),
            Self::Version(version) => write!(
                f,
                "the trailer has version {version}, and this release reads version {VERSION}"
            ),
            Self::EntryOverruns => f.write_str("an entry runs past the end of its trailer"),
        }
    }
}

impl core::error::Error for TrailerError {}

/// One item of a trailer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry<'a> {
    /// Part of an object, or all of it.
    Piece(Piece<'a>),
    /// Asks for the attestations of the certificates with these HashedId8s.
    Request(&'a [Subject]),
    /// An entry that this release cannot read, and skips.
    Unknown { entry_type: u8, body: &'a [u8] },
}

impl Entry<'_> {
    /// The bytes that the entry takes in its trailer.
    pub fn encoded_len(&self) -> usize {
        match self {
            Self::Piece(piece) => PIECE_OVERHEAD + piece.data.len(),
            Self::Request(subjects) => ENTRY_HEADER_LEN + size_of_val(*subjects),
            Self::Unknown { body, .. } => ENTRY_HEADER_LEN + body.len(),
        }
    }
}

/// Part of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    pub object: ObjectName,
    pub index: u8,
    pub data: &'a [u8],
}

impl<'a> Piece<'a> {
    fn read(body: &'a [u8]) -> Option<Self> {
        let (&form, rest) = body.split_first()?;
        let (&subject, rest) = rest.split_first_chunk()?;
        let (&check, rest) = rest.split_first_chunk()?;
        let (&len, rest) = rest.split_first_chunk()?;
        let (&piece_len, rest) = rest.split_first_chunk()?;
        let (&index, data) = rest.split_first()?;
        let object = ObjectName {
            kind: *ObjectKind::ALL
                .iter()
                .find(|kind| **kind as u8 == form >> 4)?,
            subject,
            check,
            len: u16::from_be_bytes(len),
            split: *Split::ALL
                .iter()
                .find(|split| **split as u8 == form & 0x0f)?,
            piece_len: u16::from_be_bytes(piece_len),
        };
        Some(Self {
            object,
            index,
            data,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        let object = &self.object;
        out.push((object.kind as u8) << 4 | object.split as u8);
        out.extend(object.subject);
        out.extend(object.check);
        out.extend(object.len.to_be_bytes());
        out.extend(object.piece_len.to_be_bytes());
        out.push(self.index);
        out.extend(self.data);
    }
}

/// What all pieces of one object have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectName {
    pub kind: ObjectKind,
    pub subject: Subject,
    /// The start of the object's SHA-256. It keeps rival objects apart, and proves nothing.
    pub check: [u8; 3],
    /// The length of the whole object.
    pub len: u16,
    pub split: Split,
    /// The length of a full piece.
    pub piece_len: u16,
}

/// What an object is, which also says what its subject is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObjectKind {
    /// The subject is the attested certificate's HashedId8.
    Attestation = 1,
    /// The subject of this and all further kinds is the start of the message's id.
    CoSignature = 2,
    /// The co-signature of a revocation or trust list.
    ListSignature = 3,
    /// A whole frame that is over the limit.
    Message = 4,
    /// A `pure` message without the bytes of its signature.
    MessageHead = 5,
    /// The bytes that end a [`Self::MessageHead`].
    MessageSignature = 6,
}

impl ObjectKind {
    const ALL: [Self; 6] = [
        Self::Attestation,
        Self::CoSignature,
        Self::ListSignature,
        Self::Message,
        Self::MessageHead,
        Self::MessageSignature,
    ];

    /// The name that people see.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Attestation => "attestation",
            Self::CoSignature => "co-signature",
            Self::ListSignature => "list co-signature",
            Self::Message => "message",
            Self::MessageHead => "message head",
            Self::MessageSignature => "message signature",
        }
    }
}

/// How an object is cut into pieces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Split {
    /// Equal blocks, all of which are needed.
    Plain = 0,
    /// An ML-DSA signature cut between its polynomials, to be verified as they arrive.
    Structured = 1,
    /// Reed-Solomon: any sufficient number of pieces rebuilds the object.
    #[default]
    Coded = 2,
}

impl Split {
    /// Every split.
    pub const ALL: [Self; 3] = [Self::Plain, Self::Structured, Self::Coded];

    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Structured => "structured",
            Self::Coded => "coded",
        }
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl core::str::FromStr for Split {
    type Err = UnknownSplit;

    fn from_str(name: &str) -> Result<Self, UnknownSplit> {
        let named = |split: &Self| split.name().eq_ignore_ascii_case(name.trim());
        Self::ALL.into_iter().find(named).ok_or(UnknownSplit)
    }
}

/// A name that is not that of a [`Split`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownSplit;

impl fmt::Display for UnknownSplit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the splits are plain, structured and coded")
    }
}

impl core::error::Error for UnknownSplit {}

#[cfg(test)]
mod tests {
    use super::*;

    /// The example in docs/protocol.md.
    const SAMPLE: [u8; 38] = [
        0x50, 0x51, 1, 0, 33, // header
        1, 0, 19, 0x12, 1, 2, 3, 4, 5, 6, 7, 8, 0xaa, 0xbb, 0xcc, 0, 5, 0, 3, 1, 0xde,
        0xad, //
        2, 0, 8, 9, 9, 9, 9, 9, 9, 9, 9,
    ];

    fn sample_entries() -> [Entry<'static>; 2] {
        let object = ObjectName {
            kind: ObjectKind::Attestation,
            subject: [1, 2, 3, 4, 5, 6, 7, 8],
            check: [0xaa, 0xbb, 0xcc],
            len: 5,
            split: Split::Coded,
            piece_len: 3,
        };
        let piece = Piece {
            object,
            index: 1,
            data: &[0xde, 0xad],
        };
        [Entry::Piece(piece), Entry::Request(&[[9; 8]])]
    }

    #[test]
    fn version_1_reads_and_writes_as_documented() {
        let mut written = Vec::new();
        append(&mut written, &sample_entries());
        assert_eq!(written, SAMPLE);
        written.extend([0, 0, 0]);
        let trailer = Trailer::read(&written).unwrap().unwrap();
        assert!(trailer.entries().eq(sample_entries()));
        assert_eq!(trailer.encoded_len(), SAMPLE.len());
    }

    #[test]
    fn unknown_entries_and_kinds_are_skipped() {
        for (at, value) in [(5, 77), (8, 0xf2), (8, 0x1f)] {
            let mut bytes = SAMPLE;
            bytes[at] = value;
            let entries: Vec<_> = Trailer::read(&bytes).unwrap().unwrap().entries().collect();
            assert!(matches!(
                entries[..],
                [Entry::Unknown { .. }, Entry::Request(_)]
            ));
        }
    }

    #[test]
    fn damage_is_named() {
        assert_eq!(Trailer::read(&[0, 0, 0, 0]), Ok(None));
        for len in 2..SAMPLE.len() {
            assert_eq!(Trailer::read(&SAMPLE[..len]), Err(TrailerError::CutShort));
        }
        let changed = |at: usize, value| {
            let mut bytes = SAMPLE;
            bytes[at] = value;
            Trailer::read(&bytes).unwrap_err()
        };
        assert_eq!(changed(2, 2), TrailerError::Version(2));
        assert_eq!(changed(7, 200), TrailerError::EntryOverruns);
    }
}
