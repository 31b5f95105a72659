//! Impossible settings are refused by name.

use postroad_sim::scenario::Radio;
use postroad_sim::{Error, Scenario, check};

type Change = fn(&mut Scenario);

#[test]
fn an_impossible_setting_is_named() {
    let cases: [(&str, Change); 12] = [
        ("format", |s| s.format = 2),
        ("vehicles", |s| s.vehicles = Some(0)),
        ("vehicles", |s| s.vehicles = Some(100_000)),
        ("duration", |s| s.duration = f64::NAN),
        ("loss", |s| s.loss = 1.5),
        ("road.length_m", |s| s.road.length_m = f64::INFINITY),
        ("suites", |s| s.suites = vec!["hybrid:rsa".into()]),
        ("wifi.rate_mbps", |s| s.wifi.rate_mbps = 5.0),
        ("raw_frames", |s| s.raw_frames = "1x4000".parse().ok()),
        ("forgers.share", |s| {
            (s.forgers.share, s.legacy_share) = (0.6, 0.6)
        }),
        ("sidelink.mcs", |s| {
            (s.radio, s.sidelink.mcs) = (Radio::LteV2x, Some(21))
        }),
        ("device", |s| {
            (s.device, s.suites) = (
                Some("jetson-xavier".into()),
                vec!["pure:slh-dsa-shake-128s".into()],
            )
        }),
    ];
    for (key, change) in cases {
        let mut scenario = Scenario::default();
        change(&mut scenario);
        assert!(
            matches!(check(&scenario), Err(Error::Setting(error)) if error.key == key),
            "{key}"
        );
    }
}
