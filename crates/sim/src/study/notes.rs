//! Sentences that keep a reader from misreading the figures.

use super::{Load, Study, validity};
use crate::results::{Cause, Evidence, SuiteResult};
use crate::scenario::{Protection, Radio, Scenario, Security, Traffic};

/// The longest frame body that 802.11's MAC carries.
const MAC_LIMIT_BYTES: usize = 2304;

pub(super) fn on_scenario(study: &Study<'_>, results: &[SuiteResult]) -> Vec<String> {
    let scenario = study.scenario;
    let limit = study.limit.secured_bytes;
    let radio = scenario.radio;
    let first = &results[0];
    let mut notes = study.source.notes();
    if scenario.trace.is_some() && scenario.buildings.is_none() && !scenario.channel.ideal {
        notes.push("The trace has no buildings, so every vehicle is in sight of every other. For a town, add them with --buildings.".into());
    }
    if scenario.trace.is_some() && scenario.warm_up.is_none() && scenario.raw_frames.is_none() {
        notes.push("Counting begins with the trace, when all vehicles are strangers. In a short run that counts against post-quantum suites; --warm-up 2 leaves it out.".into());
    }
    let mobility = study.source.for_run(scenario, scenario.seed);
    notes.push(validity::describe(scenario, &*mobility));
    notes.extend(on_traffic(scenario));
    if first.duration_s < scenario.duration - 0.15 {
        notes.push(format!(
            "The trace ends early, so {:.1} s were measured.",
            first.duration_s
        ));
    }
    if let Some(mtu) = scenario
        .mtu
        .filter(|&mtu| mtu > limit && scenario.raw_frames.is_none())
    {
        notes.push(format!("A frame of {radio} has room for {limit} bytes, so that limit is used in place of {mtu}."));
    }
    if !radio.is_sidelink() && limit > MAC_LIMIT_BYTES && scenario.mtu.is_some() {
        notes.push(format!(
            "Real 802.11 radios cannot send frames above {MAC_LIMIT_BYTES} bytes."
        ));
    }
    let is_batched = |load: &Load| matches!(load, Load::Secured(it) if it.suite.is_batched());
    if scenario.stale_share > 0.0 && !study.loads.iter().any(is_batched) {
        notes.push("No suite here has +batch, so stale_share changes nothing.".into());
    }
    if radio == Radio::Ieee80211bd && scenario.legacy_share > 0.0 {
        notes.push(
            "Legacy vehicles have 802.11bd radios here. An 802.11p radio cannot decode 802.11bd."
                .into(),
        );
    }
    notes
}

fn on_traffic(scenario: &Scenario) -> Vec<String> {
    let traffic = &scenario.traffic;
    let usual = Scenario::default();
    let mut notes = Vec::new();
    if !traffic.has_fixed_rate()
        && (scenario.payload != usual.payload || scenario.rate_hz != usual.rate_hz)
    {
        notes.push(
            "This traffic has sizes and intervals of its own, so payload and rate_hz are not used."
                .into(),
        );
    }
    if *traffic == Traffic::Bsm {
        notes.push(format!(
            "Tickets are implicit, as US ones are, and made up to {} bytes. Under inline and pure they are explicit.",
            scenario.messages.bsm_ticket_bytes
        ));
        if matches!(scenario.radio, Radio::ItsG5 | Radio::Ieee80211bd) {
            notes.push("These US messages are under Europe's congestion control. The US radios are dsrc and lte-v2x.".into());
        }
    }
    notes
}

fn on_settling(scenario: &Scenario, result: &SuiteResult) -> Option<String> {
    if result.settled {
        let is_added = result.warm_up_s > scenario.warm_up_s();
        return is_added.then(|| {
            format!(
                "Counting began after a warm-up of {} s, once neighbours had met and the channel had settled.",
                result.warm_up_s
            )
        });
    }
    let remedy = match (&scenario.trace, scenario.warm_up) {
        (None, Some(_)) => "Give a longer --warm-up, or none, which lets each run find its own",
        _ => "Give a longer --warm-up, such as 15",
    };
    Some(format!(
        "Not settled: congestion control or reservations were still changing when counting began, so these figures may differ from the steady state. {remedy}."
    ))
}

pub(super) fn on_suite(scenario: &Scenario, load: &Load, result: &SuiteResult) -> Vec<String> {
    let mut notes = Vec::from_iter(on_settling(scenario, result));
    let percent = 100.0 * result.messages_skipped as f64 / result.messages_sent as f64;
    if percent >= 0.05 {
        notes.push(format!(
            "Senders are over the share of the channel that congestion control allows, and skip {percent:.1}% of their messages."
        ));
    }
    let Load::Secured(blueprint) = load else {
        return notes;
    };
    let device = &blueprint.costs.device;
    if result.messages_unsigned > 0 {
        notes.push(format!(
            "Signing on {device} cannot keep up with the messages."
        ));
    }
    if result.lost[&Cause::QueueFull] > 0 {
        notes.push(format!(
            "Verifying on {device} cannot keep up: its queue overflows."
        ));
    }
    for algorithm in &blueprint.costs.unknown_signing {
        notes.push(format!("The profile of {device} has no time for signing with {algorithm}, so that is counted as none: latency and processor load are too low."));
    }
    let security = &scenario.security;
    let has_policy = security.require > Protection::Classical || security.required_from_s.is_some();
    if has_policy && result.best_protection == Some(Protection::Classical) {
        notes.push("This is the baseline, so its receivers are given no policy.".into());
    }
    if result.evidence == Some(Evidence::DelayedKey) {
        notes.extend(on_delayed_keys(scenario));
    }
    if result.best_protection == Some(Protection::PqCertificate) {
        notes.push(
            "pq-certificate stops invented tickets, but not messages forged under a real ticket whose ECDSA key is broken."
                .into(),
        );
    }
    notes
}

fn on_delayed_keys(scenario: &Scenario) -> Vec<String> {
    let security = &scenario.security;
    let margin_ms = scenario.key_margin_ms();
    let bound_ms = security.clock_bound_ms;
    let lag_ms = security.clock_lag_ms;
    let mut notes = vec![format!(
        "Its pq-message comes from delayed keys, not signatures, with a clock bound of {bound_ms} ms and a key margin of {margin_ms} ms."
    )];
    // The radio's own margin leaves twice the default bound for clocks, and the rest for the frame to arrive.
    let for_arrival_ms = scenario.radios_key_margin_ms() - 2.0 * Security::default().clock_bound_ms;
    let needed_ms = for_arrival_ms + bound_ms - lag_ms;
    if needed_ms > margin_ms {
        notes.push(format!(
            "That margin is too short for these clocks, so honest tags can count as late. Raise security.key_margin_ms to {needed_ms} or more."
        ));
    }
    if lag_ms > bound_ms {
        notes.push(format!(
            "Receivers' clocks are {lag_ms} ms behind, which is beyond their bound: this pq-message can be forged."
        ));
    }
    notes
}
