//! The built-in roads. Positions are closed forms of time, so a long run stores nothing.

use std::f64::consts::PI;
use std::sync::Arc;

use super::city::City;
use super::{Mobility, RoadSegment, VehicleState};
use crate::random::Random;
use crate::scenario::{Layout, Road, RoadEnds, Scenario};

/// A car's length and a little room: the least spacing in a lane that is not overfull.
const CAR_ROOM_M: f64 = 7.0;
/// From the edge of a street to the buildings beside it.
pub(super) const PAVEMENT_M: f64 = 4.0;

pub(super) fn build(scenario: &Scenario, seed: u64) -> Arc<dyn Mobility> {
    let road = scenario.road.clone();
    let vehicles = scenario.vehicle_count();
    let standing = |road, arrival_interval_s| {
        Arc::new(Standing {
            road,
            vehicles,
            arrival_interval_s,
        })
    };
    match road.layout {
        Layout::Line => standing(road, 0.0),
        Layout::Bench => {
            let half_time_s = (scenario.warm_up_s() + scenario.duration) / 2.0;
            let interval_s = road
                .arrival_interval_s
                .unwrap_or(half_time_s / vehicles as f64);
            standing(road, interval_s)
        }
        Layout::City => Arc::new(City::new(road, vehicles, seed)),
        Layout::Highway | Layout::Junction | Layout::Platoon => {
            Arc::new(Traffic::new(road, vehicles, seed))
        }
    }
}

/// Vehicles at even distances, which appear one after another.
struct Standing {
    road: Road,
    vehicles: usize,
    arrival_interval_s: f64,
}

impl Mobility for Standing {
    fn vehicles(&self) -> usize {
        self.vehicles
    }

    fn state(&self, vehicle: usize, time_s: f64) -> Option<VehicleState> {
        (time_s.max(0.0) >= vehicle as f64 * self.arrival_interval_s).then(|| VehicleState {
            x_m: (vehicle as f64 + 0.5) * self.road.length_m / self.vehicles as f64,
            heading_degrees: 90.0,
            ..VehicleState::default()
        })
    }

    fn roads(&self) -> Vec<RoadSegment> {
        vec![RoadSegment {
            from_m: [0.0, 0.0],
            to_m: [self.road.length_m, 0.0],
            width_m: self.road.lane_width_m,
        }]
    }
}

/// Two-way traffic on one road, or on two that cross.
///
/// A lane and its opposite form a circuit, so that density stays constant and nobody jumps from one end to
/// the other. All in a circuit have the same speed, so nobody drives through the vehicle ahead.
struct Traffic {
    road: Road,
    circuits: Vec<Circuit>,
    /// Each vehicle's circuit, and how far along it the vehicle starts.
    starts: Vec<(usize, f64)>,
}

struct Circuit {
    /// From the road's centre line, which is also the radius of the turns at its ends.
    offset_m: f64,
    straight_m: f64,
    speed_mps: f64,
    runs_north: bool,
    /// Whether the two lanes are separate loops, without turns between them.
    wraps: bool,
}

impl Traffic {
    fn new(road: Road, vehicles: usize, seed: u64) -> Self {
        let road_count = if road.layout == Layout::Junction {
            2
        } else {
            1
        };
        let circuits: Vec<_> = (0..road.lanes * road_count)
            .map(|index| Circuit::new(&road, index / road_count, index % road_count == 1))
            .collect();
        let group_size = if road.layout == Layout::Platoon {
            road.platoon_size
        } else {
            1
        };
        let groups = vehicles.div_ceil(group_size);
        let mut random = Random::new(seed, "traffic");
        let phases: Vec<f64> = circuits.iter().map(|_| random.unit()).collect();

        // Groups are dealt to the circuits in turn. Each gets an equal slot, and a random place in it.
        let mut starts = Vec::with_capacity(vehicles);
        for group in 0..groups {
            let slot = group / circuits.len();
            let circuit = group % circuits.len();
            let length_m = circuits[circuit].length_m();
            let slot_m = length_m / (groups - circuit).div_ceil(circuits.len()) as f64;
            let gap_m = road.gap_m.min(slot_m / group_size as f64);
            let spare_m = (slot_m - gap_m * (group_size - 1) as f64 - CAR_ROOM_M).max(0.0);
            let last_m =
                phases[circuit] * length_m + slot as f64 * slot_m + random.unit() * spare_m;
            let members = group_size.min(vehicles - starts.len());
            starts.extend(
                (0..members)
                    .rev()
                    .map(|place| (circuit, last_m + place as f64 * gap_m)),
            );
        }
        Self {
            road,
            circuits,
            starts,
        }
    }

