//! The queues and executors that all threads share.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use postroad_crypto::verifier::Backend;
use postroad_station::InlineExecutor;
use postroad_station::job::{Job, Outcome};

/// Waking a thread costs the caller about half a verification, so each that is awake should first have this many jobs.
const BACKLOG_PER_WORKER: usize = 4;

/// Jobs that have been run. They go back to be freed, since allocators are slow to free on another thread.
pub(crate) struct Batch {
    pub(crate) jobs: Vec<Job>,
    pub(crate) outcomes: std::thread::Result<Vec<Outcome>>,
}

pub(crate) struct Shards {
    state: Mutex<State>,
    has_work: Condvar,
    has_finished: Condvar,
}

#[derive(Default)]
struct State {
    shards: Vec<Shard>,
    /// The shards that have jobs and their executor, the longest waiting first.
    ready: VecDeque<usize>,
    /// Jobs in all queues.
    queued: usize,
    finished: Vec<Batch>,
    /// Workers that sleep and have not been woken.
    sleeping: usize,
    caller_waits: bool,
    /// Where the next job goes that any shard can run.
    rotation: usize,
    closed: bool,
}

struct Shard {
    queue: Vec<Job>,
    /// Taken by the thread that runs it.
    executor: Option<Box<InlineExecutor>>,
}

impl Shards {
    pub(crate) fn new(count: usize, backend: Backend, bytes_each: usize) -> Self {
        let shard = || Shard {
            queue: Vec::new(),
            executor: Some(Box::new(InlineExecutor::with_memory(backend, bytes_each))),
        };
        Self {
            state: Mutex::new(State {
                shards: std::iter::repeat_with(shard).take(count).collect(),
                ..State::default()
            }),
            has_work: Condvar::new(),
            has_finished: Condvar::new(),
        }
    }

    /// Queues all of `jobs`, and adds what has been run to `finished`.
    pub(crate) fn exchange(&self, jobs: &mut Vec<Job>, finished: &mut Vec<Batch>, workers: usize) {
        let mut state = self.lock();
        jobs.drain(..).for_each(|job| state.queue(job));
        finished.append(&mut state.finished);
        // A single job is left for the caller, who may well ask for its outcome next.
        let backlog = 1 + BACKLOG_PER_WORKER * workers.saturating_sub(state.sleeping);
        if state.sleeping > 0 && !state.ready.is_empty() && state.queued > backlog {
            state.sleeping -= 1;
            drop(state);
            self.has_work.notify_one();
        }
    }

    /// Returns once there is a finished batch, which it runs itself if it can. Some job must be under way.
    pub(crate) fn help_or_wait(&self) {
        let mut state = self.lock();
        while state.finished.is_empty() {
            state = match state.ready.pop_front() {
                Some(shard) => self.run_shard(state, shard),
                None => {
                    state.caller_waits = true;
                    self.has_finished
                        .wait(state)
                        .unwrap_or_else(PoisonError::into_inner)
                }
            };
        }
    }

    pub(crate) fn work_until_closed(&self) {
        let mut state = self.lock();
        while !state.closed {
            state = match state.ready.pop_front() {
                Some(shard) => self.run_shard(state, shard),
                None => {
                    state.sleeping += 1;
                    self.has_work
                        .wait(state)
                        .unwrap_or_else(PoisonError::into_inner)
                }
            };
        }
    }

    pub(crate) fn close(&self) {
        self.lock().closed = true;
        self.has_work.notify_all();
    }

    /// Runs a ready shard's whole queue as one batch, without holding the lock.
    fn run_shard<'a>(
        &'a self,
        mut state: MutexGuard<'a, State>,
        index: usize,
    ) -> MutexGuard<'a, State> {
        let shard = &mut state.shards[index];
        let mut executor = shard
            .executor
            .take()
            .expect("a ready shard has its executor");
        let jobs = std::mem::take(&mut shard.queue);
        state.queued -= jobs.len();
        drop(state);

        let outcomes = catch_unwind(AssertUnwindSafe(|| executor.execute(&jobs)));

        let mut state = self.lock();
        state.shards[index].executor = Some(executor);
        if !state.shards[index].queue.is_empty() {
            state.ready.push_back(index);
        }
        state.finished.push(Batch { jobs, outcomes });
        if std::mem::take(&mut state.caller_waits) {
            self.has_finished.notify_one();
        }
        state
    }

    /// Jobs run outside the lock, so a panic cannot leave the state half changed.
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn queue(&mut self, job: Job) {
        let number = match &job {
            // No shard keeps anything for these, so even one stranger's messages can use every thread.
            Job::Verify(verification) if !verification.trusted && verification.stream.is_none() => {
                self.rotation = self.rotation.wrapping_add(1);
                self.rotation
            }
            _ => usize::from(u16::from_le_bytes([job.key().id()[0], job.key().id()[1]])),
        };
        let index = number % self.shards.len();
        let shard = &mut self.shards[index];
        if shard.queue.is_empty() && shard.executor.is_some() {
            self.ready.push_back(index);
        }
        shard.queue.push(job);
        self.queued += 1;
    }
}
