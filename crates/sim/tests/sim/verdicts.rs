//! A verdict is about the suite with its protection required, once the run has settled.

use postroad_sim::results::{FaultKind, Verdict};
use postroad_sim::scenario::{Layout, Protection, Radio, Switch};
use postroad_sim::{Control, simulate};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::support::{bench, built_in, on, raw, run};

const SUITES: &[&str] = &[
    "classical",
    "partial:ml-dsa-44",
    "hybrid:ml-dsa-44",
    "inline:ml-dsa-44",
    "pure:ml-dsa-44",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_policy_improves_a_verdict(
        (suite, radio, control) in (select(SUITES), select(Radio::ALL), select(Switch::ALL)),
        (layout, vehicles, seed) in (select(Layout::ALL), 2..7usize, any::<u64>()),
        (loss, legacy_share) in (select(&[0.0, 0.1, 0.4][..]), select(&[0.0, 0.0, 0.4][..])),
        forger_share in select(&[0.0, 0.0, 0.0, 0.2][..]),
        (require, required_level) in (select(&Protection::ALL), proptest::option::of(select(&Protection::ALL))),
        required_from_s in proptest::option::of(0.0..2.0),
    ) {
        let mut scenario = on(layout, suite, vehicles, 1.0);
scenario.radio = radio;
scenario.congestion_control = control;
scenario.seed = seed;
scenario.loss = loss;
scenario.legacy_share = legacy_share;
        scenario.forgers.share = forger_share;
        scenario.road.length_m = 300.0;
        let free = run(&scenario);
        scenario.security.require = require;
        scenario.security.required_from_s = required_from_s;
        scenario.security.required_level = required_level;
        let strict = run(&scenario);
        prop_assert_eq!(&strict.enforced, &free.enforced);
        prop_assert_eq!(strict.airtime_ratio, free.airtime_ratio);
        let asks_too_much = strict.faults.iter().any(|fault| fault.kind == FaultKind::Policy);
        let expected = if asks_too_much { Some(Verdict::DoesNotFit) } else { free.verdict };
        prop_assert_eq!(strict.verdict, expected);
    }
}

#[test]
fn enforced_is_what_the_policy_leaves_and_the_baseline_has_no_policy() {
    let mut scenario = bench("hybrid:ml-dsa-44", 4, 2.0);
    scenario.loss = 0.2;
    let free = run(&scenario);
    scenario.suites.push("classical".into());
    scenario.security.require = Protection::PqMessage;
    let results = simulate(&scenario, Control::default()).unwrap().results;
    let enforced = free.enforced.as_ref().unwrap();
    let baseline = &results[1];
    assert_eq!(enforced.delivery_ratio, results[0].delivery_ratio);
    assert!(enforced.delivery_ratio.unwrap() < free.delivery_ratio.unwrap() - 0.1);
    assert!(baseline.delivery_ratio.unwrap() > 0.7);
    assert_eq!(
        enforced.baseline_in_time_ratio,
        baseline.enforced.as_ref().unwrap().in_time_ratio
    );
    assert_eq!(baseline.verdict, Some(Verdict::Baseline));
    assert_eq!(free.verdict, Some(Verdict::DoesNotFit));
}

/// At 1 Hz an attestation of five pieces takes seconds, and a receiver that requires it waits for it.
#[test]
fn a_late_acceptance_is_counted_as_delivered_but_not_in_time() {
    let mut scenario = bench("partial:ml-dsa-87", 2, 8.0);
    scenario.rate_hz = 1.0;
    scenario.mtu = Some(1400);
    scenario.traffic = postroad_sim::scenario::Traffic::Bsm;
    let enforced = run(&scenario).enforced.unwrap();
    assert_eq!(enforced.delivery_ratio, Some(1.0));
    assert!(enforced.in_time_ratio.unwrap() < 0.7 && enforced.latency_ms.p99.unwrap() > 2600.0);
}

#[test]
fn a_policy_beyond_the_suite_does_not_fit() {
    let mut scenario = bench("partial:falcon-512", 3, 1.0);
    assert_eq!(run(&scenario).verdict, Some(Verdict::Fits));
    scenario.security.require = Protection::PqMessage;
    let result = run(&scenario);
    assert_eq!(result.delivery_ratio, Some(0.0));
    assert_eq!(result.verdict, Some(Verdict::DoesNotFit));
}

