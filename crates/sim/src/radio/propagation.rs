//! The power at which a frame arrives: path loss, buildings, shadowing and fading.

use super::linear;
use super::shadowing::Shadowing;
use crate::random::Random;
use crate::scenario::{Channel, Fading, PathLoss, Scenario};
use crate::world::{Neighbour, World};

const CARRIER_GHZ: f64 = 5.91;
const LIGHT_M_PER_S: f64 = 3e8;
/// A link whose walls put it this far below the floor is not followed further: no fading lifts it back.
const FADING_MARGIN_DB: f64 = 15.0;

pub(super) struct Propagation {
    channel: Channel,
    path_loss: PathLoss,
    fading: Fading,
    shadowing: Shadowing,
    floor_mw: f64,
    /// Beyond this the mean power is below the floor, so the work per frame is bounded.
    range_m: f64,
    random: Random,
}

/// A link before shadowing and fading.
struct Link {
    mean_dbm: f64,
    is_in_sight: bool,
}

impl Propagation {
    pub(super) fn new(scenario: &Scenario, seed: u64) -> Self {
        let channel = scenario.channel.clone();
        let mut propagation = Self {
            path_loss: channel.path_loss.unwrap_or(PathLoss::LogDistance),
            fading: channel.fading.unwrap_or(Fading::Nakagami),
            shadowing: Shadowing::new(&channel, seed),
            floor_mw: linear(channel.ignore_below_dbm),
            range_m: 1.0,
            random: Random::new(seed, "fading"),
            channel,
        };
        propagation.range_m = propagation.reach_m(scenario.channel.ignore_below_dbm);
        propagation
    }

    /// The distance at which the mean power falls to `dbm`, with nothing in the way.
    fn reach_m(&self, dbm: f64) -> f64 {
        let mut distance_m = 1.0;
        while self.mean_dbm(distance_m, true) > dbm {
            distance_m *= 1.01;
        }
        distance_m
    }

    /// The others that a vehicle reaches with a mean power of at least `dbm`.
    pub(super) fn reached(&self, world: &World, vehicle: usize, dbm: f64) -> Vec<usize> {
        let is_ideal = self.channel.ideal;
        let range_m = if is_ideal {
            f64::INFINITY
        } else {
            self.range_m
        };
        let from = world.position(vehicle).unwrap_or_default();
        let mut reached = Vec::new();
        world.for_each_neighbour(vehicle, range_m, |other| {
            if is_ideal || self.link(world, from, other).mean_dbm >= dbm {
                reached.push(other.vehicle);
            }
        });
        reached
    }

    /// Draws the power, in milliwatts, of one frame at every vehicle that it reaches.
    pub(super) fn spread(&mut self, world: &World, sender: usize) -> Vec<(usize, f64)> {
        let mut powers = Vec::new();
        let Some(from) = world.position(sender) else {
            return powers;
        };
        world.for_each_neighbour(sender, self.range_m, |other| {
            let link = self.link(world, from, other);
            let dbm = link.mean_dbm + self.shadowing.gain_db(sender, other, link.is_in_sight);
            let power_mw = (dbm * (std::f64::consts::LN_10 / 10.0)).exp() * self.draw_gain();
            if power_mw >= self.floor_mw {
                powers.push((other.vehicle, power_mw));
            }
        });
        powers
    }

    fn link(&self, world: &World, from: [f64; 2], other: Neighbour) -> Link {
        let channel = &self.channel;
        let mobility = world.mobility();
        let is_round_a_corner = mobility.is_obstructed(from, other.position);
        if self.path_loss == PathLoss::Tr37885Urban {
            // This model has the buildings' loss in its law, so it asks only whether there is one.
            let is_in_sight = !is_round_a_corner
                && mobility
                    .buildings()
                    .is_none_or(|all| all.between(from, other.position, 1).walls == 0);
            return Link {
                mean_dbm: self.mean_dbm(other.distance_m, is_in_sight),
                is_in_sight,
            };
        }
        let mut link = Link {
            mean_dbm: self.mean_dbm(other.distance_m, true),
            is_in_sight: !is_round_a_corner,
        };
        if is_round_a_corner {
            link.mean_dbm -= channel.obstruction_db;
        }
        if let Some(buildings) = mobility.buildings() {
            let margin_db = link.mean_dbm - channel.ignore_below_dbm + FADING_MARGIN_DB;
            let enough_walls = (margin_db / channel.wall_db).ceil() as u32;
            let found = buildings.between(from, other.position, enough_walls.max(1));
            link.mean_dbm -=
                f64::from(found.walls) * channel.wall_db + found.inside_m * channel.inside_db_per_m;
            link.is_in_sight &= found.walls == 0;
        }
        link
    }

