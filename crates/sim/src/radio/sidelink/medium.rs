//! The sidelink channel, a slot at a time: who sends, who interferes, who decodes.

use std::collections::BTreeMap;

use super::Sidelink;
use super::block_errors::BlockErrors;
use super::scheduler::{Grant, Persistence, Scheduler};
use super::sensing::Rules;
use crate::radio::propagation::Propagation;
use crate::radio::{Frame, Medium, Reception, Report, linear};
use crate::random::Random;
use crate::results::Cause;
use crate::scenario::Scenario;
use crate::time::{self, MILLISECOND, Nanos, SECOND};
use crate::world::World;

const LONGEST_WAIT: Nanos = 100 * MILLISECOND;
/// The noise setting is for the 50 resource blocks of a 10 MHz LTE channel.
const NOISE_BANDWIDTH_KHZ: f64 = 9000.0;
/// A sub-channel with more power than this counts towards the busy ratio.
const BUSY_DBM: f64 = -94.0;

/// The control message has 48 bits on two resource blocks, so a reservation is often understood
/// where its data is lost.
const CONTROL_BITS_PER_ELEMENT: f64 = 48.0 / (2.0 * 12.0 * 9.0);

pub(super) struct Grid {
    link: Sidelink,
    rules: Rules,
    persistence: Persistence,
    propagation: Propagation,
    noise_per_block_mw: f64,
    schedulers: Vec<Scheduler>,
    busy_times: Vec<Nanos>,
    /// The last slot in which each vehicle sent.
    sent_in: Vec<Option<u32>>,
    /// During a slot, the power at each vehicle in each sub-channel; otherwise zero.
    powers_mw: Vec<f64>,
    planned: BTreeMap<u32, Vec<Transmission>>,
    /// Frames for which no slot was left, and when.
    dropped: Vec<(Nanos, Frame)>,
    random: Random,
}

struct Transmission {
    sender: usize,
    frame: Frame,
    grant: Grant,
}

impl Grid {
    pub(super) fn new(scenario: &Scenario, link: Sidelink, vehicles: usize, seed: u64) -> Self {
        let interval = time::from_seconds(1.0 / scenario.rate_hz);
        let slots = |time: Nanos| ((time + link.slot / 2) / link.slot) as u32;
        let rules = Rules {
            subchannels: link.subchannels,
            period: slots(interval),
            selection_window: slots(interval.min(LONGEST_WAIT)),
            sensing_window: slots(SECOND),
            threshold_mw: linear(scenario.sidelink.sensing_threshold_dbm) as f32,
            candidate_share: scenario.sidelink.candidate_share,
            ranks_by_energy: link.ranks_by_energy,
        };
        Self {
            rules,
            persistence: Persistence {
                counter_scale: (LONGEST_WAIT / interval).clamp(1, 5),
                keep_probability: scenario.sidelink.keep_probability,
            },
            propagation: Propagation::new(scenario, seed),
            noise_per_block_mw: linear(scenario.channel.noise_dbm) * link.block_khz
                / NOISE_BANDWIDTH_KHZ,
            schedulers: vec![Scheduler::default(); vehicles],
            busy_times: vec![0; vehicles],
            sent_in: vec![None; vehicles],
            powers_mw: vec![0.0; vehicles * link.subchannels],
            planned: BTreeMap::new(),
            dropped: Vec::new(),
            random: Random::new(seed, "sidelink"),
            link,
        }
    }

    fn play_slot(
        &mut self,
        slot: u32,
        sent: &[Transmission],
        world: &World,
        reports: &mut Vec<Report>,
    ) {
        let spreads: Vec<_> = sent.iter().map(|one| self.radiate(one, world)).collect();
        for (one, spread) in sent.iter().zip(&spreads) {
            let receptions = self.decode(one, spread);
            reports.push(Report::Ended {
                frame: one.frame,
                started: u64::from(slot) * self.link.slot,
                airtime: self.link.occupancy(one.grant.resource.width.into()),
                receptions,
            });
        }
        let (subchannels, busy_mw) = (self.link.subchannels, linear(BUSY_DBM));
        for &(receiver, _) in spreads.iter().flatten() {
            let powers = &mut self.powers_mw[receiver * subchannels..][..subchannels];
            let busy = powers.iter().filter(|&&power| power > busy_mw).count();
            powers.fill(0.0);
            self.busy_times[receiver] += self.link.occupancy(busy);
        }
    }

