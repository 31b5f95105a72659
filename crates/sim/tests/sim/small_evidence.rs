//! Batches and delayed keys: what they cost, how soon they protect, and what forgers achieve.

use postroad_sim::results::{Cause, Evidence, Forgery};
use postroad_sim::scenario::{Protection, Radio};
use postroad_sim::{Control, Scenario, SuiteResult, simulate};
use serde_json::json;

use crate::support::{bench, built_in, run};

const TESLA: &str = "tesla:ml-dsa-44+batch";
const PROMPT: &str = "tesla:ml-dsa-44+batch+prompt";

fn run_all<const N: usize>(scenario: &Scenario) -> [SuiteResult; N] {
    let results = simulate(scenario, Control::default()).unwrap().results;
    results.try_into().unwrap()
}

/// The set-up of the figures in docs/small-evidence.md, for a fifth of their time.
fn highway(suites: &[&str]) -> Scenario {
    let settings = json!({"suites": suites, "schedule": "adaptive", "duration": 4, "warm_up": 4});
    built_in("highway", settings)
}

#[test]
fn every_message_is_protected_for_a_quarter_more_airtime() {
    let mut in_full = highway(&[TESLA]);
    in_full.duration = 20.0;
    in_full.warm_up = Some(5.0);
    let [tesla] = run_all(&in_full);
    assert!(tesla.airtime_ratio.unwrap() <= 1.25);
    assert!(tesla.accepted.pq_message as f64 >= 0.95 * tesla.accepted.total() as f64);
    assert!((100.0..=110.0).contains(&tesla.protected_latency_ms.p50.unwrap()));
    assert_eq!(
        (tesla.key_frames, tesla.evidence),
        (0, Some(Evidence::DelayedKey))
    );

    let [prompt] = run_all(&highway(&[PROMPT]));
    assert!(prompt.airtime_ratio.unwrap() <= 1.8);
    // If key frames met on the air, few would be in time.
    let enforced = prompt.enforced.unwrap();
    assert!(enforced.in_time_ratio.unwrap() > 0.8 * enforced.baseline_in_time_ratio.unwrap());
}

#[test]
fn a_batch_makes_ml_dsa_cheaper_and_quicker_than_falcon_without_one() {
    let [batched, falcon] = run_all(&highway(&["partial:ml-dsa-44+batch", "partial:falcon-512"]));
    assert!(batched.airtime_ratio.unwrap() <= 1.10);
    assert!(batched.time_to_pq_ms.p50.unwrap() <= falcon.time_to_pq_ms.p50.unwrap());
    assert!(batched.protected_ratio >= falcon.protected_ratio);
}

#[test]
fn keys_come_a_message_later_or_two_on_a_sidelink_and_sooner_under_prompt() {
    for (suite, radio, range_ms, key_frames) in [
        (TESLA, Radio::ItsG5, 99.0..102.0, 0),
        (PROMPT, Radio::ItsG5, 65.0..91.0, 40),
        (TESLA, Radio::LteV2x, 199.0..202.0, 0),
    ] {
        let mut scenario = bench(suite, 4, 1.0);
        scenario.radio = radio;
        scenario.warm_up = Some(1.0);
        let result = run(&scenario);
        assert_eq!(
            (result.accepted.pq_message, result.key_frames),
            (120, key_frames)
        );
        assert_eq!(result.bytes.delayed_keys, 40 * 24 + key_frames * 16);
        let latency = result.protected_latency_ms;
        assert!(
            [latency.p50, latency.p99]
                .iter()
                .all(|ms| range_ms.contains(&ms.unwrap())),
            "{latency:?}"
        );
        assert!(result.latency_ms.p99.unwrap() < 2.0);
    }
}

#[test]
fn a_clock_bound_beyond_the_margin_leaves_messages_at_pq_certificate() {
    let mut scenario = bench(TESLA, 3, 1.0);
    scenario.security.clock_bound_ms = 100.0;
    let result = run(&scenario);
    assert_eq!(
        (result.accepted.pq_certificate, result.accepted.pq_message),
        (60, 0)
    );
    assert!(
        result
            .notes
            .iter()
            .any(|note| note.contains("key_margin_ms to 130"))
    );
    scenario.security.key_margin_ms = Some(130.0);
    assert_eq!(run(&scenario).accepted.pq_message, 60);
}

#[test]
fn receivers_without_the_batch_list_cost_airtime_and_are_still_protected() {
    for suite in ["partial:ml-dsa-44+batch", "hybrid:ml-dsa-44+batch", TESLA] {
        let [current, stale] = [0.0, 0.25].map(|share| {
            let mut scenario = bench(suite, 4, 2.0);
            scenario.stale_share = share;
            run(&scenario)
        });
        assert_eq!(
            [current.protected_ratio, stale.protected_ratio],
            [Some(1.0); 2],
            "{suite}"
        );
        // Each of the three others sends its signed attestation once.
        let more = stale.bytes.attestations - current.bytes.attestations;
        assert!((3 * 1800..3 * 3900).contains(&more), "{suite}: {more}");
    }
}

