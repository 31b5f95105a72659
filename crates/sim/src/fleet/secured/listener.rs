//! The simulator's executor: it drives one vehicle's Receiver, and charges simulated time for its jobs.
//!
//! What a vehicle hears changes nothing on the road until it next sends. So its frames wait in an inbox, and it takes
//! them in batches, each at its own time. A listener touches no other vehicle, so any thread may run it.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use postroad_crypto::SignatureAlgorithm;
use postroad_station::job::{Checked, Job, Outcome, Verification};
use postroad_station::{Event as ReceiverEvent, Reason, Receiver, Reception, Refusal, TrustStore};
use postroad_wire::{HashedId8, Time64};

use super::air::HeardFrame;
use crate::fleet::framing::run_time;
use crate::fleet::processor::{Processor, Purpose, Task};
use crate::fleet::shared_checks::SharedChecks;
use crate::fleet::{Blueprint, Finding, Work, calendar_time};
use crate::results::{Cause, Role};
use crate::scenario::Scenario;
use crate::time::{Agenda, MICROSECOND, Nanos};

/// What all listeners read.
pub(super) struct RunContext<'a> {
    pub blueprint: &'a Blueprint,
    pub scenario: &'a Scenario,
    /// With the batch lists.
    pub current_trust: TrustStore,
    /// The numbers of the upgraded vehicles' tickets. Only ever looked up, as ids are random.
    pub ticket_numbers: RwLock<BTreeMap<HashedId8, u32>>,
    pub checks: SharedChecks,
}

pub(super) struct Listener {
    role: Role,
    /// Whether it lacks the batch lists.
    pub is_stale: bool,
    /// Made at the first frame that it hears, and dropped some time after it has left the road.
    pub receiver: Option<Box<Receiver>>,
    /// How far its clock is behind the senders'.
    lag_us: i64,
    /// In the order of time.
    pub inbox: Vec<Arc<HeardFrame>>,
    agenda: Agenda<Event>,
    pub processor: Processor,
    /// When the receiver will next be woken.
    alarm: Option<Nanos>,
    /// The receiver's hashing, and its keys of implicit tickets, for which the processor has been charged.
    hash_blocks: u64,
    reconstructions: u64,
    /// With their times, until the ledger takes them.
    pub findings: Vec<(Nanos, Finding)>,
    /// The vehicle's own messages whose signing has ended.
    pub signed: Vec<u64>,
}

enum Event {
    Done(Task),
    Alarm,
}

impl Listener {
    pub(super) fn new(role: Role, scenario: &Scenario) -> Self {
        let lag_ms = match role {
            Role::Upgraded => scenario.security.clock_lag_ms,
            Role::Legacy | Role::Forger => 0.0,
        };
        Self {
            role,
            is_stale: false,
            receiver: None,
            lag_us: (lag_ms * 1000.0).round() as i64,
            inbox: Vec::new(),
            agenda: Agenda::new(),
            processor: Processor::new(&scenario.processing),
            alarm: None,
            hash_blocks: 0,
            reconstructions: 0,
            findings: Vec::new(),
            signed: Vec::new(),
        }
    }

    /// Takes all frames in the inbox, and does all that is due by `now`. The outcome does not depend on how often this
    /// is called.
    pub(super) fn catch_up(&mut self, now: Nanos, context: &RunContext<'_>) {
        self.take_frames(context);
        self.run_until(now, context);
    }

    /// Goes no further than the last frame, as later ones may not be in the inbox yet.
    pub(super) fn take_frames(&mut self, context: &RunContext<'_>) {
        let mut inbox = std::mem::take(&mut self.inbox);
        for frame in inbox.drain(..) {
            self.run_until(frame.time, context);
            self.receive(&frame, context);
        }
        self.inbox = inbox;
    }

    pub(super) fn next_time(&self) -> Option<Nanos> {
        self.agenda.next_time()
    }

    /// The listener must have caught up to the task's time.
    pub(super) fn submit(&mut self, task: Task) {
        if let Some(task) = self.processor.submit(task) {
            self.agenda
                .add(task.queued_at + task.cost, Event::Done(task));
        }
    }

    /// The findings are known only once a core has hashed for so long.
    pub(super) fn hash(&mut self, cost: Nanos, findings: Vec<Finding>, now: Nanos) {
        self.submit(Task {
            purpose: Purpose::Hash { findings },
            cost,
            queued_at: now,
        });
    }

    fn run_until(&mut self, end: Nanos, context: &RunContext<'_>) {
        while self.agenda.next_time().is_some_and(|time| time <= end) {
            match self.agenda.pop() {
                Some((now, Event::Done(task))) => self.finish(task, now, context),
                Some((now, Event::Alarm)) => self.wake(now, context),
                None => {}
            }
        }
    }

    fn receive(&mut self, frame: &HeardFrame, context: &RunContext<'_>) {
        if self.role == Role::Legacy && frame.is_continuation() {
            // It goes to a port on which today's stations have no listener.
            let verdict = Finding::Verdict {
                message: frame.message,
                outcome: Err(Cause::Unreadable),
                work: Work::default(),
            };
            return self.findings.push((frame.time, verdict));
        }
        let clock = self.clock(frame.time);
        let receiver = self.receiver.get_or_insert_with(|| {
            let trust = (!self.is_stale).then_some(&context.current_trust);
            self.hash_blocks = 0;
            self.reconstructions = 0;
            Box::new(
                context
                    .blueprint
                    .receiver(self.role, trust, context.scenario),
            )
        });
        receiver.receive_parsed(frame.parsed(), Reception::tagged(frame.message), clock);
        self.serve(Some(frame), Work::default(), frame.time, context);
    }

