//! Cutting objects into pieces, and putting them together again.

mod assembly;
mod coded;
mod cut;
mod entry;
mod pool;
mod reassembler;
pub(crate) mod structured;

use core::ops::Range;

use postroad_crypto::hash::sha256;
use postroad_wire::trailer::{ObjectKind, ObjectName, Split, Subject, Trailer, TrailerError};

pub(crate) use cut::{Cut, OwnedPiece, Rooms};
pub(crate) use entry::Progress;
pub(crate) use pool::{Budget, Pool};
pub use reassembler::Reassembler;

/// A piece's index is one byte, and the code's field has as many elements.
const INDICES: usize = 256;

/// How many pieces an object has and what each holds. Sender and receiver derive it from the name.
#[derive(Clone, Copy, Debug)]
struct Geometry {
    len: usize,
    piece_len: usize,
    /// The pieces that it takes to rebuild the object.
    needed: usize,
    split: Split,
    /// Set when the split is structured.
    layout: Option<structured::Layout>,
}

impl Geometry {
    /// `None` if no sender could have cut an object this way.
    fn of(name: &ObjectName) -> Option<Self> {
        let len = usize::from(name.len);
        let piece_len = usize::from(name.piece_len);
        let layout = match name.split {
            Split::Structured => Some(structured::Layout::of(name.kind, len)?),
            _ => None,
        };
        let divided = layout.map_or(len, |layout| layout.polynomials_len());
        let whole_polynomials =
            layout.is_none_or(|layout| piece_len % layout.polynomial_len() == 0);
        if !(1..=divided).contains(&piece_len) || !whole_polynomials {
            return None;
        }
        let needed = divided.div_ceil(piece_len);
        (needed <= INDICES).then_some(Self {
            len,
            piece_len,
            needed,
            split: name.split,
            layout,
        })
    }

    /// The part of the object, or of its polynomials, that a piece other than a repair piece holds.
    fn block(&self, index: u8) -> Option<Range<usize>> {
        let divided = self
            .layout
            .map_or(self.len, |layout| layout.polynomials_len());
        let start = usize::from(index) * self.piece_len;
        (start < divided).then(|| start..divided.min(start + self.piece_len))
    }

    /// The length of a piece's data, or `None` if the object has no such piece.
    fn data_len(&self, index: u8) -> Option<usize> {
        match (self.block(index), self.layout) {
            (Some(block), Some(layout)) if index == 0 => Some(layout.head_len() + block.len()),
            (Some(block), _) => Some(block.len()),
            (None, _) => (self.split == Split::Coded).then_some(self.piece_len),
        }
    }
}

/// A damaged trailer counts as none, since anyone can damage one. One of an unknown version is an
/// error with that version, as a newer release could have used it.
pub(crate) fn read_trailer(bytes: &[u8]) -> Result<Option<Trailer<'_>>, u8> {
    match Trailer::read(bytes) {
        Err(TrailerError::Version(version)) => Err(version),
        read => Ok(read.ok().flatten()),
    }
}

/// The subject of a message that travels in pieces: the start of its own hash.
pub(crate) fn own_subject(object: &[u8]) -> Subject {
    prefix(&sha256(&[object]))
}

/// Whether an object has the hash that its name announced.
pub(crate) fn matches_name(object: &[u8], name: &ObjectName) -> bool {
    let hash = sha256(&[object]);
    let names_itself = matches!(name.kind, ObjectKind::Message | ObjectKind::MessageHead);
    hash.starts_with(&name.check) && (!names_itself || hash.starts_with(&name.subject))
}

pub(crate) fn prefix<const N: usize>(hash: &[u8; 32]) -> [u8; N] {
    core::array::from_fn(|at| hash[at])
}
