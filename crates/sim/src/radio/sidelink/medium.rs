//! The sidelink channel, a slot at a time: who sends, who interferes, who decodes.

use std::collections::BTreeMap;

use postroad_model::airtime::sidelink::Generation;

use super::block_errors::BlockErrors;
use super::scheduler::{Grant, Scheduler};
use super::sensing::Rules;
use super::{LONGEST_WAIT, Sidelink, emission};
use crate::radio::propagation::Propagation;
use crate::radio::{Frame, Medium, Reception, Repetition, Report, linear};
use crate::random::Random;
use crate::results::Cause;
use crate::scenario::{self, Scenario};
use crate::time::{Nanos, SECOND};
use crate::world::World;

const SUBCARRIERS_PER_BLOCK: usize = 12;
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
    settings: scenario::Sidelink,
    propagation: Propagation,
    noise_per_block_mw: f64,
    schedulers: Vec<Scheduler>,
    busy_times: Vec<Nanos>,
    /// The last slot in which each vehicle sent.
    sent_in: Vec<Option<u32>>,
    /// During a slot, the power at each vehicle in each sub-channel; otherwise zero.
    powers_mw: Vec<f64>,
    planned: BTreeMap<u32, Vec<Transmission>>,
    /// By message and frame, those who decoded the first of its two copies, in order.
    decoded_once: BTreeMap<(u64, usize), Vec<usize>>,
    /// Frames for which no slot was left, and when.
    dropped: Vec<(Nanos, Frame)>,
    random: Random,
}

struct Transmission {
    sender: usize,
    frame: Frame,
    grant: Grant,
    repetition: Repetition,
}

impl Grid {
    pub(super) fn new(scenario: &Scenario, link: Sidelink, vehicles: usize, seed: u64) -> Self {
        let settings = scenario.sidelink.clone();
        let pool = &link.pool;
        let slots = |time: Nanos| ((time + link.slot / 2) / link.slot) as u32;
        let subcarriers = SUBCARRIERS_PER_BLOCK * (pool.blocks / pool.subchannels);
        let threshold_mw = match settings.rsrp_threshold_dbm {
            Some(dbm) => linear(dbm) * subcarriers as f64,
            None => linear(settings.sensing_threshold_dbm),
        };
        let rules = Rules {
            subchannels: pool.subchannels,
            period: slots(link.period),
            selection_window: slots(link.period.min(LONGEST_WAIT)),
            sensing_window: slots(SECOND),
            threshold_mw: threshold_mw as f32,
            is_threshold_per_subchannel: settings.rsrp_threshold_dbm.is_some(),
            candidate_share: settings.candidate_share,
            ranks_by_energy: pool.generation == Generation::Lte,
        };
        Self {
            rules,
            settings,
            propagation: Propagation::new(scenario, seed),
            noise_per_block_mw: linear(scenario.channel.noise_dbm) * pool.generation.block_khz()
                / NOISE_BANDWIDTH_KHZ,
            schedulers: vec![Scheduler::default(); vehicles],
            busy_times: vec![0; vehicles],
            sent_in: vec![None; vehicles],
            powers_mw: vec![0.0; vehicles * pool.subchannels],
            planned: BTreeMap::new(),
            decoded_once: BTreeMap::new(),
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
            let mut receptions = self.decode(one, spread);
            self.drop_duplicates(one, &mut receptions);
            reports.push(Report::Ended {
                frame: one.frame,
                started: u64::from(slot) * self.link.slot,
                airtime: self.link.occupancy(one.grant.resource.width.into()),
                repetition: one.repetition,
                receptions,
            });
        }
        let subchannels = self.rules.subchannels;
        let busy_mw = linear(BUSY_DBM);
        for &(receiver, _) in spreads.iter().flatten() {
            let powers = &mut self.powers_mw[receiver * subchannels..][..subchannels];
            let busy = powers.iter().filter(|&&power| power > busy_mw).count();
            powers.fill(0.0);
            self.busy_times[receiver] += self.link.occupancy(busy);
        }
    }

