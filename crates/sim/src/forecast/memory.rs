//! The memory that a simulation takes at its peak.
//!
//! The figures are fitted to peaks measured on the highway, and `tests/sim/memory.rs` checks them on other runs. They
//! are kept a little low: an estimate that is too high refuses a run that would fit, whereas a run that outgrows its
//! estimate is still stopped in good order.

use postroad_station::key::catalogue_entry;
use postroad_station::{Mode, Suite};

use super::Load;
use super::crowd::Crowd;
use crate::fleet::PREPARED_KEY_BYTES;
use crate::results::Evidence;
use crate::scenario::{Scenario, Switch};

const PROGRAM: f64 = 13e6;
/// A run's counts are kept until all runs have ended. Most are histograms, which stay empty for a lone vehicle.
const HISTOGRAMS: f64 = 30e3;
const DISTANCE_BIN: f64 = 160.0;
const TICKET: f64 = 3e3;
const PREPARED_KEY: f64 = 33e3;
/// A vehicle's place and radio, its Sender and empty Receiver, and what signing with a post-quantum key adds.
const VEHICLE: f64 = 700.0;
const STATION: f64 = 7e3;
const POST_QUANTUM_STATION: f64 = 100e3;
/// The ledger's entries for a pair in the measured range, and for a ticket that has come near.
const MEASURED_PAIR: f64 = 12.0;
const NEAR_PAIR: f64 = 70.0;
/// A frame in a sidelink's sensing window of one second.
const SENSED_FRAME: f64 = 15.0;

/// What a Receiver keeps of a neighbour's ticket, and of each of its messages while that is fresh.
const KNOWN_TICKET: f64 = 2000.0;
const REPLAY_RECORD: f64 = 40.0;
/// A Receiver's own limits on tickets.
const MOST_KNOWN_TICKETS: f64 = 2048.0;
const TICKET_KEPT_S: f64 = 60.0;
/// A full channel brings a Receiver only so many bytes to keep in its first second, and fewer in each later one.
const FIRST_SECOND: f64 = 500e3;

/// In bytes.
pub(super) struct Footprint {
    /// Of the heaviest suite. Each thread has one run at a time.
    pub run: f64,
    results: f64,
    tickets: f64,
    trace: f64,
}

impl Footprint {
    pub(super) fn new(scenario: &Scenario, loads: &[Load], trace_bytes: usize) -> Self {
        let bins = scenario.measure.range_m / scenario.measure.bin_m;
        let results = |load: &Load| {
            let histograms = HISTOGRAMS * load.crowd.neighbours.decoded.min(1.0);
            load.runs as f64 * (DISTANCE_BIN * bins + histograms)
        };
        let of_run = |load: &Load| run(scenario, load.suite, &load.crowd);
        let secured = loads.iter().filter(|load| load.suite.is_some());
        Self {
            run: loads.iter().map(of_run).fold(0.0, f64::max),
            results: loads.iter().map(results).sum(),
            tickets: secured
                .map(|load| load.crowd.tickets(scenario) * TICKET)
                .sum(),
            trace: trace_bytes as f64,
        }
    }

    /// What is there once, however many runs go side by side.
    pub(super) fn shared(&self) -> f64 {
        self.results + self.tickets + self.trace
    }

    /// On one thread.
    pub(super) fn total(&self) -> f64 {
        PROGRAM + self.shared() + self.run
    }

    /// What shrinks the largest part.
    pub(super) fn mend(&self) -> &'static str {
        let largest = self.run.max(self.results).max(self.tickets).max(self.trace);
        if largest == self.run {
            "simulate fewer vehicles, or spread them over a longer road"
        } else if largest == self.results {
            "ask for fewer runs or suites"
        } else if largest == self.tickets {
            "simulate fewer vehicles or less time, or change pseudonyms less often"
        } else {
            "simulate fewer vehicles or less time"
        }
    }
}

fn run(scenario: &Scenario, suite: Option<Suite>, crowd: &Crowd) -> f64 {
    let neighbours = crowd.neighbours;
    let mut each_present = MEASURED_PAIR * neighbours.measured;
    if scenario.radio.is_sidelink() && !scenario.channel.ideal {
        each_present += SENSED_FRAME
            * neighbours.interfering
            * usual_rate_hz(scenario, crowd)
            * crowd.seconds.min(1.0);
    }
    let Some(suite) = suite else {
        return crowd.vehicles * VEHICLE + crowd.most_present * each_present;
    };

    let upgraded = 1.0 - scenario.legacy_share;
    each_present += receiver(scenario, suite, crowd);
    if suite != Suite::CLASSICAL {
        each_present += NEAR_PAIR * neighbours.near * upgraded * upgraded;
    }
    if Evidence::of(suite) == Some(Evidence::Signature) {
        each_present += POST_QUANTUM_STATION * upgraded;
    }
    // A key is prepared once it has been heard a few times.
    let heard = neighbours.decoded.min(1.0) * (crowd.seconds * crowd.rate_hz / 3.0).min(1.0);
    let prepared = (crowd.tickets(scenario) * heard * PREPARED_KEY).min(PREPARED_KEY_BYTES as f64);
    crowd.vehicles * (VEHICLE + STATION) + crowd.most_present * each_present + prepared
}

fn receiver(scenario: &Scenario, suite: Suite, crowd: &Crowd) -> f64 {
    // Post-quantum evidence is held as pieces, whole, and in messages that wait for the rest of it.
    let signature = suite.algorithm().map(catalogue_entry);
    let signature = signature.map_or(0.0, |algorithm| algorithm.signature_len() as f64);
    let evidence = match suite.mode() {
        _ if suite == Suite::CLASSICAL => 0.0,
        Mode::Inline | Mode::Pure => 1500.0 + 3.0 * signature,
        Mode::Hybrid => 1800.0 + signature,
        Mode::Tesla if suite.is_batched() => 4000.0,
        Mode::Tesla => 3700.0 + signature,
        _ if suite.is_batched() => 1300.0,
        _ => 1000.0 + signature,
    };
    let replay =
        REPLAY_RECORD * crowd.fresh_messages() * usual_rate_hz(scenario, crowd) / crowd.rate_hz;
    let period_s = scenario.security.pseudonym_change_s;
    let old_tickets = period_s.map_or(0.0, |period_s| crowd.seconds.min(TICKET_KEPT_S) / period_s);
    let neighbours = crowd.neighbours.decoded;
    let tickets =
        (crowd.met_within(TICKET_KEPT_S) + neighbours * old_tickets / 2.0).min(MOST_KNOWN_TICKETS);
    let settled = tickets * (KNOWN_TICKET + evidence * (1.0 - scenario.legacy_share))
        + neighbours.min(MOST_KNOWN_TICKETS) * replay;
    let most = match scenario.channel.ideal {
        true => f64::INFINITY,
        false => FIRST_SECOND * crowd.seconds.min(crowd.seconds.sqrt()),
    };
    settled.min(most) * (1.0 - scenario.loss)
}

/// Congestion control lets few senders keep up a higher rate.
fn usual_rate_hz(scenario: &Scenario, crowd: &Crowd) -> f64 {
    match scenario.congestion_control {
        Switch::On => crowd.rate_hz.min(20.0),
        Switch::Off => crowd.rate_hz,
    }
}
