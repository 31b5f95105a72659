//! Delayed keys: a message's tag counts if it came while its key was still secret, and that key,
//! once it is out, hashes down to an anchor under the ticket's commitment.

mod chains;
mod tags;

use alloc::collections::btree_map::Entry::Occupied;
use alloc::{boxed::Box, collections::BTreeMap, vec::Vec};

use postroad_wire::HashedId8;
use postroad_wire::trailer::{Entry, LoneKey, ObjectKind, Piece, Tagged, Trailer};
use postroad_wire::tree::SegmentPath;

use chains::{HeardKey, KeyChains, Source};
pub(in crate::receiver) use tags::TAGS_COST;
use tags::Tags;

use super::{Assessment, HeardMessage, Kind, Waiting};
use crate::delayed_keys::{self, KeySchedule, SEGMENT_LEN};
use crate::event::MessageEvidence;
use crate::hints::Need;
use crate::receiver::context::{Arrival, Context, Work};
use crate::receiver::stages::Message;
use crate::rejection::Gap;
use crate::slots::Slots;
use crate::split::{Budget, Progress};
use crate::time::microseconds;
use crate::trust::{Chain, Handle};

const SEGMENT_PATH: ObjectKind = ObjectKind::SegmentPath;

/// A message id as two integers. They compare inline, where byte arrays would call `memcmp` at each
/// step of a lookup. Their order has no meaning.
type MessageKey = (u128, u128);

#[derive(Debug, Default)]
pub(super) struct DelayedKeys {
    /// By ticket, and never by root: anyone can have another's root attested for a ticket of their own.
    chains: Slots<Box<KeyChains>>,
    /// By message id, which covers the ticket. All copies of a message share an entry.
    tags: BTreeMap<MessageKey, Box<Tags>>,
    /// Counts frames, to tell whether a key was heard before a tag.
    frames: u64,
}

impl Kind for DelayedKeys {
    fn hear_frame(
        &mut self,
        message: Option<&HeardMessage>,
        trailer: Trailer<'_>,
        arrival: &Arrival,
        context: &mut Context,
    ) {
        // One tag and one key are taken from a frame, which bounds the hashing that it can cause.
        let entry = trailer.entries().find(|entry| match entry {
            Entry::Tagged(_) => message.is_some(),
            _ => matches!(entry, Entry::Key(_)),
        });
        self.frames += 1;
        match (entry, message) {
            (Some(Entry::Tagged(tagged)), Some(message)) => {
                self.hear_tagged(tagged, message, arrival, context);
            }
            (Some(Entry::Key(key)), _) => self.hear_lone_key(key, context),
            _ => {}
        }
    }

    fn hear(&mut self, piece: &Piece<'_>, tag: u64, context: &mut Context) {
        if piece.object.kind != SEGMENT_PATH || context.rules.policy.clock_bound.is_none() {
            return;
        }
        let id = HashedId8(piece.object.subject);
        let candidates = context.certificates.candidates(id);
        let committed: Vec<Handle> = candidates
            .filter(|it| self.chains.get(*it).is_some_and(|it| it.is_committed()))
            .collect();
        let is_known = |ticket: &Handle| {
            let chains = self.chains.get(*ticket);
            segment_named(piece)
                .zip(chains)
                .is_some_and(|(it, chains)| chains.has_segment(it))
        };
        if !committed.is_empty() && committed.iter().all(is_known) {
            return;
        }
        let budget = match committed.is_empty() {
            true => Budget::Unclaimed,
            false => Budget::Wanted,
        };
        if context.pool.add(piece, budget, tag, context.clock.now()) == Progress::Complete {
            self.take_segment_paths(id, &committed, context);
        }
    }

