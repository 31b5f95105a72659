//! What sets the radios apart.

use postroad_sim::results::Cause;
use postroad_sim::scenario::{Layout, Radio, Switch};
use postroad_sim::{Control, simulate};

use serde_json::json;

use crate::support::{built_in, on, raw, run};

#[test]
fn ml_dsa_on_every_message_breaks_the_duty_cycle_on_an_empty_channel() {
    let mut scenario = on(Layout::Platoon, "hybrid:ml-dsa-44", 2, 5.0);
    let limited = run(&scenario);
    assert!(
        (0.027..=0.0303).contains(&(limited.airtime_s / 2.0 / 5.0)),
        "{}",
        limited.airtime_s
    );
    assert_eq!(
        limited.lost[&Cause::CongestionControl],
        limited.messages_skipped
    );
    assert!(
        limited
            .notes
            .iter()
            .any(|note| note.contains("congestion control"))
    );
    assert!(
        limited.protected_latency_ms.p50.unwrap() > 25.0,
        "frames are 25 ms apart"
    );

    scenario.congestion_control = Switch::Off;
    let free = run(&scenario);
    assert!(free.messages_skipped == 0 && free.protected_latency_ms.p50.unwrap() < 10.0);
}

#[test]
fn adaptive_control_brings_a_saturated_channel_below_its_target() {
    let mut scenario = raw(Layout::Line, "1x1400", 60, 1.0);
    scenario.road.length_m = 100.0;
    scenario.warm_up = Some(15.0);
    scenario.congestion_control = Switch::On;
    let busy_ratio = run(&scenario).channel_busy_ratio;
    assert!((0.5..0.68).contains(&busy_ratio), "{busy_ratio}");
}

#[test]
fn dsrc_slows_down_in_a_crowd() {
    let mut scenario = raw(Layout::Line, "1x100", 51, 2.0);
    (
        scenario.radio,
        scenario.road.length_m,
        scenario.congestion_control,
    ) = (Radio::Dsrc, 50.0, Switch::On);
    let result = run(&scenario);
    assert_eq!(2 * result.messages_skipped, result.messages_sent);
}

#[test]
fn midambles_save_long_frames_in_fast_fading() {
    let delivery = |radio, fast_fading| {
        let mut scenario = raw(Layout::Line, "1x1400", 20, 2.0);
        scenario.radio = radio;
        scenario.channel.fast_fading = fast_fading;
        run(&scenario).delivery_ratio.unwrap()
    };
    let fading = delivery(Radio::ItsG5, true);
    assert!(fading < delivery(Radio::ItsG5, false) - 0.05);
    assert!(fading < delivery(Radio::Ieee80211bd, true) - 0.05);
}

#[test]
fn a_sidelink_waits_for_its_slot_and_is_deaf_while_it_sends() {
    for radio in [Radio::LteV2x, Radio::NrV2x] {
        let mut scenario = raw(Layout::Highway, "1x300", 60, 2.0);
        scenario.radio = radio;
        scenario.road.length_m = 500.0;
        let results = simulate(&scenario, Control::default()).unwrap();
        let result = &results.results[0];
        assert!(
            (35.0..65.0).contains(&result.latency_shares_ms.access),
            "{radio}"
        );
        assert!(result.latency_ms.p99.unwrap() < 102.0 && result.lost[&Cause::HalfDuplex] > 0);
        let is_labelled = results
            .notes
            .iter()
            .any(|note| note.contains("not validated"));
        assert_eq!(
            (is_labelled, result.radio_validated),
            (radio == Radio::NrV2x, radio == Radio::LteV2x)
        );
    }
}

#[test]
fn a_limit_beyond_the_radio_is_lowered_and_said() {
    let mut scenario = on(Layout::Platoon, "pure:ml-dsa-44", 2, 0.5);
    scenario.radio = Radio::LteV2x;
    scenario.mtu = Some(6000);
    let results = simulate(&scenario, Control::default()).unwrap();
    assert!(results.results[0].largest_frame_bytes < 2124);
    assert!(
        results
            .notes
            .iter()
            .any(|note| note.contains("in place of 6000"))
    );
}

#[test]
fn lte_slows_down_in_a_crowd_and_nr_does_not() {
    let mut scenario = raw(Layout::Line, "1x100", 51, 2.0);
    scenario.road.length_m = 50.0;
    scenario.congestion_control = Switch::On;
    for (radio, interval_ms) in [(Radio::LteV2x, 200.0), (Radio::NrV2x, 100.0)] {
        scenario.radio = radio;
        assert_eq!(run(&scenario).mean_interval_ms, Some(interval_ms));
    }
}

#[test]
fn a_retransmission_doubles_the_airtime_and_gives_a_second_chance() {
    let mut scenario = raw(Layout::Highway, "1x300", 30, 2.0);
    scenario.radio = Radio::LteV2x;
    let once = run(&scenario);
    scenario.sidelink.retransmissions = 1;
    let twice = run(&scenario);
    assert!((twice.airtime_s / once.airtime_s - 2.0).abs() < 0.01);
    assert_eq!(twice.frames_sent, once.frames_sent);
    let lost = |result: &postroad_sim::SuiteResult| 1.0 - result.delivery_ratio.unwrap();
    assert!(lost(&twice) < 0.6 * lost(&once));
    assert!(
        twice
            .by_distance
            .iter()
            .all(|bin| bin.frame_ratio == bin.message_ratio)
    );
}

#[test]
fn only_a_scenarios_file_changes_the_physics_and_the_report_says_where() {
    let note = |name, settings| {
        let mut scenario = built_in(name, settings);
        scenario.raw_frames = "1x190".parse().ok();
        scenario.vehicles = Some(2);
        scenario.duration = 0.1;
        simulate(&scenario, Control::default())
            .unwrap()
            .notes
            .remove(0)
    };
    for (name, radio) in [
        ("line", "dsrc"),
        ("line", "lte-v2x"),
        ("nr-reference", "nr-v2x"),
    ] {
        let note = note(name, json!({"radio": radio}));
        assert!(note.ends_with("This channel is the same."), "{note}");
    }
    let highway = note("highway", json!({"radio": "lte-v2x"}));
    assert!(highway.contains("path_loss log-distance (there winner-b1)"));
    let lined_up = json!({"radio": "lte-v2x", "road": {"layout": "line"}});
    assert_eq!(note("highway", lined_up), highway);
    // A later setting wins over the file's for that radio.
    let changed = note(
        "line",
        json!({"radio": "lte-v2x", "channel": {"fading": "none"}}),
    );
    assert!(changed.ends_with("differs in: fading none (there log-normal)."));
}
