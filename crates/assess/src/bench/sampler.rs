//! Repeats one operation within a time budget.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use postroad_crypto::Algorithm;
use postroad_model::device::{Operation, Timing};

use super::{Clock, Error};

/// Enough for a median and a variance. A slow operation may overrun its budget so often to reach them.
const FEWEST_SAMPLES: usize = 3;
const LONGEST_OVERRUN: u32 = 5;
/// Bounds memory under a long budget.
const MOST_SAMPLES: usize = 1_000_000;

pub(super) struct Sampler<'a> {
    pub algorithm: Algorithm,
    pub clock: Clock,
    pub budget: Duration,
    pub cancel: &'a AtomicBool,
    pub progress: &'a (dyn Fn(Algorithm, Operation) + Sync),
}

/// One run: how long its timed part took, and whether its result was right.
pub(super) struct Run {
    pub took: Duration,
    pub is_right: bool,
}

impl Sampler<'_> {
    pub fn sample(
        &self,
        operation: Operation,
        message_bytes: Option<usize>,
        mut run: impl FnMut() -> Result<Run, Error>,
    ) -> Result<Timing, Error> {
        (self.progress)(self.algorithm, operation);
        let start = Instant::now();
        let mut samples_us = Vec::new();
        let mut is_first = true;
        loop {
            if self.cancel.load(Ordering::Relaxed) {
                return Err(Error::Cancelled);
            }
            let Run { took, is_right } = run()?;
            if !is_right {
                return Err(self.wrong_result(operation));
            }
            let elapsed = start.elapsed();
            // A first run that outlasts the budget has warmed itself up, and is too dear to drop.
            let warm_up = if is_first {
                self.budget
            } else {
                self.budget / 10
            };
            is_first = false;
            if elapsed >= warm_up {
                samples_us.push(took.as_secs_f64() * 1e6);
            }
            if self.has_enough(samples_us.len(), elapsed)
                && let Some(timing) =
                    Timing::from_samples(self.algorithm, operation, message_bytes, &mut samples_us)
            {
                return Ok(timing);
            }
        }
    }

    pub fn wrong_result(&self, operation: Operation) -> Error {
        Error::WrongResult {
            algorithm: self.algorithm,
            operation,
        }
    }

    fn has_enough(&self, samples: usize, elapsed: Duration) -> bool {
        let overrun = if samples < FEWEST_SAMPLES {
            LONGEST_OVERRUN
        } else {
            1
        };
        samples >= MOST_SAMPLES || elapsed >= self.budget.saturating_mul(overrun)
    }
}

#[cfg(test)]
mod tests {
    use postroad_crypto::SignatureAlgorithm;

    use super::*;

    fn sample(cancelled: bool, is_right: bool) -> Result<Timing, Error> {
        let sampler = Sampler {
            algorithm: SignatureAlgorithm::Falcon512.into(),
            clock: Clock::best(),
            budget: Duration::ZERO,
            cancel: &AtomicBool::new(cancelled),
            progress: &|_, _| (),
        };
        let took = Duration::from_secs(2);
        sampler.sample(Operation::Sign, None, || Ok(Run { took, is_right }))
    }

    #[test]
    fn an_operation_slower_than_the_budget_runs_once() {
        let timing = sample(false, true).unwrap();
        assert_eq!((timing.mean_us, timing.spread.samples), (2e6, Some(1)));
    }

    #[test]
    fn a_wrong_result_or_a_request_stops_the_benchmark() {
        assert!(matches!(
            sample(false, false),
            Err(Error::WrongResult {
                operation: Operation::Sign,
                ..
            })
        ));
        assert!(matches!(sample(true, true), Err(Error::Cancelled)));
    }
}