    fn assess(
        &mut self,
        message: &Message,
        chain: &Chain,
        context: &mut Context,
    ) -> Option<Assessment> {
        context.rules.policy.clock_bound?;
        if chain.commitment.is_none() && !context.sends_tags(chain.handle) {
            return None;
        }
        self.commit(chain, context);
        // Even without a tag, as a stripped copy must not shut out the original.
        let tags = self.tags.entry(message_key(&message.id)).or_default();
        tags.hold(message.serial);
        // Until there is a commitment, the search for the attestation says how long to wait.
        chain.commitment?;
        let chains = self.chains.get_mut(chain.handle)?;
        check_waiting_keys(tags, chains, context);
        wake_if_news(chains, chain.handle, context);
        let ticket = &chain.identity.binding;
        if tags.verify(
            chains,
            ticket,
            &message.signed_bytes,
            &mut context.hash_blocks,
        ) {
            return Some(Assessment::proven(MessageEvidence::DelayedKey));
        }
        let waits = &context.rules.waits;
        let mut until = tags.key_due_until();
        if tags
            .indices()
            .any(|it| !chains.has_segment(it / SEGMENT_LEN))
        {
            context.hints.need(Need::Object(SEGMENT_PATH, chain.id()));
            until = until.max(
                message
                    .arrived
                    .saturating_add(waits.first_attestation_piece),
            );
        }
        let until = until.min(message.arrived.saturating_add(waits.delayed_key));
        Some(Assessment {
            key_due_until: until,
            ..Assessment::pending(Waiting::Pieces { until })
        })
    }

    fn fault(&self, message: &Message, chain: &Chain, context: &Context) -> Option<Gap> {
        let may_have_keys = chain.commitment.is_some() || context.sends_tags(chain.handle);
        if chain.gap.is_some() || chain.post_quantum_key.is_some() || !may_have_keys {
            return None;
        }
        if context.rules.policy.clock_bound.is_none() {
            return Some(Gap::NoClockBound);
        }
        let tags = self.tags.get(&message_key(&message.id))?;
        let Some(index) = tags.indices().next() else {
            return Some(tags.fault());
        };
        let chains = self.chains.get(chain.handle);
        Some(if chain.commitment.is_none() {
            Gap::NoCommitment(chain.identity.holder())
        } else if chains.is_some_and(|it| it.has_segment(index / SEGMENT_LEN)) {
            Gap::NoDelayedKey
        } else {
            Gap::NoSegmentPath
        })
    }

    fn forget_message(&mut self, message: &Message, _: &mut Context) {
        if !self.tags.is_empty()
            && let Occupied(mut tags) = self.tags.entry(message_key(&message.id))
            && tags.get_mut().release(message.serial)
        {
            tags.remove();
        }
    }

    fn forget_certificate(&mut self, certificate: Handle) {
        self.chains.remove(certificate);
    }
}

impl DelayedKeys {
    fn hear_tagged(
        &mut self,
        tagged: Tagged,
        message: &HeardMessage,
        arrival: &Arrival,
        context: &mut Context,
    ) {
        let now = context.clock.now();
        let Some(neighbour) = context.certificates.neighbours.get_mut(message.signer) else {
            return;
        };
        neighbour.tag_heard = Some(now);
        let Some(bound) = context.rules.policy.clock_bound else {
            return;
        };
        let index = message.schedule.newest_released(message.generated);
        let key = index.zip(tagged.key).map(|(index, key)| HeardKey {
            index,
            key,
            frame: self.frames,
        });
        // The key first, so that it counts as known when the tag beside it is judged.
        let unchecked_key = key.and_then(|key| self.offer(message.signer, key, context));
        let newest_known = self.chains.get(message.signer).and_then(|it| it.newest());
        let tags = match message.serial {
            Some(serial) => Some(
                self.tags
                    .entry(message_key(&message.id))
                    .or_default()
                    .hold(serial),
            ),
            None => self
                .tags
                .get_mut(&message_key(&message.id))
                .map(Box::as_mut),
        };
        let Some(tags) = tags else { return };
        if message.serial.is_some() {
            tags.keep_key(unchecked_key);
        }
        let arrival = tags::Arrival {
            time: arrival
                .reception
                .has_arrival_time()
                .then_some(arrival.clock),
            instant: now,
            frame: self.frames,
            clock_bound: microseconds(bound),
            newest_known,
        };
        tags.add(tagged, message, &arrival);
    }

