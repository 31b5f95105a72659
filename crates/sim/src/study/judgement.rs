//! The verdict on a suite: its runs with its protection required, against those of `classical` with no policy.
//!
//! The scenario's own policy has no part in either, so it cannot improve a verdict. The thresholds are
//! Postroad's own; the report and docs/simulate.md state them.

use super::summary::{busy_ratio, percentiles, processor_load, ratio};
use crate::ledger::{Bin, Sending, Tally};
use crate::results::{Cause, Enforced, Fault, FaultKind, MixedFleet, Pairs, Verdict};
use crate::scenario::{Protection, Scenario};
use crate::time::{self, MILLISECOND};

/// Above these shares of the baseline a suite is strained, and does not fit.
const NEVER_SENT: [f64; 2] = [0.01, 0.1];
const NOT_DELIVERED: [f64; 2] = [0.05, 0.2];
/// Doing no worse than `classical` means nothing where that hardly gets through either.
const LEAST_DELIVERY_TO_JUDGE: f64 = 0.25;

/// All runs of a suite with its protection required, and all of the baseline.
#[derive(Clone, Copy)]
pub(super) struct Comparison<'a> {
    pub scenario: &'a Scenario,
    pub protection: Protection,
    pub enforced: &'a Tally,
    pub baseline: &'a Tally,
}

/// For each message on the air.
pub(super) fn airtime_ratio(suite: Sending, baseline: Sending) -> Option<f64> {
    let each = |sending: Sending| ratio(sending.airtime, sending.on_air);
    Some(each(suite)? / each(baseline)?)
}

fn in_time(bin: &Bin) -> Option<f64> {
    ratio(bin.in_time, bin.deliveries)
}

impl Comparison<'_> {
    pub(super) fn enforced(self) -> Enforced {
        let run = self.enforced;
        let baseline = self.baseline;
        let pairs = |select: fn(&Tally) -> &Bin| Pairs {
            delivery_ratio: ratio(select(run).accepted, select(run).deliveries),
            in_time_ratio: in_time(select(run)),
            baseline_in_time_ratio: in_time(select(baseline)),
        };
        let from_legacy = run.legacy_to_upgraded().deliveries;
        let mixed_fleet = (run.legacy_vehicles > 0).then(|| MixedFleet {
            legacy_vehicles: run.legacy_vehicles,
            between_upgraded: pairs(Tally::between_upgraded),
            legacy_to_upgraded: pairs(Tally::legacy_to_upgraded),
            upgraded_to_legacy: pairs(Tally::upgraded_to_legacy),
            shut_out_ratio: ratio(from_legacy, from_legacy + run.between_upgraded().deliveries)
                .map(|share| share * f64::from(self.protection > Protection::Classical)),
            upgraded_airtime_ratio: airtime_ratio(run.upgraded, baseline.upgraded),
        });
        let all = pairs(|tally| &tally.close);
        Enforced {
            delivery_ratio: all.delivery_ratio,
            in_time_ratio: all.in_time_ratio,
            baseline_in_time_ratio: all.baseline_in_time_ratio,
            latency_ms: percentiles(&run.close_latency, MILLISECOND),
            gap_ms: percentiles(&run.gaps, MILLISECOND),
            protected_age_ms: percentiles(&run.ages, MILLISECOND),
            processor_load: processor_load(self.scenario, run),
            mixed_fleet,
        }
    }

    /// With its reasons, the gravest first.
    pub(super) fn verdict(self) -> (Option<Verdict>, Vec<Fault>) {
        let mut faults = self.faults();
        faults.sort_by_key(|fault| std::cmp::Reverse(fault.verdict));
        let verdict = match faults.first() {
            _ if self.protection == Protection::Classical => Some(Verdict::Baseline),
            Some(fault) if fault.verdict == Verdict::DoesNotFit => Some(fault.verdict),
            _ if !has_evidence(self.baseline.between_upgraded()) => None,
            Some(fault) => Some(fault.verdict),
            None => Some(Verdict::Fits),
        };
        (verdict, faults)
    }

    fn faults(self) -> Vec<Fault> {
        let run = self.enforced;
        let baseline = self.baseline;
        let is_baseline = self.protection == Protection::Classical;
        let mut faults = Vec::new();
        let mut judge = |kind, share: f64, excess: f64, [strained, unfit]: [f64; 2]| {
            let verdict = match excess {
                _ if excess > unfit => Verdict::DoesNotFit,
                _ if excess > strained => Verdict::Strained,
                _ => return,
            };
            faults.push(Fault {
                kind,
                verdict,
                share,
            });
        };
        if !is_baseline && self.highest_requirement() > self.protection {
            judge(FaultKind::Policy, 1.0, 1.0, [0.0; 2]);
        }
        // A crowd slows every sender down, whatever its suite. Only what comes on top is the suite's doing.
        let mut never_sent = |kind, count: fn(Sending) -> u64| {
            let share =
                |run: &Tally| ratio(count(run.upgraded), run.upgraded.wanted).unwrap_or(0.0);
            let usual = if is_baseline { 0.0 } else { share(baseline) };
            let excess = (share(run) - usual) / (1.0 - usual);
            judge(kind, share(run), excess, NEVER_SENT);
        };
        never_sent(FaultKind::CongestionControl, |sending| sending.skipped);
        never_sent(FaultKind::SlowSigning, |sending| sending.unsigned);
        let mut not_delivered = |kind, select: fn(&Tally) -> &Bin| {
            if let Some((kept, usual)) = in_time(select(run)).zip(in_time(select(baseline)))
                && has_evidence(select(baseline))
            {
                judge(kind, 1.0 - kept / usual, 1.0 - kept / usual, NOT_DELIVERED);
            }
        };
        not_delivered(FaultKind::Delivery, Tally::between_upgraded);
        not_delivered(FaultKind::LegacyDelivery, Tally::upgraded_to_legacy);
        let busy = busy_ratio(run);
        let target = self.scenario.etsi.target_busy_ratio;
        judge(FaultKind::ChannelLoad, busy, busy, [target; 2]);
        faults
    }

    /// The most that the scenario's own receivers require at any time of the run.
    fn highest_requirement(self) -> Protection {
        let security = &self.scenario.security;
        let end_s = self.scenario.warm_up_s() + time::seconds(self.enforced.duration);
        let cuts_over = security
            .required_from_s
            .is_some_and(|from_s| from_s < end_s);
        match security.required_level {
            Some(level) if cuts_over => level.max(security.require),
            _ => security.require,
        }
    }
}

/// Messages that buildings, distance or a rate control took do not count: no suite could have delivered them.
fn has_evidence(baseline: &Bin) -> bool {
    let impossible = [Cause::WeakSignal, Cause::CongestionControl];
    let impossible: u64 = impossible
        .iter()
        .map(|&it| baseline.lost[it as usize])
        .sum();
    ratio(baseline.in_time, baseline.deliveries - impossible)
        .is_some_and(|share| share >= LEAST_DELIVERY_TO_JUDGE)
}
