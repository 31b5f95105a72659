//! From the candidates' verdicts and the user's constraints to one suite, and to what would make it another.

use std::time::Duration;

use postroad_sim::results::Verdict;
use postroad_sim::scenario::by_name;
use postroad_station::{Protection, Suite};
use serde::Serialize;

use crate::settings::LONGEST_LATENCY_BUDGET_MS;
use crate::{Candidate, Constraints, Density};

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Recommendation {
    /// `None` if nothing fits.
    #[serde(serialize_with = "by_name::optional::serialize")]
    pub suite: Option<Suite>,
    pub basis: Basis,
    /// `None` without a suite.
    pub earliest_cut_over_year: Option<u32>,
    pub alternatives: Vec<Alternative>,
}

/// Why this suite.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// A ticket expires before its key can be broken, so it is enough to protect tickets.
    TicketsExpireFirst,
    /// A ticket's key can be broken while it is valid, and this suite protects each message.
    ProtectsMessages,
    /// Each message needs protection, and no such suite is left. This one protects tickets, and is not enough.
    Stopgap,
    NothingFits,
}

/// What one change would make the answer.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Alternative {
    #[serde(flatten)]
    pub change: Change,
    #[serde(serialize_with = "by_name::optional::serialize")]
    pub suite: Option<Suite>,
    pub basis: Basis,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "change", content = "to", rename_all = "snake_case")]
pub enum Change {
    ApprovedOnly(bool),
    PostQuantumSigning(bool),
    TrustedClocks(bool),
    Online(bool),
    /// Whether an attacker breaks a key within a ticket's lifetime.
    BreaksInTime(bool),
    /// The suite need not hold up on a denser road than this.
    #[serde(serialize_with = "by_name::serialize")]
    DensestRoad(Density),
    /// The suite gets 95% of its messages to their protection within this, on every road. No run has had that budget.
    LatencyBudgetMs(f64),
}

/// All that a choice depends on.
#[derive(Clone)]
struct Case<'a> {
    candidates: &'a [Candidate],
    constraints: Constraints,
    breaks_in_time: bool,
    densest: Density,
}

/// The suite that protects enough, has the best verdict, and then takes the least airtime.
pub fn decide(
    candidates: &[Candidate],
    constraints: &Constraints,
    ticket_lifetime: Duration,
) -> Recommendation {
    let case = Case {
        candidates,
        constraints: constraints.clone(),
        breaks_in_time: constraints.break_time.value.0 < ticket_lifetime,
        densest: Density::Jammed,
    };
    let (chosen, basis) = case.choose();
    let suite = chosen.map(|it| it.suite);
    let changes = [
        Change::BreaksInTime(!case.breaks_in_time),
        Change::ApprovedOnly(!constraints.approved_only),
        Change::TrustedClocks(!constraints.trusted_clocks),
        Change::PostQuantumSigning(!constraints.post_quantum_signing),
        Change::Online(!constraints.online),
        Change::DensestRoad(Density::Usual),
    ];
    let alternatives = changes.into_iter().map(|change| {
        let (other, basis) = case.changed(change).choose();
        Alternative {
            change,
            suite: other.map(|it| it.suite),
            basis,
        }
    });
    // The same suite is an alternative too if it would then be enough, or no longer.
    let mut alternatives =
        Vec::from_iter(alternatives.filter(|it| (it.suite, it.basis) != (suite, basis)));
    alternatives.extend(case.with_more_time(chosen, basis));
    Recommendation {
        suite,
        basis,
        earliest_cut_over_year: None,
        alternatives,
    }
}

impl<'a> Case<'a> {
    fn choose(&self) -> (Option<&'a Candidate>, Basis) {
        let any = self.best(Protection::PqCertificate);
        match (any, self.best(Protection::PqMessage)) {
            (None, _) => (None, Basis::NothingFits),
            _ if !self.breaks_in_time => (any, Basis::TicketsExpireFirst),
            (_, None) => (any, Basis::Stopgap),
            (_, protecting) => (protecting, Basis::ProtectsMessages),
        }
    }

    fn best(&self, least: Protection) -> Option<&'a Candidate> {
        let judged = self
            .allowed(least)
            .filter_map(|it| Some((it.verdict_up_to(self.densest)?, it)));
        let usable = judged.filter(|(verdict, _)| *verdict < Verdict::DoesNotFit);
        usable
            .min_by_key(|(verdict, it)| (*verdict, cost(it)))
            .map(|(_, it)| it)
    }

    fn allowed(&self, least: Protection) -> impl Iterator<Item = &'a Candidate> {
        let is_allowed = move |it: &&Candidate| {
            it.protection >= least && it.objections(&self.constraints).is_empty()
        };
        self.candidates.iter().filter(is_allowed)
    }

    fn changed(&self, change: Change) -> Self {
        let mut case = self.clone();
        match change {
            Change::ApprovedOnly(value) => case.constraints.approved_only = value,
            Change::PostQuantumSigning(value) => case.constraints.post_quantum_signing = value,
            Change::TrustedClocks(value) => case.constraints.trusted_clocks = value,
            Change::Online(value) => case.constraints.online = value,
            Change::BreaksInTime(value) => case.breaks_in_time = value,
            Change::DensestRoad(density) => case.densest = density,
            Change::LatencyBudgetMs(ms) => case.constraints.latency_budget_ms = ms,
        }
        case
    }

    /// A better answer that only the latency budget stands in the way of: of several, the one that needs least more.
    fn with_more_time(&self, chosen: Option<&Candidate>, basis: Basis) -> Option<Alternative> {
        const STEP_MS: f64 = 50.0;
        let (least, new_basis) = match self.breaks_in_time {
            true => (Protection::PqMessage, Basis::ProtectsMessages),
            false => (Protection::PqCertificate, Basis::TicketsExpireFirst),
        };
        let is_better = |it: &&Candidate| match chosen {
            Some(chosen) if basis == new_basis => cost(it) < cost(chosen),
            _ => true,
        };
        let needed_ms = |it: &Candidate| {
            let is_only_late = it
                .roads
                .iter()
                .all(|road| road.verdict.is_none() || road.fits_but_for_lateness());
            let slowest = it
                .roads
                .iter()
                .filter_map(|road| road.latency_ms.p95)
                .reduce(f64::max)?;
            let needed = (slowest / STEP_MS).ceil() * STEP_MS;
            let is_helped = it.verdict_up_to(self.densest) > Some(Verdict::Fits)
                && it.processor_fault().is_none();
            let is_longer = needed > self.constraints.latency_budget_ms;
            let can_be_given = needed <= LONGEST_LATENCY_BUDGET_MS;
            (is_only_late && is_helped && is_longer && can_be_given).then_some(needed)
        };
        let late = self
            .allowed(least)
            .filter(is_better)
            .filter_map(|it| Some((needed_ms(it)?, it)));
        let (ms, candidate) = late.min_by_key(|(ms, it)| (*ms as u64, cost(it)))?;
        Some(Alternative {
            change: Change::LatencyBudgetMs(ms),
            suite: Some(candidate.suite),
            basis: new_basis,
        })
    }
}

/// Airtime in whole percent of today's, since runs differ by less than that. Of equals the first listed wins, which
/// is the simplest.
fn cost(candidate: &Candidate) -> u64 {
    candidate
        .airtime_ratio()
        .map_or(u64::MAX, |ratio| (ratio * 100.0).round() as u64)
}
