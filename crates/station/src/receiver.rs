//! Frames in, verdicts out.
//!
//! A message goes through [`admission`], an executor, and [`verdict`]. Its trailer goes through
//! [`pieces`] into the pool, from which [`evidence`] takes what valid messages need.

mod admission;
mod clock;
mod evidence;
mod freshness;
mod messages;
mod neighbours;
mod pieces;
mod policy;
mod queues;
mod replay;
mod signers;
mod verdict;

use postroad_wire::Time64;
use postroad_wire::trailer::{self, ObjectKind};

use clock::Clock;
use messages::{Arrival, Messages};
use neighbours::Neighbours;
pub use policy::{Policy, Reception};
use queues::{Events, Jobs, Purpose};

use crate::event::{Event, Refusal};
use crate::hints::{Hints, Need};
use crate::job::{Checked, Job, Outcome};
use crate::rejection::Rejection;
use crate::split::Pool;
use crate::time::{Instant, MILLISECOND, SECOND};
use crate::trust::{Handle, Link, TrustStore};

/// How often neighbours and replay records are looked over for expiry.
const SWEEP_INTERVAL: u64 = SECOND;
/// An attestation whose pieces come at least this often is on its way, and not asked for.
const FLOWING: u64 = 150 * MILLISECOND;

/// Verifies what a radio hears.
///
/// After each call, give [`poll_job`](Self::poll_job)'s jobs to an executor and take all events
/// from [`poll_event`](Self::poll_event): they are the one thing that the receiver does not cap.
#[derive(Debug)]
pub struct Receiver {
    policy: Policy,
    trust: TrustStore,
    clock: Clock,
    next_sweep: Instant,
    neighbours: Neighbours,
    messages: Messages,
    pool: Pool,
    jobs: Jobs,
    events: Events,
    hints: Hints,
}

/// How full a receiver is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Certificates in use around it.
    pub signers: usize,
    /// Messages being verified, waiting for pieces, or able to rise.
    pub messages: usize,
    /// Verifications that no executor has answered yet.
    pub unanswered_jobs: usize,
    /// An upper estimate of the memory counted against [`Policy::memory_bytes`].
    pub memory_bytes: usize,
}

impl Receiver {
    /// A receiver that has heard nothing yet.
    pub fn new(trust: TrustStore, policy: Policy) -> Self {
        let mut pool = Pool::new(policy.eighth(), policy.eighth());
        if policy.forensic {
            pool.keep_attestations();
        }
        Self {
            trust,
            clock: Clock::default(),
            next_sweep: 0,
            neighbours: Neighbours::new(&policy),
            messages: Messages::default(),
            pool,
            jobs: Jobs::default(),
            events: Events::default(),
            hints: Hints::default(),
            policy,
        }
    }

    /// Takes a secured message with any trailer, or a continuation frame, without network headers.
    pub fn receive(&mut self, frame: &[u8], reception: Reception, now: Time64) {
        if !reception.time_from_message {
            self.advance(now);
        }
        let arrival = Arrival {
            reception,
            now,
            stream: None,
            tried: 0,
        };
        let trailer = match trailer::is_continuation(frame) {
            true => self.read_trailer(frame).unwrap_or_else(|version| {
                let refusal = Refusal::new(reception.tag, Rejection::UnknownTrailer(version));
                self.events.push(Event::Rejected(refusal));
                None
            }),
            false => self.receive_message(frame, arrival),
        };
        if let Some(trailer) = trailer {
            self.use_trailer(trailer, arrival, false);
        }
        self.enforce_caps();
    }

    /// The next piece of work for an executor.
    pub fn poll_job(&mut self) -> Option<Job> {
        self.jobs.pop()
    }

    /// Takes an executor's answer. Answers may come in any order, and replay and trust are checked
    /// as they stand now. With [`Reception::time_from_message`], `now` is [`Self::time`].
    pub fn complete(&mut self, outcome: Outcome, now: Time64) {
        self.advance(now);
        self.answer(outcome);
    }