    fn hear_lone_key(&mut self, key: LoneKey, context: &mut Context) {
        if context.rules.policy.clock_bound.is_none() {
            return;
        }
        let heard = HeardKey {
            index: key.index,
            key: key.key,
            frame: self.frames,
        };
        let candidates = context.certificates.candidates(HashedId8(key.ticket));
        let tickets: Vec<Handle> = candidates.filter(|it| context.sends_tags(*it)).collect();
        for ticket in tickets {
            if is_due(heard.index, ticket, context)
                && let Some(unchecked) = self.offer(ticket, heard, context)
                && let Some(chains) = self.chains.get_mut(ticket)
            {
                chains.put_aside(unchecked);
            }
        }
    }

    /// Checks a key that anyone may have sent. Gives it back if it cannot be checked yet.
    fn offer(&mut self, ticket: Handle, key: HeardKey, context: &mut Context) -> Option<HeardKey> {
        let chains = self.chains_of(ticket, context)?;
        let now = context.clock.now();
        let was_checked = chains.check(key, Source::Anyone, now, &mut context.hash_blocks);
        wake_if_news(chains, ticket, context);
        (!was_checked).then_some(key)
    }

    /// Takes up a ticket's commitment if it is new, with the paths that have come before it.
    fn commit(&mut self, chain: &Chain, context: &mut Context) {
        let (Some(commitment), Some(chains)) =
            (chain.commitment, self.chains_of(chain.handle, context))
        else {
            return;
        };
        if !chains.is_under(commitment) {
            chains.commit(commitment, delayed_keys::salt_of(chain.key.public()));
            self.take_segment_paths(chain.id(), &[chain.handle], context);
        }
    }

    fn take_segment_paths(&mut self, id: HashedId8, tickets: &[Handle], context: &mut Context) {
        while !tickets.is_empty()
            && let Some(object) = context.pool.take(SEGMENT_PATH, id.0)
        {
            let Ok(path) = SegmentPath::decode(&object.bytes) else {
                continue;
            };
            for &ticket in tickets {
                // The next segment's path goes out ahead of time, and none after that.
                let is_near = is_due(
                    path.segment.saturating_sub(1).saturating_mul(SEGMENT_LEN),
                    ticket,
                    context,
                );
                if let Some(chains) = self.chains.get_mut(ticket)
                    && is_near
                    && chains.add_segment(&path, &mut context.hash_blocks)
                {
                    context.hints.drop_need(Need::Object(SEGMENT_PATH, id));
                    context.work.push_back(Work::WakeWaitingFor(ticket));
                }
            }
        }
    }

    /// Made at first use, and paid for by the ticket's entry among the neighbours.
    fn chains_of(&mut self, ticket: Handle, context: &mut Context) -> Option<&mut KeyChains> {
        if self.chains.get(ticket).is_none() {
            let neighbours = &mut context.certificates.neighbours;
            neighbours.get(ticket)?;
            neighbours.charge(ticket, KeyChains::COST);
        }
        Some(self.chains.get_or_insert_with(ticket, Box::default))
    }
}

fn message_key(id: &[u8; 32]) -> MessageKey {
    let halves = id.as_chunks().0;
    (
        u128::from_ne_bytes(halves[0]),
        u128::from_ne_bytes(halves[1]),
    )
}

/// The key beside a valid message, and those without one, that came before they could be checked.
fn check_waiting_keys(tags: &mut Tags, chains: &mut KeyChains, context: &mut Context) {
    let now = context.clock.now();
    let blocks = &mut context.hash_blocks;
    let unchecked = tags.take_key();
    tags.keep_key(unchecked.filter(|key| !chains.check(*key, Source::Signed, now, blocks)));
    chains.check_put_aside(now, blocks);
}

fn wake_if_news(chains: &mut KeyChains, ticket: Handle, context: &mut Context) {
    if chains.take_news() {
        context.work.push_back(Work::WakeWaitingFor(ticket));
    }
}

/// Whether a sender whose messages are fresh here can have released this key.
fn is_due(index: u32, ticket: Handle, context: &Context) -> bool {
    let latest = context.clock.time() + context.rules.policy.future_tolerance;
    let ticket = context.certificates.identity(ticket);
    ticket.is_ok_and(|it| KeySchedule::of(&it.certificate).release_time(index) <= latest)
}

/// The segment that a path is for, if this is its first piece.
fn segment_named(piece: &Piece<'_>) -> Option<u32> {
    if piece.index != 0 {
        return None;
    }
    Some(u32::from_be_bytes(*piece.data.first_chunk()?))
}
