//! Kim and Seo's experiment: several senders, one receiver, and signatures in blocks that arrive
//! in random order.

mod break_even;
mod published;
mod session;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};

use postroad_station::{SendError, Split};
use postroad_wire::Algorithm;
use serde::Serialize;

pub use break_even::{Basis, BreakEven};
pub use published::{Published, published};
use session::Fleet;

/// The frame limits of Kim and Seo's table 2: C-V2X, WAVE, platooning, advanced and autonomous driving.
pub const FRAME_LIMITS: [usize; 5] = [400, WAVE_LIMIT, 6000, ADVANCED_LIMIT, 41_700];
/// Their tables 4 and 5 are for this limit.
pub const WAVE_LIMIT: usize = 2000;
/// Their table 3 is for this one.
pub const ADVANCED_LIMIT: usize = 12_000;
/// The algorithms of their tables.
pub const ALGORITHMS: [Algorithm; 6] = [
    Algorithm::EcdsaP256,
    Algorithm::MlDsa44,
    Algorithm::MlDsa65,
    Algorithm::MlDsa87,
    Algorithm::Falcon512,
    Algorithm::Falcon1024,
];

#[derive(Clone, Debug)]
pub struct Plan {
    pub algorithms: Vec<Algorithm>,
    pub frame_limits: Vec<usize>,
    pub senders: NonZeroUsize,
    /// From each sender, after its first.
    pub messages: NonZeroUsize,
    /// For the run that signs on several threads.
    pub threads: NonZeroUsize,
    pub split: Split,
    pub seed: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub senders: usize,
    /// After its first.
    pub messages_per_sender: usize,
    pub threads: usize,
    pub split: &'static str,
    pub results: Vec<Row>,
    pub published: Vec<Published>,
    pub break_even: Vec<BreakEven>,
}

/// Times are means over senders and messages.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub algorithm: &'static str,
    pub frame_limit_bytes: usize,
    pub key_generation_ms: f64,
    /// Key generation, then the first message: sent with its ticket, and verified with its chain.
    pub first_contact: Cost,
    /// Each later message.
    pub steady: Cost,
    /// By the wall clock.
    pub signed_per_s_one_thread: f64,
    pub signed_per_s_threads: f64,
    pub messages: usize,
    pub accepted: usize,
}

/// Of one message. Times are processor time, and airtime is that of 802.11p at 6 Mbit/s.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Cost {
    pub send_ms: f64,
    pub receive_ms: f64,
    pub frames: f64,
    pub airtime_ms: f64,
}

impl Cost {
    pub fn processor_ms(&self) -> f64 {
        self.send_ms + self.receive_ms
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Issue(#[from] postroad_pki::Error),
    #[error(transparent)]
    Send(#[from] SendError),
    #[error("cannot start a thread: {0}")]
    Thread(#[from] std::io::Error),
    #[error("stopped on request")]
    Cancelled,
}

/// `progress` is called before each algorithm and limit.
pub fn run(
    plan: &Plan,
    cancel: &AtomicBool,
    progress: &dyn Fn(Algorithm, usize),
) -> Result<Report, Error> {
    let mut results = Vec::new();
    for &algorithm in &plan.algorithms {
        let fleet = Fleet::new(algorithm, plan.senders.get(), cancel)?;
        for &limit in &plan.frame_limits {
            progress(algorithm, limit);
            results.push(fleet.measure(plan, limit, cancel)?);
            if cancel.load(Ordering::Relaxed) {
                return Err(Error::Cancelled);
            }
        }
    }
    Ok(Report {
        senders: plan.senders.get(),
        messages_per_sender: plan.messages.get(),
        threads: plan.threads.get(),
        split: plan.split.name(),
        published: published(),
        break_even: break_even::all(&results),
        results,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_message_is_accepted_in_as_many_frames_as_kim_and_seo_use() {
        let two = NonZeroUsize::new(2).unwrap();
        let plan = Plan {
            algorithms: ALGORITHMS.into(),
            frame_limits: FRAME_LIMITS.into(),
            senders: two,
            messages: two,
            threads: two,
            split: Split::Structured,
            seed: 1,
        };
        let report = run(&plan, &AtomicBool::new(false), &|_, _| {}).unwrap();
        assert!(
            report
                .results
                .iter()
                .all(|row| (row.messages, row.accepted) == (6, 6))
        );
        let frames = |limit| {
            report
                .results
                .iter()
                .filter(move |row| row.frame_limit_bytes == limit)
                .map(|row| row.steady.frames)
        };
        assert_eq!(
            frames(WAVE_LIMIT).collect::<Vec<_>>(),
            [1.0, 2.0, 3.0, 4.0, 1.0, 1.0]
        );
        assert!(frames(ADVANCED_LIMIT).all(|frames| frames == 1.0));
    }
}
