//! The executor that checks signatures on the caller's own thread.

use alloc::{collections::BTreeMap, vec::Vec};

use postroad_crypto::VerifyError;
pub use postroad_crypto::verifier::Backend;
use postroad_crypto::verifier::{Check, PartialVerification, Verifier};
use postroad_wire::Time64;

use crate::job::{Absorption, Checked, Job, Outcome, StreamId, Verification};
use crate::key::{Key, KeyId};
use crate::receiver::Receiver;

/// Half-finished verifications kept, of about 8 KiB each. Losing one only costs its work again.
const MAX_STREAMS: usize = 256;

/// Runs a [`Receiver`]'s jobs. It owns the prepared keys and the half-finished verifications, so
/// each receiver needs its own.
pub struct InlineExecutor {
    verifier: Verifier,
    streams: BTreeMap<StreamId, Stream>,
}

struct Stream {
    key: KeyId,
    verification: PartialVerification,
    absorbed: u64,
}

impl InlineExecutor {
    /// With the default 32 MiB for prepared keys.
    pub fn new(backend: Backend) -> Self {
        Self::with_memory(backend, Verifier::DEFAULT_MEMORY_CAP_BYTES)
    }

    /// Keys that do not fit in `prepared_key_bytes` still verify, at the library's speed.
    pub fn with_memory(backend: Backend, prepared_key_bytes: usize) -> Self {
        Self {
            verifier: Verifier::new(backend, prepared_key_bytes),
            streams: BTreeMap::new(),
        }
    }

    /// Runs the receiver's jobs, and those that they lead to, until it has none.
    pub fn run(&mut self, receiver: &mut Receiver, now: Time64) {
        loop {
            let jobs: Vec<Job> = core::iter::from_fn(|| receiver.poll_job()).collect();
            if jobs.is_empty() {
                return;
            }
            self.execute(&jobs)
                .into_iter()
                .for_each(|outcome| receiver.complete(outcome, now));
        }
    }

    /// Answers each verification among the jobs, in their order. Many at once are faster.
    pub fn execute(&mut self, jobs: &[Job]) -> Vec<Outcome> {
        let mut outcomes = Vec::with_capacity(jobs.len());
        let mut batch = Vec::new();
        let mut places = Vec::new();
        for job in jobs {
            match job {
                Job::Absorb(absorption) => self.absorb(absorption),
                Job::Verify(job) => {
                    let finished = self.finish_stream(job);
                    if finished.is_none() {
                        batch.push(check(&job.key, &job.input, &job.signature, job.trusted));
                        places.push(outcomes.len());
                    }
                    outcomes.push(Outcome {
                        id: job.id,
                        result: finished.unwrap_or(Checked::Invalid),
                    });
                }
            }
        }
        for (place, result) in places.into_iter().zip(self.verifier.verify_batch(&batch)) {
            outcomes[place].result = result.into();
        }
        outcomes
    }

    /// The verifier, for its figures.
    pub fn verifier(&self) -> &Verifier {
        &self.verifier
    }

    fn absorb(&mut self, job: &Absorption) {
        let begun = self
            .streams
            .remove(&job.stream)
            .filter(|stream| stream.key == *job.key.id());
        let begin = || {
            let verification = self
                .verifier
                .begin(job.key.id(), job.key.public(), true)
                .ok()?;
            Some(Stream {
                key: *job.key.id(),
                verification,
                absorbed: 0,
            })
        };
        let Some(mut stream) = begun.or_else(begin) else {
            return;
        };
        if stream.absorb(job.first, &job.polynomials).is_ok() {
            if self.streams.len() >= MAX_STREAMS {
                self.streams.pop_first();
            }
            self.streams.insert(job.stream, stream);
        }
    }

    fn finish_stream(&mut self, job: &Verification) -> Option<Checked> {
        let mut stream = self
            .streams
            .remove(&job.stream?)
            .filter(|stream| stream.key == *job.key.id())?;
        let parts = stream
            .verification
            .parameters()
            .split(&job.signature)
            .ok()?;
        let absorbed = stream.absorb(0, parts.polynomials);
        Some(
            absorbed
                .and_then(|()| {
                    stream
                        .verification
                        .finish(&job.input, parts.challenge, parts.hints)
                })
                .into(),
        )
    }
}

impl Default for InlineExecutor {
    fn default() -> Self {
        Self::new(Backend::default())
    }
}

impl core::fmt::Debug for InlineExecutor {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("InlineExecutor")
            .field("verifier", &self.verifier)
            .finish_non_exhaustive()
    }
}

impl Stream {
    /// Takes those of the polynomials that it has not had.
    fn absorb(&mut self, first: usize, polynomials: &[u8]) -> Result<(), VerifyError> {
        let len = self.verification.parameters().polynomial_len();
        let mut fresh = (first..)
            .zip(polynomials.chunks(len))
            .filter(|(index, _)| crate::set_bit(&mut self.absorbed, *index as u8));
        fresh.try_for_each(|(index, polynomial)| self.verification.absorb(index, polynomial))
    }
}

impl From<Result<(), VerifyError>> for Checked {
    fn from(result: Result<(), VerifyError>) -> Self {
        match result {
            Ok(()) => Self::Valid,
            Err(VerifyError::Unsupported(_)) => Self::Unsupported,
            Err(_) => Self::Invalid,
        }
    }
}

/// For local configuration, where a key is used too seldom to prepare it.
pub(crate) fn verify_once(key: &Key, input: &[u8], signature: &[u8]) -> Checked {
    key.public().verify(input, signature).into()
}

fn check<'a>(key: &'a Key, message: &'a [u8], signature: &'a [u8], trusted: bool) -> Check<'a> {
    Check {
        key_id: key.id(),
        key: key.public(),
        message,
        signature,
        trusted,
    }
}
