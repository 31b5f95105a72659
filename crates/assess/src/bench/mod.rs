//! Times every operation of the catalogue on this machine, and checks each result that it times.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use postroad_crypto::Algorithm;
use postroad_model::device::{Device, Operation};

mod clock;
mod machine;
mod operations;
mod sampler;

pub use clock::Clock;
use sampler::Sampler;

/// The two message sizes of Lonc's table V: a short CAM and a collective perception message.
pub const MESSAGE_BYTES: [usize; 2] = [147, 1109];

/// Classic McEliece and UOV keep megabytes on the stack.
const STACK_BYTES: usize = 64 << 20;

/// What to time, and for how long.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Plan {
    /// The profile's name.
    pub name: String,
    pub algorithms: Vec<Algorithm>,
    /// For each operation, with its warm-up and checks. One that is slower still runs at least once.
    pub budget: Duration,
}

impl Default for Plan {
    /// Everything that this build can run.
    fn default() -> Self {
        Self {
            name: "this-machine".to_owned(),
            algorithms: Algorithm::all()
                .filter(|&algorithm| can_run(algorithm))
                .collect(),
            budget: Duration::from_millis(300),
        }
    }
}

impl Plan {
    /// How often [`run`] will report progress.
    pub fn steps(&self) -> usize {
        let steps = |algorithm: &Algorithm| match algorithm {
            Algorithm::Signature(_) => 1 + 2 * MESSAGE_BYTES.len(),
            Algorithm::Kem(_) => 3,
        };
        self.algorithms.iter().map(steps).sum()
    }
}

/// Why a benchmark gave no profile.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("this build cannot time {0}: {SURVEY_ADVICE}")]
    NotBuilt(Algorithm),
    #[error("{algorithm} gave a wrong result in {operation}, so its times would mean nothing")]
    WrongResult {
        algorithm: Algorithm,
        operation: Operation,
    },
    #[error(transparent)]
    Crypto(#[from] postroad_crypto::Error),
    #[error("cannot start the benchmark's thread: {0}")]
    Thread(#[from] std::io::Error),
    #[error("stopped on request")]
    Cancelled,
}

/// How to get the times of the algorithms that [`not_built`] lists.
pub const SURVEY_ADVICE: &str =
    "build with `cargo build --release --features survey` (needs cmake and libclang)";

/// The catalogue's entries that this build cannot run.
pub fn not_built() -> Vec<Algorithm> {
    Algorithm::all()
        .filter(|&algorithm| !can_run(algorithm))
        .collect()
}

fn can_run(algorithm: Algorithm) -> bool {
    match algorithm {
        Algorithm::Signature(algorithm) => algorithm.can_sign(),
        Algorithm::Kem(algorithm) => algorithm.is_available(),
    }
}

/// Measures a profile on one core. `progress` hears of each operation before it starts.
pub fn run(
    plan: &Plan,
    cancel: &AtomicBool,
    progress: &(dyn Fn(Algorithm, Operation) + Sync),
) -> Result<Device, Error> {
    if let Some(&missing) = plan
        .algorithms
        .iter()
        .find(|&&algorithm| !can_run(algorithm))
    {
        return Err(Error::NotBuilt(missing));
    }
    let measure = || {
        // The generator gathers entropy on first use, for longer than a short budget lasts.
        postroad_crypto::random_bytes(&mut [0]);
        let clock = Clock::best();
        let mut device = machine::describe(plan, clock);
        for (index, &algorithm) in plan.algorithms.iter().enumerate() {
            if plan.algorithms[..index].contains(&algorithm) {
                continue;
            }
            let sampler = Sampler {
                algorithm,
                clock,
                budget: plan.budget,
                cancel,
                progress,
            };
            device.results.extend(match algorithm {
                Algorithm::Signature(algorithm) => operations::signature(&sampler, algorithm)?,
                Algorithm::Kem(algorithm) => operations::kem(&sampler, algorithm)?,
            });
        }
        Ok(device)
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, measure)?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
