//! ETSI TS 102 687's adaptive congestion control: each station steers its duty cycle so that the channel
//! settles below the target busy ratio.

use std::ops::Range;

use crate::radio::congestion::{Budget, BusyMeter, Congestion, Request};
use crate::radio::propagation::Propagation;
use crate::scenario::{Etsi, Scenario};
use crate::time::{self, MILLISECOND, Nanos, SECOND};
use crate::world::World;

const UPDATE_PERIOD: Nanos = 200 * MILLISECOND;
/// A station that has been away or silent catches up on no more updates than this.
const MOST_UPDATES: u64 = 10;
/// Settled stations are within this share of the airtime that they are heading for.
const SETTLED_WITHIN: f64 = 0.03;
/// Every station sends its first message, whatever its limit. Where more than [`FEW_LIMITED`] of the
/// stations are limited, a run is not settled until those messages have been paid for.
const START_UP: Nanos = 2 * SECOND;
const FEW_LIMITED: f64 = 0.05;

pub(super) struct Adaptive {
    etsi: Etsi,
    interval_s: f64,
    propagation: Propagation,
    busy_dbm: f64,
    stations: Vec<Option<Station>>,
    watched: Range<Nanos>,
    trend: Trend,
}

#[derive(Clone, Default)]
struct Station {
    duty: f64,
    /// The stations that shared its channel when it arrived, itself included.
    sharers: f64,
    smoothed_busy_ratio: Option<f64>,
    meter: BusyMeter,
    airtime: Budget,
    /// Many short frames can run out of gaps before they run out of airtime.
    gaps: Budget,
    arrived: Nanos,
    messages_wanted: u64,
    messages_sent: u64,
    airtime_s: f64,
}

/// Sums over the stations' updates in the watched time.
#[derive(Default)]
struct Trend {
    updates: f64,
    /// Those at which the duty that the busy ratio allows was less than the station wanted.
    limited: f64,
    /// The duty in use, and how far it has still to move.
    used: f64,
    to_go: f64,
}

impl Adaptive {
    pub(super) fn new(scenario: &Scenario, vehicles: usize) -> Self {
        Self {
            etsi: scenario.etsi.clone(),
            interval_s: scenario.interval_s(),
            propagation: Propagation::new(scenario, scenario.seed),
            busy_dbm: scenario.wifi.busy_dbm,
            stations: vec![None; vehicles],
            watched: 0..0,
            trend: Trend::default(),
        }
    }
}

impl Station {
    /// Starts at the duty to which so many stations converge if each uses all of it (Bansal and others'
    /// LIMERIC). A vehicle has driven up to the simulated road, and from `max_duty` it would take 15 s or more.
    fn new(etsi: &Etsi, sharers: f64, now: Nanos) -> Self {
        let pull = etsi.alpha + sharers * etsi.beta;
        let duty = match pull > 0.0 {
            true => etsi.beta * etsi.target_busy_ratio / pull,
            false => etsi.max_duty,
        };
        Self {
            duty: duty.clamp(etsi.min_duty, etsi.max_duty),
            sharers,
            arrived: now,
            ..Self::default()
        }
    }

    fn adapt(&mut self, etsi: &Etsi, busy_ratio: f64) {
        let smoothed = (self.smoothed_busy_ratio.unwrap_or(busy_ratio) + busy_ratio) / 2.0;
        self.smoothed_busy_ratio = Some(smoothed);
        let step = (etsi.beta * (etsi.target_busy_ratio - smoothed))
            .clamp(-etsi.max_step_down, etsi.max_step_up);
        self.duty = ((1.0 - etsi.alpha) * self.duty + step).clamp(etsi.min_duty, etsi.max_duty);
    }

    /// The duty that sending every message would take.
    fn demand(&self, now: Nanos) -> f64 {
        let each_s = self.airtime_s / self.messages_sent.max(1) as f64;
        each_s * self.messages_wanted as f64 / time::seconds(now - self.arrived)
    }
}

impl Trend {
    fn add(&mut self, etsi: &Etsi, station: &Station, busy_ratio: f64, now: Nanos) {
        let demand = station.demand(now).min(etsi.max_duty);
        let used = demand.min(station.duty);
        // Each update closes this share of the distance to the fixed point: more where more stations respond.
        let responding = station.sharers * (self.limited + 1.0) / (self.updates + 1.0);
        let pull = (etsi.alpha + responding * etsi.beta).max(f64::MIN_POSITIVE);
        let step = etsi.beta * (etsi.target_busy_ratio - busy_ratio) - etsi.alpha * used;
        let goal = (used + step / pull).max(etsi.min_duty).min(demand);
        self.updates += 1.0;
        self.limited += f64::from(used.min(goal) < demand);
        self.used += used;
        self.to_go += goal - used;
    }
}

impl Congestion for Adaptive {
    fn admits(&mut self, request: Request, world: &World) -> bool {
        let Request { vehicle, now, .. } = request;
        let station = self.stations[vehicle].get_or_insert_with(|| {
            let others = self.propagation.reached(world, vehicle, self.busy_dbm);
            Station::new(&self.etsi, 1.0 + others.len() as f64, now)
        });
        if let Some((busy_ratio, periods)) = station.meter.read(request, UPDATE_PERIOD) {
            if self.watched.contains(&now) {
                self.trend.add(&self.etsi, station, busy_ratio, now);
            }
            for _ in 0..periods.min(MOST_UPDATES) {
                station.adapt(&self.etsi, busy_ratio);
            }
        }
        station.messages_wanted += 1;
        let has_gaps = station.gaps.admits(1.0, self.interval_s, now);
        station.airtime.admits(station.duty, self.interval_s, now) && has_gaps
    }

    fn charge(&mut self, request: Request, frames: usize, airtime: Nanos) {
        let Some(station) = &mut self.stations[request.vehicle] else {
            return;
        };
        let airtime_s = time::seconds(airtime);
        station.messages_sent += 1;
        station.airtime_s += airtime_s;
        station.airtime.charge(request.vehicle, airtime_s);
        let gaps_s = frames as f64 * self.etsi.min_gap_ms / 1000.0;
        station.gaps.charge(request.vehicle, gaps_s + airtime_s);
    }

    fn charge_key_frame(&mut self, vehicle: usize, airtime: Nanos) {
        let Some(station) = &mut self.stations[vehicle] else {
            return;
        };
        let airtime_s = time::seconds(airtime);
        station.airtime_s += airtime_s;
        station.airtime.charge_extra(airtime_s);
        station
            .gaps
            .charge_extra(self.etsi.min_gap_ms / 1000.0 + airtime_s);
    }

    fn watch(&mut self, period: Range<Nanos>) {
        self.watched = period;
    }

    fn is_settled(&self) -> bool {
        let trend = &self.trend;
        let is_starting_up =
            self.watched.start < START_UP && trend.limited > FEW_LIMITED * trend.updates;
        !is_starting_up && trend.to_go.abs() <= SETTLED_WITHIN * trend.used
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// N stations that each use their whole duty settle at N β target / (α + N β).
    #[test]
    fn the_duty_settles_where_the_theory_says_and_where_a_station_starts() {
        let etsi = Etsi::default();
        let mut station = Station::new(&etsi, 1.0, 0);
        assert_eq!(station.duty, etsi.max_duty);
        for _ in 0..1000 {
            station.adapt(&etsi, (100.0 * station.duty).min(1.0));
        }
        assert!((100.0 * station.duty - 0.12 * 0.68 / (0.016 + 0.12)).abs() < 1e-6);
        assert!((Station::new(&etsi, 100.0, 0).duty - station.duty).abs() < 1e-8);
    }
}
