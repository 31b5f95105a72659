//! What LTE-V2X and NR-V2X share: a grid of slots and sub-channels that vehicles reserve.

mod block_errors;
mod medium;
mod scheduler;
mod sensing;

use super::congestion::{Budget, BusyMeter};
use super::{Congestion, Framing, Medium, Network, Technology};
use crate::scenario::{Scenario, SettingError};
use crate::time::{self, MILLISECOND, Nanos};
use crate::world::World;

/// MAC, RLC and PDCP headers: an estimate.
const LINK_HEADER_BYTES: usize = 16;
const SMALLEST_SUBCHANNEL_BLOCKS: usize = 5;
const BUSY_PERIOD: Nanos = 100 * MILLISECOND;
/// The busy ratios at which SAE J3161 tightens the occupancy limit.
const BUSY_STEPS: [f64; 2] = [0.30, 0.65];

/// One generation's air interface.
pub(super) struct Air {
    pub slot: Nanos,
    /// Resource blocks in the channel.
    pub blocks: usize,
    pub block_khz: f64,
    pub default_subchannels: usize,
    pub default_mcs: u8,
    pub highest_mcs: u8,
    /// Whether only the quietest of the free resources are candidates.
    pub ranks_by_energy: bool,
    /// What an MCS carries on exactly so many resource blocks, if that is a valid allocation.
    pub carrier: fn(u8, usize) -> Option<Carrier>,
}

/// A transport block.
#[derive(Clone, Copy)]
pub(super) struct Carrier {
    pub bytes: usize,
    pub data_blocks: usize,
    pub bits_per_element: f64,
}

#[derive(Clone)]
pub(super) struct Sidelink {
    slot: Nanos,
    subchannels: usize,
    block_khz: f64,
    ranks_by_energy: bool,
    link_header_bytes: usize,
    /// Every transport block, smallest first, with the sub-channels that it takes.
    carriers: Vec<(Carrier, usize)>,
}

impl Sidelink {
    pub(super) fn new(scenario: &Scenario, air: &Air) -> Result<Self, SettingError> {
        let subchannels = scenario
            .sidelink
            .subchannels
            .unwrap_or(air.default_subchannels);
        let most = air.blocks / SMALLEST_SUBCHANNEL_BLOCKS;
        if !(1..=most).contains(&subchannels) {
            let problem =
                format!("is {subchannels}, but must be from 1 to {most} at this bandwidth");
            return Err(SettingError::new("sidelink.subchannels", problem));
        }
        let size = air.blocks / subchannels;
        let carriers = |mcs: u8| {
            (1..=size * subchannels).filter_map(move |blocks| {
                Some(((air.carrier)(mcs, blocks)?, blocks.div_ceil(size)))
            })
        };
        // Published curves put each packet into one sub-channel.
        let raw = scenario
            .raw_frames
            .filter(|_| scenario.is_sidelink_reference());
        let fitting = raw.and_then(|raw| {
            (0..=air.default_mcs).find(|&mcs| {
                carriers(mcs).any(|(block, width)| width == 1 && block.bytes >= raw.bytes)
            })
        });
        let mcs = scenario.sidelink.mcs.or(fitting).unwrap_or(air.default_mcs);
        if mcs > air.highest_mcs {
            let problem = format!("is {mcs}, but must be from 0 to {}", air.highest_mcs);
            return Err(SettingError::new("sidelink.mcs", problem));
        }
        Ok(Self {
            slot: air.slot,
            subchannels,
            block_khz: air.block_khz,
            ranks_by_energy: air.ranks_by_energy,
            // Those curves also give a packet's size as that of its transport block.
            link_header_bytes: scenario.raw_frames.map_or(LINK_HEADER_BYTES, |_| 0),
            carriers: carriers(mcs).collect(),
        })
    }

    /// The smallest transport block that holds a frame, and its sub-channels.
    fn carrier(&self, bytes: usize) -> (Carrier, usize) {
        let fitting = self
            .carriers
            .iter()
            .position(|(block, _)| block.bytes >= bytes);
        self.carriers[fitting.unwrap_or(self.carriers.len() - 1)]
    }

    /// A slot's time, in proportion to the sub-channels taken.
    fn occupancy(&self, width: usize) -> Nanos {
        self.slot * width as u64 / self.subchannels as u64
    }
}

impl Technology for Sidelink {
    fn framing(&self) -> Framing {
        let largest_frame_bytes = self.carrier(usize::MAX).0.bytes;
        Framing {
            network: Network::Wsmp,
            link_header_bytes: self.link_header_bytes,
            usual_limit_bytes: largest_frame_bytes,
            largest_frame_bytes,
        }
    }

    fn airtime(&self, bytes: usize) -> Nanos {
        self.occupancy(self.carrier(bytes).1)
    }

    fn medium(&self, scenario: &Scenario, vehicles: usize, seed: u64) -> Box<dyn Medium> {
        Box::new(medium::Grid::new(scenario, self.clone(), vehicles, seed))
    }

    fn congestion(&self, scenario: &Scenario, vehicles: usize) -> Box<dyn Congestion> {
        Box::new(OccupancyLimit {
            limits: scenario.sidelink.occupancy_limits,
            interval_s: 1.0 / scenario.rate_hz,
            stations: vec![Station::default(); vehicles],
        })
    }
}

/// SAE J3161's limit on the share of the grid that one vehicle takes.
struct OccupancyLimit {
    limits: [f64; 3],
    interval_s: f64,
    stations: Vec<Station>,
}

#[derive(Clone, Default)]
struct Station {
    meter: BusyMeter,
    busy_ratio: f64,
    occupancy: Budget,
}

impl Congestion for OccupancyLimit {
    fn admits(&mut self, vehicle: usize, now: Nanos, busy_time: Nanos, _: &World) -> bool {
        let station = &mut self.stations[vehicle];
        if let Some(busy_ratio) = station.meter.read(now, busy_time, BUSY_PERIOD) {
            station.busy_ratio = busy_ratio;
        }
        let step = BUSY_STEPS.partition_point(|&step| step <= station.busy_ratio);
        station
            .occupancy
            .admits(self.limits[step] * self.interval_s)
    }

    fn charge(&mut self, vehicle: usize, _frames: usize, airtime: Nanos) {
        self.stations[vehicle]
            .occupancy
            .charge(time::seconds(airtime));
    }
}

#[cfg(test)]
mod tests;
