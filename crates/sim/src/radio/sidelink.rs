//! LTE-V2X mode 4 and NR-V2X mode 2: a grid of slots and sub-channels that vehicles reserve.
//!
//! LTE has slots of 1 ms and picks among the quietest free resources. NR, at 30 kHz, has slots of
//! 0.5 ms and picks among all free ones.

mod block_errors;
mod emission;
mod medium;
mod scheduler;
mod sensing;

use postroad_model::airtime::sidelink::{Generation, LINK_HEADER_BYTES, Pool, PoolError};

use self::scheduler::Persistence;
use super::congestion::{Budget, BusyMeter};
use super::rate_control::RateControl;
use super::{Congestion, Framing, Medium, Network, Request, Technology};
use crate::scenario::{Scenario, SettingError, Switch};
use crate::time::{self, MICROSECOND, MILLISECOND, Nanos};
use crate::world::World;

/// A frame is sent within this.
const LONGEST_WAIT: Nanos = 100 * MILLISECOND;
const BUSY_PERIOD: Nanos = 100 * MILLISECOND;
/// The busy ratios at which SAE J3161 tightens the occupancy limit.
const BUSY_STEPS: [f64; 2] = [0.30, 0.65];

#[derive(Clone)]
pub(super) struct Sidelink {
    pool: Pool,
    slot: Nanos,
    /// Between the uses of a reservation.
    period: Nanos,
    persistence: Persistence,
    /// How often each frame is sent.
    copies: usize,
    link_header_bytes: usize,
}

impl Sidelink {
    pub(super) fn new(scenario: &Scenario, generation: Generation) -> Result<Self, SettingError> {
        let settings = &scenario.sidelink;
        let pool = |mcs| {
            Pool::new(
                generation,
                settings.bandwidth_mhz,
                settings.subchannels,
                mcs,
            )
        };
        let mut mcs = settings.mcs;
        if let (None, true, Some(raw)) = (mcs, settings.fit_mcs, scenario.raw_frames) {
            let fits = |pool: Pool| {
                let block = pool.transport_block(raw.bytes);
                block.subchannels == 1 && block.bytes >= raw.bytes
            };
            mcs = (0..=generation.default_mcs()).find(|&mcs| pool(Some(mcs)).is_ok_and(fits));
        }
        let period = time::from_seconds(scenario.interval_s());
        Ok(Self {
            pool: pool(mcs).map_err(|error| explain(error, scenario))?,
            slot: generation.slot_us() * MICROSECOND,
            period,
            persistence: Persistence {
                counter_scale: (LONGEST_WAIT / period).clamp(1, 5),
                keep_probability: scenario.keep_probability(),
            },
            copies: 1 + usize::from(settings.retransmissions),
            // Published curves give a packet's size as that of its transport block.
            link_header_bytes: scenario.raw_frames.map_or(LINK_HEADER_BYTES, |_| 0),
        })
    }

    /// A slot's time, in proportion to the sub-channels taken.
    fn occupancy(&self, width: usize) -> Nanos {
        self.slot * width as u64 / self.pool.subchannels as u64
    }
}

fn explain(error: PoolError, scenario: &Scenario) -> SettingError {
    let settings = &scenario.sidelink;
    match error {
        PoolError::Bandwidth { choices } => {
            let stated = settings.bandwidth_mhz.unwrap_or_default();
            let problem = format!("is {stated}: {} has {choices}", scenario.radio);
            SettingError::new("sidelink.bandwidth_mhz", problem)
        }
        PoolError::Subchannels { most } => {
            let stated = settings.subchannels.unwrap_or_default();
            let problem = format!("is {stated}, but must be from 1 to {most} at this bandwidth");
            SettingError::new("sidelink.subchannels", problem)
        }
        PoolError::Mcs { highest } => {
            let stated = settings.mcs.unwrap_or_default();
            let problem = format!("is {stated}, but must be from 0 to {highest}");
            SettingError::new("sidelink.mcs", problem)
        }
    }
}

impl Technology for Sidelink {
    fn framing(&self) -> Framing {
        let largest_frame_bytes = self.pool.largest_frame_bytes();
        Framing {
            network: Network::Wsmp,
            link_header_bytes: self.link_header_bytes,
            usual_limit_bytes: largest_frame_bytes,
            largest_frame_bytes,
        }
    }

    fn airtime(&self, bytes: usize) -> Nanos {
        self.copies as u64 * self.occupancy(self.pool.transport_block(bytes).subchannels)
    }

    fn reservation_time(&self) -> Nanos {
        self.persistence.highest_counter() * self.period
    }

    fn medium(&self, scenario: &Scenario, vehicles: usize, seed: u64) -> Box<dyn Medium> {
        Box::new(medium::Grid::new(scenario, self.clone(), vehicles, seed))
    }

    fn congestion(&self, scenario: &Scenario, vehicles: usize) -> Box<dyn Congestion> {
        let has_rate_control = match scenario.sidelink.rate_control {
            Some(switch) => switch == Switch::On,
            None => self.pool.generation == Generation::Lte,
        };
        let interval_s = scenario.interval_s();
        Box::new(J3161 {
            limits: scenario.sidelink.occupancy_limits,
            interval_s,
            stations: vec![Station::default(); vehicles],
            rate_control: has_rate_control.then(|| RateControl::new(interval_s, vehicles)),
        })
    }
}

/// SAE J3161's limits: on the share of the grid that one vehicle takes, and on its rate in a crowd.
struct J3161 {
    limits: [f64; 3],
    interval_s: f64,
    stations: Vec<Station>,
    rate_control: Option<RateControl>,
}

#[derive(Clone, Default)]
struct Station {
    meter: BusyMeter,
    busy_ratio: f64,
    occupancy: Budget,
}

impl Congestion for J3161 {
    fn admits(&mut self, request: Request, world: &World) -> bool {
        let station = &mut self.stations[request.vehicle];
        if let Some((busy_ratio, _)) = station.meter.read(request, BUSY_PERIOD) {
            station.busy_ratio = busy_ratio;
        }
        let limit = self.limits[BUSY_STEPS.partition_point(|&step| step <= station.busy_ratio)];
        let has_room = station
            .occupancy
            .admits(limit, self.interval_s, request.now);
        let is_due = self
            .rate_control
            .as_mut()
            .is_none_or(|rate| rate.admits(request, world));
        has_room && is_due
    }

    fn charge(&mut self, request: Request, frames: usize, airtime: Nanos) {
        let occupancy = &mut self.stations[request.vehicle].occupancy;
        occupancy.charge(request.vehicle, time::seconds(airtime));
        if let Some(rate_control) = &mut self.rate_control {
            rate_control.charge(request, frames, airtime);
        }
    }

    fn charge_key_frame(&mut self, vehicle: usize, airtime: Nanos) {
        self.stations[vehicle]
            .occupancy
            .charge_extra(time::seconds(airtime));
    }
}

#[cfg(test)]
mod tests;
