//! Where the vehicles are: built-in layouts and recorded traces.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::scenario::Scenario;

/// The movement of all vehicles in one run.
pub trait Mobility: Send + Sync {
    /// How many vehicles ever appear. They are numbered from 0.
    fn vehicles(&self) -> usize;

    /// A vehicle's state `time_s` after the start (warm-up included), or `None` while it is not on
    /// the road. Asked for every vehicle twenty times a simulated second.
    fn state(&self, vehicle: usize, time_s: f64) -> Option<VehicleState>;

    /// When the recording ends, if this is one.
    fn end_s(&self) -> Option<f64> {
        None
    }

    /// Latitude and longitude, in degrees, of x = y = 0.
    fn origin_degrees(&self) -> (f64, f64) {
        (48.0, 11.0)
    }

    /// Whether a building stands between two points (x, y).
    fn is_obstructed(&self, _from_m: [f64; 2], _to_m: [f64; 2]) -> bool {
        false
    }

    /// The roads, for drawing only.
    fn roads(&self) -> Vec<RoadSegment> {
        Vec::new()
    }
}

/// Position and motion on a plane: x points east and y north.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct VehicleState {
    pub x_m: f64,
    pub y_m: f64,
    pub speed_mps: f64,
    /// Clockwise from north.
    pub heading_degrees: f64,
}

/// A straight stretch of road.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RoadSegment {
    pub from_m: [f64; 2],
    pub to_m: [f64; 2],
    pub width_m: f64,
}

/// What a scenario's movement comes from. A trace is read once, for all suites and runs.
pub struct Source {}

/// A trace could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MobilityError {}

impl Source {
    /// Reads `scenario.trace`, if there is one.
    pub fn load(_scenario: &Scenario) -> Result<Self, MobilityError> {
        Ok(Self {})
    }

    /// The movement of one run. A capacity search varies `scenario.vehicles` between calls.
    pub fn for_run(&self, scenario: &Scenario, _seed: u64) -> Arc<dyn Mobility> {
        Arc::new(Line {
            vehicles: scenario.vehicle_count(),
            length_m: scenario.road.length_m,
        })
    }

    /// What the user should know about how the trace was read.
    pub fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

struct Line {
    vehicles: usize,
    length_m: f64,
}

impl Mobility for Line {
    fn vehicles(&self) -> usize {
        self.vehicles
    }

    fn state(&self, vehicle: usize, _time_s: f64) -> Option<VehicleState> {
        Some(VehicleState {
            x_m: (vehicle as f64 + 0.5) * self.length_m / self.vehicles as f64,
            ..VehicleState::default()
        })
    }
}
