//! The whole receive path, from a frame's bytes to its verdict, on the tuned back end and on the libraries.

mod revoked;
mod traffic;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use postroad_host::memory::{Allowance, Shortage};
use postroad_station::{
    Backend, Event, Mode, Policy, Protection, Receiver, Reception, SendError, Split, Suite,
    TrustStore,
};
use postroad_threads::ThreadedExecutor;
use serde::Serialize;

use crate::bench::Clock;
use crate::verify_bench::{Conditions, median};
pub use revoked::Revocation;
use traffic::Traffic;

/// All frames are made first, and held in memory. This bound holds where the system tells of none.
const MAX_TRAFFIC_MIB: u64 = 2048;

/// Senders and receiver share one clock here, so any bound within the key margin does.
const CLOCK_BOUND: Duration = Duration::from_millis(5);

/// With twenty tickets each, they have as many linkage values as a receiver keeps.
pub const MAX_REVOKED: usize = 150_000;

/// What to time.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Plan {
    pub suites: Vec<Suite>,
    pub senders: NonZeroUsize,
    /// From each sender, at ten a second.
    pub messages: NonZeroUsize,
    pub split: Split,
    pub threads: NonZeroUsize,
    /// Lets jobs queue and verifies them together, as a busy station does. Otherwise each frame is finished before the next.
    pub batches: bool,
    /// In a round, each back end receives each suite's traffic with a new receiver.
    pub rounds: NonZeroUsize,
    /// Makes the tickets implicit, with linkage values, and gives the receiver a list of so many other vehicles.
    pub revoked: Option<NonZeroUsize>,
}

impl Default for Plan {
    fn default() -> Self {
        let suites = [
            "classical",
            "partial:falcon-512",
            "hybrid:falcon-512",
            "hybrid:ml-dsa-44",
        ];
        Self {
            suites: suites
                .map(|name| name.parse().expect("these are suites"))
                .into(),
            senders: const { NonZeroUsize::new(200).unwrap() },
            messages: const { NonZeroUsize::new(100).unwrap() },
            split: Split::Coded,
            threads: NonZeroUsize::MIN,
            batches: true,
            rounds: const { NonZeroUsize::new(3).unwrap() },
            revoked: None,
        }
    }
}

impl Plan {
    /// The sum of the steps that [`run`] will report.
    pub fn steps(&self) -> u64 {
        let passes = 1 + self.rounds.get() * self.contenders().len();
        self.messages_per_suite() * (self.suites.len() * passes) as u64
    }

    fn messages_per_suite(&self) -> u64 {
        (self.senders.get() as u64).saturating_mul(self.messages.get() as u64)
    }

    fn contenders(&self) -> Vec<Contender> {
        let tuned = Contender {
            backend: Backend::Tuned,
            threads: self.threads,
            has_list: true,
        };
        let mut contenders = vec![
            Contender {
                backend: Backend::Library,
                ..tuned
            },
            tuned,
        ];
        if self.threads.get() > 1 {
            contenders.push(Contender {
                threads: NonZeroUsize::MIN,
                ..tuned
            });
        }
        if self.revoked.is_some() {
            contenders.push(Contender {
                has_list: false,
                ..tuned
            });
        }
        contenders
    }
}

/// One way to receive the traffic.
#[derive(Clone, Copy)]
struct Contender {
    backend: Backend,
    threads: NonZeroUsize,
    /// Whether it holds the plan's revocation list, if there is one.
    has_list: bool,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    #[serde(flatten)]
    pub conditions: Conditions,
    pub senders: usize,
    pub threads: usize,
    pub batches: bool,
    pub rounds: usize,
    pub results: Vec<Row>,
}

