//! DSRC: 802.11p, WSMP, and the rate control of SAE J2945/1. Its power control is not modelled.

use postroad_model::airtime::LINK_HEADER_BYTES;

use super::congestion::Budget;
use super::csma::{Csma, Phy};
use super::{Congestion, Framing, Medium, Network, Technology};
use crate::scenario::{Scenario, SettingError};
use crate::time::Nanos;
use crate::world::World;

/// Kim and Seo's limit for WAVE.
const SECURED_MESSAGE_LIMIT_BYTES: usize = 2000;
const DENSITY_RANGE_M: f64 = 100.0;
/// With more neighbours than this the interval between messages grows in proportion ...
const DENSITY_COEFFICIENT: f64 = 25.0;
/// ... from 100 ms to at most 600 ms.
const LONGEST_STRETCH: f64 = 6.0;
const DENSITY_WEIGHT: f64 = 0.05;

pub(super) struct Dsrc(Phy);

impl Dsrc {
    pub(super) fn new(scenario: &Scenario) -> Result<Self, SettingError> {
        Phy::ieee80211p(scenario).map(Self)
    }
}

impl Technology for Dsrc {
    fn framing(&self) -> Framing {
        Framing {
            network: Network::Wsmp,
            link_header_bytes: LINK_HEADER_BYTES,
            usual_limit_bytes: SECURED_MESSAGE_LIMIT_BYTES,
            largest_frame_bytes: usize::MAX,
        }
    }

    fn airtime(&self, bytes: usize) -> Nanos {
        self.0.airtime(bytes)
    }

    fn medium(&self, scenario: &Scenario, vehicles: usize, seed: u64) -> Box<dyn Medium> {
        Box::new(Csma::new(scenario, self.0, 0, vehicles, seed))
    }

    fn congestion(&self, _: &Scenario, vehicles: usize) -> Box<dyn Congestion> {
        Box::new(RateControl(vec![Station::default(); vehicles]))
    }
}

struct RateControl(Vec<Station>);

#[derive(Clone, Default)]
struct Station {
    density: Option<f64>,
    messages: Budget,
}

impl Congestion for RateControl {
    fn admits(&mut self, vehicle: usize, _: Nanos, _: Nanos, world: &World) -> bool {
        let station = &mut self.0[vehicle];
        let mut neighbours = 0.0;
        world.for_each_neighbour(vehicle, DENSITY_RANGE_M, |_| neighbours += 1.0);
        let density = station.density.get_or_insert(neighbours);
        *density += DENSITY_WEIGHT * (neighbours - *density);
        let stretch = (*density / DENSITY_COEFFICIENT).clamp(1.0, LONGEST_STRETCH);
        station.messages.admits(1.0 / stretch)
    }

    fn charge(&mut self, vehicle: usize, _frames: usize, _airtime: Nanos) {
        self.0[vehicle].messages.charge(1.0);
    }
}