    fn mean_dbm(&self, distance_m: f64, is_in_sight: bool) -> f64 {
        let channel = &self.channel;
        let decades = || distance_m.max(1.0).ln() * std::f64::consts::LOG10_E;
        // TR 37.885, table 6.2.1-1.
        let tr37885 = |constant: f64, by_distance: f64, by_frequency: f64| {
            constant + by_distance * decades() + by_frequency * CARRIER_GHZ.log10()
        };
        let loss_db = match self.path_loss {
            PathLoss::LogDistance => {
                channel.reference_loss_db + 10.0 * channel.exponent * decades()
            }
            PathLoss::WinnerB1 => winner_b1_db(distance_m, channel.antenna_height_m),
            PathLoss::Tr37885Highway => tr37885(32.4, 20.0, 20.0),
            PathLoss::Tr37885Urban if is_in_sight => tr37885(38.77, 16.7, 18.2),
            PathLoss::Tr37885Urban => tr37885(36.85, 30.0, 18.9),
        };
        channel.tx_power_dbm + 2.0 * channel.antenna_gain_db - loss_db
    }

    fn draw_gain(&mut self) -> f64 {
        match self.fading {
            Fading::None => 1.0,
            Fading::Nakagami => {
                gamma(&mut self.random, self.channel.nakagami_m) / self.channel.nakagami_m
            }
            Fading::LogNormal => linear(self.channel.shadowing_db * self.random.normal()),
        }
    }
}

/// WINNER+ B1 with line of sight and an environment height of zero.
fn winner_b1_db(distance_m: f64, height_m: f64) -> f64 {
    let decades = distance_m.max(3.0).log10();
    let breakpoint_m = 4.0 * height_m * height_m * CARRIER_GHZ * 1e9 / LIGHT_M_PER_S;
    let loss = if distance_m < breakpoint_m {
        22.7 * decades + 27.0 + 20.0 * CARRIER_GHZ.log10()
    } else {
        40.0 * decades + 7.56 - 2.0 * 17.3 * height_m.log10() + 2.7 * CARRIER_GHZ.log10()
    };
    let free_space = 20.0 * decades + 46.4 + 20.0 * (CARRIER_GHZ / 5.0).log10();
    loss.max(free_space)
}

/// A gamma variate of scale 1: the power of a Nakagami-m amplitude, times m.
fn gamma(random: &mut Random, shape: f64) -> f64 {
    if shape <= 8.0 && f64::from(shape as u8) == shape {
        let product: f64 = (0..shape as u8).map(|_| 1.0 - random.unit()).product();
        return -product.ln();
    }
    if shape < 1.0 {
        return gamma(random, shape + 1.0) * (1.0 - random.unit()).powf(1.0 / shape);
    }
    // Marsaglia and Tsang's rejection method.
    let d = shape - 1.0 / 3.0;
    loop {
        let x = random.normal();
        let v = (1.0 + x / (9.0 * d).sqrt()).powi(3);
        if v > 0.0 && (1.0 - random.unit()).ln() < 0.5 * x * x + d - d * v + d * v.ln() {
            return d * v;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::tests::{parked, parked_among};

    #[test]
    fn fading_follows_the_closed_form() {
        let world = parked(&[[0.0, 0.0], [300.0, 0.0]]);
        let mut propagation = Propagation::new(&Scenario::default(), 1);
        let strong = (0..20_000)
            .flat_map(|_| propagation.spread(&world, 0))
            .filter(|&(_, power)| power >= linear(-85.0));
        // The upper tail of a gamma distribution of shape 3.
        let x = 3.0 * linear(-85.0 - (23.0 - 47.86 - 23.0 * 300f64.log10()));
        let expected = (-x).exp() * (1.0 + x + x * x / 2.0);
        assert!((strong.count() as f64 / 20_000.0 - expected).abs() < 0.01);
    }

    #[test]
    fn a_building_costs_its_walls_or_the_law_without_line_of_sight() {
        let house = vec![[40.0, -5.0], [60.0, -5.0], [60.0, 5.0], [40.0, 5.0]];
        let world = parked_among(&[[0.0, 0.0], [100.0, 0.0], [0.0, 100.0]], vec![house]);
        let losses_db = |path_loss| {
            let mut scenario = Scenario::default();
            scenario.channel.path_loss = Some(path_loss);
            scenario.channel.fading = Some(Fading::None);
            scenario.channel.lasting_shadowing_db = Some(0.0);
            let mut powers = Propagation::new(&scenario, 1).spread(&world, 0);
            powers.sort_by_key(|&(vehicle, _)| vehicle);
            [0, 1].map(|index| (10.0 * (23.0 - 10.0 * powers[index].1.log10())).round() / 10.0)
        };
        // Two walls of 9 dB, and 20 m at 0.4 dB.
        assert_eq!(losses_db(PathLoss::LogDistance), [119.9, 93.9]);
        assert_eq!(losses_db(PathLoss::Tr37885Highway), [113.8, 87.8]);
        assert_eq!(losses_db(PathLoss::Tr37885Urban), [111.4, 86.2]);
    }

    #[test]
    fn gamma_variates_have_the_right_mean_and_variance() {
        let mut random = Random::new(1, "test");
        for shape in [0.5, 1.0, 1.5, 3.0, 20.0] {
            let draws: Vec<_> = (0..40_000).map(|_| gamma(&mut random, shape)).collect();
            let mean = draws.iter().sum::<f64>() / 40_000.0;
            let variance = draws.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 40_000.0;
            assert!((mean / shape - 1.0).abs() < 0.03, "{shape}: {mean}");
            assert!((variance / shape - 1.0).abs() < 0.07, "{shape}: {variance}");
        }
    }
}