    fn width_m(&self) -> f64 {
        2.0 * self.road.lanes as f64 * self.road.lane_width_m
    }
}

impl Circuit {
    /// Lane 0 is next to the centre line, and the fastest.
    fn new(road: &Road, lane: usize, runs_north: bool) -> Self {
        let haste = match road.lanes {
            1 => 0.0,
            lanes => 1.0 - 2.0 * lane as f64 / (lanes - 1) as f64,
        };
        let offset_m = (lane as f64 + 0.5) * road.lane_width_m;
        let wraps = road.ends == RoadEnds::Wrap;
        let turns_m = if wraps { 0.0 } else { 2.0 * offset_m };
        Self {
            offset_m,
            wraps,
            straight_m: (road.length_m - turns_m).max(0.0),
            speed_mps: (road.speed_kmh + haste * road.speed_spread_kmh).max(0.0) / 3.6,
            runs_north,
        }
    }

    fn length_m(&self) -> f64 {
        let turn_m = if self.wraps { 0.0 } else { PI * self.offset_m };
        2.0 * (self.straight_m + turn_m)
    }

    /// x and y from the road's middle, and the heading. Traffic keeps to the right.
    fn place(&self, start_m: f64, time_s: f64) -> (f64, f64, f64) {
        let half_m = self.length_m() / 2.0;
        let driven_m = start_m + self.speed_mps * time_s;
        let driven_m = match self.wraps {
            true => driven_m.rem_euclid(half_m) + (start_m / half_m).floor() % 2.0 * half_m,
            false => driven_m.rem_euclid(self.length_m()),
        };
        let (along_m, sign, base) = match driven_m < half_m {
            true => (driven_m, 1.0, 90.0),
            false => (driven_m - half_m, -1.0, 270.0),
        };
        let turned = (along_m - self.straight_m).max(0.0) / self.offset_m;
        let (sine, cosine) = libm::sincos(turned);
        let x =
            sign * (along_m.min(self.straight_m) - self.straight_m / 2.0 + self.offset_m * sine);
        let y = -sign * self.offset_m * cosine;
        let heading = base - turned.to_degrees();
        if self.runs_north {
            (-y, x, heading - 90.0)
        } else {
            (x, y, heading)
        }
    }
}

impl Mobility for Traffic {
    fn vehicles(&self) -> usize {
        self.starts.len()
    }

    fn state(&self, vehicle: usize, time_s: f64) -> Option<VehicleState> {
        let (circuit, start_m) = self.starts[vehicle];
        let circuit = &self.circuits[circuit];
        let (x, y, heading) = circuit.place(start_m, time_s);
        Some(VehicleState {
            x_m: x + self.road.length_m / 2.0,
            y_m: y,
            speed_mps: circuit.speed_mps,
            heading_degrees: heading.rem_euclid(360.0),
        })
    }

    /// A building fills each corner of a junction.
    fn is_obstructed(&self, from_m: [f64; 2], to_m: [f64; 2]) -> bool {
        if self.road.layout != Layout::Junction {
            return false;
        }
        let middle_m = self.road.length_m / 2.0;
        let clear_m = self.width_m() / 2.0 + PAVEMENT_M;
        [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)]
            .into_iter()
            .any(|(east, north)| {
                let beyond_x = |point: [f64; 2]| east * (point[0] - middle_m) - clear_m;
                let beyond_y = |point: [f64; 2]| north * point[1] - clear_m;
                let x = positive_part(beyond_x(from_m), beyond_x(to_m));
                let y = positive_part(beyond_y(from_m), beyond_y(to_m));
                x.0.max(y.0) < x.1.min(y.1)
            })
    }

    fn roads(&self) -> Vec<RoadSegment> {
        let half_m = self.road.length_m / 2.0;
        let width_m = self.width_m();
        let mut roads = vec![RoadSegment {
            from_m: [0.0, 0.0],
            to_m: [self.road.length_m, 0.0],
            width_m,
        }];
        if self.road.layout == Layout::Junction {
            roads.push(RoadSegment {
                from_m: [half_m, -half_m],
                to_m: [half_m, half_m],
                width_m,
            });
        }
        roads
    }
}

/// The part of 0..1 in which a value that goes linearly from `start` to `end` is positive.
fn positive_part(start: f64, end: f64) -> (f64, f64) {
    match (start > 0.0, end > 0.0) {
        (true, true) => (0.0, 1.0),
        (true, false) => (0.0, start / (start - end)),
        (false, true) => (start / (start - end), 1.0),
        (false, false) => (0.0, 0.0),
    }
}
