//! Counts into results: ratios, percentiles and confidence intervals.

use std::collections::BTreeMap;

use crate::ledger::{Bin, Latency, Tally};
use crate::results::{
    Accepted, Cause, Contacts, DistanceBin, Interval, LatencyBudget, LatencyShares, Percentiles,
    SuiteResult, TimeToPqPoint,
};
use crate::scenario::Scenario;
use crate::time::{self, MILLISECOND, Nanos, SECOND};
use crate::traffic;
use postroad_model::histogram::Histogram;

/// The end-to-end latencies in table 2 of Kim and Seo.
const BUDGETS_MS: [(u64, &str); 4] = [
    (100, "safety messages"),
    (25, "platooning (5G)"),
    (10, "platooning (Release 15)"),
    (5, "autonomous driving"),
];
const CURVE_POINTS: u64 = 100;

type Figure = fn(&SuiteResult) -> Option<f64>;

/// The figures that get a confidence interval.
const FIGURES: [(&str, Figure); 13] = [
    ("channel_busy_ratio", |row| Some(row.channel_busy_ratio)),
    ("airtime_s", |row| Some(row.airtime_s)),
    ("delivery_ratio", |row| row.delivery_ratio),
    ("protected_ratio", |row| row.protected_ratio),
    ("latency_ms.p50", |row| row.latency_ms.p50),
    ("latency_ms.p95", |row| row.latency_ms.p95),
    ("latency_ms.p99", |row| row.latency_ms.p99),
    ("protected_latency_ms.p50", |row| {
        row.protected_latency_ms.p50
    }),
    ("protected_latency_ms.p95", |row| {
        row.protected_latency_ms.p95
    }),
    ("time_to_pq_ms.p50", |row| row.time_to_pq_ms.p50),
    ("time_to_pq_ms.p95", |row| row.time_to_pq_ms.p95),
    ("time_to_pq_near_ms.p50", |row| row.time_to_pq_near_ms.p50),
    ("time_to_pq_near_ms.p95", |row| row.time_to_pq_near_ms.p95),
];

/// The measured part of a result, from one or more runs.
pub(super) fn summarise(scenario: &Scenario, runs: &[Tally]) -> SuiteResult {
    let all = merged(runs);
    let mut result = figures(scenario, &all);
    result.runs = runs.len();
    result.playback = all.playback;
    let singly: Vec<_> = runs.iter().map(|run| figures(scenario, run)).collect();
    for (name, figure) in FIGURES {
        result
            .confidence
            .extend(interval(singly.iter().map(figure)).map(|range| (name.into(), range)));
    }
    for (index, bin) in result.by_distance.iter_mut().enumerate() {
        let ratios = singly
            .iter()
            .map(|run| run.by_distance[index].message_ratio);
        bin.message_ratio_margin = interval(ratios).map(|range| range.high - range.mean);
    }
    result
}

pub(super) fn merged(runs: &[Tally]) -> Tally {
    let mut all = runs[0].clone();
    runs[1..].iter().for_each(|run| all.merge(run));
    all
}

fn figures(scenario: &Scenario, tally: &Tally) -> SuiteResult {
    let [classical, pq_certificate, pq_message] = tally.accepted;
    let bin = |(index, bin)| distance_bin(scenario, index, bin);
    let budget = |(ms, purpose): (u64, &str)| LatencyBudget {
        budget_ms: ms as f64,
        purpose: purpose.into(),
        met_ratio: tally.latency.histogram.share_within(ms * MILLISECOND),
        protected_met_ratio: tally
            .protected_latency
            .histogram
            .share_within(ms * MILLISECOND),
    };
    let contacts = tally.contacts.count();
    let honest = tally.honest();
    let message_type = |(&psid, &count)| (traffic::message_type(psid), count);
    SuiteResult {
        vehicles: tally.vehicles,
        duration_s: time::seconds(tally.duration),
        settled: tally.is_settled,
        warm_up_s: time::seconds(tally.warm_up),
        messages_sent: honest.wanted,
        messages_skipped: honest.skipped,
        messages_unsigned: honest.unsigned,
        messages_on_air: honest.on_air + tally.forged_on_air,
        message_types: tally.by_psid.iter().map(message_type).collect(),
        mean_interval_ms: (tally.main_on_air > 0)
            .then(|| tally.sending_time as f64 / tally.main_on_air as f64 / MILLISECOND as f64),
        gap_ms: percentiles(&tally.gaps, MILLISECOND),
        protected_age_ms: percentiles(&tally.ages, MILLISECOND),
        frames_sent: tally.frames_sent,
        key_frames: tally.key_frames,
        bytes_sent: tally.bytes.total(),
        airtime_s: time::seconds(tally.airtime),
        largest_frame_bytes: tally.largest_frame_bytes,
        channel_busy_ratio: busy_ratio(tally),
        delivery_ratio: ratio(tally.close.accepted, tally.close.deliveries),
        protected_ratio: ratio(tally.close.protected, tally.close.deliveries),
        by_distance: tally.bins.iter().enumerate().map(bin).collect(),
        deliveries: tally.deliveries,
        accepted: Accepted {
            classical,
            pq_certificate,
            pq_message,
        },
        accepted_by_legacy: tally.accepted_by_legacy,
        accepted_by_legacy_from_upgraded: tally.accepted_by_legacy_from_upgraded,
        lost: by_cause(&tally.lost),
        latency_ms: percentiles(&tally.latency.histogram, MILLISECOND),
        protected_latency_ms: percentiles(&tally.protected_latency.histogram, MILLISECOND),
        latency_shares_ms: latency_shares(&tally.latency),
        protected_latency_shares_ms: latency_shares(&tally.protected_latency),
        latency_budgets: BUDGETS_MS.map(budget).to_vec(),
        time_to_pq_ms: percentiles(&tally.time_to_pq, MILLISECOND),
        time_to_pq_near_ms: percentiles(&tally.time_to_pq_near, MILLISECOND),
        time_to_pq_curve: time_to_pq_curve(tally),
        bytes: tally.bytes,
        contacts: Contacts {
            count: contacts,
            cut_off: tally.contacts_cut_off,
            mean_s: (contacts > 0)
                .then(|| time::seconds((tally.contact_time / u128::from(contacts)) as Nanos)),
            duration_s: percentiles(&tally.contacts, SECOND),
        },
        pseudonym_changes: tally.effort.pseudonym_changes,
        processor_load: processor_load(scenario, tally),
        ..SuiteResult::default()
    }
}

