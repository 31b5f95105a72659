//! Where each entry of a trailer goes.

use alloc::vec::Vec;

use postroad_wire::trailer::{Entry, ObjectKind, Piece, Subject, Trailer};
use postroad_wire::{HashedId8, Ieee1609Dot2Data};

use super::Receiver;
use super::messages::Arrival;
use crate::split::{Progress, Standing, read_trailer};
use crate::trust::Handle;

impl Receiver {
    /// As [`read_trailer`], but today's receivers see none.
    pub(super) fn read_trailer<'a>(&self, bytes: &'a [u8]) -> Result<Option<Trailer<'a>>, u8> {
        match self.policy.legacy {
            true => Ok(None),
            false => read_trailer(bytes),
        }
    }

    /// A rebuilt message `is_nested`: its trailer cannot hold pieces of further messages.
    pub(super) fn use_trailer(&mut self, trailer: Trailer<'_>, arrival: Arrival, is_nested: bool) {
        for entry in trailer.entries() {
            match entry {
                Entry::Request(subjects) => subjects.iter().for_each(|subject| {
                    if let Some(offer) = self.hints.exact_offer(HashedId8(*subject)) {
                        (offer.attestation_wanted, offer.attestation_heard) = (true, false);
                    }
                }),
                Entry::Piece(piece) => match piece.object.kind {
                    ObjectKind::Attestation => self.attestation_piece(&piece, arrival),
                    ObjectKind::CoSignature => self.co_signature_piece(&piece, arrival),
                    ObjectKind::ListSignature => {}
                    _ if is_nested => {}
                    _ => self.message_piece(&piece, arrival),
                },
                Entry::Unknown { .. } => {}
            }
        }
    }

    fn attestation_piece(&mut self, piece: &Piece<'_>, arrival: Arrival) {
        let id = HashedId8(piece.object.subject);
        self.hints
            .exact_offer(id)
            .into_iter()
            .for_each(|offer| offer.attestation_heard = true);
        if !self.lacks_attestation(id) {
            return;
        }
        let is_wanted = |handle: &Handle| {
            self.neighbours
                .get(*handle)
                .is_some_and(|known| known.attestation.wanted)
        };
        let wanting: Vec<Handle> = self.trust.table.candidates(id).filter(is_wanted).collect();
        let standing = if wanting.is_empty() {
            Standing::Unclaimed
        } else {
            Standing::Wanted
        };
        if self
            .pool
            .add(piece, standing, arrival.reception.tag, self.clock.now())
            == Progress::Complete
        {
            wanting.into_iter().for_each(|handle| self.revisit(handle));
        }
    }

    /// True also of a certificate that is not known yet.
    pub(super) fn lacks_attestation(&self, id: HashedId8) -> bool {
        let mut candidates = self.trust.table.candidates(id).peekable();
        candidates.peek().is_none()
            || candidates.any(|handle| {
                self.trust
                    .known_chain(handle)
                    .is_none_or(|chain| chain.attestable().is_some())
            })
    }

    fn co_signature_piece(&mut self, piece: &Piece<'_>, arrival: Arrival) {
        let serial = self
            .messages
            .with_subject(piece.object.subject)
            .map(|message| message.serial);
        let standing = if serial.is_some() {
            Standing::Wanted
        } else {
            Standing::Unclaimed
        };
        let progress = self
            .pool
            .add(piece, standing, arrival.reception.tag, self.clock.now());
        if let Some(message) = serial
            .filter(|_| progress != Progress::Ignored)
            .and_then(|serial| self.messages.take(serial))
        {
            self.evaluate(message);
        }
    }

    fn message_piece(&mut self, piece: &Piece<'_>, arrival: Arrival) {
        let subject = piece.object.subject;
        let progress = self.pool.add(
            piece,
            Standing::Unclaimed,
            arrival.reception.tag,
            self.clock.now(),
        );
        match (piece.object.kind, progress) {
            (_, Progress::Ignored | Progress::Failed) | (ObjectKind::Message, Progress::Added) => {}
            (ObjectKind::Message, Progress::Complete) => {
                if let Some(object) = self.pool.take(ObjectKind::Message, subject) {
                    self.receive_rebuilt(&object.bytes, object.tag, arrival);
                }
            }
            _ => self.join_head_and_signature(subject, arrival),
        }
    }

    fn join_head_and_signature(&mut self, subject: Subject, arrival: Arrival) {
        const SIGNATURE: ObjectKind = ObjectKind::MessageSignature;
        let Some((head, tag)) = self
            .pool
            .head(subject)
            .map(|(head, tag)| (head.to_vec(), tag))
        else {
            return;
        };
        while let Some(signature) = self.pool.take(SIGNATURE, subject) {
            // A second signature, false or repeated, makes a message of its own.
            let tag = if self.pool.use_head(subject) {
                tag
            } else {
                signature.tag
            };
            let frame = [&head[..], &signature.bytes].concat();
            self.receive_rebuilt(
                &frame,
                tag,
                Arrival {
                    stream: signature.stream,
                    ..arrival
                },
            );
        }
        // The head names the key, so a verified neighbour's signature can be begun at once.
        let Some(len) = self.pool.unfinished_structured_len(SIGNATURE, subject) else {
            return;
        };
        let mut frame = head;
        frame.resize(frame.len() + len, 0);
        let Ok((data, [])) = Ieee1609Dot2Data::decode(&frame) else {
            return;
        };
        let signer = data
            .signed()
            .and_then(|signed| self.find_signer(signed, 0).ok());
        if let Some(chain) = signer.and_then(|(signer, _)| self.trust.known_chain(signer)) {
            self.jobs
                .absorb(self.pool.stream(SIGNATURE, subject, &chain.key));
        }
    }

    fn receive_rebuilt(&mut self, frame: &[u8], tag: u64, mut arrival: Arrival) {
        arrival.reception.tag = tag;
        if let Some(trailer) = self.receive_message(frame, arrival) {
            self.use_trailer(trailer, arrival, true);
        }
    }
}
