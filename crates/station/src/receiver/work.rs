//! The one loop that moves messages on, and the ways in which work gets into its queue.

use postroad_wire::trailer::{self, Entry, ObjectKind, Subject, Trailer};
use postroad_wire::{Content, HashedId8, SignedData};

use super::context::{Arrival, Origin, Work};
use super::evidence::HeardMessage;
use super::jobs::Purpose;
use super::parsed_frame::{Decoded, Derived, decode};
use super::stages::{Admitted, SignatureValid, Step};
use super::{Receiver, reassembly};
use crate::event::{Event, Refusal};
use crate::job::{Checked, Job, Outcome};
use crate::profile;
use crate::rejection::Rejection;
use crate::time::SECOND;

/// Between two slices of the next period's linkage values. 100,000 revoked vehicles then take about 100 s.
const SLICE_INTERVAL: u64 = SECOND / 20;

impl Receiver {
    pub(super) fn run(&mut self) {
        while let Some(work) = self.context.work.pop_front() {
            match work {
                Work::Frame(frame) => self.take_frame(&frame.0, frame.1),
                Work::SignatureChecked(serial, result) => {
                    if let Some(admitted) = self.messages.take_admitted(serial) {
                        let step = SignatureValid::after(admitted, result, &mut self.context);
                        self.follow(step);
                    }
                }
                Work::Wake(serial) => {
                    if let Some(stage) = self.messages.take(serial) {
                        self.follow(Step::Next(stage));
                    }
                }
                Work::WakeWaitingFor(certificate) => {
                    let waiting = self.messages.waiting_for(certificate);
                    self.context.work.extend(waiting.map(Work::Wake));
                }
                Work::RetryLink(subject, link) => {
                    self.context.certificates.forget_link(subject, link);
                }
            }
        }
    }

    /// Takes one message as far as it can go now.
    fn follow(&mut self, mut step: Step) {
        loop {
            match step {
                Step::Next(stage) => step = stage.advance(&mut self.evidence, &mut self.context),
                Step::Wait(stage, wait) => return self.messages.park(stage, wait),
                Step::End(message) => {
                    self.evidence.forget_message(&message, &mut self.context);
                    return self.context.certificates.neighbours.unpin(message.signer);
                }
            }
        }
    }

    pub(super) fn take_outcome(&mut self, Outcome { id, result }: Outcome) {
        let context = &mut self.context;
        match context.jobs.answer(id) {
            Some(Purpose::Message(serial)) => {
                context
                    .work
                    .push_back(Work::SignatureChecked(serial, result));
            }
            Some(Purpose::Link(subject, link)) => {
                context.certificates.record_link(subject, link, result);
                let waiting = self.messages.waiting_for(subject);
                context.work.extend(waiting.map(Work::Wake));
                // The messages that waited are shed with it, and the next one tries again.
                if result == Checked::Shed {
                    context.work.push_back(Work::RetryLink(subject, link));
                }
            }
            Some(Purpose::Evidence) => self.evidence.checked(id, result, context),
            None => {}
        }
    }

    pub(super) fn take_frame(&mut self, frame: &[u8], arrival: Arrival) {
        if arrival.origin != Origin::Air || !trailer::is_continuation(frame) {
            return self.take_message(frame, &decode(frame), &Derived::default(), arrival);
        }
        match (self.context.rules.format.read_trailer)(frame) {
            Ok(trailer) => self.take_trailer(None, trailer, &arrival),
            Err(version) => self.refuse(arrival.reception.tag, Rejection::UnknownTrailer(version)),
        }
    }

    /// A frame's trailer is of use whatever becomes of its message.
    pub(super) fn take_message(
        &mut self,
        frame: &[u8],
        decoded: &Decoded<'_>,
        derived: &Derived,
        mut arrival: Arrival,
    ) {
        let read_trailer = self.context.rules.format.read_trailer;
        let tag = arrival.reception.tag;
        let (data, rest) = match decoded {
            Ok(decoded) => decoded,
            Err(rejection) => return self.refuse(tag, rejection.clone()),
        };
        let trailer = read_trailer(rest);
        let mut heard = None;
        match &data.content {
            Content::Signed(signed) => {
                if arrival.reception.time_from_message {
                    self.take_time_from(signed, &mut arrival);
                }
                let step;
                (step, heard) = Admitted::from_frame(
                    frame,
                    signed,
                    derived,
                    trailer,
                    &arrival,
                    &mut self.context,
                );
                step.into_iter().for_each(|step| self.follow(step));
            }
            Content::Encrypted(_) => self.refuse(
                tag,
                Rejection::Unsupported("the message is encrypted: decrypt it first"),
            ),
            _ => self.refuse(tag, Rejection::Unsigned),
        }
        self.take_trailer(heard, trailer.ok().flatten(), &arrival);
    }

