//! Nothing is lost from the books, and a seed fixes them.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use postroad_sim::results::Cause;
use postroad_sim::scenario::{Layout, Protection, Radio, Schedule, Split, Switch};
use postroad_sim::{Control, Error, Scenario, simulate};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::{bench, on, run};

const SUITES: &[&str] = &[
    "classical",
    "partial:ml-dsa-44",
    "hybrid:ml-dsa-44",
    "inline:ml-dsa-44",
    "pure:ml-dsa-44",
    "hybrid:ml-dsa-44+batch",
    "tesla:ml-dsa-44",
    "tesla:ml-dsa-44+batch+prompt",
];

prop_compose! {
    fn scenarios()(
        (layout, radio, suite) in (select(Layout::ALL), select(Radio::ALL), select(SUITES)),
        (split, schedule, control) in (select(Split::ALL), select(Schedule::ALL), select(Switch::ALL)),
        (vehicles, seed, mtu) in (1..9usize, any::<u64>(), proptest::option::of(300..2000usize)),
        (loss, legacy_share) in (select(&[0.0, 0.3][..]), select(&[0.0, 0.4][..])),
        (require, queue, changes) in (select(&Protection::ALL), select(&[0, 64][..]), proptest::option::of(0.5..1.0)),
    ) -> Scenario {
        let mut scenario = on(layout, suite, vehicles, 1.0);
scenario.radio = radio;
scenario.split = Some(split);
scenario.schedule = schedule;
scenario.congestion_control = control;
scenario.seed = seed;
scenario.mtu = mtu;
scenario.loss = loss;
scenario.legacy_share = legacy_share;
scenario.warm_up = Some(0.2);
scenario.security.require = require;
scenario.security.pseudonym_change_s = changes;
        scenario.processing.queue = queue;
        scenario.road.length_m = scenario.road.length_m.min(900.0);
        scenario.road.arrival_interval_s = Some(0.0);
        scenario
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_message_is_accepted_or_lost_to_a_cause_at_every_other_vehicle(scenario in scenarios()) {
        let result = run(&scenario);
        let vehicles = result.vehicles as u64;
        prop_assert_eq!(result.messages_sent, 10 * vehicles);
        prop_assert_eq!(result.deliveries, result.messages_sent * (vehicles - 1));
        prop_assert_eq!(result.accepted.total() + result.lost.values().sum::<u64>(), result.deliveries);
        prop_assert_eq!(result.lost[&Cause::Rejected] + result.lost[&Cause::Stale], 0);
        prop_assert!(result.largest_frame_bytes <= scenario.mtu.unwrap_or(result.frame_limit_bytes));
        for bin in &result.by_distance {
            let accepted = bin.accepted_ratio.unwrap_or(0.0) * bin.deliveries as f64;
            prop_assert_eq!(accepted.round() as u64 + bin.lost.values().sum::<u64>(), bin.deliveries);
        }
        // The second run has other keys and signatures.
        prop_assert_eq!(run(&scenario), result);
    }
}

#[test]
fn threads_change_nothing_and_the_seed_does() {
    let mut scenario = on(Layout::Highway, "classical", 12, 1.0);
    scenario.suites.push("partial:ml-dsa-44".into());
    scenario.schedule = Schedule::Adaptive;
    scenario.runs = 3;
    let mut with = |threads, seed| {
        scenario.threads = Some(threads);
        scenario.seed = seed;
        simulate(&scenario, Control::default()).unwrap()
    };
    let single = with(1, 7);
    assert_eq!(single, with(4, 7));
    assert_ne!(single.results, with(1, 8).results);
    let row = &single.results[0];
    let range = row.confidence["channel_busy_ratio"];
    assert!(range.low < row.channel_busy_ratio && row.channel_busy_ratio < range.high);
    assert_eq!(row.messages_sent, 3 * 12 * 10);
}

#[test]
fn bytes_and_airtime_are_those_of_the_standard_frames() {
    let result = run(&bench("classical", 2, 1.0));
    assert_eq!((result.frames_sent, result.bytes.payload), (20, 20 * 100));
    assert_eq!(result.bytes.headers, 20 * (38 + 4 + 40));
    assert_eq!(result.bytes.signatures, 20 * 66);
    // Each frame has a 40 µs preamble, and at most one padded symbol.
    let least_us = 20.0 * 40.0 + result.bytes_sent as f64 * 8.0 / 6.0;
    assert!((0.0..20.0 * 12.0).contains(&(result.airtime_s * 1e6 - least_us)));
    assert!((result.latency_shares_ms.airtime - result.airtime_s * 1e3 / 20.0).abs() < 1e-9);
}

#[test]
fn progress_rises_to_one() {
    let seen = Mutex::new(Vec::new());
    let note = |done: f64| seen.lock().unwrap().push(done);
    let mut control = Control::default();
    control.progress = Some(&note);
    simulate(&bench("classical", 3, 1.0), control).unwrap();
    let seen = seen.into_inner().unwrap();
    assert!(seen.len() > 10 && seen.is_sorted() && seen.last() == Some(&1.0));
}

#[test]
fn a_long_run_can_be_cancelled() {
    let flag = AtomicBool::new(false);
    let cancel = |_: f64| flag.store(true, Ordering::Relaxed);
    let mut control = Control::default();
    control.progress = Some(&cancel);
    control.cancel = Some(&flag);
    assert!(matches!(
        simulate(&bench("classical", 2, 300.0), control),
        Err(Error::Cancelled)
    ));
}

#[test]
fn the_playback_is_bounded_and_shows_protection() {
    let playback = run(&bench("hybrid:ml-dsa-44", 3, 1.0)).playback.unwrap();
    assert_eq!(playback.steps.last().unwrap().heard, [".33", "3.3", "33."]);
    let playback = run(&crate::support::raw(Layout::Highway, "1x100", 70, 6.0))
        .playback
        .unwrap();
    assert_eq!((playback.vehicles.len(), playback.steps.len()), (60, 30));
}

#[test]
fn a_run_that_is_spread_over_threads_gives_the_same_results() {
    // So slow a processor has queues, sheds jobs, and makes signing wait.
    let settings = serde_json::json!({
        "suites": ["tesla:falcon-512+batch+prompt"], "vehicles": 40, "duration": 1, "warm_up": 1,
        "road": {"length_m": 400}, "device": "rpi3", "processing": {"cores": 1, "queue": 2},
        "security": {"require": "pq-message", "pseudonym_change_s": 1.0}, "legacy_share": 0.2,
    });
    let mut scenario = crate::support::built_in("highway", settings);
    // The suite and its baseline are two runs, which then have one thread each, and four.
    let [alone, helped] = [1, 8].map(|threads| {
        scenario.threads = Some(threads);
        let results = postroad_sim::simulate(&scenario, Default::default()).unwrap();
        serde_json::to_string(&results).unwrap()
    });
    assert!(alone == helped);
}
