//! How many vehicles there are, and how many each has around it, from a few looks at the road.

use crate::engine::measured_period;
use crate::mobility::Source;
use crate::radio;
use crate::scenario::Scenario;
use crate::time;
use crate::world::World;

const MOMENTS: u64 = 4;
const SAMPLED_VEHICLES: usize = 32;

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
}

/// Of an average vehicle at the fullest moment.
#[derive(Clone, Copy, Default)]
pub(super) struct Neighbours {
    /// Within `measure.near_m` and `measure.range_m`.
    pub near: f64,
    pub measured: f64,
    pub decoded: f64,
    pub interfering: f64,
}

impl Crowd {
    pub(super) fn new(scenario: &Scenario, source: &Source) -> Self {
        let mobility = source.for_run(scenario, scenario.seed);
        let (_, end) = measured_period(scenario, &*mobility);
        let mut world = World::new(mobility);
        let mut crowd = Self {
            seconds: time::seconds(end),
            vehicles: world.vehicles() as f64,
            mean_present: 0.0,
            most_present: 0.0,
            neighbours: Neighbours::default(),
        };
        for moment in 0..MOMENTS {
            world.move_to(end * (2 * moment + 1) / (2 * MOMENTS));
            let is_present = |&vehicle: &usize| world.state(vehicle).is_some();
            let present: Vec<_> = (0..world.vehicles()).filter(is_present).collect();
            let count = present.len() as f64;
            crowd.mean_present += count / MOMENTS as f64;
            if count > crowd.most_present {
                crowd.most_present = count;
                crowd.neighbours = Neighbours::new(scenario, &world, &present);
            }
        }
        crowd
    }

    /// The tickets that a run uses.
    pub(super) fn tickets(&self, scenario: &Scenario) -> f64 {
        let period_s = scenario.security.pseudonym_change_s;
        self.vehicles + period_s.map_or(0.0, |period_s| self.mean_present * self.seconds / period_s)
    }
}

impl Neighbours {
    fn new(scenario: &Scenario, world: &World, present: &[usize]) -> Self {
        let sample = present
            .iter()
            .step_by(present.len().div_ceil(SAMPLED_VEHICLES));
        let within = |range_m, needs_sight: bool| {
            let mut count = 0.0;
            for &vehicle in sample.clone() {
                let from = world.position(vehicle).unwrap_or_default();
                world.for_each_neighbour(vehicle, range_m, |other| {
                    if !(needs_sight && world.mobility().is_obstructed(from, other.position)) {
                        count += 1.0;
                    }
                });
            }
            count / sample.len() as f64
        };
        let [decoded_m, interfering_m] = radio::reach_m(scenario);
        Self {
            near: within(scenario.measure.near_m, false),
            measured: within(scenario.measure.range_m, false),
            decoded: within(decoded_m, true),
            interfering: within(interfering_m, true),
        }
    }
}
