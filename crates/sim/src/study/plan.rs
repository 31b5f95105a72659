//! The runs that a simulation needs, and each suite's result from them.
//!
//! A suite runs under the scenario's own policy, with its protection required, and, among forgers,
//! under each policy and, with delayed keys, at each clock lag. `classical` runs too, whether or not it
//! was asked for. Runs that would be the same are made once.

use super::judgement::{Comparison, airtime_ratio};
use super::summary::{self, merged};
use super::workers::Job;
use super::{Load, Study, notes};
use crate::ledger::Tally;
use crate::results::{ClockTrial, Evidence, Forgery, ForgeryPolicy, SuiteResult};
use crate::scenario::{Protection, Scenario};

pub(super) struct Plan {
    pub jobs: Vec<Job>,
    /// For each suite that is reported. Here and below, a number is that of a job.
    rows: Vec<Row>,
    /// Raw frames have none.
    baseline: Option<usize>,
}

struct Row {
    main: usize,
    enforced: usize,
    policies: Vec<usize>,
    clock_lags: Vec<usize>,
}

impl Plan {
    pub(super) fn new(study: &Study<'_>, is_captured: bool) -> Self {
        let mut plan = Self {
            jobs: Vec::new(),
            rows: Vec::new(),
            baseline: None,
        };
        for (load, it) in study.loads[..study.reported].iter().enumerate() {
            let row = plan.row(study.scenario, load, it, is_captured);
            plan.rows.push(row);
        }
        let is_classical = |load: &Load| load.best() == Some(Protection::Classical);
        if let Some(load) = study.loads.iter().position(is_classical) {
            plan.baseline = Some(plan.add(load, study.scenario.requiring(Protection::Classical)));
        }
        plan
    }

    fn row(&mut self, scenario: &Scenario, load: usize, it: &Load, is_captured: bool) -> Row {
        let best = it.best();
        let enforcing = scenario.requiring(best.unwrap_or(Protection::Classical));
        let own = match best > Some(Protection::Classical) {
            true => scenario.clone(),
            false => enforcing.clone(),
        };
        let main = self.jobs.len();
        self.jobs.push(Job {
            is_main: true,
            is_captured,
            // A capture holds the frames that are counted, and no others that the user did not ask for.
            may_lead_in: scenario.warm_up.is_none() && !is_captured,
            ..Job::new(load, own)
        });
        let mut policies = Vec::new();
        if scenario.has_forgers() {
            policies.extend(
                Protection::ALL
                    .iter()
                    .map(|&level| self.add(load, scenario.requiring(level))),
            );
        }
        let mut clock_lags = Vec::new();
        if scenario.has_forgers() && it.evidence() == Some(Evidence::DelayedKey) {
            for lag_ms in scenario.attacked_lags_ms() {
                let mut lagging = enforcing.clone();
                lagging.security.clock_lag_ms = lag_ms;
                clock_lags.push(self.add(load, lagging));
            }
        }
        Row {
            clock_lags,
            main,
            enforced: self.add(load, enforcing),
            policies,
        }
    }

    fn add(&mut self, load: usize, scenario: Scenario) -> usize {
        let job = Job::new(load, scenario);
        let is_same = |other: &Job| {
            (other.load, other.may_lead_in) == (load, job.may_lead_in)
                && other.scenario == job.scenario
        };
        self.jobs.iter().position(is_same).unwrap_or_else(|| {
            self.jobs.push(job);
            self.jobs.len() - 1
        })
    }

    /// From the runs of each job.
    pub(super) fn results(&self, study: &Study<'_>, tallies: &[Vec<Tally>]) -> Vec<SuiteResult> {
        let baseline = self.baseline.map(|job| merged(&tallies[job]));
        let result = |(row, load)| self.result(study, row, load, tallies, baseline.as_ref());
        self.rows.iter().zip(&study.loads).map(result).collect()
    }

    fn result(
        &self,
        study: &Study<'_>,
        row: &Row,
        load: &Load,
        tallies: &[Vec<Tally>],
        baseline: Option<&Tally>,
    ) -> SuiteResult {
        let scenario = study.scenario;
        let mut result = SuiteResult {
            suite: load.name(),
            radio: scenario.radio.to_string(),
            radio_validated: scenario.is_radio_validated(),
            best_protection: load.best(),
            evidence: load.evidence(),
            frame_limit_bytes: study.limit.secured_bytes,
            ..summary::summarise(scenario, &tallies[row.main])
        };
        if let (Load::Secured(blueprint), Some(baseline)) = (load, baseline) {
            let enforced = merged(&tallies[row.enforced]);
            let comparison = Comparison {
                scenario,
                protection: blueprint.suite.protection(),
                enforced: &enforced,
                baseline,
            };
            (result.verdict, result.faults) = comparison.verdict();
            result.enforced = Some(comparison.enforced());
            result.airtime_ratio = airtime_ratio(enforced.honest(), baseline.honest());
            result.settled &= enforced.is_settled && baseline.is_settled;
            result
                .confidence
                .extend(summary::enforced_intervals(&tallies[row.enforced]));
            result.device = Some(blueprint.costs.device.clone());
            if scenario.has_forgers() {
                result.forgery = Some(self.forgery(row, tallies));
            }
        }
        if let Load::Raw(_) = load {
            result.message_types.clear();
        }
        result.notes = notes::on_suite(scenario, load, &result);
        result
    }

    fn forgery(&self, row: &Row, tallies: &[Vec<Tally>]) -> Forgery {
        let policy = |&job: &usize| policy(&self.jobs[job].scenario, &tallies[job]);
        let trial = |job: &usize| {
            let outcome = policy(job);
            ClockTrial {
                lag_ms: self.jobs[*job].scenario.security.clock_lag_ms,
                stolen_heard: outcome.stolen_heard,
                stolen_accepted: outcome.stolen_accepted,
                replayed_heard: outcome.replayed_heard,
                replayed_accepted: outcome.replayed_accepted,
                honest_delivery_ratio: outcome.honest_delivery_ratio,
            }
        };
        let clock_lags: Vec<_> = row.clock_lags.iter().map(trial).collect();
        let first_passing = clock_lags.iter().find(|trial| trial.stolen_accepted > 0);
        Forgery {
            forgers: tallies[row.enforced][0].forgers,
            policies: row.policies.iter().map(policy).collect(),
            first_passing_lag_ms: first_passing.map(|trial| trial.lag_ms),
            clock_lags,
        }
    }
}

fn policy(variant: &Scenario, runs: &[Tally]) -> ForgeryPolicy {
    let all = merged(runs);
    ForgeryPolicy {
        require: variant.security.require,
        minted_heard: all.minted.heard,
        minted_accepted: all.minted.accepted,
        stolen_heard: all.stolen.heard,
        stolen_accepted: all.stolen.accepted,
        replayed_heard: all.replayed.heard,
        replayed_accepted: all.replayed.accepted,
        accepted_by_legacy: all.minted.accepted_by_legacy + all.stolen.accepted_by_legacy,
        honest_delivery_ratio: summary::ratio(all.close.accepted, all.close.deliveries),
    }
}