#[test]
fn latency_is_to_protection_and_airtime_is_for_each_message_sent() {
    let settings = json!({"suites": ["hybrid:ml-dsa-44"], "vehicles": 3, "duration": 2, "road": {"length_m": 100}});
    let mut scenario = built_in("highway", settings);
    let result = run(&scenario);
    assert!(result.messages_skipped > 0 && result.airtime_ratio.unwrap() > 10.0);
    let enforced = result.enforced.unwrap();
    // Its frames are 25 ms apart.
    assert!(result.latency_ms.p50.unwrap() < 10.0 && enforced.latency_ms.p50.unwrap() > 25.0);
    assert!(enforced.in_time_ratio.unwrap() > 0.5);
    scenario.measure.latency_budget_ms = 20.0;
    let hurried = run(&scenario).enforced.unwrap();
    assert_eq!(hurried.delivery_ratio, enforced.delivery_ratio);
    assert_eq!(hurried.in_time_ratio, Some(0.0));
}

#[test]
fn a_mixed_fleet_says_who_is_shut_out() {
    let with = |suite| {
        let mut scenario = bench(suite, 5, 1.0);
        scenario.legacy_share = 0.4;
        scenario.warm_up = Some(1.0);
        let result = run(&scenario);
        let fleet = result.enforced.unwrap().mixed_fleet.unwrap();
        // Each upgraded vehicle has two upgraded and two legacy neighbours.
        assert_eq!(
            (fleet.legacy_vehicles, fleet.shut_out_ratio),
            (2, Some(0.5))
        );
        assert_eq!(fleet.legacy_to_upgraded.delivery_ratio, Some(0.0));
        assert_eq!(fleet.between_upgraded.delivery_ratio, Some(1.0));
        assert!(fleet.upgraded_airtime_ratio > result.airtime_ratio);
        (fleet.upgraded_to_legacy.delivery_ratio, result.verdict)
    };
    assert_eq!(with("hybrid:falcon-512"), (Some(1.0), Some(Verdict::Fits)));
    assert_eq!(
        with("pure:falcon-512"),
        (Some(0.0), Some(Verdict::DoesNotFit))
    );
}

#[test]
fn forgers_frames_are_not_the_suites_airtime() {
    let mut scenario = bench("hybrid:falcon-512", 4, 1.0);
    let honest = run(&scenario).airtime_ratio.unwrap();
    scenario.forgers.share = 0.5;
    let among_forgers = run(&scenario).airtime_ratio.unwrap();
    assert!(
        (among_forgers / honest - 1.0).abs() < 0.1,
        "{among_forgers} {honest}"
    );
}

#[test]
fn gaps_and_ages_follow_from_the_rate_and_the_loss() {
    let mut scenario = raw(Layout::Bench, "1x100", 20, 10.0);
    scenario.road.arrival_interval_s = Some(0.0);
    scenario.loss = 0.4;
    scenario.warm_up = Some(2.0);
    let result = run(&scenario);
    // A gap is over n intervals with probability 0.4^n: 6.4% for three, 2.6% for four.
    let intervals = |ms: Option<f64>| (ms.unwrap() / 100.0).round();
    assert_eq!(
        [result.gap_ms.p50, result.gap_ms.p95].map(intervals),
        [1.0, 4.0]
    );
    // 60% of the time the newest message is under one interval old, evenly.
    assert!((result.protected_age_ms.p50.unwrap() - 100.0 * 0.5 / 0.6).abs() < 10.0);
    assert_eq!(result.mean_interval_ms, Some(100.0));
}

#[test]
fn a_crowded_run_settles_by_itself_or_says_that_it_has_not() {
    let mut scenario = raw(Layout::Highway, "1x1400", 80, 2.0);
    scenario.road.length_m = 400.0;
    let mut after = |warm_up| {
        scenario.warm_up = warm_up;
        run(&scenario)
    };
    let by_itself = after(None);
    let steady = after(Some(40.0));
    let hasty = after(Some(0.0));
    assert!(by_itself.settled && by_itself.warm_up_s > 0.0 && steady.settled);
    assert!((by_itself.delivery_ratio.unwrap() - steady.delivery_ratio.unwrap()).abs() < 0.03);
    assert!(!hasty.settled && hasty.notes[0].starts_with("Not settled"));

    let quiet = run(&raw(Layout::Highway, "1x300", 20, 1.0));
    assert!(quiet.settled && quiet.warm_up_s == 0.0);
}

#[test]
fn capacity_trials_settle_even_if_the_warm_up_is_too_short() {
    let result = run(&built_in(
        "highway",
        json!({
            "raw_frames": "1x1400", "vehicles": 40, "duration": 1, "warm_up": 0,
            "road": {"length_m": 200}, "capacity": {"max_vehicles": 40},
        }),
    ));
    let capacity = result.capacity.unwrap();
    assert!(!result.settled && capacity.trials.iter().all(|trial| trial.settled));
    // At 0.8 of its messages each takes 0.0157 of the time, which β × target / (α + N β) allows up to N = 38.
    assert!((25..40).contains(&capacity.vehicles), "{capacity:?}");
}
