//! One verification at a time, on the tuned back end and on the libraries, with many keys in rotation.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};

use postroad_crypto::hash::sha256;
use postroad_crypto::verifier::{Backend, Check, Path, Verifier};
use postroad_crypto::{SignatureAlgorithm, SigningKey};
use serde::Serialize;

use crate::bench::{Clock, MESSAGE_BYTES};

/// Every key has its lasting form after this many uses.
const WARM_UP_ROUNDS: usize = 2;

/// What to time.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Plan {
    pub algorithms: Vec<SignatureAlgorithm>,
    pub keys: NonZeroUsize,
    /// In a round, each key signs a new message, and each back end verifies them all.
    pub rounds: NonZeroUsize,
}

impl Default for Plan {
    fn default() -> Self {
        use SignatureAlgorithm::*;
        Self {
            algorithms: vec![EcdsaP256, MlDsa44, MlDsa65, MlDsa87, Falcon512],
            keys: const { NonZeroUsize::new(200).unwrap() },
            rounds: const { NonZeroUsize::new(21).unwrap() },
        }
    }
}

impl Plan {
    /// How often [`run`] will report progress.
    pub fn steps(&self) -> u64 {
        (self.algorithms.len() * self.keys.get() * (1 + WARM_UP_ROUNDS + self.rounds.get())) as u64
    }
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    #[serde(flatten)]
    pub conditions: Conditions,
    pub keys: usize,
    pub rounds: usize,
    pub message_bytes: usize,
    pub results: Vec<Row>,
}

/// How a speed was measured.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Conditions {
    /// Of the tuned back end.
    pub instruction_set: &'static str,
    pub clock: &'static str,
    /// Such a build says nothing about speed.
    pub debug_build: bool,
}

impl Conditions {
    pub(crate) fn new(clock: &'static str) -> Self {
        Self {
            instruction_set: Path::fastest().name(),
            clock,
            debug_build: cfg!(debug_assertions),
        }
    }
}

/// Times are of one verification: the mean within a round, then the median over the rounds.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Row {
    pub algorithm: &'static str,
    pub library_us: f64,
    pub tuned_us: f64,
    /// `library_us` over `tuned_us`.
    pub ratio: f64,
    /// Tuned, in batches.
    pub batch_us: f64,
    /// Tuned, without vector instructions or assembly.
    pub portable_us: f64,
    /// Fewer than all, if they do not fit in the memory for prepared keys. None, for an algorithm left to its library.
    pub prepared_keys: u64,
    /// The message from a new key by which the tuned back end has, all told, taken less time than the library.
    pub pays_back_at: Option<usize>,
}

/// Why a benchmark gave no figures.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0} gave a wrong result, so its times would mean nothing")]
    WrongResult(SignatureAlgorithm),
    #[error(transparent)]
    Crypto(#[from] postroad_crypto::Error),
    #[error("stopped on request")]
    Cancelled,
}

/// Measures on the calling thread. `progress` hears of each key and each signature before it is made.
pub fn run(
    plan: &Plan,
    cancel: &AtomicBool,
    progress: &dyn Fn(SignatureAlgorithm),
) -> Result<Report, Error> {
    let clock = Clock::best();
    let row = |&algorithm: &SignatureAlgorithm| {
        let step = || {
            progress(algorithm);
            if cancel.load(Ordering::Relaxed) {
                Err(Error::Cancelled)
            } else {
                Ok(())
            }
        };
        measure(algorithm, plan, clock, &step)
    };
    Ok(Report {
        conditions: Conditions::new(clock.name()),
        keys: plan.keys.get(),
        rounds: plan.rounds.get(),
        message_bytes: MESSAGE_BYTES[0],
        results: plan.algorithms.iter().map(row).collect::<Result<_, _>>()?,
    })
}

/// One way to verify, with its time for a verification in each round so far.
struct Contender {
    verifier: Verifier,
    in_batches: bool,
    rounds_us: Vec<f64>,
}

impl Contender {
    fn new(path: Path, backend: Backend, in_batches: bool) -> Self {
        let verifier = Verifier::on_path(path, backend, Verifier::DEFAULT_MEMORY_CAP_BYTES);
        Self {
            verifier,
            in_batches,
            rounds_us: Vec::new(),
        }
    }

