//! The executor that verifies on several threads.
//!
//! Keys are spread over shards, each an [`InlineExecutor`] with its own queue, so a key is prepared once and its jobs stay
//! in order. There are more shards than threads, and any thread takes any shard that has work. The caller's thread is one
//! of them: it runs the receiver, and verifies whenever it is too far ahead.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

mod shards;

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::{fmt, io};

use postroad_crypto::verifier::{Backend, Verifier};
#[cfg(doc)]
use postroad_station::InlineExecutor;
use postroad_station::Receiver;
use postroad_station::job::{Job, JobId, Outcome};
use postroad_wire::Time64;

use shards::{Batch, Shards};

/// More threads would wait for the one that runs the receiver, and more shards would each have too little memory.
pub const MAX_THREADS: usize = 32;
/// Enough that a thread usually finds a free shard with work.
const SHARDS_PER_THREAD: usize = 4;
/// Enough for full batches in every shard.
const JOBS_PER_THREAD: usize = 128;
/// How far the receiver's clock may run ahead of an unanswered job. A capture is read far faster than it was recorded,
/// and without this its pieces would expire before their messages had verified.
const MAX_LAG_US: u64 = 50_000;

/// Runs one [`Receiver`]'s jobs in batches, and answers them in the order in which the receiver gave them.
///
/// Call [`step`](Self::step) after each frame, and [`run`](Self::run) whenever no frame is waiting.
pub struct ThreadedExecutor {
    shards: Arc<Shards>,
    workers: Vec<JoinHandle<()>>,
    /// Verifications whose outcomes the receiver has not had, oldest first.
    unanswered: VecDeque<Unanswered>,
    /// Jobs that the shards have, absorptions included.
    in_shards: usize,
    /// Kept for their allocations.
    fresh: Vec<Job>,
    finished: Vec<Batch>,
}

struct Unanswered {
    id: JobId,
    since: Time64,
    outcome: Option<Outcome>,
}

impl ThreadedExecutor {
    /// `threads` counts the caller's own, so 1 starts none, and only batches. At most [`MAX_THREADS`] are used.
    pub fn new(threads: NonZeroUsize, backend: Backend) -> io::Result<Self> {
        Self::with_memory(threads, backend, Verifier::DEFAULT_MEMORY_CAP_BYTES)
    }

    /// All threads together keep their prepared keys within `prepared_key_bytes`.
    pub fn with_memory(
        threads: NonZeroUsize,
        backend: Backend,
        prepared_key_bytes: usize,
    ) -> io::Result<Self> {
        let threads = threads.get().min(MAX_THREADS);
        let shards = if threads == 1 {
            1
        } else {
            MAX_THREADS.min(SHARDS_PER_THREAD * threads)
        };
        let mut executor = Self {
            shards: Arc::new(Shards::new(shards, backend, prepared_key_bytes / shards)),
            workers: Vec::new(),
            unanswered: VecDeque::new(),
            in_shards: 0,
            fresh: Vec::new(),
            finished: Vec::new(),
        };
        for number in 1..threads {
            let shards = Arc::clone(&executor.shards);
            let thread = std::thread::Builder::new().name(format!("verify-{number}"));
            executor
                .workers
                .push(thread.spawn(move || shards.work_until_closed())?);
        }
        Ok(executor)
    }

    /// Takes the receiver's jobs and gives it the outcomes that are ready. It verifies or waits only as long as it is
    /// too far behind, so nothing is ever shed.
    pub fn step(&mut self, receiver: &mut Receiver, now: Time64) {
        self.exchange(receiver, now);
        while self.is_behind(receiver, now) {
            self.shards.help_or_wait();
            self.exchange(receiver, now);
        }
    }

    /// Runs the receiver's jobs, and those that they lead to, until it has none.
    pub fn run(&mut self, receiver: &mut Receiver, now: Time64) {
        self.exchange(receiver, now);
        while self.in_shards > 0 {
            self.shards.help_or_wait();
            self.exchange(receiver, now);
        }
    }

    /// How many threads verify, the caller's included.
    pub fn threads(&self) -> usize {
        self.workers.len() + 1
    }

    fn is_behind(&self, receiver: &Receiver, now: Time64) -> bool {
        let lags = |oldest: &Unanswered| oldest.since.0.abs_diff(now.0) > MAX_LAG_US;
        self.in_shards > 0
            && (self.in_shards.max(self.unanswered.len()) >= JOBS_PER_THREAD * self.threads()
                || self.unanswered.front().is_some_and(lags)
                || !receiver.has_room())
    }

    /// Moves jobs out and outcomes back until neither side has more for the other.
    fn exchange(&mut self, receiver: &mut Receiver, now: Time64) {
        loop {
            while let Some(job) = receiver.poll_job() {
                if let Job::Verify(verification) = &job {
                    self.unanswered.push_back(Unanswered {
                        id: verification.id,
                        since: now,
                        outcome: None,
                    });
                }
                self.fresh.push(job);
            }
            self.in_shards += self.fresh.len();
            self.shards
                .exchange(&mut self.fresh, &mut self.finished, self.workers.len());
            if self.finished.is_empty() {
                return;
            }
            self.record_finished();
            while let Some(outcome) = self.unanswered.front().and_then(|oldest| oldest.outcome) {
                self.unanswered.pop_front();
                receiver.complete(outcome, now);
            }
        }
    }

    fn record_finished(&mut self) {
        for Batch { jobs, outcomes } in self.finished.drain(..) {
            self.in_shards -= jobs.len();
            // A worker's panic continues here, where it would have been without threads.
            for outcome in outcomes.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                let place = self
                    .unanswered
                    .binary_search_by_key(&outcome.id, |job| job.id);
                self.unanswered[place.expect("one receiver's job ids rise")].outcome =
                    Some(outcome);
            }
        }
    }
}

impl Drop for ThreadedExecutor {
    fn drop(&mut self) {
        self.shards.close();
        for worker in self.workers.drain(..) {
            // Workers catch their panics, so there is nothing to report.
            let _ = worker.join();
        }
    }
}

impl fmt::Debug for ThreadedExecutor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThreadedExecutor")
            .field("threads", &self.threads())
            .field("unanswered", &self.unanswered.len())
            .finish_non_exhaustive()
    }
}