    /// A radio passes a frame on once, however many of its copies it decodes.
    fn drop_duplicates(&mut self, one: &Transmission, receptions: &mut Vec<Reception>) {
        let key = (one.frame.message, one.frame.index);
        match one.repetition {
            Repetition::Only => {}
            Repetition::First => {
                let decoded = receptions.iter().filter(|(_, outcome)| outcome.is_ok());
                let mut receivers: Vec<_> = decoded.map(|&(receiver, _)| receiver).collect();
                receivers.sort_unstable();
                self.decoded_once.insert(key, receivers);
            }
            Repetition::Second => {
                let earlier = self.decoded_once.remove(&key).unwrap_or_default();
                receptions.retain(|(receiver, _)| earlier.binary_search(receiver).is_err());
            }
        }
    }

    fn radiate(&mut self, one: &Transmission, world: &World) -> Vec<(usize, f64)> {
        let resource = one.grant.resource;
        self.sent_in[one.sender] = Some(resource.slot);
        self.schedulers[one.sender]
            .sensing
            .miss(&self.rules, resource.slot);
        let spread = self.propagation.spread(world, one.sender);
        let shares = emission::shares(&self.link.pool, resource, self.settings.in_band_emission);
        for &(receiver, power) in &spread {
            let row = &mut self.powers_mw[receiver * self.rules.subchannels..];
            for (total, share) in row.iter_mut().zip(&shares) {
                *total += power * share;
            }
        }
        spread
    }

    fn decode(&mut self, one: &Transmission, spread: &[(usize, f64)]) -> Vec<Reception> {
        let resource = one.grant.resource;
        let block = self.link.pool.transport_block(one.frame.bytes);
        // A small frame fills a wide reservation with a stronger code.
        let stretch = f64::from(resource.width) / block.subchannels as f64;
        let threshold_db = self.settings.sinr_threshold_db;
        let errors = BlockErrors::new(block.bits_per_element / stretch, threshold_db);
        let control_threshold_db = threshold_db.and(Some(self.settings.control_sinr_threshold_db));
        let control_errors = BlockErrors::new(CONTROL_BITS_PER_ELEMENT, control_threshold_db);
        let noise = self.noise_per_block_mw * block.data_blocks as f64 * stretch;
        let weakest_mw = linear(self.settings.sensing_threshold_dbm);
        let mut receptions = Vec::new();
        for &(receiver, power) in spread {
            let is_audible = power >= weakest_mw;
            if self.sent_in[receiver] == Some(resource.slot) {
                receptions.extend(is_audible.then_some((receiver, Err(Cause::HalfDuplex))));
                continue;
            }
            let mut is_announced = false;
            if is_audible {
                let row = &self.powers_mw[receiver * self.rules.subchannels..];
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
            let width = self.link.pool.transport_block(frame.bytes).subchannels;
            let mut schedule = |other_copy| {
                let rules = (&self.rules, &self.link.persistence);
                let request = (frame.index, width);
                self.schedulers[sender].schedule(rules, request, from, other_copy, &mut self.random)
            };
            let Some(one) = schedule(None) else {
                self.dropped.push((now, frame));
                continue;
            };
            let other = (self.link.copies > 1).then(|| schedule(Some(one.resource.slot)));
            let copies = match other.flatten() {
                None => vec![(one, Repetition::Only)],
                Some(other) if other.resource.slot < one.resource.slot => {
                    vec![(other, Repetition::First), (one, Repetition::Second)]
                }
                Some(other) => vec![(one, Repetition::First), (other, Repetition::Second)],
            };
            for (grant, repetition) in copies {
                let slot = self.planned.entry(grant.resource.slot).or_default();
                slot.push(Transmission {
                    sender,
                    frame,
                    grant,
                    repetition,
                });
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