    /// The next event for the application.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop()
    }

    /// When [`advance`](Self::advance) is next needed, if no frame comes before.
    pub fn next_deadline(&self) -> Option<Time64> {
        let timers = [
            self.messages.next_timer().map(|(at, _)| at),
            self.pool.next_expiry().map(|(at, _)| at),
        ];
        timers
            .into_iter()
            .flatten()
            .min()
            .map(|at| self.clock.time_at(at))
    }

    /// Lets time pass: messages stop waiting, and old state expires.
    pub fn advance(&mut self, now: Time64) {
        let before = self.clock.now();
        self.clock.observe(now);
        if self.clock.now() != before {
            self.run_timers();
        }
    }

    /// At the end of the input: no more pieces will come. Every message is decided once the
    /// remaining jobs have been answered.
    pub fn finish(&mut self) {
        self.clock.run_out_all_timers();
        self.run_timers();
    }

    /// Replaces the local configuration, and keeps neighbours and replay records. Revocations stay
    /// in force. Fails, changing nothing, if one of the new store's lists is older than the known one.
    pub fn set_trust(&mut self, trust: &TrustStore) -> Result<(), Rejection> {
        self.trust.adopt(trust)?;
        self.wake(self.messages.parked(None));
        Ok(())
    }

    /// The local configuration, with the certificates heard since.
    pub fn trust(&self) -> &TrustStore {
        &self.trust
    }

    /// The settings.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The latest time that it was told, or took from a message.
    pub fn time(&self) -> Time64 {
        self.clock.time()
    }

    /// Whether a caller that collects jobs into batches can feed another frame without anything
    /// being shed. If not, it should run them first.
    pub fn has_room(&self) -> bool {
        self.jobs.unanswered() == 0
            || self.jobs.memory().max(self.messages.memory()) < self.policy.eighth() / 2
    }

    /// How full the tables are.
    pub fn usage(&self) -> Usage {
        Usage {
            signers: self.neighbours.count(),
            messages: self.messages.count(),
            unanswered_jobs: self.jobs.unanswered(),
            memory_bytes: self.neighbours.memory()
                + self.messages.memory()
                + self.pool.memory()
                + self.jobs.memory(),
        }
    }

    /// Hands over what was collected since the last call, less the needs that were met meanwhile.
    pub(crate) fn exchange_hints(&mut self, fresh: Hints) -> Hints {
        let mut hints = core::mem::replace(&mut self.hints, fresh);
        hints.needs.retain(|need| match *need {
            Need::Certificate(id) => self.trust.table.candidates(id).next().is_none(),
            Need::Attestation(id) => {
                let latest = self.pool.latest(ObjectKind::Attestation, id.0);
                self.lacks_attestation(id)
                    && !self.pool.has_complete(ObjectKind::Attestation, id.0)
                    && latest.is_none_or(|latest| self.clock.now() - latest > FLOWING)
            }
        });
        hints
    }

    fn answer(&mut self, Outcome { id, result }: Outcome) {
        match self.jobs.answer(id) {
            Some(Purpose::Message(serial)) => self.signature_checked(serial, result),
            Some(Purpose::CoSignature(serial, key)) => {
                self.co_signature_checked(serial, key, result)
            }
            Some(Purpose::Link(subject, link)) => self.link_checked(subject, link, result),
            Some(Purpose::Attestation(grant)) => self.attestation_checked(*grant, result),
            None => {}
        }
    }

    fn link_checked(&mut self, subject: Handle, link: Link, result: Checked) {
        self.trust
            .table
            .get_mut(subject)
            .into_iter()
            .for_each(|node| node.record(link, Some(result)));
        self.wake_below(subject);
        // The messages that waited are shed with it, and the next one tries again.
        if let Some(node) = self
            .trust
            .table
            .get_mut(subject)
            .filter(|_| result == Checked::Shed)
        {
            node.links.retain(|(other, _)| *other != link);
        }
    }

    fn run_timers(&mut self) {
        let now = self.clock.now();
        while let Some((_, serial)) = self.messages.next_timer().filter(|(at, _)| *at <= now) {
            let Some(message) = self.messages.take(serial) else {
                break;
            };
            self.evaluate(message);
        }
        self.pool.expire(now);
        self.report_abandoned();
        if now >= self.next_sweep && !self.policy.forensic {
            self.next_sweep = now.saturating_add(SWEEP_INTERVAL);
            self.neighbours
                .expire(&mut self.trust, now, self.clock.time());
        }
    }

    /// Sheds the oldest of whatever is over its share.
    fn enforce_caps(&mut self) {
        while self.jobs.memory() > self.policy.eighth() {
            if let Some(Job::Verify(job)) = self.jobs.pop() {
                self.answer(Outcome {
                    id: job.id,
                    result: Checked::Shed,
                });
            }
        }
        while self.messages.memory() > self.policy.eighth()
            && let Some(oldest) = self.messages.take_oldest()
        {
            self.stop_waiting(&oldest);
        }
        self.neighbours.enforce_caps(&mut self.trust);
        self.report_abandoned();
    }

    fn report_abandoned(&mut self) {
        for message in self.pool.take_abandoned() {
            let rejection = Rejection::Incomplete {
                pieces: message.pieces,
                needed: message.needed,
            };
            self.events
                .push(Event::Rejected(Refusal::new(message.tag, rejection)));
        }
    }
}
