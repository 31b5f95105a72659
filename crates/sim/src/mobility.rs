//! Where the vehicles are: built-in layouts and recorded traces.

mod bounds;
mod buildings;
mod city;
mod coordinates;
mod fcd;
mod layouts;
mod recording;
mod scene;
mod table;
#[cfg(test)]
mod tests;
mod town_files;
mod trace;
mod v2verifier;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use postroad_files::FileError;
use serde::{Deserialize, Serialize};

use crate::control::is_set;
use crate::error::Error;
use crate::scenario::{Scenario, Traffic};
use crate::traffic::Sample;
pub(crate) use buildings::bounding_box;
pub use buildings::{Buildings, Crossing, Outline};
use recording::Recording;
use scene::Scene;
pub(crate) use trace::tables_in;

/// Messages need a latitude and longitude even where the road has none.
const DEFAULT_ORIGIN_DEGREES: (f64, f64) = (48.0, 11.0);

/// The movement of all vehicles in one run.
pub trait Mobility: Send + Sync {
    /// How many vehicles ever appear. They are numbered from 0.
    fn vehicles(&self) -> usize;

    /// A vehicle's state `time_s` after the start (warm-up included), or `None` while it is not on
    /// the road. Asked twenty times a simulated second.
    fn state(&self, vehicle: usize, time_s: f64) -> Option<VehicleState>;

    /// The times before and after which a vehicle is never on the road. A run asks for its state only
    /// between them, so that its cost follows the vehicles present and not all that ever appear.
    fn span_s(&self, _vehicle: usize) -> [f64; 2] {
        [0.0, f64::INFINITY]
    }

    /// The time on a trace's own clock that is zero here. A reader that has left out what comes before
    /// `road.trace_start_s` gives at least that.
    fn clock_start_s(&self) -> f64 {
        0.0
    }

    /// When the recording ends, if this is one.
    fn end_s(&self) -> Option<f64> {
        None
    }

    /// Latitude and longitude, in degrees, of x = y = 0, if the movement comes from a trace in degrees.
    fn true_origin_degrees(&self) -> Option<(f64, f64)> {
        None
    }

    /// The latitude and longitude that messages give for x = y = 0.
    fn origin_degrees(&self) -> (f64, f64) {
        self.true_origin_degrees().unwrap_or(DEFAULT_ORIGIN_DEGREES)
    }

    /// How many of the last vehicles are roadside units.
    fn roadside_units(&self) -> usize {
        0
    }

    /// The buildings whose outlines are known.
    fn buildings(&self) -> Option<&Buildings> {
        None
    }

    /// Whether one of a junction's corners stands between two points (x, y).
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

/// What a scenario takes from files. Each is read once, for all suites and runs.
pub struct Source {
    recording: Option<Arc<Recording>>,
    buildings: Option<Arc<Buildings>>,
    streets: Option<Arc<[RoadSegment]>>,
    /// Of `traffic`, if that is a capture.
    pub(crate) sample: Option<Sample>,
    notes: Vec<String>,
}

/// A trace, or another file that a scenario names, could not be read.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct MobilityError(#[from] pub FileError);

impl Source {
    /// Reads the trace, the buildings, the streets and the capture, as far as the scenario has them.
    pub fn load(scenario: &Scenario) -> Result<Self, MobilityError> {
        Self::read(scenario, None)
    }

    /// The same, but it stops soon after `cancel` is set.
    pub(crate) fn load_unless(
        scenario: &Scenario,
        cancel: Option<&AtomicBool>,
    ) -> Result<Self, Error> {
        let source = Self::read(scenario, cancel);
        match is_set(cancel) {
            true => Err(Error::Cancelled),
            false => Ok(source?),
        }
    }

    /// Whether both scenarios keep the same part of the same files.
    pub(crate) fn is_same(one: &Scenario, other: &Scenario) -> bool {
        let part =
            |scenario: &Scenario| (scenario.vehicles, scenario.warm_up_s() + scenario.duration);
        let files = |scenario: &Scenario| {
            let mut scenario = scenario.clone();
            let paths = scenario.files_mut().map(|(key, path)| (key, path.clone()));
            paths.collect::<Vec<_>>()
        };
        files(one) == files(other) && part(one) == part(other) && one.road == other.road
    }

    /// The memory that the files take.
    pub(crate) fn bytes(&self) -> usize {
        let trace = self.recording.as_ref().map_or(0, |trace| trace.bytes());
        trace + self.buildings.as_ref().map_or(0, |all| all.bytes())
    }

    fn read(scenario: &Scenario, cancel: Option<&AtomicBool>) -> Result<Self, MobilityError> {
        let mut notes = Vec::new();
        let recording = match &scenario.trace {
            Some(path) => Some(Arc::new(trace::read(path, scenario, cancel, &mut notes)?)),
            None => None,
        };
        let mut source = Self {
            recording,
            buildings: None,
            streets: None,
            sample: None,
            notes,
        };
        let traffic = source.for_run(scenario, scenario.seed);
        if let Some(path) = &scenario.buildings {
            let buildings = town_files::buildings(path, &*traffic, cancel, &mut source.notes)?;
            source.buildings = Some(Arc::new(buildings));
        }
        if let Some(path) = &scenario.net {
            source.streets = Some(town_files::streets(path, &*traffic, cancel)?.into());
        }
        if let Traffic::Capture(path) = &scenario.traffic {
            source.sample = Some(Sample::read(path, cancel, &mut source.notes)?);
        }
        Ok(source)
    }

    /// The movement of one run. A capacity search varies `scenario.vehicles` between calls.
    pub fn for_run(&self, scenario: &Scenario, seed: u64) -> Arc<dyn Mobility> {
        self.with_lead_in(scenario, seed, 0.0)
    }

    /// The same, begun so many seconds early. Only a built-in road has a past.
    pub(crate) fn with_lead_in(
        &self,
        scenario: &Scenario,
        seed: u64,
        lead_in_s: f64,
    ) -> Arc<dyn Mobility> {
        let mut scene = match &self.recording {
            Some(recording) => {
                let start_s = scenario.road.trace_start_s.unwrap_or(0.0);
                Scene::new(
                    recording.clone(),
                    (start_s - recording.clock_start_s()).max(0.0),
                )
            }
            None => Scene::new(layouts::build(scenario, seed), -lead_in_s),
        };
        scene.buildings.clone_from(&self.buildings);
        scene.streets.clone_from(&self.streets);
        scene.place_roadside_units(scenario.messages.roadside_units);
        Arc::new(scene)
    }

    /// What the user should know about how the files were read.
    pub fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}