    fn count_valid(&mut self, checks: &[Check]) -> usize {
        if self.in_batches {
            self.verifier.verify_batch(checks).iter().flatten().count()
        } else {
            checks
                .iter()
                .flat_map(|check| self.verifier.verify(check))
                .count()
        }
    }

    fn median_us(&self) -> f64 {
        median(&self.rounds_us[WARM_UP_ROUNDS..])
    }
}

fn measure(
    algorithm: SignatureAlgorithm,
    plan: &Plan,
    clock: Clock,
    step: &dyn Fn() -> Result<(), Error>,
) -> Result<Row, Error> {
    let mut keys = Vec::new();
    for _ in 0..plan.keys.get() {
        step()?;
        let key = SigningKey::generate(algorithm)?;
        keys.push((sha256(&[key.public_key().bytes()]), key));
    }
    let mut contenders = [
        Contender::new(Path::fastest(), Backend::Library, false),
        Contender::new(Path::fastest(), Backend::Tuned, false),
        Contender::new(Path::fastest(), Backend::Tuned, true),
        Contender::new(Path::PORTABLE, Backend::Tuned, false),
    ];
    let rounds = WARM_UP_ROUNDS + plan.rounds.get();
    for round in 0..rounds {
        // Signatures are never reused, or caches and branch predictors would learn them.
        let mut message = round.to_le_bytes().to_vec();
        message.resize(MESSAGE_BYTES[0], 0);
        let sign = |(_, key): &(_, SigningKey)| step().and_then(|()| Ok(key.sign(&message)?));
        let signatures = keys.iter().map(sign).collect::<Result<Vec<_>, _>>()?;
        let checks: Vec<_> = (keys.iter().zip(&signatures))
            .map(|((key_id, key), signature)| Check {
                key_id,
                key: key.public_key(),
                message: &message,
                signature,
                trusted: true,
            })
            .collect();
        // Each takes its turn at going first, which finds the signatures in no cache.
        for turn in round..round + contenders.len() {
            let contender = &mut contenders[turn % contenders.len()];
            let (valid, time) = clock.time(|| contender.count_valid(&checks));
            contender
                .rounds_us
                .push(time.as_secs_f64() * 1e6 / checks.len() as f64);
            let forged = [Check {
                message: b"not what was signed",
                ..checks[0]
            }; 2];
            if valid != checks.len() || (round + 1 == rounds && contender.count_valid(&forged) != 0)
            {
                return Err(Error::WrongResult(algorithm));
            }
        }
    }

    let [library, tuned, batch, portable] = &contenders;
    let prepared_keys = tuned.verifier.cache_usage().preparations;
    Ok(Row {
        algorithm: algorithm.name(),
        library_us: library.median_us(),
        tuned_us: tuned.median_us(),
        ratio: library.median_us() / tuned.median_us(),
        batch_us: batch.median_us(),
        portable_us: portable.median_us(),
        prepared_keys,
        pays_back_at: pays_back_at(&tuned.rounds_us, &library.rounds_us)
            .filter(|_| prepared_keys > 0),
    })
}

/// The round, counted from 1, from which on the running total of `tuned` stays below that of `library`.
fn pays_back_at(tuned: &[f64], library: &[f64]) -> Option<usize> {
    let mut saved = 0.0;
    let mut since = None;
    for (round, (tuned, library)) in (1..).zip(tuned.iter().zip(library)) {
        saved += library - tuned;
        since = since.or(Some(round)).filter(|_| saved > 0.0);
    }
    since
}

/// Of at least one value.
pub(crate) fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_early_lead_that_is_lost_again_is_no_payback() {
        assert_eq!(
            pays_back_at(&[69.0, 150.0, 10.0, 10.0], &[70.0; 4]),
            Some(4)
        );
        assert_eq!(pays_back_at(&[20.0, 10.0], &[30.0; 2]), Some(1));
        assert_eq!(pays_back_at(&[69.0, 150.0], &[70.0; 2]), None);
    }

    #[test]
    fn medians_of_odd_and_even_counts() {
        assert_eq!(
            [median(&[9.0, 1.0, 2.0]), median(&[9.0, 1.0, 2.0, 4.0])],
            [2.0, 3.0]
        );
    }
}
