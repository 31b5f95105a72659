//! The host's processor time for a simulation.

use std::sync::LazyLock;

use postroad_crypto::SignatureAlgorithm;
use postroad_model::device::{Device, Operation};
use postroad_station::key::catalogue_entry;
use postroad_station::{Mode, Protection, Suite};

use super::Load;
use super::crowd::Crowd;
use crate::fleet::DEFAULT_DEVICE;
use crate::scenario::Scenario;

/// For one frame at one vehicle: in the radio model, and in the Receiver.
const RADIO_US: f64 = 0.15;
const RECEIVER_US: f64 = 3.0;
/// Making a ticket's delayed keys, which is done four segments at a time.
const KEYS_US_PER_S: f64 = 1.2;
const KEYS_LEAST_S: f64 = 410.0;
/// A full channel lets a vehicle decode no more frames than this in a second.
const MOST_DECODED_PER_S: f64 = 2000.0;
/// A capacity search costs about so many runs of this many vehicles.
const SEARCH_RUNS: f64 = 8.0;
const SEARCH_VEHICLES: usize = 200;

static HOST: LazyLock<Option<Device>> = LazyLock::new(|| Device::built_in(DEFAULT_DEVICE));

pub(super) struct Effort {
    pub total_s: f64,
    /// Of one run, which threads cannot share.
    pub longest_s: f64,
}

impl Effort {
    pub(super) fn new(scenario: &Scenario, loads: &[Load]) -> Self {
        let mut total_us = 0.0;
        let mut longest_us = 0f64;
        for &Load {
            suite,
            runs,
            ref crowd,
        } in loads
        {
            let (issuing, run) = cost_us(scenario, suite, crowd);
            total_us += issuing + runs as f64 * run;
            longest_us = longest_us.max(issuing + run);
            if let Some(goal) = &scenario.capacity {
                let factor = SEARCH_VEHICLES.min(goal.max_vehicles) as f64 / crowd.vehicles;
                let (issuing, run) = cost_us(scenario, suite, &denser(*crowd, factor));
                total_us += issuing + SEARCH_RUNS * run * scenario.runs as f64;
            }
        }
        Self {
            total_s: total_us / 1e6,
            longest_s: longest_us / 1e6,
        }
    }
}

/// As far as time depends on it.
fn denser(mut crowd: Crowd, factor: f64) -> Crowd {
    crowd.vehicles *= factor;
    crowd.mean_present *= factor;
    crowd.neighbours.decoded *= factor;
    crowd.neighbours.interfering *= factor;
    crowd
}

/// Of issuing the tickets, which all runs share, and of one run.
fn cost_us(scenario: &Scenario, suite: Option<Suite>, crowd: &Crowd) -> (f64, f64) {
    let vehicle_seconds = crowd.mean_present * crowd.seconds;
    let mut messages = vehicle_seconds * crowd.rate_hz;
    let radio = RADIO_US * (1.0 + crowd.neighbours.interfering);
    let Some(suite) = suite else {
        let frames = scenario.raw_frames.map_or(1, |raw| raw.count) as f64;
        return (0.0, messages * frames * radio);
    };

    let time = |algorithm: SignatureAlgorithm, operation| {
        let timing = HOST
            .as_ref()
            .and_then(|host| host.timing(algorithm, operation, scenario.payload));
        timing.map_or(0.0, |timing| timing.mean_us)
    };
    let sign_and_verify =
        |algorithm| time(algorithm, Operation::Sign) + time(algorithm, Operation::Verify);
    let mut ticket = sign_and_verify(SignatureAlgorithm::EcdsaP256);
    let mut message = ticket;
    let mut frames = 1.0;
    if let Some(algorithm) = suite.algorithm().map(catalogue_entry) {
        ticket += sign_and_verify(algorithm);
        if suite.mode() == Mode::Tesla {
            // A second attestation, and keys for as long as a run may last.
            ticket +=
                time(algorithm, Operation::Sign) + KEYS_US_PER_S * crowd.seconds.max(KEYS_LEAST_S);
            // A message that waits for its key costs its Receiver about half a frame more.
            frames += if suite.is_prompt() { 1.0 } else { 0.5 };
        } else if suite.protection() == Protection::PqMessage {
            ticket += time(algorithm, Operation::Keygen);
            message += sign_and_verify(algorithm);
            frames += algorithm.signature_len() as f64 / scenario.mtu.unwrap_or(1428) as f64;
            // A vehicle that is still signing makes no new message.
            messages = messages.min(crowd.vehicles + vehicle_seconds * 1e6 / message);
        }
    }
    let mut receptions = messages * frames * crowd.neighbours.decoded;
    if !scenario.channel.ideal {
        receptions = receptions.min(vehicle_seconds * MOST_DECODED_PER_S);
    }
    (
        crowd.tickets(scenario) * ticket,
        messages * (message + frames * radio) + receptions * RECEIVER_US,
    )
}
