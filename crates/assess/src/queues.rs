//! Chen's analysis of transmission times and queues, and what measured variances add to it.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use postroad_model::device::{Device, Operation, Timing};
use postroad_model::queue::Queue;
use postroad_model::transmission::RADIOS;
use serde::Serialize;

use crate::{Candidate, Requirements};

/// The share of messages that must meet the deadline.
const ON_TIME: f64 = 0.99;
/// Neighbours are counted for these, and for the requirements' own number.
const USUAL_CORES: [u32; 3] = [1, 2, 4];

/// A signature at one radio's nominal rate.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Transmission {
    pub algorithm: &'static str,
    pub radio: &'static str,
    pub bytes: usize,
    pub ms: f64,
}

/// One operation's queue over the range of arrival rates.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Curve {
    pub algorithm: &'static str,
    pub operation: Operation,
    /// In Kendall's notation. `G` uses the measured variance.
    pub model: String,
    pub cores: u32,
    /// Of one core.
    pub service_per_s: f64,
    pub points: Vec<Point>,
}

impl Curve {
    pub const CHENS_MODEL: &str = "M/M/1";
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Point {
    pub arrivals_per_s: f64,
    pub utilisation: f64,
    /// The queue grows without end, and the averages are missing.
    pub overload: bool,
    pub response_ms: Option<f64>,
    /// Packets that wait, without those in service.
    pub queue_length: Option<f64>,
}

/// How many neighbours' messages a device can verify, 99% of them within the deadline.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Capacity {
    pub algorithm: &'static str,
    pub model: String,
    pub cores: u32,
    pub neighbours: u64,
    pub messages_per_s: f64,
    /// At the required verification rate; missing if that is an overload.
    pub p99_at_required_rate_ms: Option<f64>,
}

pub(crate) fn transmissions(candidate: &Candidate) -> impl Iterator<Item = Transmission> {
    candidate.sizes.signature.into_iter().flat_map(|bytes| {
        RADIOS.map(|radio| Transmission {
            algorithm: candidate.name,
            radio: radio.name,
            bytes,
            ms: radio.transmission_ms(bytes),
        })
    })
}

/// For signing and verifying: M/M/1, then the best model for the requirements' cores where that is another.
pub(crate) fn curves(
    candidate: &Candidate,
    device: &Device,
    requirements: &Requirements,
) -> Vec<Curve> {
    let mut curves = Vec::new();
    for operation in [Operation::Sign, Operation::Verify] {
        let Some(timing) = device.slowest(candidate.algorithm, operation) else {
            continue;
        };
        let chens = (
            Curve::CHENS_MODEL.to_owned(),
            1,
            Queue::exponential(timing.mean_us / 1e6),
        );
        let best =
            Some(best_model(timing, requirements.speed.cores)).filter(|best| best.0 != chens.0);
        curves.extend(
            [chens]
                .into_iter()
                .chain(best)
                .map(|(model, cores, queue)| Curve {
                    algorithm: candidate.name,
                    operation,
                    model,
                    cores,
                    service_per_s: timing.per_s(),
                    points: requirements
                        .queue
                        .arrivals_per_s
                        .rates()
                        .map(|rate| point(&queue, rate))
                        .collect(),
                }),
        );
    }
    curves
}

pub(crate) fn capacities(
    candidate: &Candidate,
    device: &Device,
    requirements: &Requirements,
) -> Vec<Capacity> {
    let Some(timing) = device.slowest(candidate.algorithm, Operation::Verify) else {
        return Vec::new();
    };
    let core_counts = USUAL_CORES
        .into_iter()
        .filter_map(NonZeroU32::new)
        .chain([requirements.speed.cores]);
    let capacity = |cores| {
        let (model, cores, queue) = best_model(timing, cores);
        let messages_per_s =
            queue.most_arrivals_per_s(requirements.queue.deadline_ms / 1e3, ON_TIME);
        let p99_s = queue.response_quantile_s(requirements.speed.verify_per_s, ON_TIME);
        Capacity {
            algorithm: candidate.name,
            model,
            cores,
            neighbours: (messages_per_s / requirements.traffic.messages_per_s) as u64,
            messages_per_s,
            p99_at_required_rate_ms: p99_s.ok().map(|seconds| 1e3 * seconds),
        }
    };
    core_counts
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(capacity)
        .collect()
}

/// Without a variance, service is taken as exponential, which errs on the safe side for verification.
fn best_model(timing: &Timing, cores: NonZeroU32) -> (String, u32, Queue) {
    let mean_s = timing.mean_us / 1e6;
    let (service, mut queue) = match timing.spread.variance_us2 {
        Some(variance_us2) => ('G', Queue::general(mean_s, variance_us2 / 1e12)),
        None => ('M', Queue::exponential(mean_s)),
    };
    if let ('G', Some(p99_us)) = (service, timing.spread.p99_us) {
        queue = queue.with_service_p99(p99_us / 1e6);
    }
    (
        format!("M/{service}/{cores}"),
        cores.get(),
        queue.with_cores(cores),
    )
}

fn point(queue: &Queue, arrivals_per_s: f64) -> Point {
    let steady = queue.steady(arrivals_per_s);
    Point {
        arrivals_per_s,
        utilisation: steady
            .map_or_else(|overload| overload.utilisation, |steady| steady.utilisation),
        overload: steady.is_err(),
        response_ms: steady.ok().map(|steady| 1e3 * steady.response_s),
        queue_length: steady.ok().map(|steady| steady.queue_length),
    }
}
