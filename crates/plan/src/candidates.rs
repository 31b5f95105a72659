//! The suites that are compared, and what speaks against each.

use postroad_assess::{Basis, Check, Requirements, Status, Unit, assess};
use postroad_model::device::Device;
use postroad_sim::results::Verdict;
use postroad_sim::scenario::by_name;
use postroad_station::key::catalogue_entry;
use postroad_station::{Mode, Protection, Suite};
use postroad_wire::Algorithm;
use serde::Serialize;

use crate::{Constraints, Density, Error, OnRoad};

/// The smallest of each family. Larger parameter sets only cost more.
const ALGORITHMS: [Algorithm; 2] = [Algorithm::Falcon512, Algorithm::MlDsa44];
/// Each with whether it has `+batch` and `+prompt`. `hybrid+batch` saves too little beside its signatures to matter.
const MODES: [(Mode, bool, bool); 7] = [
    (Mode::Partial, false, false),
    (Mode::Partial, true, false),
    (Mode::Tesla, false, false),
    (Mode::Tesla, true, false),
    (Mode::Tesla, false, true),
    (Mode::Tesla, true, true),
    (Mode::Hybrid, false, false),
];

/// One suite, and all that was found about it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    #[serde(serialize_with = "by_name::serialize")]
    pub suite: Suite,
    #[serde(serialize_with = "by_name::serialize")]
    pub protection: Protection,
    /// The worst of its roads and its processor. `None` if no road could be judged.
    pub verdict: Option<Verdict>,
    /// The constraints that it breaks, whatever its verdict.
    pub ruled_out: Vec<Objection>,
    /// As `migrate` has it for the captures.
    pub capture_airtime_ratio: Option<f64>,
    /// From light to jammed.
    pub roads: Vec<OnRoad>,
    /// Under `hybrid`: as `assess` judges the device's post-quantum signing and verifying.
    pub processor: Vec<Check>,
}

/// A constraint that rules a suite out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Objection {
    NotApproved,
    NeedsPostQuantumSigning,
    NeedsTrustedClocks,
    NeedsToBeOnline,
}

pub(crate) fn all(device: Device) -> Result<Vec<Candidate>, Error> {
    let only = ALGORITHMS.map(|algorithm| catalogue_entry(algorithm).into());
    let assessment = assess(device, Requirements::default(), Basis::Encoded, &only)?;
    let speed_of = |algorithm: Algorithm| {
        let findings = assessment.results.iter();
        let own = findings.filter(|it| it.candidate.algorithm == catalogue_entry(algorithm).into());
        let checks = own.flat_map(|finding| &finding.judgement.checks);
        Vec::from_iter(
            checks
                .filter(|it| matches!(it.unit, Unit::Ms | Unit::PerS))
                .cloned(),
        )
    };
    let mut candidates = Vec::new();
    for (mode, batch, prompt) in MODES {
        for algorithm in ALGORITHMS {
            let suite = Suite::new(mode, algorithm).expect("both are post-quantum");
            candidates.push(Candidate {
                suite: suite.with_batch(batch).with_prompt(prompt),
                protection: suite.protection(),
                verdict: None,
                ruled_out: Vec::new(),
                capture_airtime_ratio: None,
                roads: Vec::new(),
                processor: if mode == Mode::Hybrid {
                    speed_of(algorithm)
                } else {
                    Vec::new()
                },
            });
        }
    }
    Ok(candidates)
}

impl Candidate {
    pub fn objections(&self, constraints: &Constraints) -> Vec<Objection> {
        let suite = self.suite;
        let mode = self.suite.mode();
        let is_approved = suite.algorithm() == Some(Algorithm::MlDsa44);
        let applying = [
            (
                Objection::NotApproved,
                constraints.approved_only && !is_approved,
            ),
            (
                Objection::NeedsPostQuantumSigning,
                !constraints.post_quantum_signing && mode == Mode::Hybrid,
            ),
            (
                Objection::NeedsTrustedClocks,
                !constraints.trusted_clocks && mode == Mode::Tesla,
            ),
            (
                Objection::NeedsToBeOnline,
                !constraints.online && suite.is_batched(),
            ),
        ];
        applying
            .into_iter()
            .filter_map(|(objection, applies)| applies.then_some(objection))
            .collect()
    }

    pub fn on(&self, density: Density) -> Option<&OnRoad> {
        self.roads.iter().find(|road| road.density == density)
    }

    /// On the usual road.
    pub fn airtime_ratio(&self) -> Option<f64> {
        self.on(Density::Usual)?.airtime_ratio
    }

    /// The first check of the device that fails.
    pub fn processor_fault(&self) -> Option<&Check> {
        self.processor
            .iter()
            .find(|check| check.status == Status::Fails)
    }

    /// Of the roads on which it has its worst verdict, the one with the largest fault.
    pub fn worst_road(&self) -> Option<&OnRoad> {
        let fault = |road: &OnRoad| road.faults.first().map_or(0.0, |it| it.share);
        self.roads.iter().max_by(|one, other| {
            (one.verdict.cmp(&other.verdict)).then(fault(one).total_cmp(&fault(other)))
        })
    }

    /// If no road were denser than `densest`.
    pub fn verdict_up_to(&self, densest: Density) -> Option<Verdict> {
        if self.processor_fault().is_some() {
            return Some(Verdict::DoesNotFit);
        }
        let roads = self.roads.iter().filter(|road| road.density <= densest);
        roads.filter_map(|road| road.verdict).max()
    }
}
