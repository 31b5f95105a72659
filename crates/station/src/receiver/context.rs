//! What the stages and the kinds of evidence share.

use alloc::{boxed::Box, collections::VecDeque, sync::Arc, vec::Vec};

use postroad_wire::trailer::ObjectKind;
use postroad_wire::{HashedId8, Time64};

use super::certificates::Certificates;
use super::clock::Clock;
use super::jobs::{Claim, Jobs, Purpose};
use super::policy::Reception;
use super::rules::Rules;
use crate::event::Event;
use crate::hints::{Hints, Need};
use crate::job::{Checked, StreamId};
use crate::recent::RecentIds;
use crate::rejection::Rejection;
use crate::split::Pool;
use crate::time::{MILLISECOND, SECOND};
use crate::trust::{Chain, Halt, Handle, Link, TrustStore};

/// An attestation whose pieces come at least this often is on its way, and not asked for.
const MAX_PIECE_GAP: u64 = 150 * MILLISECOND;
/// Anyone can add a tag to a copy of a message, so what one suggests is soon forgotten.
const TAG_MEMORY: u64 = 10 * SECOND;

/// Counts messages in the order of arrival.
pub(super) type Serial = u64;

#[derive(Debug)]
pub(super) struct Context {
    pub rules: Rules,
    pub clock: Clock,
    pub certificates: Certificates,
    pub pool: Pool,
    pub jobs: Jobs,
    pub events: VecDeque<Event>,
    pub work: VecDeque<Work>,
    pub hints: Hints,
    /// SHA-256 blocks spent so far on paths, delayed keys and tags.
    pub hash_blocks: u64,
    /// The unknown tickets for which our sender has been told to send its own. Each counts once.
    noted_tickets: RecentIds<()>,
    serials: Serial,
}

/// Something that has happened, and whose consequences are still to be drawn.
#[derive(Debug)]
pub(super) enum Work {
    /// A message was rebuilt from pieces, or is to be tried under another certificate.
    Frame(Box<(Vec<u8>, Arrival)>),
    SignatureChecked(Serial, Checked),
    /// There is news for one message.
    Wake(Serial),
    /// There is news of a certificate's attestation or delayed keys.
    WakeWaitingFor(Handle),
    RetryLink(Handle, Link),
}

/// How a frame came in.
#[derive(Clone, Debug)]
pub(super) struct Arrival {
    pub reception: Reception,
    pub origin: Origin,
    /// The time that the caller gave.
    pub clock: Time64,
    /// The time of reception, by which freshness is judged.
    pub received: Time64,
    /// What an `omitted` payload stands for.
    pub omitted_data: Option<Arc<[u8]>>,
    /// The half-finished verification of the message's own signature.
    pub stream: Option<StreamId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Air,
    /// From pieces. Its own trailer cannot hold pieces of further messages.
    Rebuilt,
    /// Its signature has failed under this many certificates that share one HashedId8.
    Retry {
        failed: usize,
    },
}

impl Arrival {
    pub fn new(reception: Reception, clock: Time64, omitted_data: Option<&[u8]>) -> Self {
        Self {
            reception,
            origin: Origin::Air,
            clock,
            received: clock,
            omitted_data: omitted_data.map(Into::into),
            stream: None,
        }
    }

    pub fn failed_signers(&self) -> usize {
        match self.origin {
            Origin::Retry { failed } => failed,
            Origin::Air | Origin::Rebuilt => 0,
        }
    }
}

impl Context {
    pub fn new(trust: TrustStore, rules: Rules) -> Self {
        let mut pool = Pool::new(rules.shares.wanted_pieces, rules.shares.unclaimed_pieces);
        pool.keep_attestations_for(rules.retention.attestation_pieces);
        Self {
            clock: Clock::default(),
            certificates: Certificates::new(trust, &rules),
            pool,
            jobs: Jobs::default(),
            events: VecDeque::new(),
            work: VecDeque::new(),
            hints: Hints::default(),
            hash_blocks: 0,
            noted_tickets: RecentIds::new(rules.policy.max_signers),
            serials: 0,
            rules,
        }
    }

    pub fn next_serial(&mut self) -> Serial {
        self.serials += 1;
        self.serials
    }

    /// Walks a certificate's chain, and asks the executor for the signatures that it still needs.
    pub fn chain(&mut self, handle: Handle) -> Result<Arc<Chain>, Halt> {
        let (result, checks) = self.certificates.walk(handle);
        for check in checks {
            let claim = Claim {
                key: check.key,
                input: check.input,
                signature: check.signature,
                stream: None,
            };
            let purpose = Purpose::Link(check.subject, check.link);
            self.jobs.verify(purpose, claim, true);
        }
        result
    }

    /// Asks neighbours for the certificate that a rejection misses, if it misses one. If that was
    /// dropped for lack of room, the rejection says so instead.
    pub fn explain_missing(&mut self, rejection: Rejection) -> Rejection {
        let (Rejection::UnknownSigner(id) | Rejection::UnknownIssuer { issuer: id, .. }) =
            rejection
        else {
            return rejection;
        };
        self.hints.need(Need::Certificate(id));
        match self.certificates.was_evicted(id) {
            true => Rejection::Evicted(id),
            false => rejection,
        }
    }

    /// A CAM has come under a ticket that was not known. Its sender may not know ours either.
    pub fn note_unknown_ticket(&mut self, ticket: HashedId8) {
        if self.hints.has_sender() && self.noted_tickets.insert(ticket, ()) {
            self.hints.unknown_station = true;
        }
    }

    /// Whether a ticket's recent messages have had tags.
    pub fn sends_tags(&self, ticket: Handle) -> bool {
        let neighbour = self.certificates.neighbours.get(ticket);
        let heard = neighbour.and_then(|neighbour| neighbour.tag_heard);
        heard.is_some_and(|heard| self.clock.now() - heard <= TAG_MEMORY)
    }

    /// Whether a commitment from a certificate with this id would be of use.
    pub fn wants_commitment(&self, id: HashedId8) -> bool {
        self.rules.policy.clock_bound.is_some()
            && self
                .certificates
                .candidates(id)
                .any(|it| self.sends_tags(it))
            && self.certificates.lacks_commitment(id)
    }

    /// Whether pieces of an object are at hand or on their way, so that it need not be asked for.
    fn is_coming(&self, kind: ObjectKind, id: HashedId8) -> bool {
        let latest = self.pool.latest(kind, id.0);
        self.pool.has_complete(kind, id.0)
            || latest.is_some_and(|latest| self.clock.now() - latest <= MAX_PIECE_GAP)
    }

    pub fn exchange_hints(&mut self, fresh: Hints) -> Hints {
        let mut hints = core::mem::replace(&mut self.hints, fresh);
        hints.needs.retain(|need| match *need {
            Need::Certificate(id) => self.certificates.candidates(id).next().is_none(),
            Need::Object(kind @ ObjectKind::SegmentPath, id) => !self.is_coming(kind, id),
            Need::Object(kind, id) => {
                (self.certificates.lacks_attestation(id) || self.wants_commitment(id))
                    && !self.is_coming(kind, id)
            }
        });
        for id in core::mem::take(&mut hints.other_requests) {
            for handle in self.certificates.authorities(id) {
                // A root counts only when it is configured locally, so nobody is helped by one.
                let chain = self.chain(handle).ok();
                let valid = chain.filter(|it| it.issuer().is_some() && it.is_proven());
                hints.requested_authorities.extend(valid);
            }
        }
        hints
    }
}
