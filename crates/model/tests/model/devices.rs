use postroad_crypto::SignatureAlgorithm::{EcdsaP256, Falcon512, MlDsa44};
use postroad_model::device::{Device, Operation, Origin, Timing};

const SAMPLE: &str = include_str!("typed-profile.json");

fn load(text: &str) -> Result<Device, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("unit.json");
    std::fs::write(&path, text).unwrap();
    Device::load(path).map_err(|error| error.to_string())
}

#[test]
fn built_in_devices_say_where_their_figures_come_from() {
    for name in Device::built_in_names() {
        let origin = if name == "epyc-zen3" {
            Origin::Measured
        } else {
            Origin::Published
        };
        let device = Device::load(name.to_uppercase()).unwrap();
        assert_eq!((device.name.as_str(), device.origin), (name, origin));
        assert!(device.source.is_some());
        assert_eq!(load(&serde_json::to_string(&device).unwrap()), Ok(device));
    }
}

#[test]
fn format_1_is_read_and_written_unchanged() {
    let device = load(SAMPLE).unwrap();
    assert_eq!(
        serde_json::to_value(&device).unwrap(),
        serde_json::from_str::<serde_json::Value>(SAMPLE).unwrap()
    );
    assert_eq!(device.verify_us(Falcon512, 300), Some(21.0));
    assert_eq!(device.verify_us(Falcon512, 900), Some(24.0));
    assert_eq!(
        device
            .slowest(Falcon512, Operation::Verify)
            .unwrap()
            .mean_us,
        24.0
    );
    assert_eq!(device.sign_us(Falcon512, 300), None);
    assert_eq!(device.verify_us(EcdsaP256, 300), None);
}

#[test]
fn a_typed_profile_needs_only_its_figures() {
    let device =
        load(r#"{"results": [{"algorithm": "Dilithium2", "operation": "Sign ", "per_s": 500}]}"#)
            .unwrap();
    assert_eq!(
        (device.name.as_str(), device.origin),
        ("unit", Origin::Entered)
    );
    assert_eq!(device.sign_us(MlDsa44, 100), Some(2000.0));
}

#[test]
fn a_bad_profile_names_the_field() {
    for (right, wrong, expected) in [
        (r#""format": 1"#, r#""format": 2"#, "format 2"),
        (
            r#""cores": 2"#,
            r#""cores": 0"#,
            "cores: must be at least 1",
        ),
        (r#""cores": 2"#, r#""coers": 2"#, "unknown field `coers`"),
        (
            "24.0",
            "-24.0",
            "results[1]: mean_us: -24.0 is not a positive time",
        ),
        ("24.0", "1e300", "results[1]: mean_us: 1e300"),
        ("24.0", r#""24""#, "results[1].mean_us: invalid type"),
        (
            "35.0",
            "3.0",
            "results[1]: p99_us: 3 is less than median_us",
        ),
        ("1109", "147", "results[1]: repeats results[0]"),
        (
            "ml-kem-768",
            "kyber",
            "results[2].algorithm: unknown algorithm \"kyber\"; choose from",
        ),
        (
            "decapsulate",
            "sign",
            "results[2]: operation: ml-kem-768 does not sign",
        ),
        (
            r#""median_us": 15.0, "p99_us": 19.0, "mean_us": 15.5, "#,
            "",
            "results[2]: no time",
        ),
        ("\n  ]\n}", "", "cut off"),
    ] {
        let error = load(&SAMPLE.replace(right, wrong)).unwrap_err();
        assert!(
            error.contains("unit.json") && error.contains(expected),
            "{error}"
        );
    }
}

#[test]
fn an_unknown_device_lists_the_built_in_ones() {
    let error = Device::load("rpi5").unwrap_err().to_string();
    assert!(
        error.contains("rpi5") && error.contains("rpi3, rpi4, j1900"),
        "{error}"
    );
}

#[test]
fn samples_are_summarised() {
    let summarise = |samples: &mut [f64]| {
        Timing::from_samples(Falcon512.into(), Operation::Sign, None, samples)
    };
    let mut samples: Vec<f64> = (1..=200).rev().map(f64::from).collect();
    let timing = summarise(&mut samples).unwrap();
    assert_eq!(timing.mean_us, 100.5);
    assert_eq!(timing.spread.median_us, Some(100.5));
    assert_eq!(timing.spread.p99_us, Some(198.0));
    assert_eq!(timing.spread.variance_us2, Some(200.0 * 201.0 / 12.0));
    assert_eq!(summarise(&mut [7.0]).unwrap().spread.variance_us2, None);
    assert_eq!(summarise(&mut []), None);
}

#[test]
fn a_measured_profile_of_format_1_keeps_every_value() {
    let text = include_str!("../samples/device-1.json");
    let device = load(text).unwrap();
    assert_eq!(
        (device.name.as_str(), device.origin, device.results.len()),
        ("sample", Origin::Measured, 8)
    );
    assert_eq!(
        serde_json::to_value(&device).unwrap(),
        serde_json::from_str::<serde_json::Value>(text).unwrap()
    );
}

#[test]
fn a_newer_profile_is_refused_by_its_version_whatever_its_layout() {
    let error = load(r#"{"results": {"falcon-512": 3}, "gpu": true, "format": 2}"#).unwrap_err();
    assert!(error.contains("format 2"), "{error}");
}
