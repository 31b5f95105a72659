//! One small plan is run, and each test then changes a constraint or a verdict.

use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use postroad_plan::{
    Basis, Candidate, Change, Constraints, Control, Density, Objection, Plan, Recommendation,
    Settings, decide, plan,
};
use postroad_sim::results::Verdict;

const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

/// Three vehicles near each other that send ten messages a second, so that the channel limits nothing.
fn run(change: impl FnOnce(&mut Settings), threads: usize) -> Plan {
    let mut settings = Settings::default();
    settings.region = "us".parse().ok();
    settings.radio = "dsrc".parse().ok();
    // No newcomer would draw an attestation under the adaptive schedule.
    settings.schedule = "periodic".parse().unwrap();
    settings.roads.messages = 20;
    let roads = &mut settings.roads;
    for road in [&mut roads.light, &mut roads.usual, &mut roads.jammed] {
        road.vehicles = 3;
        road.length_m = 50.0;
        road.speed_kmh = 0.0;
    }
    change(&mut settings);
    let control = Control {
        progress: &|_, done| assert!((0.0..=1.0 + 1e-9).contains(&done)),
        cancel: &AtomicBool::new(false),
        threads: Some(threads),
    };
    plan(&[], &settings, control).unwrap()
}

static PLAN: LazyLock<Plan> = LazyLock::new(|| run(|_| {}, 2));

fn under(change: impl FnOnce(&mut Constraints)) -> Recommendation {
    let mut constraints = Constraints::default();
    change(&mut constraints);
    decide(&PLAN.results, &constraints, WEEK)
}

fn name(recommendation: &Recommendation) -> String {
    recommendation
        .suite
        .map_or("none".into(), |it| it.to_string())
}

fn candidate(name: &str) -> &'static Candidate {
    PLAN.results
        .iter()
        .find(|it| it.suite.to_string() == name)
        .unwrap()
}

#[test]
fn by_default_each_message_is_protected_in_time_at_the_least_airtime() {
    assert_eq!(name(&PLAN.recommendation), "tesla:falcon-512+batch+prompt");
    assert_eq!(PLAN.recommendation.basis, Basis::ProtectsMessages);
    let cheaper = candidate("tesla:falcon-512+batch");
    assert!(cheaper.airtime_ratio() < candidate("tesla:falcon-512+batch+prompt").airtime_ratio());
    assert_eq!(cheaper.verdict, Some(Verdict::DoesNotFit));
    assert!(
        cheaper
            .roads
            .iter()
            .all(|road| road.fits_but_for_lateness())
    );
}

#[test]
fn each_constraint_rules_out_the_suite_that_would_win_without_it() {
    type Constrain = fn(&mut Constraints);
    let cases: [(Constrain, Objection, &str); 3] = [
        (
            |it| it.approved_only = true,
            Objection::NotApproved,
            "tesla:ml-dsa-44+batch+prompt",
        ),
        (
            |it| it.online = false,
            Objection::NeedsToBeOnline,
            "tesla:falcon-512+prompt",
        ),
        (
            |it| it.trusted_clocks = false,
            Objection::NeedsTrustedClocks,
            "hybrid:falcon-512",
        ),
    ];
    for (constrain, objection, expected) in cases {
        let mut constraints = Constraints::default();
        constrain(&mut constraints);
        assert_eq!(
            candidate(&name(&PLAN.recommendation)).objections(&constraints),
            [objection]
        );
        let recommendation = under(constrain);
        assert_eq!(name(&recommendation), expected);
        assert_eq!(recommendation.basis, Basis::ProtectsMessages);
    }
}

#[test]
fn without_clocks_or_post_quantum_signing_only_a_stopgap_is_left() {
    let recommendation = under(|it| (it.trusted_clocks, it.post_quantum_signing) = (false, false));
    assert_eq!(name(&recommendation), "partial:falcon-512+batch");
    assert_eq!(recommendation.basis, Basis::Stopgap);
    let ways_out = recommendation
        .alternatives
        .iter()
        .filter(|it| it.basis == Basis::ProtectsMessages);
    let ways_out = Vec::from_iter(ways_out.map(|it| it.change));
    assert_eq!(
        ways_out,
        [
            Change::TrustedClocks(true),
            Change::PostQuantumSigning(true)
        ]
    );
}

#[test]
fn tickets_that_expire_before_their_keys_break_need_no_more() {
    let slow_attacker = under(|it| it.break_time = "30d".parse().unwrap());
    let short_tickets = decide(
        &PLAN.results,
        &Constraints::default(),
        Duration::from_secs(3600),
    );
    for recommendation in [slow_attacker, short_tickets] {
        assert_eq!(name(&recommendation), "partial:falcon-512+batch");
        assert_eq!(recommendation.basis, Basis::TicketsExpireFirst);
    }
}

#[test]
fn the_latency_budget_that_is_suggested_gives_the_suite_that_is_suggested() {
    let suggested = PLAN.recommendation.alternatives.last().unwrap();
    let Change::LatencyBudgetMs(ms) = suggested.change else {
        panic!("{suggested:?}");
    };
    let patient = run(|it| it.constraints.latency_budget_ms = ms, 2).recommendation;
    assert_eq!(name(&patient), "tesla:falcon-512+batch");
    assert_eq!(patient.suite, suggested.suite);
}

#[test]
fn a_suite_is_judged_by_its_worst_road() {
    let mut candidates = PLAN.results.clone();
    for candidate in &mut candidates {
        candidate.roads[2].verdict = Some(Verdict::DoesNotFit);
    }
    let recommendation = decide(&candidates, &Constraints::default(), WEEK);
    assert_eq!(
        (recommendation.suite, recommendation.basis),
        (None, Basis::NothingFits)
    );
    let way_out = &recommendation.alternatives[0];
    assert_eq!(way_out.change, Change::DensestRoad(Density::Usual));
    assert_eq!(way_out.suite, PLAN.recommendation.suite);
}

#[test]
fn one_seed_gives_one_plan_on_any_number_of_threads() {
    let document = |plan: &Plan| serde_json::to_string(plan).unwrap();
    assert_eq!(document(&run(|_| {}, 1)), document(&PLAN));
}