    fn take_time_from(&mut self, signed: &SignedData<'_>, arrival: &mut Arrival) {
        let Some(generated) = signed.header.generation_time else {
            return;
        };
        arrival.received = generated;
        // A standing message may have been signed days ago, which says nothing of the time now.
        let is_standing = profile::is_standing(&signed.header, signed.payload.unsecured_data());
        if (!is_standing || generated > self.time()) && self.context.clock.observe(generated) {
            self.fire_timers();
        }
    }

    fn take_trailer(
        &mut self,
        message: Option<HeardMessage>,
        trailer: Option<Trailer<'_>>,
        arrival: &Arrival,
    ) {
        let Some(trailer) = trailer else { return };
        self.evidence
            .hear_frame(message.as_ref(), trailer, arrival, &mut self.context);
        // The first try has taken all that does not depend on the signer.
        if matches!(arrival.origin, Origin::Retry { .. }) {
            return;
        }
        for entry in trailer.entries() {
            match entry {
                Entry::Request(subjects) => self.take_requests(ObjectKind::Attestation, subjects),
                Entry::ObjectRequest(kind, subjects) => self.take_requests(kind, subjects),
                Entry::Piece(piece) => match piece.object.kind {
                    ObjectKind::Message
                    | ObjectKind::MessageHead
                    | ObjectKind::MessageSignature => {
                        reassembly::add(&piece, arrival, &mut self.context);
                    }
                    _ => self
                        .evidence
                        .hear(&piece, arrival.reception.tag, &mut self.context),
                },
                Entry::Tagged(_) | Entry::Key(_) | Entry::Unknown { .. } => {}
            }
        }
    }

    fn take_requests(&mut self, kind: ObjectKind, subjects: &[Subject]) {
        for subject in subjects {
            self.context.hints.hear_request(kind, HashedId8(*subject));
        }
    }

    fn refuse(&mut self, tag: u64, rejection: Rejection) {
        let refusal = Refusal::new(tag, rejection);
        self.context.events.push_back(Event::Rejected(refusal));
    }

    pub(super) fn run_timers(&mut self) {
        self.fire_timers();
        self.run();
    }

    /// Messages are decided before the pieces and certificates that explain their verdicts expire.
    fn fire_timers(&mut self) {
        let now = self.context.clock.now();
        while let Some(stage) = self.messages.take_due(now) {
            self.follow(Step::Next(stage));
        }
        self.context.pool.expire(now);
        reassembly::report_abandoned(&mut self.context);
        if now >= self.next_slice && self.trust().is_expanding() {
            self.next_slice = now.saturating_add(SLICE_INTERVAL);
            self.context.certificates.expand_slice();
        }
        if now > self.next_sweep {
            self.next_sweep = now.saturating_add(self.context.rules.retention.sweep_interval);
            let time = self.context.clock.time();
            for certificate in self.context.certificates.expire(now, time) {
                self.evidence.forget_certificate(certificate);
            }
        }
    }

    /// Sheds the oldest of whatever is over its share.
    pub(super) fn enforce_caps(&mut self) {
        while self.context.jobs.memory() > self.context.rules.shares.jobs {
            if let Some(Job::Verify(job)) = self.context.jobs.pop() {
                self.take_outcome(Outcome {
                    id: job.id,
                    result: Checked::Shed,
                });
                self.run();
            }
        }
        while self.messages.memory() > self.context.rules.shares.messages
            && let Some(oldest) = self.messages.take_oldest()
        {
            let step = oldest.shed(&mut self.context);
            self.follow(step);
        }
        while let Some(certificate) = self.context.certificates.evict_excess() {
            self.evidence.forget_certificate(certificate);
        }
        reassembly::report_abandoned(&mut self.context);
    }
}