/// Rates are messages a second, the median over the rounds. Counts are the least of any pass, on either back end.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Row {
    pub suite: String,
    pub messages: u64,
    pub frames: usize,
    pub accepted: u64,
    /// Messages that reached the suite's best protection. A ticket's first few come before its attestation.
    pub protected: u64,
    pub library_per_s: f64,
    pub tuned_per_s: f64,
    /// `tuned_per_s` over `library_per_s`.
    pub ratio: f64,
    /// `tuned_per_s` over the library's rate for `classical`, if that was measured too.
    pub ratio_to_classical_library: Option<f64>,
    /// `tuned_per_s` over the same for `classical`, likewise.
    pub ratio_to_classical: Option<f64>,
    /// `tuned_per_s` over the same on one thread, if several were used.
    pub ratio_to_one_thread: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revocation: Option<Revocation>,
}

/// Why a benchmark gave no figures.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(
        "the frames would take about {0} MiB of memory, and the limit is {MAX_TRAFFIC_MIB}: ask for fewer senders, messages or suites"
    )]
    TooMuchTraffic(u64),
    #[error("the benchmark {0}; ask for fewer senders, messages or suites")]
    Memory(#[from] Shortage),
    #[error(transparent)]
    Pki(#[from] postroad_pki::Error),
    #[error(transparent)]
    Send(#[from] SendError),
    #[error("cannot start a thread: {0}")]
    Thread(#[from] std::io::Error),
    #[error("a receiver keeps at most {MAX_REVOKED} revoked vehicles")]
    TooManyRevoked,
    #[error("stopped on request")]
    Cancelled,
}

/// What a benchmark is busy with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Signing,
    Receiving,
}

/// Signs all the traffic, then times its reception. `progress` hears how many more steps are done.
pub fn run(
    plan: &Plan,
    cancel: &AtomicBool,
    progress: &dyn Fn(Stage, Suite, u64),
) -> Result<Report, Error> {
    let bytes_each: u64 = plan
        .suites
        .iter()
        .copied()
        .map(Traffic::bytes_per_message)
        .sum();
    let mebibytes = bytes_each.saturating_mul(plan.messages_per_suite()) >> 20;
    if mebibytes > MAX_TRAFFIC_MIB {
        return Err(Error::TooMuchTraffic(mebibytes));
    }
    let revoked = plan.revoked.map_or(0, NonZeroUsize::get);
    if revoked > MAX_REVOKED {
        return Err(Error::TooManyRevoked);
    }
    // Each suite keeps a list and one period's values, and a pass adds the next period's.
    let list_bytes = 300 * revoked * (plan.suites.len() + 1);
    Allowance::of_this_process().admit((mebibytes << 20) + list_bytes as u64)?;
    let step = |stage, suite, steps| {
        progress(stage, suite, steps);
        if cancel.load(Ordering::Relaxed) {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    };
    let sign =
        |&suite: &Suite| Traffic::new(suite, plan, &|steps| step(Stage::Signing, suite, steps));
    let traffic = plan
        .suites
        .iter()
        .map(sign)
        .collect::<Result<Vec<_>, _>>()?;

    // One thread's CPU time leaves out other programs, but it would leave out the other threads too.
    let clock = (plan.threads.get() == 1).then(Clock::best);
    let contenders = plan.contenders();
    let mut passes = vec![vec![Vec::new(); contenders.len()]; traffic.len()];
    // Suites and back ends alternate, so that a change in the machine's speed touches all alike.
    for _ in 0..plan.rounds.get() {
        for (traffic, passes) in traffic.iter().zip(&mut passes) {
            for (contender, passes) in contenders.iter().zip(passes) {
                let trust = match &traffic.with_list {
                    Some((trust, _)) if contender.has_list => trust,
                    _ => &traffic.trust,
                };
                passes.push(receive(
                    traffic,
                    trust,
                    ThreadedExecutor::new(contender.threads, contender.backend)?,
                    plan.batches,
                    clock,
                    cancel,
                ));
                step(Stage::Receiving, traffic.suite, plan.messages_per_suite())?;
            }
        }
    }
    Ok(Report {
        conditions: Conditions::new(clock.map_or("wall clock", |clock| clock.name())),
        senders: plan.senders.get(),
        threads: plan.threads.get(),
        batches: plan.batches,
        rounds: plan.rounds.get(),
        results: rows(plan, &traffic, &passes),
    })
}

/// One reception of all of a suite's traffic.
#[derive(Debug, Clone, Default)]
struct Pass {
    seconds: f64,
    accepted: u64,
    protected: u64,
    linkage_bytes: usize,
}

impl Pass {
    fn count_events(&mut self, receiver: &mut Receiver, best: Protection) {
        while let Some(event) = receiver.poll_event() {
            let protection = match event {
                Event::Accepted(delivery) => {
                    self.accepted += 1;
                    delivery.protection()
                }
                Event::Upgraded { protection, .. } => protection,
                _ => continue,
            };
            self.protected += u64::from(protection == best);
        }
    }
}

fn receive(
    traffic: &Traffic,
    trust: &TrustStore,
    mut executor: ThreadedExecutor,
    batches: bool,
    clock: Option<Clock>,
    cancel: &AtomicBool,
) -> Pass {
    let mut policy = Policy::default();
    policy.clock_bound = (traffic.suite.mode() == Mode::Tesla).then_some(CLOCK_BOUND);
    let mut receiver = Receiver::new(trust.clone(), policy);
    let mut pass = Pass::default();
    let best = traffic.suite.protection();
    let mut work = || {
        let frames = traffic
            .frames
            .iter()
            .take_while(|_| !cancel.load(Ordering::Relaxed));
        for (tag, (now, frame)) in (0..).zip(frames) {
            receiver.receive(frame, Reception::tagged(tag), *now);
            if batches {
                executor.step(&mut receiver, *now);
            } else {
                executor.run(&mut receiver, *now);
            }
            pass.count_events(&mut receiver, best);
        }
        let end = receiver.time();
        executor.run(&mut receiver, end);
        pass.count_events(&mut receiver, best);
    };
    let time = match clock {
        Some(clock) => clock.time(work).1,
        None => {
            let start = Instant::now();
            work();
            start.elapsed()
        }
    };
    Pass {
        seconds: time.as_secs_f64(),
        linkage_bytes: receiver.trust().linkage_memory(),
        ..pass
    }
}

/// `passes` is indexed by suite, then as [`Plan::contenders`], then by round.
fn rows(plan: &Plan, traffic: &[Traffic], passes: &[Vec<Vec<Pass>>]) -> Vec<Row> {
    let messages = plan.messages_per_suite();
    let rate = |passes: &Vec<Pass>| {
        messages as f64 / median(&passes.iter().map(|pass| pass.seconds).collect::<Vec<_>>())
    };
    let classical = plan
        .suites
        .iter()
        .position(|suite| *suite == Suite::CLASSICAL);
    let row = |(traffic, own): (&Traffic, &Vec<Vec<Pass>>)| {
        let least = |count: fn(&Pass) -> u64| own.iter().flatten().map(count).min().unwrap_or(0);
        let library_per_s = rate(&own[0]);
        let tuned_per_s = rate(&own[1]);
        Row {
            suite: traffic.suite.to_string(),
            messages,
            frames: traffic.frames.len(),
            accepted: least(|pass| pass.accepted),
            protected: least(|pass| pass.protected),
            library_per_s,
            tuned_per_s,
            ratio: tuned_per_s / library_per_s,
            ratio_to_classical_library: classical
                .map(|suite| tuned_per_s / rate(&passes[suite][0])),
            ratio_to_classical: classical.map(|suite| tuned_per_s / rate(&passes[suite][1])),
            ratio_to_one_thread: (plan.threads.get() > 1).then(|| tuned_per_s / rate(&own[2])),
            revocation: traffic
                .with_list
                .as_ref()
                .map(|(_, revocation)| Revocation {
                    memory_bytes: own[1][0].linkage_bytes,
                    ratio_to_no_list: tuned_per_s / rate(&own[own.len() - 1]),
                    ..*revocation
                }),
        }
    };
    traffic.iter().zip(passes).map(row).collect()
}
