//! Legacy vehicles, pseudonyms, cut-over, forgers, slow processors and capacity.

use postroad_sim::results::Cause;
use postroad_sim::scenario::{CapacityGoal, Layout};

use crate::support::{bench, raw, run};

#[test]
fn legacy_vehicles_read_the_compatible_modes_only() {
    for (mode, is_readable) in [
        ("partial", true),
        ("hybrid", true),
        ("tesla", true),
        ("inline", false),
        ("pure", false),
    ] {
        let mut scenario = bench(&format!("{mode}:ml-dsa-44"), 4, 1.0);
        scenario.legacy_share = 0.5;
        let result = run(&scenario);
        // Two upgraded senders, ten messages each, two legacy receivers.
        let (read, unread) = if is_readable { (40, 0) } else { (0, 40) };
        assert_eq!(result.accepted_by_legacy_from_upgraded, read, "{mode}");
        assert_eq!(result.lost[&Cause::Unreadable], unread, "{mode}");
        assert_eq!(result.accepted_by_legacy, 20 + read, "{mode}");
        assert_eq!(result.accepted.total(), 120 - unread, "{mode}");
    }
}

#[test]
fn after_the_cut_over_upgraded_vehicles_refuse_legacy_ones() {
    let mut scenario = bench("partial:ml-dsa-44", 2, 3.0);
    scenario.legacy_share = 0.5;
    scenario.security.required_from_s = Some(2.0);
    let result = run(&scenario);
    assert_eq!(
        (result.lost[&Cause::PqMissing], result.accepted.total()),
        (10, 50)
    );
}

#[test]
fn each_new_pseudonym_has_to_earn_its_protection() {
    let mut scenario = bench("partial:ml-dsa-44", 3, 3.0);
    scenario.schedule = postroad_sim::scenario::Schedule::Adaptive;
    let steady = run(&scenario);
    scenario.security.pseudonym_change_s = Some(1.0);
    let changing = run(&scenario);
    assert!((6..=9).contains(&changing.pseudonym_changes));
    assert!(changing.bytes.attestations > steady.bytes.attestations);
    assert!(
        changing.protected_latency_shares_ms.reassembly
            > steady.protected_latency_shares_ms.reassembly
    );
}

/// For each policy, whether any minted and any stolen message was accepted.
fn forged(suite: &str) -> Vec<(bool, bool)> {
    let mut scenario = bench(suite, 4, 1.5);
    scenario.forgers.share = 0.25;
    scenario.forgers.break_after_s = 0.5;
    let result = run(&scenario);
    assert_eq!(result.messages_sent, 3 * 15, "only honest messages count");
    let policies = result.forgery.unwrap().policies;
    assert!(policies.iter().all(|policy| policy.minted_heard > 0));
    policies
        .iter()
        .map(|policy| (policy.minted_accepted > 0, policy.stolen_accepted > 0))
        .collect()
}

#[test]
fn pq_certificate_stops_minted_tickets_and_only_pq_message_stops_broken_keys() {
    for suite in ["partial:ml-dsa-44", "inline:ml-dsa-44", "hybrid:ml-dsa-44"] {
        assert_eq!(
            forged(suite),
            [(true, true), (false, true), (false, false)],
            "{suite}"
        );
    }
    assert_eq!(
        forged("classical"),
        [(true, true), (false, false), (false, false)]
    );
    assert_eq!(forged("pure:ml-dsa-44"), [(false, false); 3]);
}

#[test]
fn a_slow_processor_adds_its_times_and_then_overflows() {
    let folder = tempfile::tempdir().unwrap();
    let with_times = |sign_us: u32, verify_us: u32, vehicles| {
        let row = |operation, us| {
            format!(r#"{{"algorithm": "ecdsa-p256", "operation": "{operation}", "mean_us": {us}}}"#)
        };
        let path = folder.path().join("slow.json");
        std::fs::write(
            &path,
            format!(
                r#"{{"results": [{}, {}]}}"#,
                row("sign", sign_us),
                row("verify", verify_us)
            ),
        )
        .unwrap();
        let mut scenario = bench("classical", vehicles, 2.0);
        scenario.device = Some(path.to_str().unwrap().into());
        scenario.processing.queue = 4;
        scenario.warm_up = Some(1.0);
        run(&scenario)
    };
    let idle = with_times(3000, 4000, 2);
    let shares = idle.latency_shares_ms;
    assert_eq!(
        (shares.signing, shares.waiting, shares.verifying),
        (3.0, 0.0, 4.0)
    );
    let met: Vec<_> = idle
        .latency_budgets
        .iter()
        .map(|budget| budget.met_ratio.unwrap())
        .collect();
    assert_eq!(met, [1.0, 1.0, 1.0, 0.0]);

    // Two cores verify 40 of the 80 messages that come each second.
    let overloaded = with_times(1, 50_000, 9);
    assert!((0.4..0.55).contains(&overloaded.delivery_ratio.unwrap()));
    assert!(overloaded.lost[&Cause::QueueFull] > 0 && overloaded.latency_shares_ms.waiting > 25.0);
    assert!(overloaded.processor_load > 0.9);

    let stuck = with_times(150_000, 1, 2);
    assert_eq!(stuck.lost[&Cause::SignerBusy], 20);
}

#[test]
fn the_capacity_search_finds_where_the_channel_fills() {
    // Each vehicle takes 10 × 1968 µs a second, so 25 stay below half.
    let mut scenario = raw(Layout::Bench, "1x1405", 4, 1.0);
    scenario.road.arrival_interval_s = Some(0.0);
    let mut goal = CapacityGoal::default();
    goal.max_busy_ratio = 0.5;
    scenario.capacity = Some(goal);
    let capacity = run(&scenario).capacity.unwrap();
    assert_eq!(
        (capacity.vehicles, capacity.limited_by),
        (25, vec!["busy-ratio".to_owned()])
    );
    assert!(
        capacity
            .trials
            .iter()
            .all(|trial| trial.met == (trial.vehicles <= 25))
    );
}

#[test]
fn oncoming_vehicles_are_in_contact_for_their_range_over_their_speed() {
    let mut scenario = raw(Layout::Highway, "1x10", 20, 60.0);
    scenario.rate_hz = 0.1;
    scenario.road.length_m = 10_000.0;
    scenario.road.speed_kmh = 108.0;
    scenario.road.speed_spread_kmh = 0.0;
    let contacts = run(&scenario).contacts;
    assert!(
        (contacts.duration_s.p50.unwrap() - 600.0 / 60.0).abs() < 0.1,
        "{contacts:?}"
    );
}
