use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use postroad_assess::bench::{self, Error, Plan};
use postroad_model::device::Origin;

fn plan(names: &[&str]) -> Plan {
    let mut plan = Plan::default();
    plan.algorithms = names.iter().map(|name| name.parse().unwrap()).collect();
    plan.budget = Duration::from_millis(2);
    plan
}

#[test]
fn a_profile_has_each_operation_and_the_libraries() {
    let plan = plan(&["falcon-512", "ml-kem-768"]);
    let steps = AtomicUsize::new(0);
    let device = bench::run(&plan, &AtomicBool::new(false), &|_, _| {
        steps.fetch_add(1, Ordering::Relaxed);
    });
    let device = device.unwrap();
    let rows = device
        .results
        .iter()
        .map(|row| format!("{} {}", row.operation, row.message_bytes.unwrap_or(0)));
    assert_eq!(
        rows.collect::<Vec<_>>(),
        [
            "keygen 0",
            "sign 147",
            "verify 147",
            "sign 1109",
            "verify 1109",
            "keygen 0",
            "encapsulate 0",
            "decapsulate 0"
        ]
    );
    assert_eq!(steps.into_inner(), plan.steps());
    assert_eq!(device.origin, Origin::Measured);
    assert!(
        device.cpu.is_some()
            && device.libraries.contains_key("aws-lc-rs")
            && !device.libraries.contains_key("xmss")
    );
}

#[test]
fn only_the_survey_is_missing_and_the_error_says_how_to_get_it() {
    for algorithm in bench::not_built() {
        assert_eq!(algorithm.feature(), "survey");
        let error = bench::run(
            &plan(&[algorithm.name()]),
            &AtomicBool::new(false),
            &|_, _| (),
        )
        .unwrap_err();
        assert!(
            matches!(error, Error::NotBuilt(_)) && error.to_string().contains("--features survey")
        );
    }
    assert_eq!(bench::not_built().is_empty(), cfg!(feature = "survey"));
}
