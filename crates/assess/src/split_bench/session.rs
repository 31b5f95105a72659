//! One algorithm under one frame limit, through the real Sender and Receiver.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use postroad_model::airtime::{LINK_HEADER_BYTES, OfdmMode};
use postroad_pki::{Keys, TestPki};
use postroad_station::{
    Credentials, Event, InlineExecutor, Mode, Outgoing, Policy, Receiver, Reception, SendError,
    Sender, SenderConfig, Suite, TrustStore,
};
use postroad_wire::{Algorithm, Psid, Time64, wsmp};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::{Cost, Error, Plan, Row};
use crate::bench::Clock;

/// With its headers, about the 500 bytes that Kim and Seo send beside the signature.
const PAYLOAD: [u8; 460] = [0x42; 460];
/// Any date serves: nothing here depends on it.
const START: Time64 = Time64(700_000_000_000_000);
const MESSAGE_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Fleet {
    algorithm: Algorithm,
    trust: TrustStore,
    tickets: Vec<Credentials>,
    key_generation_ms: f64,
}

impl Fleet {
    /// Post-quantum signatures stand alone, as in the paper. Issuing tickets is not timed.
    pub fn new(algorithm: Algorithm, senders: usize, cancel: &AtomicBool) -> Result<Self, Error> {
        let pki = TestPki::new(
            Suite::new(Mode::Pure, algorithm).unwrap_or(Suite::CLASSICAL),
            START,
        )?;
        let mut trust = TrustStore::new();
        trust.add_all(pki.trust_files().iter().map(|(_, bytes)| &bytes[..]));
        let clock = Clock::best();
        let mut tickets = Vec::new();
        let mut key_generation = Duration::ZERO;
        for _ in 0..senders {
            if cancel.load(Ordering::Relaxed) {
                return Err(Error::Cancelled);
            }
            let (keys, time) = clock.time(|| Keys::generate(pki.ticket_keys));
            key_generation += time;
            tickets.push(
                pki.authorisation
                    .issue_to(&pki.ticket_profile, keys?)?
                    .credentials()?,
            );
        }
        Ok(Self {
            algorithm,
            trust,
            tickets,
            key_generation_ms: milliseconds(key_generation) / senders as f64,
        })
    }

    pub fn measure(
        &self,
        plan: &Plan,
        frame_limit: usize,
        cancel: &AtomicBool,
    ) -> Result<Row, Error> {
        let mut session = Session {
            senders: self.senders(plan, frame_limit)?,
            receiver: Receiver::new(self.trust.clone(), Policy::default()),
            executor: InlineExecutor::default(),
            random: ChaCha8Rng::seed_from_u64(plan.seed),
            clock: Clock::best(),
            accepted: 0,
            signing_wall_time: Duration::ZERO,
        };
        let mut first_contact = session.exchange(0..1, cancel)?;
        first_contact.send_ms += self.key_generation_ms;
        let rounds = plan.messages.get() as u32 + 1;
        let steady = session.exchange(1..rounds, cancel)?;

        let messages = self.tickets.len() * rounds as usize;
        let on_threads = sign_on_threads(
            self.senders(plan, frame_limit)?,
            rounds,
            plan.threads.get(),
            cancel,
        )?;
        Ok(Row {
            algorithm: self.algorithm.name(),
            frame_limit_bytes: frame_limit,
            key_generation_ms: self.key_generation_ms,
            first_contact,
            steady,
            signed_per_s_one_thread: messages as f64 / session.signing_wall_time.as_secs_f64(),
            signed_per_s_threads: messages as f64 / on_threads.as_secs_f64(),
            messages,
            accepted: session.accepted,
        })
    }

    fn senders(&self, plan: &Plan, frame_limit: usize) -> Result<Vec<Sender>, SendError> {
        let mut config = SenderConfig::default();
        config.mtu = frame_limit;
        config.split = plan.split;
        config.repeat_message = true;
        // In the paper's steady state the receiver knows the key.
        config.certificate_interval = Duration::MAX;
        self.tickets
            .iter()
            .map(|ticket| Sender::new(ticket.clone(), config.clone()))
            .collect()
    }
}

struct Session {
    senders: Vec<Sender>,
    receiver: Receiver,
    executor: InlineExecutor,
    random: ChaCha8Rng,
    clock: Clock,
    accepted: usize,
    signing_wall_time: Duration,
}

impl Session {
    /// In each round every sender sends a message, and all their frames are shuffled together.
    fn exchange(
        &mut self,
        rounds: std::ops::Range<u32>,
        cancel: &AtomicBool,
    ) -> Result<Cost, SendError> {
        let share = 1.0 / (rounds.len() * self.senders.len()) as f64;
        let mut cost = Cost::default();
        for round in rounds.take_while(|_| !cancel.load(Ordering::Relaxed)) {
            let started = Instant::now();
            let (frames, sending) = self.clock.time(|| sign_round(&mut self.senders, round));
            self.signing_wall_time += started.elapsed();
            let mut frames = frames?;
            frames.shuffle(&mut self.random);

            let now = time_of(round);
            let ((), receiving) = self.clock.time(|| {
                for frame in &frames {
                    self.receiver.receive(frame, Reception::default(), now);
                    self.executor.run(&mut self.receiver, now);
                    let events = std::iter::from_fn(|| self.receiver.poll_event());
                    self.accepted += events
                        .filter(|event| matches!(event, Event::Accepted(_)))
                        .count();
                }
            });
            cost.send_ms += milliseconds(sending) * share;
            cost.receive_ms += milliseconds(receiving) * share;
            cost.frames += frames.len() as f64 * share;
            cost.airtime_ms += frames.iter().map(|frame| airtime_ms(frame)).sum::<f64>() * share;
        }
        Ok(cost)
    }
}

fn sign_round(senders: &mut [Sender], round: u32) -> Result<Vec<Vec<u8>>, SendError> {
    let mut frames = Vec::new();
    for sender in senders {
        frames.extend(
            sender
                .send(&Outgoing::new(Psid::BSM, &PAYLOAD), time_of(round))?
                .frames,
        );
    }
    Ok(frames)
}

/// The wall time for the same signing, with the senders shared out among threads.
fn sign_on_threads(
    mut senders: Vec<Sender>,
    rounds: u32,
    threads: usize,
    cancel: &AtomicBool,
) -> Result<Duration, Error> {
    let started = Instant::now();
    let share = senders.len().div_ceil(threads);
    std::thread::scope(|scope| {
        let sign = |senders: &mut [Sender]| {
            let mut rounds = (0..rounds).take_while(|_| !cancel.load(Ordering::Relaxed));
            rounds.try_for_each(|round| sign_round(senders, round).map(drop))
        };
        let spawn =
            |senders| std::thread::Builder::new().spawn_scoped(scope, move || sign(senders));
        let workers = senders
            .chunks_mut(share)
            .map(spawn)
            .collect::<Result<Vec<_>, _>>()?;
        for worker in workers {
            worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        Ok::<_, Error>(())
    })?;
    Ok(started.elapsed())
}

fn time_of(round: u32) -> Time64 {
    START + MESSAGE_INTERVAL * round
}

fn airtime_ms(frame: &[u8]) -> f64 {
    let len = LINK_HEADER_BYTES + wsmp::header_len(Psid::BSM, frame.len()) + frame.len();
    OfdmMode::default().airtime_us(len) as f64 / 1e3
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}
