//! ETSI ITS-G5: 802.11p, GeoNetworking, and the adaptive congestion control of TS 102 687.

use postroad_model::airtime::LINK_HEADER_BYTES;

use super::congestion::{Budget, BusyMeter};
use super::csma::{Csma, Phy};
use super::{Congestion, Framing, Medium, Network, Technology};
use crate::scenario::{Etsi, Scenario, SettingError, Switch};
use crate::time::{self, MILLISECOND, Nanos};
use crate::world::World;

/// What GeoNetworking leaves for a secured message (Lonc and others).
const SECURED_MESSAGE_LIMIT_BYTES: usize = 1428;
const UPDATE_PERIOD: Nanos = 200 * MILLISECOND;

pub(super) struct ItsG5 {
    phy: Phy,
    /// The limits on single frames hold only with congestion control on.
    limits: Option<Etsi>,
}

impl ItsG5 {
    pub(super) fn new(scenario: &Scenario) -> Result<Self, SettingError> {
        Ok(Self::with_phy(scenario, Phy::ieee80211p(scenario)?))
    }

    pub(super) fn with_phy(scenario: &Scenario, phy: Phy) -> Self {
        let limits = (scenario.congestion_control == Switch::On).then(|| scenario.etsi.clone());
        Self { phy, limits }
    }
}

impl Technology for ItsG5 {
    fn framing(&self) -> Framing {
        let largest_frame_bytes = self.limits.as_ref().map_or(usize::MAX, |etsi| {
            let longest = time::from_millis(etsi.max_frame_ms);
            (1..)
                .take_while(|&bytes| self.airtime(bytes) <= longest)
                .count()
        });
        Framing {
            network: Network::GeoNetworking,
            link_header_bytes: LINK_HEADER_BYTES,
            usual_limit_bytes: SECURED_MESSAGE_LIMIT_BYTES,
            largest_frame_bytes,
        }
    }

    fn airtime(&self, bytes: usize) -> Nanos {
        self.phy.airtime(bytes)
    }

    fn medium(&self, scenario: &Scenario, vehicles: usize, seed: u64) -> Box<dyn Medium> {
        let gap_ms = self.limits.as_ref().map_or(0.0, |etsi| etsi.min_gap_ms);
        let gap = time::from_millis(gap_ms);
        Box::new(Csma::new(scenario, self.phy, gap, vehicles, seed))
    }

    fn congestion(&self, scenario: &Scenario, vehicles: usize) -> Box<dyn Congestion> {
        let station = Station {
            duty: scenario.etsi.max_duty,
            ..Station::default()
        };
        Box::new(Adaptive {
            etsi: scenario.etsi.clone(),
            interval_s: 1.0 / scenario.rate_hz,
            stations: vec![station; vehicles],
        })
    }
}

/// Steers each station's duty cycle so that the channel settles below the target busy ratio.
struct Adaptive {
    etsi: Etsi,
    interval_s: f64,
    stations: Vec<Station>,
}

#[derive(Clone, Default)]
struct Station {
    duty: f64,
    smoothed_busy_ratio: Option<f64>,
    meter: BusyMeter,
    airtime: Budget,
    /// Many short frames can run out of gaps before they run out of airtime.
    gaps: Budget,
}

impl Station {
    fn adapt(&mut self, etsi: &Etsi, busy_ratio: f64) {
        let smoothed = (self.smoothed_busy_ratio.unwrap_or(busy_ratio) + busy_ratio) / 2.0;
        self.smoothed_busy_ratio = Some(smoothed);
        let step = (etsi.beta * (etsi.target_busy_ratio - smoothed))
            .clamp(-etsi.max_step_down, etsi.max_step_up);
        self.duty = ((1.0 - etsi.alpha) * self.duty + step).clamp(etsi.min_duty, etsi.max_duty);
    }
}

impl Congestion for Adaptive {
    fn admits(&mut self, vehicle: usize, now: Nanos, busy_time: Nanos, _: &World) -> bool {
        let station = &mut self.stations[vehicle];
        if let Some(busy_ratio) = station.meter.read(now, busy_time, UPDATE_PERIOD) {
            station.adapt(&self.etsi, busy_ratio);
        }
        let has_gaps = station.gaps.admits(self.interval_s);
        station.airtime.admits(station.duty * self.interval_s) && has_gaps
    }

    fn charge(&mut self, vehicle: usize, frames: usize, airtime: Nanos) {
        let station = &mut self.stations[vehicle];
        let airtime_s = time::seconds(airtime);
        station.airtime.charge(airtime_s);
        let gaps_s = frames as f64 * self.etsi.min_gap_ms / 1000.0;
        station.gaps.charge(gaps_s + airtime_s);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// N stations that each use their whole duty settle at N β target / (α + N β).
    #[test]
    fn the_duty_settles_where_the_theory_says() {
        let etsi = Etsi::default();
        let mut station = Station {
            duty: etsi.max_duty,
            ..Station::default()
        };
        for _ in 0..1000 {
            station.adapt(&etsi, (100.0 * station.duty).min(1.0));
        }
        assert!((100.0 * station.duty - 0.12 * 0.68 / (0.016 + 0.12)).abs() < 1e-6);
    }
}
