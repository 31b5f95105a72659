//! How many vehicles there are, and how many each has around it, from a few looks at the road.

use postroad_station::Policy;
use postroad_wire::Psid;

use crate::engine::measured_period;
use crate::mobility::Source;
use crate::radio;
use crate::scenario::Scenario;
use crate::time::{self, Nanos, SECOND};
use crate::traffic::Demands;
use crate::world::World;

const MOMENTS: u64 = 4;
const SAMPLED_VEHICLES: usize = 32;
/// A second look after this shows how fast neighbours change.
const TURNOVER_INTERVAL: Nanos = 5 * SECOND;

#[derive(Clone, Copy)]
pub(super) struct Crowd {
    /// Simulated, warm-up included.
    pub seconds: f64,
    /// All that ever appear.
    pub vehicles: f64,
    /// On the road, on average and at the fullest moment.
    pub mean_present: f64,
    pub most_present: f64,
    pub neighbours: Neighbours,
    /// Messages a second that an average vehicle wants to send.
    pub rate_hz: f64,
    /// The same for CAMs, BSMs and the rest, which stay fresh for different times.
    rates_hz: [f64; 3],
}

/// Of an average vehicle at the fullest moment.
#[derive(Clone, Copy, Default)]
pub(super) struct Neighbours {
    /// Within `measure.near_m` and `measure.range_m`.
    pub near: f64,
    pub measured: f64,
    pub decoded: f64,
    pub interfering: f64,
    /// Those that join the decoded ones in a second.
    pub newcomers_per_s: f64,
}

impl Crowd {
    pub(super) fn new(scenario: &Scenario, source: &Source) -> Self {
        let mobility = source.for_run(scenario, scenario.seed);
        let (_, end) = measured_period(scenario, &*mobility);
        let seconds = time::seconds(end);
        let mut rates_hz = [0.0; 3];
        for (psid, rate_hz) in Demands::new(scenario, source.sample.as_ref()).rates_hz {
            let kind = [Psid::CAM, Psid::BSM].iter().position(|&it| it == psid);
            rates_hz[kind.unwrap_or(2)] += rate_hz;
        }
        let mut world = World::new(mobility.clone());
        let mut crowd = Self {
            seconds,
            vehicles: world.vehicles() as f64,
            mean_present: 0.0,
            most_present: 0.0,
            neighbours: Neighbours::default(),
            rate_hz: rates_hz.iter().sum(),
            rates_hz,
        };
        for moment in 0..MOMENTS {
            let now = end * (2 * moment + 1) / (2 * MOMENTS);
            world.move_to(now);
            let count = world.present().len() as f64;
            crowd.mean_present += count / MOMENTS as f64;
            if count > crowd.most_present {
                let mut later = World::new(mobility.clone());
                later.move_to(now + TURNOVER_INTERVAL);
                crowd.most_present = count;
                crowd.neighbours = Neighbours::new(scenario, &world, &later);
            }
        }
        crowd
    }

    /// How many of a vehicle's messages are still fresh at the end, so that receivers remember them against replay.
    pub(super) fn fresh_messages(&self) -> f64 {
        let policy = Policy::default();
        let ages = [policy.cam_age, policy.bsm_age, policy.other_age];
        let fresh_s = ages.map(|age| age.as_secs_f64().min(self.seconds));
        (0..3).map(|kind| self.rates_hz[kind] * fresh_s[kind]).sum()
    }

    /// The tickets that a run uses.
    pub(super) fn tickets(&self, scenario: &Scenario) -> f64 {
        let period_s = scenario.security.pseudonym_change_s;
        self.vehicles + period_s.map_or(0.0, |period_s| self.mean_present * self.seconds / period_s)
    }

    /// The others that a vehicle decodes within so many seconds.
    pub(super) fn met_within(&self, seconds: f64) -> f64 {
        let newcomers = self.neighbours.newcomers_per_s * seconds.min(self.seconds);
        (self.neighbours.decoded + newcomers)
            .min(self.vehicles - 1.0)
            .max(0.0)
    }
}

impl Neighbours {
    fn new(scenario: &Scenario, world: &World, later: &World) -> Self {
        let present = world.present();
        let sample = present
            .iter()
            .step_by(present.len().div_ceil(SAMPLED_VEHICLES));
        let share = 1.0 / sample.len() as f64;
        let mut mean = Self::default();
        for &vehicle in sample {
            let within = |range_m| {
                let mut count = 0.0;
                world.for_each_neighbour(vehicle, range_m, |_| count += share);
                count
            };
            mean.near += within(scenario.measure.near_m);
            mean.measured += within(scenario.measure.range_m);
            let [mut decoded, interfering] = radio::audience(scenario, world, vehicle);
            mean.decoded += decoded.len() as f64 * share;
            mean.interfering += interfering.len() as f64 * share;
            decoded.sort_unstable();
            let [mut newcomers, _] = radio::audience(scenario, later, vehicle);
            newcomers.retain(|other| decoded.binary_search(other).is_err());
            mean.newcomers_per_s +=
                newcomers.len() as f64 * share / time::seconds(TURNOVER_INTERVAL);
        }
        mean
    }
}
