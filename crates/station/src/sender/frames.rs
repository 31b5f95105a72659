//! Fitting a message, its pieces and its requests into frames under the limit.

use alloc::vec::Vec;

use postroad_wire::trailer::{
    self, ENTRY_HEADER_LEN, Entry, HEADER_LEN, PIECE_OVERHEAD, Split, Subject,
};

use crate::split::{OwnedPiece, Rooms};

pub(super) struct Frames {
    limit: usize,
    frames: Vec<Frame>,
}

#[derive(Clone, Default)]
struct Frame {
    /// Empty in a continuation frame.
    message: Vec<u8>,
    pieces: Vec<OwnedPiece>,
    requests: Vec<Subject>,
}

impl Frame {
    /// The bytes left for further entries.
    fn free(&self, limit: usize) -> usize {
        let entries: usize = self.entries().map(|entry| entry.encoded_len()).sum();
        limit.saturating_sub(self.message.len() + HEADER_LEN + entries)
    }

    fn room_for_piece(&self, limit: usize) -> usize {
        self.free(limit).saturating_sub(PIECE_OVERHEAD)
    }

    fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let requests = (!self.requests.is_empty()).then_some(Entry::Request(&self.requests));
        self.pieces
            .iter()
            .map(|piece| Entry::Piece(piece.as_piece()))
            .chain(requests)
    }
}

impl Frames {
    /// No frames yet: all will be continuation frames.
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            frames: Vec::new(),
        }
    }

    /// Starts with a message that is within the limit.
    pub fn with_message(limit: usize, message: Vec<u8>) -> Self {
        Self {
            limit,
            frames: alloc::vec![Frame {
                message,
                ..Frame::default()
            }],
        }
    }

    pub fn count(&self) -> usize {
        self.frames.len()
    }

    /// The room for a piece in the first frame, and in a new one.
    pub fn rooms(&self) -> Rooms {
        Rooms {
            first: self
                .frames
                .first()
                .map_or(0, |frame| frame.room_for_piece(self.limit)),
            further: Frame::default().room_for_piece(self.limit),
        }
    }

    /// Puts a piece into the first frame with room. No frame gets two pieces of a coded object,
    /// or one loss would take both.
    pub fn place(&mut self, piece: OwnedPiece) {
        let suits = |frame: &&mut Frame| {
            frame.room_for_piece(self.limit) >= piece.data.len()
                && !frame
                    .pieces
                    .iter()
                    .any(|other| other.object == piece.object && other.object.split == Split::Coded)
        };
        match self.frames.iter_mut().find(suits) {
            Some(frame) => frame.pieces.push(piece),
            None => self.frames.push(Frame {
                pieces: alloc::vec![piece],
                ..Frame::default()
            }),
        }
    }

    /// Sends the one frame so far once for each piece, which must fit in it.
    pub fn repeat_with(&mut self, pieces: impl Iterator<Item = OwnedPiece>) {
        let template = self.frames.pop().unwrap_or_default();
        self.frames.extend(pieces.map(|piece| {
            let mut frame = template.clone();
            frame.pieces.push(piece);
            frame
        }));
    }

    /// Lets `choose` pick as many requests as the roomiest frame can hold. Requests are never
    /// worth a frame of their own.
    pub fn request(&mut self, choose: impl FnOnce(usize) -> Vec<Subject>) {
        let limit = self.limit;
        if let Some(frame) = self
            .frames
            .iter_mut()
            .rev()
            .max_by_key(|frame| frame.free(limit))
        {
            let room = frame.free(limit).saturating_sub(ENTRY_HEADER_LEN);
            frame.requests = choose(room / size_of::<Subject>());
        }
    }

    pub fn finish(self) -> Vec<Vec<u8>> {
        let encode = |mut frame: Frame| {
            let mut bytes = core::mem::take(&mut frame.message);
            trailer::append(&mut bytes, &frame.entries().collect::<Vec<_>>());
            bytes
        };
        self.frames.into_iter().map(encode).collect()
    }
}
