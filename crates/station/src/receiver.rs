//! Frames in, verdicts out.
//!
//! A message passes through the typed [`stages`]. They use the [`Context`] and ask [`evidence`]
//! what a message is worth, but never call back up: whatever one message means for another is put
//! on the queue of [`work`], which every public method runs dry before it returns.

mod certificates;
mod clock;
mod context;
mod evidence;
mod freshness;
mod jobs;
mod messages;
mod neighbours;
mod parsed_frame;
mod policy;
mod reassembly;
mod replay;
mod rules;
mod stages;
mod work;

use alloc::vec::Vec;

use postroad_wire::Time64;

use context::{Arrival, Context, Work};
use evidence::Evidence;
use messages::Messages;
pub use parsed_frame::ParsedFrame;
pub use policy::{Policy, Reception};
use rules::Rules;

use crate::event::{self, Event};
use crate::hints::Hints;
use crate::job::{Job, Outcome};
use crate::rejection::Rejection;
use crate::time::Instant;
use crate::trust::TrustStore;

/// Verifies what a radio hears.
///
/// After each call, give [`poll_job`](Self::poll_job)'s jobs to an executor and take all events
/// from [`poll_event`](Self::poll_event): they are the one thing that the receiver does not cap.
/// The events follow from the frames, answers and times given, whenever they are taken.
#[derive(Debug)]
pub struct Receiver {
    context: Context,
    messages: Messages,
    evidence: Evidence,
    next_sweep: Instant,
    /// When the next slice of linkage values may be expanded.
    next_slice: Instant,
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
        let rules = Rules::new(policy);
        Self {
            evidence: (rules.format.evidence)(),
            next_sweep: rules.retention.sweep_interval,
            next_slice: 0,
            context: Context::new(trust, rules),
            messages: Messages::default(),
        }
    }

    /// Takes a secured message with any trailer, or a continuation frame, without network headers.
    pub fn receive(&mut self, frame: &[u8], reception: Reception, now: Time64) {
        let arrival = Arrival::new(reception, now, None);
        self.arrive(arrival, |it, arrival| it.take_frame(frame, arrival));
    }

    /// The same, for a frame that many receivers hear, as in a simulation.
    pub fn receive_parsed(&mut self, frame: &ParsedFrame<'_>, reception: Reception, now: Time64) {
        let arrival = Arrival::new(reception, now, None);
        self.arrive(arrival, |it, arrival| match &frame.message {
            Some(message) => it.take_message(frame.bytes, message, &frame.derived, arrival),
            None => it.take_frame(frame.bytes, arrival),
        });
    }

    /// The same, for a message whose payload is `omitted`: `data` is what was signed in its place.
    pub fn receive_with_data(
        &mut self,
        frame: &[u8],
        data: &[u8],
        reception: Reception,
        now: Time64,
    ) {
        let arrival = Arrival::new(reception, now, Some(data));
        self.arrive(arrival, |it, arrival| it.take_frame(frame, arrival));
    }

    fn arrive(&mut self, arrival: Arrival, take: impl FnOnce(&mut Self, Arrival)) {
        if !arrival.reception.time_from_message {
            self.advance(arrival.clock);
        }
        take(self, arrival);
        self.run();
        self.enforce_caps();
    }

    /// The next piece of work for an executor.
    pub fn poll_job(&mut self) -> Option<Job> {
        self.context.jobs.pop()
    }

    /// Takes an executor's answer. Answers may come in any order, and replay and trust are checked
    /// as they stand now. With [`Reception::time_from_message`], `now` is [`Self::time`].
    pub fn complete(&mut self, outcome: Outcome, now: Time64) {
        self.advance(now);
        self.take_outcome(outcome);
        self.run();
    }

    /// The next event for the application.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.context.events.pop_front()
    }

    /// All events, for a caller that has run every job. A message that was accepted and rose among
    /// them is reported once, as it stands now.
    pub fn take_events(&mut self) -> Vec<Event> {
        event::condense(self.context.events.drain(..))
    }

    /// When [`advance`](Self::advance) is next needed, if no frame comes before.
    pub fn next_deadline(&self) -> Option<Time64> {
        let timers = [
            self.messages.next_timer(),
            self.trust().is_expanding().then_some(self.next_slice),
            self.context.pool.next_expiry().map(|(at, _)| at),
        ];
        let next = timers.into_iter().flatten().min();
        // Timers fire only when time has passed. One that is overdue must not have the host call `advance` with the
        // same time for ever.
        let clock = &self.context.clock;
        next.map(|at| clock.time_at(at.max(clock.now().saturating_add(1))))
    }

    /// Lets time pass: messages stop waiting, and old state expires.
    pub fn advance(&mut self, now: Time64) {
        if self.context.clock.observe(now) {
            self.run_timers();
        }
    }

    /// At the end of the input: no more pieces will come. Every message is decided once the
    /// remaining jobs have been answered.
    pub fn finish(&mut self) {
        self.context.clock.run_out_all_timers();
        self.run_timers();
    }

    /// Replaces the local configuration, and keeps neighbours and replay records. Revocations stay
    /// in force. Fails, changing nothing, if one of the new store's lists is older than the known one.
    pub fn set_trust(&mut self, trust: &TrustStore) -> Result<(), Rejection> {
        self.context.certificates.adopt(trust)?;
        let all = self.messages.serials().map(Work::Wake);
        self.context.work.extend(all);
        self.run();
        Ok(())
    }

    /// The local configuration, with the certificates heard since.
    pub fn trust(&self) -> &TrustStore {
        self.context.certificates.trust()
    }

    /// The settings.
    pub fn policy(&self) -> &Policy {
        &self.context.rules.policy
    }

    /// The latest time that it was told, or took from a message.
    pub fn time(&self) -> Time64 {
        self.context.clock.time()
    }

    /// Whether a caller that collects jobs into batches can feed another frame without anything
    /// being shed. If not, it should run them first.
    pub fn has_room(&self) -> bool {
        let Context { jobs, rules, .. } = &self.context;
        jobs.unanswered() == 0
            || (jobs.memory() < rules.shares.jobs / 2
                && self.messages.memory() < rules.shares.messages / 2)
    }

    /// How full the tables are.
    pub fn usage(&self) -> Usage {
        let context = &self.context;
        let neighbours = &context.certificates.neighbours;
        Usage {
            signers: neighbours.count(),
            messages: self.messages.count(),
            unanswered_jobs: context.jobs.unanswered(),
            memory_bytes: neighbours.memory()
                + self.messages.memory()
                + context.pool.memory()
                + context.jobs.memory(),
        }
    }

    /// The SHA-256 blocks that paths, delayed keys and tags have taken so far. The receiver hashes
    /// these itself, so a simulated processor is charged by this count.
    pub fn hash_blocks(&self) -> u64 {
        self.context.hash_blocks
    }

    /// Hands over what was collected since the last call, less the needs that were met meanwhile.
    pub(crate) fn exchange_hints(&mut self, fresh: Hints) -> Hints {
        self.context.exchange_hints(fresh)
    }
}
