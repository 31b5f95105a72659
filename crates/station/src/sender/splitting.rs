//! Which frames a signed message and its co-signature take.

use alloc::vec::Vec;

use postroad_wire::Algorithm;
use postroad_wire::trailer::{self, Entry, HEADER_LEN, ObjectKind, Split, Subject, Tagged};

use super::config::{SendError, SenderConfig};
use super::frames::Frames;
use crate::split::structured::Layout;
use crate::split::{Cut, Rooms, own_subject};

pub(super) struct Signed {
    pub message: Vec<u8>,
    /// That of the standard signature, which ends the message.
    pub algorithm: Algorithm,
    pub co_signature: Option<(Subject, Vec<u8>)>,
    /// Never beside a co-signature, and only if [`has_room_for_tag`].
    pub tag: Option<Tagged>,
}

pub(super) fn into_frames(signed: Signed, config: &SenderConfig) -> Result<Frames, SendError> {
    let Signed {
        message,
        algorithm,
        co_signature,
        tag,
    } = signed;
    if message.len() <= config.mtu {
        let len = message.len();
        let mut frames = Frames::with_message(config.mtu, message, tag);
        if let Some((subject, signature)) = co_signature {
            add_signature(
                &mut frames,
                ObjectKind::CoSignature,
                subject,
                signature,
                len,
                config,
            )?;
        }
        return Ok(frames);
    }
    let is_structured = config.split == Split::Structured
        && Layout::of_signature(algorithm.signature_len()).is_some();
    if algorithm.is_post_quantum() && (is_structured || config.repeat_message) {
        return head_and_signature(message, algorithm, config);
    }
    // Splitting message and co-signature as one object lets repair pieces mend either.
    let mut whole = message;
    if let Some(tag) = tag {
        trailer::append(&mut whole, &[Entry::Tagged(tag)]);
    } else if let Some((subject, signature)) = co_signature {
        let rooms = Rooms::all(signature.len());
        let cut = cut(
            ObjectKind::CoSignature,
            subject,
            signature,
            Split::Plain,
            rooms,
            config,
        )?;
        trailer::append(&mut whole, &[Entry::Piece(cut.nth_piece(0).as_piece())]);
    }
    in_pieces(
        ObjectKind::Message,
        whole,
        config.redundancy_percent,
        config,
    )
}

/// Today's receivers cannot rebuild a message, so one that fits a frame is never split for its tag.
pub(super) fn has_room_for_tag(message_len: usize, tag: Tagged, config: &SenderConfig) -> bool {
    message_len > config.mtu
        || message_len + HEADER_LEN + Entry::Tagged(tag).encoded_len() <= config.mtu
}

/// A `pure` message whose signature is cut apart from the rest.
fn head_and_signature(
    mut head: Vec<u8>,
    algorithm: Algorithm,
    config: &SenderConfig,
) -> Result<Frames, SendError> {
    let signature = head.split_off(head.len() - algorithm.signature_len());
    let subject = own_subject(&head);
    let len = head.len();
    let mut frames = in_pieces(ObjectKind::MessageHead, head, 0, config)?;
    add_signature(
        &mut frames,
        ObjectKind::MessageSignature,
        subject,
        signature,
        len,
        config,
    )?;
    Ok(frames)
}

fn in_pieces(
    kind: ObjectKind,
    object: Vec<u8>,
    redundancy: u16,
    config: &SenderConfig,
) -> Result<Frames, SendError> {
    let mut frames = Frames::new(config.mtu);
    let cut = cut(
        kind,
        own_subject(&object),
        object,
        config.split,
        frames.rooms(),
        config,
    )?;
    cut.pieces(redundancy).for_each(|piece| frames.place(piece));
    Ok(frames)
}

fn add_signature(
    frames: &mut Frames,
    kind: ObjectKind,
    subject: Subject,
    signature: Vec<u8>,
    message_len: usize,
    config: &SenderConfig,
) -> Result<(), SendError> {
    let rooms = frames.rooms();
    // A head that needs several frames by itself, with a large ticket in it, cannot be repeated.
    if config.repeat_message && frames.count() == 1 {
        if let Some(cut) = Cut::new(
            kind,
            subject,
            signature.clone(),
            config.split,
            Rooms::all(rooms.first),
        ) {
            frames.repeat_with(cut.pieces(config.redundancy_percent));
            return Ok(());
        } else if kind == ObjectKind::CoSignature {
            return Err(SendError::NoRoomToRepeat {
                len: message_len,
                mtu: config.mtu,
            });
        }
    }
    // Repair pieces are of no use to a signature that is lost only together with its message.
    let redundancy = if signature.len() <= rooms.first {
        0
    } else {
        config.redundancy_percent
    };
    let cut = cut(kind, subject, signature, config.split, rooms, config)?;
    cut.pieces(redundancy).for_each(|piece| frames.place(piece));
    Ok(())
}

fn cut(
    kind: ObjectKind,
    subject: Subject,
    object: Vec<u8>,
    split: Split,
    rooms: Rooms,
    config: &SenderConfig,
) -> Result<Cut, SendError> {
    let too_large = SendError::TooLarge {
        what: kind.name(),
        len: object.len(),
        mtu: config.mtu,
    };
    Cut::new(kind, subject, object, split, rooms).ok_or(too_large)
}
