//! What vehicles send: CAMs, BSMs, a capture's messages, and what comes on top.

use postroad_sim::results::Cause;
use postroad_sim::scenario::Traffic;
use postroad_sim::{Control, Error, Scenario, simulate};
use serde_json::{Value, json};

use crate::support::{built_in, run, shared_data};

/// Four vehicles in range of each other, on a channel that loses nothing.
fn small(settings: Value) -> Scenario {
    let mut scenario = built_in("highway", settings);
    scenario.suites = vec!["classical".into()];
    scenario.vehicles = Some(4);
    scenario.road.length_m = 280.0;
    scenario.road.speed_spread_kmh = 0.0;
    scenario.channel.ideal = true;
    scenario
}

fn capture(scenario: &Scenario) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut control = Control::default();
    control.pcap = Some(&mut bytes);
    simulate(scenario, control).unwrap();
    bytes
}

#[test]
fn cams_come_as_often_as_vehicles_move() {
    for (speed_kmh, interval_ms) in [(0, 1000.0), (30, 500.0), (110, 200.0)] {
        let settings = json!({"traffic": "cam", "road": {"speed_kmh": speed_kmh, "ends": "wrap"}});
        let result = run(&small(settings));
        let ratio = result.mean_interval_ms.unwrap() / interval_ms;
        // Wrapping round is a jump, which triggers a few more.
        assert!((0.9..1.01).contains(&ratio), "{speed_kmh}: {ratio}");
        let mean_body = result.bytes.payload / result.messages_sent;
        assert!((80..190).contains(&mean_body), "{speed_kmh}: {mean_body}");
    }
}

#[test]
fn bsms_go_under_wsmp_with_tickets_of_the_implicit_size() {
    let settings =
        json!({"traffic": "bsm", "duration": 1, "security": {"certificate_interval_s": 0}});
    let result = run(&small(settings));
    assert_eq!(result.delivery_ratio, Some(1.0));
    assert_eq!(result.message_types["bsm"], 40);
    // Link headers, and WSMP's with a length of two bytes.
    assert_eq!(result.bytes.headers, 40 * (38 + 5));
    assert!((104..=107).contains(&(result.bytes.certificates / 40)));
}

#[test]
fn roadside_units_hazards_and_perception_come_on_top_and_are_accepted() {
    let messages =
        json!({"roadside_units": 2, "denm_events_per_hour": 1800, "perception_share": 0.5});
    let mut scenario = small(json!({"duration": 4, "messages": messages}));
    scenario.suites = vec!["partial:falcon-512".into()];
    scenario.congestion_control = postroad_sim::scenario::Switch::Off;
    let result = run(&scenario);
    let types = &result.message_types;
    assert_eq!((types["cam"], types["spat"], types["cpm"]), (160, 80, 40));
    assert!((30..140).contains(&types["denm"]), "{types:?}");
    assert_eq!((result.vehicles, result.mean_interval_ms), (4, Some(100.0)));
    assert_eq!(result.accepted.pq_certificate, result.deliveries);
}

#[test]
fn a_capture_gives_its_own_sizes_intervals_and_types() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.pcapng");
    let settings = json!({"rate_hz": 2, "payload": 333, "messages": {"perception_share": 1, "perception_rate_hz": 1}});
    let original = small(settings);
    std::fs::write(&path, capture(&original)).unwrap();

    let theirs = run(&original);
    let ours = run(&small(json!({"traffic": path})));
    assert_eq!(ours.lost[&Cause::Rejected], 0);
    for (kind, count) in &theirs.message_types {
        assert!(ours.message_types[kind].abs_diff(*count) <= 4, "{kind}");
    }
    let ratio = ours.bytes.payload as f64 / theirs.bytes.payload as f64;
    assert!((ratio - 1.0).abs() < 0.06, "{ratio}");
}

#[test]
fn a_capture_without_an_interval_and_an_unknown_name_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("short.pcapng");
    std::fs::write(&path, capture(&small(json!({"duration": 0.1})))).unwrap();
    for (traffic, expected) in [
        (Traffic::Capture(path), "no sender has two"),
        (Traffic::from("cams".to_owned()), "use periodic, cam, bsm"),
    ] {
        let mut scenario = small(json!({}));
        scenario.traffic = traffic;
        let outcome = simulate(&scenario, Control::default());
        assert!(
            matches!(outcome, Err(Error::Mobility(error)) if error.to_string().contains(expected))
        );
    }
}

/// The fleet's messages have bodies of 56 bytes, and take 149 bytes with a digest and 247 with a ticket.
#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn bsms_are_as_large_as_a_real_fleets() {
    let real = shared_data().join("captures/us-bsm.hex");
    for traffic in [json!(real), json!("bsm")] {
        let result = run(&small(
            json!({"traffic": traffic, "payload": 56, "duration": 2}),
        ));
        let secured = result.bytes_sent - result.bytes.headers;
        let extra = secured - 149 * result.messages_on_air;
        assert!(
            extra > 0 && extra.is_multiple_of(247 - 149),
            "{traffic}: {extra}"
        );
    }
}
