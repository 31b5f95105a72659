//! A device, requirements and sizes in; everything that `assess` reports out.

use postroad_crypto::{Algorithm, Family, KemAlgorithm, SignatureAlgorithm};
use postroad_model::device::Device;
use serde::Serialize;

use crate::bench::SURVEY_ADVICE;
use crate::small_evidence::Premises;
use crate::splitting::Channel;
use crate::{
    BadRequirement, Baseline, Basis, Candidate, Capacity, Curve, Judgement, Requirements, Shares,
    SplitMode, Transmission, queues, ranking, rules, shares, sizes,
};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Assessment {
    /// The version of this document and of the tables that are made from it.
    pub format: u32,
    pub results: Vec<Finding>,
    pub sizes: Basis,
    pub baseline: Baseline,
    /// How to fill the gaps in the device's profile.
    pub notes: Vec<String>,
    pub shares: Vec<Shares>,
    pub transmission: Vec<Transmission>,
    pub queues: Vec<Curve>,
    pub neighbours: Vec<Capacity>,
    pub requirements: Requirements,
    pub device: Device,
}

/// All that is known of one algorithm.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    #[serde(flatten)]
    pub candidate: Candidate,
    /// With everything in one frame, as today's standards demand.
    #[serde(flatten)]
    pub judgement: Judgement,
    pub with_splitting: WithSplitting,
    /// What the requirements do not ask about, but an engineer must know.
    pub caveat: Option<&'static str>,
    /// Its place among the signatures or the KEMs that were judged, from 1. `None` if it fails even with splitting.
    pub rank: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WithSplitting {
    #[serde(flatten)]
    pub judgement: Judgement,
    pub modes: Vec<SplitMode>,
}

/// Why there is no assessment.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Requirement(#[from] BadRequirement),
    #[error("the paper gives no sizes for {0}: use encoded sizes")]
    NotPublished(Algorithm),
    #[error("cannot encode a sample: {0}")]
    Encoding(#[from] postroad_wire::DecodeError),
    #[error("cannot encrypt a sample: {0}")]
    Encryption(#[from] postroad_station::encryption::EncryptError),
    #[error(transparent)]
    Crypto(#[from] postroad_crypto::Error),
}

/// Judges the algorithms in `only`, or all if it is empty.
pub fn assess(
    device: Device,
    requirements: Requirements,
    basis: Basis,
    only: &[Algorithm],
) -> Result<Assessment, Error> {
    requirements.check()?;
    let (baseline, all) = sizes::measure(basis, &requirements)?;
    if let Some(&missing) = only
        .iter()
        .find(|&&wanted| all.iter().all(|candidate| candidate.algorithm != wanted))
    {
        return Err(Error::NotPublished(missing));
    }
    let chosen = || {
        all.iter()
            .filter(|candidate| only.is_empty() || only.contains(&candidate.algorithm))
    };
    let channel = Channel::new(&requirements)?;
    let is_p256 = |it: &&Candidate| it.algorithm == SignatureAlgorithm::EcdsaP256.into();
    // The paper's arithmetic has no such modes.
    let small_evidence = match (basis, all.iter().find(is_p256)) {
        (Basis::Encoded, Some(ecdsa)) => Some(Premises {
            channel: &channel,
            baseline: &baseline,
            ecdsa,
            device: &device,
            requirements: &requirements,
        }),
        _ => None,
    };
    let find = |candidate: &Candidate| {
        let level = [rules::level(
            candidate.algorithm.nist_level(),
            &requirements,
        )];
        let speed = rules::speed(candidate, &device, &requirements);
        let judge = |size: Vec<_>| Judgement::new([&level[..], &size, &speed].concat());
        let mut modes = channel.modes(candidate, &baseline);
        let with_splitting = judge(channel.checks(candidate, &modes));
        if let Some(premises) = &small_evidence {
            modes.extend(premises.modes(candidate)?);
        }
        Ok(Finding {
            candidate: candidate.clone(),
            judgement: judge(rules::one_frame(candidate, &requirements)),
            with_splitting: WithSplitting {
                judgement: with_splitting,
                modes,
            },
            caveat: caveat(candidate.algorithm),
            rank: None,
        })
    };
    let mut results = chosen().map(find).collect::<Result<Vec<_>, Error>>()?;
    ranking::rank(&mut results);
    Ok(Assessment {
        format: 1,
        notes: notes(&results),
        results,
        sizes: basis,
        baseline,
        shares: chosen()
            .filter_map(|candidate| shares::of(candidate, &all, basis, &requirements))
            .collect(),
        transmission: chosen().flat_map(queues::transmissions).collect(),
        queues: chosen()
            .flat_map(|candidate| queues::curves(candidate, &device, &requirements))
            .collect(),
        neighbours: chosen()
            .flat_map(|candidate| queues::capacities(candidate, &device, &requirements))
            .collect(),
        requirements,
        device,
    })
}

fn caveat(algorithm: Algorithm) -> Option<&'static str> {
    let is_single_use = matches!(
        algorithm,
        Algorithm::Kem(KemAlgorithm::NewHope512Cpa | KemAlgorithm::NewHope1024Cpa)
    );
    Some(match algorithm.family() {
        Family::Ecdsa | Family::Ecies | Family::X25519 => {
            "stays in use beside a post-quantum algorithm"
        }
        Family::Lms | Family::Xmss => {
            "stateful: a key signs a fixed number of times, and a restored copy gives it away"
        }
        Family::NewHope if is_single_use => {
            "not selected by NIST, and a key is safe for one exchange only"
        }
        Family::NewHope | Family::Bike => "not selected by NIST",
        Family::Mayo => "not a standard",
        Family::Uov => "not a standard, and receivers must hold each issuer's large key beforehand",
        _ => return None,
    })
}

fn notes(results: &[Finding]) -> Vec<String> {
    let untimed = |in_survey: bool| {
        results.iter().any(
            |Finding {
                 candidate,
                 judgement,
                 ..
             }| {
                (candidate.algorithm.feature() == "survey") == in_survey
                    && judgement.checks.iter().any(|check| check.value.is_none())
            },
        )
    };
    let measure = "`postroad bench algorithms --out FILE` on the device";
    let usual = untimed(false).then(|| {
        format!(
            "An unknown time caps a verdict at fits-with-limits. To get the times, run {measure}."
        )
    });
    let survey = untimed(true).then(|| format!("For the times of BIKE, Classic McEliece, MAYO and UOV, {SURVEY_ADVICE}, then run {measure}."));
    usual.into_iter().chain(survey).collect()
}
