//! Runs on threads. Each run is independent, and threads that are left over go to the runs' Receivers.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{OnceLock, PoisonError};

use postroad_host::memory::Allowance;

use super::{Capture, Study};
use crate::control::{Control, is_set};
use crate::engine::Observer;
use crate::error::Error;
use crate::fleet::{Packet, calendar_time};
use crate::ledger::Tally;
use crate::scenario::Scenario;
use crate::time::Nanos;

/// A run reports its progress in so many steps.
const STEPS: usize = 100;

/// One load under one variant of the scenario, to be run `runs` times.
pub(super) struct Job {
    pub load: usize,
    pub scenario: Scenario,
    /// Whether this is the scenario as the user gave it, which is played back.
    pub is_main: bool,
    pub is_captured: bool,
    /// Whether a run may add to its warm-up in order to settle.
    pub may_lead_in: bool,
}

impl Job {
    pub(super) fn new(load: usize, scenario: Scenario) -> Self {
        Self {
            load,
            is_main: false,
            is_captured: false,
            may_lead_in: scenario.warm_up.is_none(),
            scenario,
        }
    }
}

pub(super) struct Workers<'a, 'w> {
    pub study: &'a Study<'a>,
    progress: Option<&'a (dyn Fn(f64) + Sync)>,
    cancel: Option<&'a AtomicBool>,
    capture: Option<&'a Capture<'w>>,
}

/// The state of one call of [`Workers::run`].
struct Batch {
    span: Range<f64>,
    runs: usize,
    /// Runs side by side.
    threads: usize,
    threads_per_run: usize,
    next: AtomicUsize,
    steps_done: AtomicUsize,
    failure: OnceLock<Error>,
}

impl<'a, 'w> Workers<'a, 'w> {
    pub(super) fn new(
        study: &'a Study<'a>,
        control: &Control<'w>,
        capture: Option<&'a Capture<'w>>,
    ) -> Self {
        Self {
            study,
            progress: control.progress,
            cancel: control.cancel,
            capture,
        }
    }

    /// Gives each job's runs, in order. Progress goes from one end of `span` to the other.
    pub(super) fn run(
        &self,
        jobs: &[Job],
        threads: usize,
        span: Range<f64>,
    ) -> Result<Vec<Vec<Tally>>, Error> {
        let scenario = self.study.scenario;
        let runs = jobs.len() * scenario.runs;
        let batch = Batch {
            span,
            runs,
            threads: threads.min(runs),
            threads_per_run: threads / threads.min(runs).max(1),
            next: AtomicUsize::new(0),
            steps_done: AtomicUsize::new(0),
            failure: OnceLock::new(),
        };
        let tallies: Vec<_> = (0..batch.runs).map(|_| OnceLock::new()).collect();
        let work = || {
            // Later suites tend to be the heavier ones, and should not be left to run alone.
            while let Some(index) = batch.runs.checked_sub(batch.next.fetch_add(1, Relaxed) + 1) {
                match self.run_one(&jobs[index / scenario.runs], index % scenario.runs, &batch) {
                    Ok(tally) => _ = tallies[index].set(tally),
                    Err(error) => _ = batch.failure.set(error),
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..batch.threads {
                // If the system refuses a thread, the others do its share.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        if let Some(error) = batch.failure.into_inner() {
            return Err(error);
        }
        let mut tallies = tallies.into_iter().filter_map(OnceLock::into_inner);
        Ok(jobs
            .iter()
            .map(|_| tallies.by_ref().take(scenario.runs).collect())
            .collect())
    }

    fn run_one(&self, job: &Job, run: usize, batch: &Batch) -> Result<Tally, Error> {
        let mut watch = Watch {
            workers: self,
            batch,
            memory: self.study.memory.clone(),
            is_captured: job.is_captured && run == 0,
            steps_done: 0,
        };
        watch.advance(0.0)?;
        let tally = self.study.run(job, run, &mut watch)?;
        watch.advance(1.0)?;
        Ok(tally)
    }
}

struct Watch<'a, 'w> {
    workers: &'a Workers<'a, 'w>,
    batch: &'a Batch,
    memory: Allowance,
    is_captured: bool,
    steps_done: usize,
}

impl Observer for Watch<'_, '_> {
    fn advance(&mut self, done: f64) -> Result<(), Error> {
        let batch = self.batch;
        if batch.failure.get().is_some() || is_set(self.workers.cancel) {
            return Err(Error::Cancelled);
        }
        let steps = ((done * STEPS as f64) as usize).saturating_sub(self.steps_done);
        if steps > 0
            && let Some(progress) = self.workers.progress
        {
            self.steps_done += steps;
            let share = (batch.steps_done.fetch_add(steps, Relaxed) + steps) as f64
                / (batch.runs * STEPS) as f64;
            progress(batch.span.start + share * (batch.span.end - batch.span.start));
        }
        Ok(())
    }

    fn allow(&mut self, bytes: usize) -> Result<(), Error> {
        let mend = match self.batch.threads {
            1 => "simulate fewer vehicles, less time or less traffic",
            _ => "use fewer threads, or simulate fewer vehicles, less time or less traffic",
        };
        self.memory
            .take(bytes)
            .map_err(|shortage| Error::Memory { shortage, mend })
    }

    fn threads_per_run(&self) -> usize {
        self.batch.threads_per_run
    }

    fn capture(&mut self, time: Nanos, packet: &Packet) -> Result<(), Error> {
        if !self.is_captured {
            return Ok(());
        }
        let Some(capture) = self.workers.capture else {
            return Ok(());
        };
        let network = self.workers.study.limit.framing.network;
        let mut writer = capture.lock().unwrap_or_else(PoisonError::into_inner);
        let written = writer.write(
            calendar_time(time),
            packet.link_address,
            network,
            &packet.bytes,
        );
        written.map_err(Error::Capture)
    }
}
