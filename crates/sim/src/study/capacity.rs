//! The most vehicles on the same road with which a suite still meets a goal.
//!
//! The number doubles until the goal is missed, and the gap is then halved until it is within 3%.
//! This assumes that more vehicles never make things better. Every trial has settled, and its
//! receivers require the suite's protection.

use std::ops::Range;

use super::summary::{busy_ratio, merged, percentiles, ratio};
use super::workers::{Job, Workers};
use crate::error::Error;
use crate::forecast::Forecast;
use crate::ledger::Tally;
use crate::results::{Capacity, CapacityTrial, SuiteResult};
use crate::scenario::{CapacityGoal, Protection, Scenario};
use crate::time::MILLISECOND;

const FEWEST_VEHICLES: usize = 2;
const RESOLUTION: f64 = 0.03;
/// The number of rounds is not known ahead, so each takes this share of the progress that is left.
const ROUND_SHARE: f64 = 0.25;

/// Searches for all suites side by side, starting from the scenario's own number.
pub(super) fn search(
    workers: &Workers<'_, '_>,
    scenario: &Scenario,
    goal: &CapacityGoal,
    results: &mut [SuiteResult],
    mut span: Range<f64>,
) -> Result<(), Error> {
    let first = scenario
        .vehicle_count()
        .clamp(FEWEST_VEHICLES, goal.max_vehicles);
    let mut searches: Vec<_> = results.iter().map(|_| Search::new(goal, first)).collect();
    loop {
        let trial = |(load, search): (usize, &Search)| {
            let result = &results[load];
            let mut trial =
                scenario.requiring(result.best_protection.unwrap_or(Protection::Classical));
            trial.vehicles = Some(search.next_number()?);
            trial.suites = vec![result.suite.clone()];
            Some(Job {
                may_lead_in: true,
                ..Job::new(load, trial)
            })
        };
        let jobs: Vec<_> = searches.iter().enumerate().filter_map(trial).collect();
        if jobs.is_empty() {
            break;
        }
        let round = span.start..span.start + ROUND_SHARE * (span.end - span.start);
        span.start = round.end;
        for (job, runs) in jobs
            .iter()
            .zip(workers.run(&jobs, threads(workers, &jobs)?, round)?)
        {
            searches[job.load].learn(figures(&merged(&runs)));
        }
    }
    for (result, mut search) in results.iter_mut().zip(searches) {
        search.found.trials.sort_by_key(|trial| trial.vehicles);
        result.capacity = Some(search.found);
    }
    Ok(())
}

fn figures(tally: &Tally) -> CapacityTrial {
    // In a fleet without upgraded vehicles there is only what the others deliver.
    let (deliveries, latency) = match tally.legacy_vehicles + tally.forgers < tally.vehicles {
        true => (tally.between_upgraded(), &tally.close_latency),
        false => (&tally.close, &tally.latency.histogram),
    };
    CapacityTrial {
        vehicles: tally.vehicles,
        delivery_ratio: ratio(deliveries.accepted, deliveries.deliveries),
        latency_p95_ms: percentiles(latency, MILLISECOND).p95,
        channel_busy_ratio: busy_ratio(tally),
        met: false,
        settled: tally.is_settled,
    }
}

/// As many as the largest trial leaves room for.
fn threads(workers: &Workers<'_, '_>, jobs: &[Job]) -> Result<usize, Error> {
    let study = workers.study;
    let fitting = jobs.iter().try_fold(study.threads, |threads, job| {
        Forecast::new(&job.scenario, &study.source).threads(Some(threads), &study.memory)
    });
    fitting.map_err(|error| match error {
        Error::Memory { shortage, .. } => Error::Memory {
            shortage,
            mend: "end the capacity search sooner, with a lower max_vehicles",
        },
        other => other,
    })
}

struct Search {
    found: Capacity,
    first: usize,
    fewest_missing: Option<usize>,
}

impl Search {
    fn new(goal: &CapacityGoal, first: usize) -> Self {
        Self {
            first,
            found: Capacity {
                goal: goal.clone(),
                ..Capacity::default()
            },
            fewest_missing: None,
        }
    }

    fn next_number(&self) -> Option<usize> {
        let met = self.found.vehicles;
        let most = self.found.goal.max_vehicles;
        match self.fewest_missing {
            None => (met < most).then(|| (2 * met).clamp(self.first, most)),
            Some(missing) => {
                let middle = (met + missing).div_ceil(2).max(FEWEST_VEHICLES);
                let is_close = (missing - met) as f64 <= RESOLUTION * met as f64;
                (middle < missing && !is_close).then_some(middle)
            }
        }
    }

    fn learn(&mut self, result: CapacityTrial) {
        let goal = &self.found.goal;
        // With nobody in range a figure is missing, and nothing has gone wrong.
        let misses = [
            (
                "delivery",
                result
                    .delivery_ratio
                    .is_some_and(|ratio| ratio < goal.min_delivery),
            ),
            (
                "latency",
                result
                    .latency_p95_ms
                    .is_some_and(|ms| ms > goal.max_latency_ms),
            ),
            (
                "busy-ratio",
                result.channel_busy_ratio > goal.max_busy_ratio,
            ),
        ];
        let missed: Vec<String> = misses
            .iter()
            .filter(|miss| miss.1)
            .map(|miss| miss.0.into())
            .collect();
        // A road so empty that nobody meets anybody proves no capacity below a number that missed.
        let is_void = result.delivery_ratio.is_none() && self.fewest_missing.is_some();
        self.found.trials.push(CapacityTrial {
            met: missed.is_empty() && !is_void,
            ..result
        });
        if !missed.is_empty() {
            self.fewest_missing = Some(result.vehicles);
            self.found.limited_by = missed;
        } else if is_void {
            self.fewest_missing = Some(self.found.vehicles + 1);
        } else {
            self.found.vehicles = result.vehicles;
        }
    }
}
