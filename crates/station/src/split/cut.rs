//! The sender's half: choosing a piece length, and making pieces.

use alloc::vec::Vec;

use postroad_crypto::hash::sha256;
use postroad_wire::trailer::{ObjectKind, ObjectName, Piece, Split, Subject};

use super::{Geometry, INDICES, coded, prefix, structured::Layout};

/// An object that is ready to be sent piece by piece.
#[derive(Clone, Debug)]
pub(crate) struct Cut {
    name: ObjectName,
    geometry: Geometry,
    object: Vec<u8>,
}

/// The data that a piece can hold in the frame at hand, and in each further one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rooms {
    pub first: usize,
    pub further: usize,
}

impl Rooms {
    pub fn all(room: usize) -> Self {
        Self {
            first: room,
            further: room,
        }
    }

    /// The shortest piece that gets `len` bytes into the fewest frames. Only the last piece is
    /// shorter than the rest, so that is the one to ride in the first frame.
    fn piece_len(self, len: usize) -> Option<usize> {
        if len <= self.first {
            return Some(len);
        }
        let rest = len - self.first;
        let further_frames = (self.further > 0).then(|| rest.div_ceil(self.further))?;
        Some(match further_frames * self.further >= len {
            true => len.div_ceil(further_frames),
            false => len
                .div_ceil(further_frames + 1)
                .max(rest.div_ceil(further_frames)),
        })
    }
}

impl Cut {
    /// `None` if the object is too long, or the rooms too small, for the piece header to express.
    /// An object that cannot be structured in these rooms is cut plainly.
    pub fn new(
        kind: ObjectKind,
        subject: Subject,
        object: Vec<u8>,
        split: Split,
        rooms: Rooms,
    ) -> Option<Self> {
        let structured = match Layout::of(kind, object.len()) {
            Some(layout) if split == Split::Structured => layout.piece_len(rooms.further),
            _ => None,
        };
        let (split, piece_len) = match (structured, split) {
            (Some(piece_len), _) => (split, piece_len),
            (None, Split::Structured) => (Split::Plain, rooms.piece_len(object.len())?),
            (None, _) => (split, rooms.piece_len(object.len())?),
        };
        let name = ObjectName {
            kind,
            subject,
            check: prefix(&sha256(&[&object])),
            len: object.len().try_into().ok()?,
            split,
            piece_len: piece_len.try_into().ok()?,
        };
        Some(Self {
            name,
            geometry: Geometry::of(&name)?,
            object,
        })
    }

    /// The pieces that it takes to rebuild the object.
    pub fn needed(&self) -> usize {
        self.geometry.needed
    }

    /// The `count`th piece of an endless sequence. A coded object repeats none for 256 pieces.
    pub fn nth_piece(&self, count: usize) -> OwnedPiece {
        let repairs = self.name.split == Split::Coded && self.needed() > 1;
        let index = (count % if repairs { INDICES } else { self.needed() }) as u8;
        let data = match (self.geometry.block(index), self.geometry.layout) {
            (Some(block), Some(layout)) => layout.block(&self.object, block),
            (Some(block), None) => self.object[block].to_vec(),
            (None, _) => coded::repair_piece(&self.object, self.geometry.piece_len, index),
        };
        OwnedPiece {
            object: self.name,
            index,
            data,
        }
    }

    /// All needed pieces and, if coded, `redundancy_percent` more, rounded up.
    pub fn pieces(&self, redundancy_percent: u16) -> impl Iterator<Item = OwnedPiece> {
        let repairs = match self.name.split {
            Split::Coded => (self.needed() * usize::from(redundancy_percent)).div_ceil(100),
            _ => 0,
        };
        (0..INDICES.min(self.needed() + repairs)).map(|count| self.nth_piece(count))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct OwnedPiece {
    pub object: ObjectName,
    pub index: u8,
    pub data: Vec<u8>,
}

impl OwnedPiece {
    pub fn as_piece(&self) -> Piece<'_> {
        Piece {
            object: self.object,
            index: self.index,
            data: &self.data,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_fill_the_fewest_frames() {
        for len in (1..5000).step_by(7) {
            for first in [0, 1, 350, 1171, 1403] {
                let further = 1403;
                let piece_len = Rooms { first, further }.piece_len(len).unwrap();
                let count = len.div_ceil(piece_len);
                let last = (len - 1) % piece_len + 1;
                let further_frames = count - usize::from(last <= first);
                assert!(piece_len <= further);
                assert_eq!(further_frames, len.saturating_sub(first).div_ceil(further));
            }
        }
    }
}
