//! Gives every message in a stream of frames its verdict.
//!
//! The rules are the [`Receiver`]'s. This module feeds it, and puts its events back in order.

mod clock;
mod etsi121;
mod implicit;
mod material;
mod queue;
mod record;
mod summary;

pub use clock::{ClockOffset, Corrected, MeasuredOffset};
pub use implicit::{Disagreement, ImplicitTickets};
pub use record::{Content, Kind, Place, Record};
pub use summary::{Outcome, Signatures, Summary, TimeSource};

use std::io;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use postroad_capture::etsi121::has_version as is_etsi121;
use postroad_capture::{Body, Frame};
use postroad_station::{
    Backend, Policy, Protection, Receiver, Reception, Rejection, SignatureState, TrustStore,
};
use postroad_threads::ThreadedExecutor;
use postroad_wire::lists::List;
use postroad_wire::trailer::{Entry, ObjectKind, Trailer};
use postroad_wire::{Ieee1609Dot2Data, Time64};

use clock::ClockSurvey;
use etsi121::Etsi121;
use implicit::KeyComparison;
use material::Materials;
use queue::Queue;

/// Pieces expire by the receiver's clock, so earlier signatures are checked before it takes a
/// longer step than this.
const LONGEST_STEP: Duration = Duration::from_millis(20);

/// A capture may merge many receivers' traffic. This much holds over 20,000 senders at once, each
/// with an ML-DSA attestation on its way. Only what the capture needs is taken.
const MAX_SIGNERS: usize = 32_768;
const MEMORY_BYTES: usize = 1 << 30;

#[derive(Debug, Clone)]
pub struct Options {
    /// The time of every reception. Without it, each frame's timestamp, or else its own claim.
    pub at: Option<Time64>,
    pub require: Protection,
    /// How far the capture's timestamps may be behind any sender's clock. Without it, tags are ignored.
    pub clock_bound: Option<Duration>,
    /// The timestamps were corrected by what the messages say, so they show no arrival times.
    pub has_fitted_times: bool,
    /// Rejects messages that depart from their security profile.
    pub strict: bool,
    /// What was signed in place of every `omitted` payload.
    pub omitted_data: Option<Vec<u8>>,
    pub backend: Backend,
    pub threads: NonZeroUsize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            at: None,
            require: Protection::Classical,
            clock_bound: None,
            has_fitted_times: false,
            strict: false,
            omitted_data: None,
            backend: Backend::default(),
            threads: NonZeroUsize::MIN,
        }
    }
}

/// One receiver that hears every frame of every file, in bounded memory.
///
/// Take all records from [`poll`](Self::poll) after each call.
#[derive(Debug)]
pub struct Verifier {
    at: Option<Time64>,
    time_is_assumed: bool,
    omitted_data: Option<Vec<u8>>,
    receiver: Receiver,
    executor: ThreadedExecutor,
    materials: Materials,
    etsi121: Etsi121,
    implicit: KeyComparison,
    clock: ClockSurvey,
    queue: Queue,
    summary: Summary,
}

impl Verifier {
    /// Fails if the system refuses a thread.
    pub fn new(trust: TrustStore, options: &Options) -> io::Result<Self> {
        let mut policy = Policy::requiring(options.require);
        policy.forensic = true;
        policy.strict = options.strict;
        policy.clock_bound = options.clock_bound;
        policy.max_signers = MAX_SIGNERS;
        policy.memory_bytes = MEMORY_BYTES;
        Ok(Self {
            at: options.at,
            time_is_assumed: options.at.is_some() || options.has_fitted_times,
            omitted_data: options.omitted_data.clone(),
            materials: Materials::new(trust.clone(), options.require),
            receiver: Receiver::new(trust, policy),
            executor: ThreadedExecutor::new(options.threads, options.backend)?,
            etsi121: Etsi121::default(),
            implicit: KeyComparison::default(),
            clock: ClockSurvey::default(),
            queue: Queue::default(),
            summary: Summary {
                clock_bound: options.clock_bound,
                ..Summary::default()
            },
        })
    }

    /// From now on, each accepted message's record has its [`Content`].
    pub fn keep_content(&mut self) {
        self.queue.keeps_content = true;
    }

    /// Takes the next frame of `file`.
    pub fn feed(&mut self, file: &Arc<Path>, frame: &Frame) {
        self.summary.frames += 1;
        let place = Place {
            file: file.clone(),
            frame: frame.number,
            line: frame.line,
        };
        let time = self.at.or(frame.time);
        match &frame.body {
            Body::Fragment => {}
            Body::Other(traffic) => *self.summary.other_traffic.entry(traffic).or_default() += 1,
            Body::Unsecured(_) => self
                .queue
                .decided(Record::refused(place, Rejection::Unsigned)),
            Body::Malformed(error) => self.queue.decided(Record::refused(place, (*error).into())),
            Body::Certificate(bytes) if is_etsi121(bytes) => {
                self.queue
                    .decided(self.etsi121.take_certificate(place, bytes));
            }
            Body::Certificate(bytes) | Body::Attestation(bytes) | Body::Batch(bytes) => {
                self.check_material(place, bytes, time)
            }
            Body::Secured(bytes) if is_etsi121(bytes) => {
                self.summary.etsi_v1_2_1_messages += 1;
                self.queue.decided(self.etsi121.check(place, bytes));
            }
            Body::Secured(bytes) => self.message(place, bytes, time, frame.stamp_us),
            Body::Continuation(bytes) => self.continuation(place, bytes, time),
        }
        self.take_events();
    }

