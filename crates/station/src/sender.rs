//! Payloads in, frames out.

mod clock;
mod config;
mod fallback;
mod frames;
mod key_frames;
mod key_release;
mod losses;
mod pseudonym;
mod requests;
mod rounds;
mod segment_rounds;
mod splitting;
mod supply;

use alloc::{collections::VecDeque, vec::Vec};

use postroad_wire::trailer::Margin;
use postroad_wire::{HashedId8, Time64};

use clock::ReleaseClock;
pub use clock::{ClockFault, ClockReading};
pub use config::{
    Outgoing, Schedule, SendError, SenderConfig, SenderEvent, Sizes, Transmission, UnknownSchedule,
};
use losses::Losses;
use pseudonym::{Pseudonym, is_beacon};

use crate::credentials::Credentials;
use crate::hints::Hints;
use crate::receiver::Receiver;

/// Signs messages under one ticket at a time, and fits them into frames.
#[derive(Debug)]
pub struct Sender {
    config: SenderConfig,
    pseudonym: Pseudonym,
    margin: Margin,
    clock: ReleaseClock,
    /// At most one of each kind.
    events: VecDeque<SenderEvent>,
    /// Those of earlier pseudonyms and stopped keys.
    past_hash_blocks: u64,
    losses: Losses,
}

impl Sender {
    /// Fails if the configuration is impossible.
    pub fn new(credentials: Credentials, config: SenderConfig) -> Result<Self, SendError> {
        if !SenderConfig::MTU_RANGE.contains(&config.mtu) {
            return Err(SendError::Mtu(config.mtu));
        }
        let margin = Margin::at_least(config.key_margin);
        let mut sender = Self {
            margin: margin.ok_or(SendError::KeyMargin(config.key_margin))?,
            config,
            pseudonym: Pseudonym::new(credentials),
            clock: ReleaseClock::default(),
            events: VecDeque::new(),
            past_hash_blocks: 0,
            losses: Losses::default(),
        };
        sender.guard_keys();
        Ok(sender)
    }

    /// Signs a message generated at `now`, and adds whatever is due: ticket, attestation, requests.
    /// Under `tesla` it gets a tag only after [`declare_clock`](Self::declare_clock).
    pub fn send(
        &mut self,
        outgoing: &Outgoing<'_>,
        now: Time64,
    ) -> Result<Transmission, SendError> {
        let pseudonym = &mut self.pseudonym;
        let config = &self.config;
        pseudonym.check_permission(outgoing.psid, now)?;

        let rounds = pseudonym.ticket.rounds.as_ref();
        let starts_round = rounds.is_some_and(|rounds| rounds.is_scheduled(config, now.0));
        let with_certificate = outgoing.with_certificate
            || pseudonym.ticket.is_due(outgoing.psid, config, now.0)
            // A newcomer cannot use the attestation without the ticket.
            || (starts_round && config.schedule == Schedule::Adaptive);
        // TS 103 097, 7.1.1: an answer waits for a CAM that is signed by digest.
        let authority = match !with_certificate && is_beacon(outgoing.psid) {
            true => pseudonym.due_authority(outgoing, config, now),
            false => None,
        };

        let release = self.clock.time().map(|clock| (self.margin, clock));
        let (signed, mut sizes) = pseudonym
            .sign(outgoing, with_certificate, authority, config, now, release)
            .inspect_err(|error| self.losses.record(error, outgoing.psid, now))?;
        let tag = signed.tag;
        if let (Some(keys), Some(_)) = (&mut pseudonym.keys, release) {
            let ticket = &mut pseudonym.ticket;
            ticket.segments.follow(keys, ticket.id, self.margin, now);
        }
        let mut frames = splitting::into_frames(signed, config)?;
        let message_frames = frames.count();
        sizes.attestation = pseudonym.add_pieces(&mut frames, starts_round, config, now)?;
        if pseudonym.credentials.suite() != crate::Suite::CLASSICAL {
            frames.request(|room| pseudonym.requests.objects(room, now.0));
        }
        if with_certificate {
            pseudonym.ticket.sent(outgoing.psid, now.0);
        } else if let Some(authority) = authority {
            pseudonym.authorities[authority].sent(now.0);
        }

        let mut frames = frames.finish();
        if let Some(tag) = tag {
            sizes.delayed_key = self.note_tag(&tag, now, &mut frames);
        }
        let Sizes {
            payload,
            headers,
            certificate,
            signature,
            co_signature,
            attestation,
            delayed_key,
            ..
        } = sizes;
        sizes.splitting = frames.iter().map(Vec::len).sum::<usize>()
            - (payload
                + headers
                + certificate
                + signature
                + co_signature
                + attestation
                + delayed_key);
        Ok(Transmission {
            frames,
            message_frames,
            sizes,
        })
    }

    /// Learns from the station's receiver what neighbours have asked for, and what to ask them.
    /// Call it before each [`send`](Self::send). Without it the sender only keeps its schedule.
    pub fn listen(&mut self, receiver: &mut Receiver) {
        let hints = receiver.exchange_hints(Hints::offering(self.pseudonym.offers()));
        self.pseudonym.hear(hints);
    }

    /// Replaces the ticket and every identifier, counter, queued piece and request with it, and
    /// raises [`SenderEvent::PseudonymChanged`]. Delayed keys that are still owed are never sent, so
    /// call [`flush_key`](Self::flush_key) first.
    pub fn change_pseudonym(&mut self, credentials: Credentials) {
        self.past_hash_blocks = self.hash_blocks();
        self.pseudonym = Pseudonym::new(credentials);
        self.raise(SenderEvent::PseudonymChanged {
            ticket: self.ticket_id(),
        });
        self.guard_keys();
    }

    /// The next event for the host, if there is one.
    pub fn poll_event(&mut self) -> Option<SenderEvent> {
        self.events.pop_front().or_else(|| self.losses.take_event())
    }

    /// Replaces any event of the same kind that the host has not taken.
    fn raise(&mut self, event: SenderEvent) {
        let kind = core::mem::discriminant(&event);
        self.events
            .retain(|other| core::mem::discriminant(other) != kind);
        self.events.push_back(event);
    }

    /// The credentials in use, with their record of released keys as it stands.
    pub fn credentials(&self) -> &Credentials {
        &self.pseudonym.credentials
    }

    /// The name by which receivers know the ticket in use.
    pub fn ticket_id(&self) -> HashedId8 {
        self.pseudonym.ticket.id
    }
}
