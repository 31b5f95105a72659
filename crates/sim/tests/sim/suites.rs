//! Each mode reaches its protection within the frame limit, and what is captured verifies.

use postroad_sim::results::Cause;
use postroad_sim::scenario::{Layout, Protection, Schedule, Split};
use postroad_sim::{Control, Scenario, SuiteResult, simulate};

use crate::support::{bench, on, run, shared_data};

const MODES: [(&str, Protection); 5] = [
    ("tesla", Protection::PqMessage),
    ("partial", Protection::PqCertificate),
    ("hybrid", Protection::PqMessage),
    ("inline", Protection::PqCertificate),
    ("pure", Protection::PqMessage),
];

fn suites() -> impl Iterator<Item = (String, Protection)> {
    let with = |algorithm| MODES.map(|(mode, level)| (format!("{mode}:{algorithm}"), level));
    let post_quantum = ["falcon-512", "ml-dsa-44"].into_iter().flat_map(with);
    post_quantum.chain([("classical".into(), Protection::Classical)])
}

fn highest(result: &SuiteResult) -> Protection {
    let counts = [
        result.accepted.classical,
        result.accepted.pq_certificate,
        result.accepted.pq_message,
    ];
    Protection::ALL[counts.iter().rposition(|&count| count > 0).unwrap()]
}

#[test]
fn without_loss_every_message_reaches_the_protection_of_its_mode() {
    for (suite, level) in suites() {
        let mut scenario = bench(&suite, 3, 0.5);
        scenario.warm_up = Some(1.0);
        let result = run(&scenario);
        assert_eq!(
            (highest(&result), result.protected_ratio),
            (level, Some(1.0)),
            "{suite}"
        );
        assert_eq!(
            result.time_to_pq_ms.p95.is_some(),
            level > Protection::Classical,
            "{suite}"
        );
        assert!(result.largest_frame_bytes <= 1428, "{suite}");
    }
}

#[test]
#[ignore = "needs POSTROAD_TEST_DATA"]
fn every_mode_runs_on_a_sumo_trace() {
    for (suite, level) in suites() {
        let mut scenario = Scenario::default();
        scenario.trace = Some(shared_data().join("traces/highway.fcd.xml"));
        scenario.suites = vec![suite.clone()];
        scenario.duration = 2.0;
        let result = run(&scenario);
        assert_eq!(highest(&result), level, "{suite}");
        assert!(result.largest_frame_bytes <= 1428, "{suite}");
        assert_eq!(result.lost[&Cause::Rejected], 0, "{suite}");
    }
}

#[test]
fn coded_pieces_protect_sooner_than_plain_ones_for_the_same_bytes() {
    let mut scenario = on(Layout::Bench, "partial:ml-dsa-65", 16, 10.0);
    scenario.mtu = Some(1000);
    scenario.loss = 0.3;
    scenario.schedule = Schedule::Continuous;
    let [plain, coded] = [Split::Plain, Split::Coded].map(|split| {
        scenario.split = Some(split);
        run(&scenario)
    });
    assert!(coded.time_to_pq_ms.p95.unwrap() <= 0.7 * plain.time_to_pq_ms.p95.unwrap());
    assert!(coded.bytes_sent as f64 <= 1.02 * plain.bytes_sent as f64);
}

#[test]
fn a_capture_holds_every_frame_and_needs_a_single_suite() {
    let mut scenario = bench("hybrid:ml-dsa-44", 2, 0.5);
    let capture = |scenario: &Scenario| {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut control = Control::default();
        control.pcap = Some(&mut file);
        simulate(scenario, control).map(|results| (results, file))
    };
    let (results, file) = capture(&scenario).unwrap();
    let frames = postroad_capture::Capture::open(file.path())
        .unwrap()
        .map(Result::unwrap);
    assert_eq!(frames.count() as u64, results.results[0].frames_sent);
    assert!(
        results
            .trust_files
            .iter()
            .any(|(name, _)| name == "root.att")
    );

    scenario.suites.push("classical".into());
    assert!(
        capture(&scenario)
            .unwrap_err()
            .to_string()
            .contains("single suite")
    );
}