    /// Checks the signatures that have been collected, so that verdicts do not wait for more input.
    pub fn flush(&mut self) {
        let now = self.receiver.time();
        self.executor.run(&mut self.receiver, now);
        self.take_events();
    }

    /// Decides the messages that still wait for pieces.
    pub fn finish(&mut self) {
        self.flush();
        self.receiver.finish();
        self.flush();
        self.queue.release_all();
        self.summary.measured_offset = self.clock.result();
    }

    /// The next final verdict, in the order of the messages' first frames.
    pub fn poll(&mut self) -> Option<Record> {
        let record = self.queue.pop()?;
        self.summary.count(&record);
        if record.signature != SignatureState::Unchecked
            && let Some(signer) = record.signer
        {
            self.implicit.leave_out(signer);
        }
        Some(record)
    }

    /// Of the implicit tickets under which no record so far had its signature checked.
    pub fn implicit_tickets(&self) -> ImplicitTickets {
        self.implicit.totals()
    }

    /// Of the frames fed and the records taken so far.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    fn message(&mut self, place: Place, bytes: &[u8], time: Option<Time64>, stamp_us: Option<i64>) {
        let decoded = Ieee1609Dot2Data::decode(bytes).ok();
        let signed = decoded.as_ref().and_then(|(message, _)| message.signed());
        let generated = signed.and_then(|signed| signed.header.generation_time);
        let trailer = decoded
            .as_ref()
            .and_then(|(_, rest)| Trailer::read(rest).ok()?);
        if trailer.is_some_and(|it| it.entries().any(|entry| matches!(entry, Entry::Tagged(_)))) {
            self.summary.tagged_messages += 1;
            self.summary.tags_without_arrival += u64::from(self.time_is_assumed || time.is_none());
        }
        if let Some(signed) = signed {
            if List::in_message(signed).is_some() {
                return self.check_material(place, bytes, time);
            }
            self.implicit.add(&place, signed);
            if let Some((generated, stamp_us)) = generated.zip(stamp_us) {
                self.clock.add(signed.header.psid, generated, stamp_us);
            }
        }
        self.summary
            .note_time(self.at, time, TimeSource::Generation);
        self.flush_before_long_step(time.or(generated));
        let tag = self.queue.expect_message(place);
        self.receive(bytes, tag, time);
    }

    fn continuation(&mut self, place: Place, bytes: &[u8], time: Option<Time64>) {
        self.summary.continuation_frames += 1;
        let Ok(Some(trailer)) = Trailer::read(bytes) else {
            self.summary.unreadable_continuation_frames += 1;
            return;
        };
        self.flush_before_long_step(time);
        let may_start_message = trailer.pieces().any(|piece| {
            matches!(
                piece.object.kind,
                ObjectKind::Message | ObjectKind::MessageHead | ObjectKind::MessageSignature
            )
        });
        if may_start_message {
            self.summary
                .note_time(self.at, time, TimeSource::Generation);
            // Only the whole message will tell how far it moves the clock.
            if time.is_none() {
                self.flush();
            }
        }
        let tag = self.queue.allow_message(
            place,
            may_start_message.then(|| time.unwrap_or(self.receiver.time())),
        );
        self.receive(bytes, tag, time);
    }

    /// See [`LONGEST_STEP`].
    fn flush_before_long_step(&mut self, time: Option<Time64>) {
        let now = self.receiver.time();
        if time.is_some_and(|time| time.since(now).max(now.since(time)) > LONGEST_STEP) {
            self.flush();
        }
    }

    fn take_events(&mut self) {
        while let Some(event) = self.receiver.poll_event() {
            self.queue.apply(event);
        }
        self.queue.release(self.receiver.time());
    }

    fn receive(&mut self, bytes: &[u8], tag: u64, time: Option<Time64>) {
        let mut reception = Reception::tagged(tag);
        reception.time_from_message = time.is_none();
        reception.time_is_assumed = self.time_is_assumed;
        // Without a time, one message past a cut-over must not bring it on for earlier ones.
        let clock = time.unwrap_or_default();
        match &self.omitted_data {
            Some(data) => self
                .receiver
                .receive_with_data(bytes, data, reception, clock),
            None => self.receiver.receive(bytes, reception, clock),
        }
        let now = self.receiver.time();
        self.summary.latest_time = self.summary.latest_time.max(Some(now));
        self.executor.step(&mut self.receiver, now);
    }

    fn check_material(&mut self, place: Place, bytes: &[u8], time: Option<Time64>) {
        self.flush();
        self.summary.note_time(self.at, time, TimeSource::None);
        let record = self.materials.check(place, bytes, time, &mut self.receiver);
        self.queue.decided(record);
    }
}