    fn finish(&mut self, task: Task, now: Nanos, context: &RunContext<'_>) {
        if let Some(next) = self.processor.finish() {
            self.agenda.add(now + next.cost, Event::Done(next));
        }
        match task.purpose {
            Purpose::Sign { message } => self.signed.push(message),
            Purpose::Verify {
                outcome,
                mut earlier,
            } => {
                earlier.verifying += task.cost;
                earlier.waiting += now - task.queued_at - task.cost;
                let clock = self.clock(now);
                if let Some(receiver) = &mut self.receiver {
                    receiver.complete(outcome, clock);
                    self.serve(None, earlier, now, context);
                }
            }
            Purpose::Hash { findings } => {
                self.findings
                    .extend(findings.into_iter().map(|it| (now, it)));
            }
        }
    }

    fn wake(&mut self, now: Nanos, context: &RunContext<'_>) {
        let clock = self.clock(now);
        // An alarm that an earlier one has replaced is still on the agenda.
        if self.alarm.take_if(|alarm| *alarm == now).is_some()
            && let Some(receiver) = &mut self.receiver
        {
            receiver.advance(clock);
            self.serve(None, Work::default(), now, context);
        }
    }

    /// Takes the Receiver's jobs, events and deadline. `frame` or `work` is what led up to this moment.
    fn serve(
        &mut self,
        frame: Option<&HeardFrame>,
        work: Work,
        now: Nanos,
        context: &RunContext<'_>,
    ) {
        let Some(mut receiver) = self.receiver.take() else {
            return;
        };
        while let Some(job) = receiver.poll_job() {
            // A device profile times whole verifications only, so none is begun early here.
            let Job::Verify(job) = job else { continue };
            let id = job.id;
            if self.processor.is_full() {
                let result = Checked::Shed;
                receiver.complete(Outcome { id, result }, self.clock(now));
                continue;
            }
            let cost = self.cost_of(&job, &receiver, context.blueprint);
            let result = match frame {
                Some(frame) => frame.check(job, &context.checks),
                None => context.checks.check(job),
            };
            let purpose = Purpose::Verify {
                outcome: Outcome { id, result },
                earlier: work,
            };
            self.submit(Task {
                purpose,
                cost,
                queued_at: now,
            });
        }
        let blocks = receiver.hash_blocks() - self.hash_blocks;
        self.hash_blocks += blocks;
        let role = self.role;
        let events = std::iter::from_fn(|| receiver.poll_event());
        let findings = events.filter_map(|event| context.translate(role, event, work));
        match blocks {
            0 => self.findings.extend(findings.map(|it| (now, it))),
            _ => self.hash(
                context.blueprint.costs.hashing(blocks),
                findings.collect(),
                now,
            ),
        }
        if let Some(deadline) = receiver.next_deadline() {
            let shown_at = run_time(Time64(deadline.0.saturating_add_signed(self.lag_us)));
            self.set_alarm(shown_at.max(now + MICROSECOND));
        }
        self.receiver = Some(receiver);
    }

    /// Computing an implicit ticket's key takes about as long as checking an explicit one's signature.
    fn cost_of(&mut self, job: &Verification, receiver: &Receiver, blueprint: &Blueprint) -> Nanos {
        let reconstructions = receiver.trust().reconstructions();
        let charged = std::mem::replace(&mut self.reconstructions, reconstructions);
        let costs = &blueprint.costs;
        costs.verifying(job.key.public().algorithm())
            + reconstructions.saturating_sub(charged)
                * costs.verifying(SignatureAlgorithm::EcdsaP256)
    }

    fn set_alarm(&mut self, time: Nanos) {
        if self.alarm.is_none_or(|alarm| time < alarm) {
            self.alarm = Some(time);
            self.agenda.add(time, Event::Alarm);
        }
    }

    fn clock(&self, now: Nanos) -> Time64 {
        Time64(calendar_time(now).0.saturating_add_signed(-self.lag_us))
    }
}

impl RunContext<'_> {
    pub(super) fn number_ticket(&self, id: HashedId8, number: u32) {
        let mut numbers = self
            .ticket_numbers
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        numbers.insert(id, number);
    }

    fn ticket_number(&self, id: HashedId8) -> Option<u32> {
        let numbers = self
            .ticket_numbers
            .read()
            .unwrap_or_else(PoisonError::into_inner);
        numbers.get(&id).copied()
    }

    fn translate(&self, role: Role, event: ReceiverEvent, work: Work) -> Option<Finding> {
        let (message, outcome) = match event {
            ReceiverEvent::Accepted(delivery) => (delivery.tag(), Ok(delivery.protection())),
            ReceiverEvent::Upgraded {
                tag, protection, ..
            } => (tag, Ok(protection)),
            ReceiverEvent::Rejected(refusal) => (refusal.tag, Err(self.cause(role, &refusal))),
            ReceiverEvent::TicketProtected { signer, .. } => {
                let ticket = self.ticket_number(signer)?;
                return Some(Finding::TicketProtected { ticket });
            }
            _ => return None,
        };
        Some(Finding::Verdict {
            message,
            outcome,
            work,
        })
    }

    fn cause(&self, role: Role, refusal: &Refusal) -> Cause {
        let meets_new_format = role == Role::Legacy && !self.blueprint.suite.is_compatible();
        let is_upgraded = |signer| self.ticket_number(signer).is_some();
        match refusal.rejection.reason() {
            // The signer stays unknown because its ticket cannot be read.
            _ if meets_new_format && refusal.signer.is_none_or(is_upgraded) => Cause::Unreadable,
            Reason::UnknownSigner | Reason::UnknownIssuer => Cause::UnknownSigner,
            Reason::Overloaded => Cause::QueueFull,
            Reason::PqMissing => Cause::PqMissing,
            Reason::Stale => Cause::Stale,
            _ => Cause::Rejected,
        }
    }
}
