//! A road or a trace as one run sees it: from some time on, with roadside units, buildings and streets.

use std::sync::Arc;

use super::{Buildings, Mobility, RoadSegment, VehicleState};

/// From the edge of a road to a roadside unit.
const VERGE_M: f64 = 2.0;

pub(super) struct Scene {
    traffic: Arc<dyn Mobility>,
    /// The traffic's time at the start of the run.
    start_s: f64,
    /// The numbers that the traffic has for the vehicles that have not left by then.
    vehicles: Vec<usize>,
    roadside_units: Vec<[f64; 2]>,
    /// These two replace the traffic's own.
    pub buildings: Option<Arc<Buildings>>,
    pub streets: Option<Arc<[RoadSegment]>>,
}

impl Scene {
    pub(super) fn new(traffic: Arc<dyn Mobility>, start_s: f64) -> Self {
        let stays = |&vehicle: &usize| start_s <= 0.0 || traffic.span_s(vehicle)[1] > start_s;
        Self {
            vehicles: (0..traffic.vehicles()).filter(stays).collect(),
            traffic,
            start_s,
            roadside_units: Vec::new(),
            buildings: None,
            streets: None,
        }
    }

    /// At even distances beside a built-in road. In a trace, at places where vehicles drive.
    pub(super) fn place_roadside_units(&mut self, count: usize) {
        let roads = self.traffic.roads();
        let places = (0..count).filter_map(|unit| {
            let share = (unit as f64 + 0.5) / count as f64;
            match roads.is_empty() {
                true => self.on_a_journey(share),
                false => Some(beside(&roads, share)),
            }
        });
        self.roadside_units = places.collect();
    }

    /// Where the vehicle that is `share` of the way through the list is, about half-way through its journey.
    fn on_a_journey(&self, share: f64) -> Option<[f64; 2]> {
        let first = (share * self.vehicles.len() as f64) as usize;
        let (earlier, later) = self.vehicles.split_at(first);
        later.iter().chain(earlier).find_map(|&vehicle| {
            let [from_s, to_s] = self.traffic.span_s(vehicle);
            let middle_s = (from_s + to_s.min(self.traffic.end_s()?)) / 2.0;
            let state = (self.traffic.state(vehicle, middle_s))
                .or_else(|| self.traffic.state(vehicle, from_s))?;
            Some([state.x_m, state.y_m])
        })
    }
}

/// The point beside the roads at `share` of their length, which is the same for each.
fn beside(roads: &[RoadSegment], share: f64) -> [f64; 2] {
    let place = share * roads.len() as f64;
    let road = roads[place as usize];
    let [east, north] = [0, 1].map(|axis| road.to_m[axis] - road.from_m[axis]);
    let aside = (road.width_m / 2.0 + VERGE_M) / east.hypot(north);
    [
        road.from_m[0] + place.fract() * east + aside * north,
        road.from_m[1] + place.fract() * north - aside * east,
    ]
}

impl Mobility for Scene {
    fn vehicles(&self) -> usize {
        self.vehicles.len() + self.roadside_units.len()
    }

    fn state(&self, vehicle: usize, time_s: f64) -> Option<VehicleState> {
        if let Some(&number) = self.vehicles.get(vehicle) {
            return self.traffic.state(number, time_s + self.start_s);
        }
        let [x_m, y_m] = self.roadside_units[vehicle - self.vehicles.len()];
        Some(VehicleState {
            x_m,
            y_m,
            ..VehicleState::default()
        })
    }

    fn span_s(&self, vehicle: usize) -> [f64; 2] {
        match self.vehicles.get(vehicle) {
            Some(&number) if self.start_s >= 0.0 => {
                let span = self.traffic.span_s(number);
                span.map(|time_s| (time_s - self.start_s).max(0.0))
            }
            _ => [0.0, f64::INFINITY],
        }
    }

    fn end_s(&self) -> Option<f64> {
        Some((self.traffic.end_s()? - self.start_s).max(0.0))
    }

    fn true_origin_degrees(&self) -> Option<(f64, f64)> {
        self.traffic.true_origin_degrees()
    }

    fn roadside_units(&self) -> usize {
        self.roadside_units.len()
    }

    fn buildings(&self) -> Option<&Buildings> {
        self.buildings.as_deref().or(self.traffic.buildings())
    }

    fn is_obstructed(&self, from_m: [f64; 2], to_m: [f64; 2]) -> bool {
        self.traffic.is_obstructed(from_m, to_m)
    }

    fn roads(&self) -> Vec<RoadSegment> {
        match &self.streets {
            Some(streets) => streets.to_vec(),
            None => self.traffic.roads(),
        }
    }
}