    fn radiate(&mut self, one: &Transmission, world: &World) -> Vec<(usize, f64)> {
        let resource = one.grant.resource;
        self.sent_in[one.sender] = Some(resource.slot);
        self.schedulers[one.sender]
            .sensing
            .miss(&self.rules, resource.slot);
        let spread = self.propagation.spread(world, one.sender);
        for &(receiver, power) in &spread {
            let row = &mut self.powers_mw[receiver * self.link.subchannels..];
            for total in &mut row[resource.subchannels()] {
                *total += power / f64::from(resource.width);
            }
        }
        spread
    }

    fn decode(&mut self, one: &Transmission, spread: &[(usize, f64)]) -> Vec<Reception> {
        let resource = one.grant.resource;
        let (carrier, needed) = self.link.carrier(one.frame.bytes);
        // A small frame fills a wide reservation with a stronger code.
        let stretch = f64::from(resource.width) / needed as f64;
        let errors = BlockErrors::new(carrier.bits_per_element / stretch);
        let control_errors = BlockErrors::new(CONTROL_BITS_PER_ELEMENT);
        let noise = self.noise_per_block_mw * carrier.data_blocks as f64 * stretch;
        let mut receptions = Vec::new();
        for &(receiver, power) in spread {
            let is_audible = power >= f64::from(self.rules.threshold_mw);
            if self.sent_in[receiver] == Some(resource.slot) {
                receptions.extend(is_audible.then_some((receiver, Err(Cause::HalfDuplex))));
                continue;
            }
            let mut is_announced = false;
            if is_audible {
                let row = &self.powers_mw[receiver * self.link.subchannels..];
                let interference =
                    (row[resource.subchannels()].iter().sum::<f64>() - power).max(0.0);
                let draw = self.random.unit();
                let sinr = power / (noise + interference);
                is_announced = draw >= control_errors.loss(sinr);
                if draw >= errors.loss(sinr) {
                    receptions.push((receiver, Ok(())));
                } else if draw >= errors.loss(power / noise) {
                    receptions.push((receiver, Err(Cause::Collision)));
                }
            }
            let reserves = is_announced && one.grant.reserves;
            self.schedulers[receiver]
                .sensing
                .hear(&self.rules, resource, power, reserves);
        }
        receptions
    }
}

impl Medium for Grid {
    fn send(&mut self, sender: usize, frames: &[Frame], now: Nanos) {
        let from = (now / self.link.slot) as u32 + 1;
        for &frame in frames {
            let request = (frame.index, self.link.carrier(frame.bytes).1);
            let rules = (&self.rules, &self.persistence);
            match self.schedulers[sender].schedule(rules, request, from, &mut self.random) {
                Some(grant) => {
                    let slot = self.planned.entry(grant.resource.slot).or_default();
                    slot.push(Transmission {
                        sender,
                        frame,
                        grant,
                    });
                }
                None => self.dropped.push((now, frame)),
            }
        }
    }

    fn next_time(&self) -> Option<Nanos> {
        let slot_end = |(&slot, _)| (u64::from(slot) + 1) * self.link.slot;
        let dropped = self.dropped.first().map(|&(time, _)| time);
        dropped.or_else(|| self.planned.first_key_value().map(slot_end))
    }

    fn step(&mut self, world: &World, reports: &mut Vec<Report>) {
        if !self.dropped.is_empty() {
            reports.extend(
                self.dropped
                    .drain(..)
                    .map(|(_, frame)| Report::Dropped(frame)),
            );
        } else if let Some((slot, sent)) = self.planned.pop_first() {
            self.play_slot(slot, &sent, world, reports);
        }
    }

    fn busy_time(&self, vehicle: usize, _now: Nanos) -> Nanos {
        self.busy_times[vehicle]
    }
}