fn share(part: u128, whole: u128) -> f64 {
    (part as f64 / whole.max(1) as f64).min(1.0)
}

pub(super) fn busy_ratio(tally: &Tally) -> f64 {
    share(tally.busy_time, tally.listening_time)
}

pub(super) fn processor_load(scenario: &Scenario, tally: &Tally) -> f64 {
    let core_time = tally.vehicle_time * scenario.processing.cores as u128;
    share(tally.effort.processor_time, core_time)
}

/// The confidence intervals of the runs with the protection required.
pub(super) fn enforced_intervals(runs: &[Tally]) -> impl Iterator<Item = (String, Interval)> {
    let of = |name: &str, count: fn(&Bin) -> u64| {
        let ratios = runs
            .iter()
            .map(|run| ratio(count(&run.close), run.close.deliveries));
        Some((name.to_owned(), interval(ratios)?))
    };
    let delivery = of("enforced.delivery_ratio", |bin| bin.accepted);
    delivery
        .into_iter()
        .chain(of("enforced.in_time_ratio", |bin| bin.in_time))
}

fn distance_bin(scenario: &Scenario, index: usize, bin: &Bin) -> DistanceBin {
    let measure = &scenario.measure;
    let mut lost = by_cause(&bin.lost);
    lost.retain(|_, count| *count > 0);
    DistanceBin {
        from_m: index as f64 * measure.bin_m,
        to_m: ((index + 1) as f64 * measure.bin_m).min(measure.range_m),
        deliveries: bin.deliveries,
        frame_ratio: ratio(bin.frames_arrived, bin.frames_made),
        message_ratio: ratio(bin.whole, bin.deliveries),
        accepted_ratio: ratio(bin.accepted, bin.deliveries),
        protected_ratio: ratio(bin.protected, bin.deliveries),
        message_ratio_margin: None,
        lost,
    }
}

fn by_cause(counts: &[u64]) -> BTreeMap<Cause, u64> {
    Cause::ALL
        .iter()
        .copied()
        .zip(counts.iter().copied())
        .collect()
}

pub(super) fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

pub(super) fn percentiles(histogram: &Histogram, unit: Nanos) -> Percentiles {
    let [p50, p95, p99] = [0.5, 0.95, 0.99].map(|share| {
        histogram
            .quantile(share)
            .map(|time| time as f64 / unit as f64)
    });
    Percentiles { p50, p95, p99 }
}

fn latency_shares(latency: &Latency) -> LatencyShares {
    let count = latency.histogram.count().max(1) as f64;
    let [signing, access, airtime, reassembly, waiting, verifying] = latency
        .stages
        .map(|total| total as f64 / count / MILLISECOND as f64);
    LatencyShares {
        signing,
        access,
        airtime,
        reassembly,
        waiting,
        verifying,
    }
}

fn time_to_pq_curve(tally: &Tally) -> Vec<TimeToPqPoint> {
    let heard = &tally.time_to_pq;
    let near = &tally.time_to_pq_near;
    let Some(longest) = heard.longest().max(near.longest()) else {
        return Vec::new();
    };
    let point = |step: u64| {
        // The points lie closer together at the start, where most pairs are.
        let time = longest / CURVE_POINTS * step * step / CURVE_POINTS;
        TimeToPqPoint {
            ms: time as f64 / MILLISECOND as f64,
            heard_ratio: heard.share_within(time).unwrap_or(0.0),
            near_ratio: near.share_within(time).unwrap_or(0.0),
        }
    };
    (0..=CURVE_POINTS).map(point).collect()
}

/// Student's 95% interval of the mean. `None` with a single run, or if any run lacks the figure.
fn interval(values: impl Iterator<Item = Option<f64>>) -> Option<Interval> {
    let values = values
        .collect::<Option<Vec<_>>>()
        .filter(|values| values.len() > 1)?;
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / (count - 1.0);
    let margin = student_t(values.len() - 1) * (variance / count).sqrt();
    Some(Interval {
        mean,
        low: mean - margin,
        high: mean + margin,
    })
}

/// The 97.5th percentile: tabulated while the freedom is small, then Fisher's expansion.
fn student_t(freedom: usize) -> f64 {
    const TABLE: [f64; 8] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306];
    let n = freedom as f64;
    let expansion = 1.959_96 + 2.372_3 / n + 2.822_5 / n.powi(2) + 2.555_8 / n.powi(3);
    TABLE.get(freedom - 1).copied().unwrap_or(expansion)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_follow_the_printed_tables() {
        for (freedom, printed) in [(9, 2.262), (20, 2.086), (120, 1.980)] {
            assert!((student_t(freedom) - printed).abs() < 0.001);
        }
        let range = interval([1.0, 2.0, 3.0].map(Some).into_iter()).unwrap();
        assert!((range.high - 4.484).abs() < 0.001 && range.mean == 2.0);
        assert_eq!(interval([Some(1.0), None].into_iter()), None);
    }
}
