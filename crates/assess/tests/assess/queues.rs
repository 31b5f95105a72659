use postroad_assess::{ArrivalRates, Basis, Requirements, assess};
use postroad_model::device::{Device, Operation};

use crate::support::{assessed, device};

#[test]
fn chens_slowest_signer_is_nearly_saturated_at_14_and_overloaded_at_15() {
    let mut requirements = Requirements::default();
    requirements.queue.arrivals_per_s = "14:15".parse().unwrap();
    let python = Device::load("i7-10510u-python").unwrap();
    let assessment = assess(
        python,
        requirements,
        Basis::Published,
        &["falcon-1024".parse().unwrap()],
    )
    .unwrap();
    let curve = &assessment.queues[0];
    assert_eq!(
        (curve.operation, curve.model.as_str()),
        (Operation::Sign, "M/M/1")
    );

    let [busy, overloaded] = curve.points[..] else {
        panic!("{curve:?}")
    };
    // From the service rate in Chen's table II.
    assert!((busy.response_ms.unwrap() / (1e3 / (14.946 - 14.0)) - 1.0).abs() < 1e-3);
    assert!(overloaded.overload && overloaded.utilisation > 1.0);
    assert_eq!(
        (overloaded.response_ms, overloaded.queue_length),
        (None, None)
    );
}

#[test]
fn transmission_covers_six_radios() {
    let assessment = assessed("i7-10510u", Basis::Published);
    let times = assessment
        .transmission
        .iter()
        .filter(|time| time.algorithm == "Dilithium2");
    let times: Vec<_> = times
        .map(|time| format!("{} {:.2}", time.radio, time.ms))
        .collect();
    assert_eq!(
        times,
        [
            "802.11p 0.84",
            "802.11bd 0.74",
            "lte-v2x 1.11",
            "nr-v2x 0.81",
            "zigbee 77.44",
            "lora 387.20"
        ]
    );
}

#[test]
fn a_known_variance_and_more_cores_serve_more_neighbours() {
    let neighbours = |more: &str| {
        let row = format!(
            r#"{{"algorithm": "falcon-512", "operation": "verify", "mean_us": 1000{more}}}"#
        );
        let assessment =
            assess(device(&row), Requirements::default(), Basis::Published, &[]).unwrap();
        assessment
            .neighbours
            .into_iter()
            .map(|it| (it.model, it.neighbours))
            .collect::<Vec<_>>()
    };
    let exponential = neighbours("");
    let steady = neighbours(r#", "variance_us2": 100"#);
    // M/M/1 meets a deadline d at 99% up to 1000 - ln(100) / d = 539 messages a second.
    assert_eq!(exponential[0], ("M/M/1".to_owned(), 53));
    assert_eq!(
        steady
            .iter()
            .map(|(model, _)| model.as_str())
            .collect::<Vec<_>>(),
        ["M/G/1", "M/G/2", "M/G/4"]
    );
    for (index, cores) in [1, 2, 4].into_iter().enumerate() {
        assert!(exponential[index].1 < steady[index].1 && steady[index].1 < 100 * cores);
    }
}

#[test]
fn ranges_of_arrival_rates() {
    let rates = |text: &str| {
        text.parse::<ArrivalRates>()
            .map(|range| range.rates().collect::<Vec<_>>())
    };
    assert_eq!(rates("7").unwrap(), [7.0]);
    assert_eq!(rates("1:3").unwrap(), [1.0, 2.0, 3.0]);
    assert_eq!(rates("0.1:0.3:0.1").unwrap(), [0.1, 0.2, 0.3]);
    assert_eq!(rates("0:5000").unwrap().len(), 51);
    for bad in [
        "", "1-14", "5:1", "-1:5", "1:5:0", "nan", "1:inf", "0:1e9:1", "1:2:3:4",
    ] {
        assert!(rates(bad).is_err(), "{bad}");
    }
}
