//! How long a simulation will take, so that a long one can say so before it starts.

use postroad_crypto::SignatureAlgorithm;
use postroad_model::device::{Device, Operation};
use postroad_station::key::catalogue_entry;
use postroad_station::{Mode, Suite};

use super::workers::thread_count;
use crate::fleet::DEFAULT_DEVICE;
use crate::scenario::Scenario;

/// Host time for one frame at one vehicle: in the radio model, and in the Receiver.
const RADIO_US: f64 = 0.15;
const RECEIVER_US: f64 = 8.0;
/// The stretches of road over which, with the default channel, a frame interferes and is decoded.
const INTERFERING_M: f64 = 5500.0;
const DECODED_M: f64 = 650.0;
/// A capacity search costs about so many runs of this many vehicles.
const SEARCH_RUNS: f64 = 8.0;
const SEARCH_VEHICLES: usize = 200;

/// Seconds of wall time on a current desktop processor: right to a factor of about three.
///
/// A trace is not opened for this, and is taken to have 50 vehicles unless `vehicles` is set.
pub fn estimate_seconds(scenario: &Scenario) -> f64 {
    let host = Device::built_in(DEFAULT_DEVICE);
    let suites = match scenario.raw_frames {
        Some(_) => vec![None],
        None => scenario
            .parsed_suites()
            .unwrap_or_default()
            .into_iter()
            .map(Some)
            .collect(),
    };
    let policies = if scenario.forgers.share > 0.0 { 3 } else { 1 };
    let runs = (scenario.runs * policies) as f64;
    let (mut total, mut longest) = (0.0, 0f64);
    for suite in suites {
        let cost = |vehicles| cost_us(scenario, suite, vehicles, host.as_ref());
        let (issuing, run) = cost(scenario.vehicle_count());
        let search = scenario.capacity.as_ref().map_or(0.0, |goal| {
            let (issuing, run) = cost(SEARCH_VEHICLES.min(goal.max_vehicles));
            issuing + SEARCH_RUNS * run * scenario.runs as f64
        });
        total += issuing + runs * run + search;
        longest = longest.max(issuing + run);
    }
    (total / thread_count(scenario) as f64).max(longest) / 1e6
}

/// Of issuing the tickets, which all runs share, and of one run.
fn cost_us(
    scenario: &Scenario,
    suite: Option<Suite>,
    vehicles: usize,
    host: Option<&Device>,
) -> (f64, f64) {
    let (vehicles, seconds) = (vehicles as f64, scenario.warm_up_s() + scenario.duration);
    let messages = vehicles * seconds * scenario.rate_hz;
    let within = |metres: f64| vehicles * (metres / scenario.road.length_m).min(1.0);
    let radio = RADIO_US * within(INTERFERING_M);
    let Some(suite) = suite else {
        return (
            0.0,
            messages * radio * scenario.raw_frames.map_or(1, |raw| raw.count) as f64,
        );
    };
    let time = |algorithm: SignatureAlgorithm, operation| {
        let timing = host.and_then(|host| host.timing(algorithm, operation, scenario.payload));
        timing.map_or(0.0, |timing| timing.mean_us)
    };
    let sign_and_verify =
        |algorithm| time(algorithm, Operation::Sign) + time(algorithm, Operation::Verify);
    let mut ticket = sign_and_verify(SignatureAlgorithm::EcdsaP256);
    let (mut message, mut frames, mut signed) = (ticket, 1.0, messages);
    if let Some(algorithm) = suite.algorithm().map(catalogue_entry) {
        ticket += sign_and_verify(algorithm);
        if matches!(suite.mode(), Mode::Hybrid | Mode::Pure) {
            ticket += time(algorithm, Operation::Keygen);
            message += sign_and_verify(algorithm);
            frames += algorithm.signature_len() as f64 / scenario.mtu.unwrap_or(1428) as f64;
            // A vehicle that is still signing makes no new message.
            signed = signed.min(vehicles * (1.0 + seconds * 1e6 / message));
        }
    }
    let tickets = vehicles
        * (1.0
            + scenario
                .security
                .pseudonym_change_s
                .map_or(0.0, |every| seconds / every));
    (
        tickets * ticket,
        signed * (message + frames * (radio + RECEIVER_US * within(DECODED_M))),
    )
}
