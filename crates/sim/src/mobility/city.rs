//! A square grid of streets with a building on each block. Each vehicle drives round some blocks, again and again.

use super::layouts::PAVEMENT_M;
use super::{Buildings, Mobility, RoadSegment, VehicleState};
use crate::random::Random;
use crate::scenario::Road;

pub(super) struct City {
    road: Road,
    buildings: Buildings,
    tours: Vec<Tour>,
}

/// A rectangle of lanes.
struct Tour {
    /// In the order in which they are passed.
    corners: [[f64; 2]; 4],
    length_m: f64,
    start_m: f64,
    speed_mps: f64,
}

impl City {
    pub(super) fn new(road: Road, vehicles: usize, seed: u64) -> Self {
        let blocks = road.blocks();
        let block_m = road.length_m / blocks as f64;
        let clear_m = (road.lanes as f64 * road.lane_width_m + PAVEMENT_M).min(block_m / 2.0);
        let building = |number: usize| {
            let [[west, east], [south, north]] = [number % blocks, number / blocks]
                .map(|index| index as f64 * block_m)
                .map(|street_m| [street_m + clear_m, street_m + block_m - clear_m]);
            vec![[west, south], [east, south], [east, north], [west, north]]
        };
        let mut random = Random::new(seed, "traffic");
        Self {
            buildings: Buildings::new((0..blocks * blocks).map(building).collect()),
            tours: (0..vehicles)
                .map(|_| Tour::new(&road, block_m, &mut random))
                .collect(),
            road,
        }
    }
}

impl Tour {
    fn new(road: &Road, block_m: f64, random: &mut Random) -> Self {
        let is_clockwise = random.unit() < 0.5;
        let lane_m = (random.below(road.lanes as u64) as f64 + 0.5) * road.lane_width_m;
        // Traffic keeps to the right, which is the inside of a clockwise tour.
        let inward_m = lane_m.min(block_m / 4.0) * if is_clockwise { 1.0 } else { -1.0 };
        let streets = road.blocks() as u64 + 1;
        let [[west, east], [south, north]] = [(); 2].map(|()| {
            let one = random.below(streets);
            let other = (one + 1 + random.below(streets - 1)) % streets;
            [
                one.min(other) as f64 * block_m + inward_m,
                one.max(other) as f64 * block_m - inward_m,
            ]
        });
        let mut corners = [[west, south], [east, south], [east, north], [west, north]];
        if is_clockwise {
            corners.reverse();
        }
        let length_m = 2.0 * (east - west + north - south);
        let speed_kmh = road.speed_kmh + (2.0 * random.unit() - 1.0) * road.speed_spread_kmh;
        Self {
            corners,
            length_m,
            start_m: random.unit() * length_m,
            speed_mps: speed_kmh.max(0.0) / 3.6,
        }
    }
}

impl Mobility for City {
    fn vehicles(&self) -> usize {
        self.tours.len()
    }

    fn state(&self, vehicle: usize, time_s: f64) -> Option<VehicleState> {
        let tour = &self.tours[vehicle];
        let mut along_m = (tour.start_m + tour.speed_mps * time_s).rem_euclid(tour.length_m);
        let mut side = 0;
        loop {
            let (from, to) = (tour.corners[side], tour.corners[(side + 1) % 4]);
            let [east_m, north_m] = [to[0] - from[0], to[1] - from[1]];
            let side_m = east_m.abs() + north_m.abs();
            if along_m <= side_m || side == 3 {
                return Some(VehicleState {
                    x_m: from[0] + east_m * along_m / side_m,
                    y_m: from[1] + north_m * along_m / side_m,
                    speed_mps: tour.speed_mps,
                    heading_degrees: libm::atan2(east_m, north_m).to_degrees().rem_euclid(360.0),
                });
            }
            along_m -= side_m;
            side += 1;
        }
    }

    fn buildings(&self) -> Option<&Buildings> {
        Some(&self.buildings)
    }

    fn roads(&self) -> Vec<RoadSegment> {
        let road = &self.road;
        let blocks = self.road.blocks();
        let street = |from_m, to_m| RoadSegment {
            from_m,
            to_m,
            width_m: 2.0 * road.lanes as f64 * road.lane_width_m,
        };
        let both_ways = |index: usize| {
            let at_m = road.length_m * index as f64 / blocks as f64;
            [
                street([0.0, at_m], [road.length_m, at_m]),
                street([at_m, 0.0], [at_m, road.length_m]),
            ]
        };
        (0..=blocks).flat_map(both_ways).collect()
    }
}