#[test]
fn hashing_takes_the_processors_time() {
    let [free, slow] = [0.0, 100.0].map(|block_us| {
        let mut scenario = bench(TESLA, 2, 1.0);
        scenario.processing.hash_block_us = Some(block_us);
        scenario.warm_up = Some(2.0);
        run(&scenario)
    });
    // A tag takes nine blocks, and the key beside the next message two steps.
    let later_ms = slow.protected_latency_ms.p50.unwrap() - free.protected_latency_ms.p50.unwrap();
    assert!((1.0..10.0).contains(&later_ms), "{later_ms}");
    assert!(slow.processor_load > 10.0 * free.processor_load);
}

#[test]
fn a_pseudonyms_last_key_goes_out_before_the_next_pseudonym_sends() {
    for (radio, is_ideal) in [(Radio::ItsG5, true), (Radio::LteV2x, false)] {
        let mut scenario = bench(TESLA, 1, 4.0);
        scenario.radio = radio;
        scenario.channel.ideal = is_ideal;
        scenario.security.pseudonym_change_s = Some(1.0);
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut control = Control::default();
        control.pcap = Some(&mut file);
        let result = simulate(&scenario, control).unwrap().results.remove(0);
        assert!(result.pseudonym_changes >= 3);

        let frames = postroad_capture::Capture::open(file.path()).unwrap();
        let frames: Vec<_> = frames.map(Result::unwrap).collect();
        assert_eq!(frames.len() as u64, result.frames_sent);
        let by_pseudonym: Vec<_> = frames.chunk_by(|a, b| a.source == b.source).collect();
        assert_eq!(by_pseudonym.len() as u64, result.pseudonym_changes + 1);
        assert!(result.key_frames > result.pseudonym_changes);
    }
}

#[test]
fn no_message_loses_its_protection_to_a_change_of_pseudonym() {
    for suite in [TESLA, PROMPT] {
        for radio in [Radio::ItsG5, Radio::LteV2x] {
            let mut scenario = bench(suite, 3, 3.0);
            scenario.radio = radio;
            scenario.security.pseudonym_change_s = Some(1.0);
            let result = run(&scenario);
            // On a sidelink the last key takes longer than one interval.
            let held_back = result.lost[&Cause::PseudonymChange];
            assert_eq!(held_back > 0, radio == Radio::LteV2x);
            assert_eq!(result.accepted.pq_message + held_back, result.deliveries);
        }
    }
}

fn forged(suite: &str) -> Forgery {
    let mut scenario = bench(suite, 6, 2.5);
    // A forgery can pass only at a receiver that has missed the key.
    scenario.loss = 0.2;
    scenario.forgers.share = 0.1;
    scenario.forgers.break_after_s = 0.3;
    scenario.forgers.clock_lags_ms = Some(vec![70.0, 5.0, -20.0]);
    run(&scenario).forgery.unwrap()
}

#[test]
fn forgeries_pass_only_where_a_clock_is_further_behind_than_its_bound() {
    for suite in [TESLA, PROMPT] {
        let forgery = forged(suite);
        for policy in &forgery.policies {
            let accepted = [
                policy.minted_accepted,
                policy.stolen_accepted,
                policy.replayed_accepted,
            ];
            let require = policy.require;
            let expected = [
                Protection::PqCertificate,
                Protection::PqMessage,
                Protection::PqMessage,
            ]
            .map(|it| require < it);
            assert_eq!(
                accepted.map(|count| count > 0),
                expected,
                "{suite} {require}"
            );
        }
        let lags = forgery.clock_lags.iter();
        assert!(
            lags.clone()
                .all(|it| it.stolen_heard > 50 && it.replayed_heard > 30)
        );
        let passed = lags.map(|it| (it.lag_ms, it.stolen_accepted > 0, it.replayed_accepted > 0));
        let expected = [
            (-20.0, false, false),
            (5.0, false, false),
            (70.0, true, true),
        ];
        assert_eq!(Vec::from_iter(passed), expected, "{suite}");
        assert_eq!(forgery.first_passing_lag_ms, Some(70.0));
    }
}

#[test]
fn neither_threads_nor_keys_change_a_result() {
    let settings = json!({
        "suites": ["partial:ml-dsa-44+batch", PROMPT], "vehicles": 8, "duration": 1.5, "warm_up": 0, "runs": 2,
        "stale_share": 0.3, "road": {"length_m": 600}, "security": {"pseudonym_change_s": 0.7},
        "forgers": {"break_after_s": 0, "clock_lags_ms": [50]},
    });
    let mut scenario = built_in("forgers", settings);
    let [single, several] = [1, 4].map(|threads| {
        scenario.threads = Some(threads);
        run_all::<2>(&scenario)
    });
    assert_eq!(single, several);
}
