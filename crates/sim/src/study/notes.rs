//! Sentences that keep a reader from misreading the figures.

use super::{Load, Study};
use crate::results::{Cause, SuiteResult};
use crate::scenario::{Level, Radio, Scenario};

/// The longest frame body that 802.11's MAC carries.
const MAC_LIMIT_BYTES: usize = 2304;

pub(super) fn on_scenario(study: &Study<'_>, first: &SuiteResult) -> Vec<String> {
    let (scenario, limit) = (study.scenario, study.limit.secured_bytes);
    let radio = scenario.radio;
    let mut notes = study.source.notes();
    if !radio.is_validated() {
        notes.push(format!("The {radio} model is not validated: it has not been compared with any outside reference."));
    }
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
    if radio == Radio::Ieee80211bd && scenario.legacy_share > 0.0 {
        notes.push(
            "Legacy vehicles have 802.11bd radios here. An 802.11p radio cannot decode 802.11bd."
                .into(),
        );
    }
    notes
}

pub(super) fn on_suite(scenario: &Scenario, load: &Load, result: &SuiteResult) -> Vec<String> {
    let mut notes = Vec::new();
    if result.messages_skipped > 0 {
        let percent = 100.0 * result.messages_skipped as f64 / result.messages_sent as f64;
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
            "Signing on {device} cannot keep up with {} messages a second.",
            scenario.rate_hz
        ));
    }
    if result.lost[&Cause::QueueFull] > 0 {
        notes.push(format!(
            "Verifying on {device} cannot keep up: its queue overflows."
        ));
    }
    for algorithm in &blueprint.costs.unknown_signing {
        notes.push(format!("The profile of {device} has no time for signing with {algorithm}, so that is counted as none."));
    }
    if result.best_protection == Some(Level::PqCertificate) {
        notes.push(
            "pq-certificate stops invented tickets, but not messages forged under a real ticket whose ECDSA key is broken."
                .into(),
        );
    }
    notes
}
