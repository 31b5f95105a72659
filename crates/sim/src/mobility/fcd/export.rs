//! The timesteps and vehicles of an export, whichever form it has.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use postroad_files::FileError;

use crate::mobility::bounds::{MOST_VEHICLES, Room};
use crate::mobility::coordinates::{self, LARGEST_COORDINATE};
use crate::mobility::recording::{IMPOSSIBLE_SPEED_MPS, Recording, Sample, Track};
use crate::mobility::trace::{count_vehicles, parse_time, quoted, short_name};
use crate::scenario::{Scenario, TraceUnits};

pub const NOT_UTF_8: &str = "has bytes that are not UTF-8; save the file as UTF-8";
const LONGEST_ID_BYTES: usize = 1000;

/// A vehicle's attributes in one timestep.
pub struct Vehicle<'a> {
    pub id: Option<&'a str>,
    pub x: Option<&'a str>,
    pub y: Option<&'a str>,
    pub speed: Option<&'a str>,
    pub angle: Option<&'a str>,
}

#[derive(Default)]
pub struct Export {
    wanted_s: f64,
    wanted_vehicles: usize,
    /// On SUMO's clock.
    wanted_from_s: Option<f64>,
    units: Option<TraceUnits>,
    /// Whether SUMO's opening comment lists its settings, and `fcd-output.geo` is not among them.
    pub declares_metres: bool,
    /// The times of the timestep being read and of the one before.
    time_s: Option<f64>,
    previous_s: Option<f64>,
    step_s: Option<f64>,
    /// When the first vehicle appears: the simulation's zero.
    start_s: Option<f64>,
    numbers: HashMap<String, usize>,
    tracks: Vec<Track>,
    /// Hashes of the ids of vehicles that enter after the simulated time.
    too_late: HashSet<u64>,
    /// Since the last vehicle in the simulated time.
    idle_bytes: usize,
}

impl Export {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            wanted_s: scenario.warm_up_s() + scenario.duration,
            wanted_vehicles: scenario.vehicles.unwrap_or(usize::MAX),
            wanted_from_s: scenario.road.trace_start_s,
            units: Some(scenario.road.trace_units),
            ..Self::default()
        }
    }

    /// Counts the bytes just read, and says whether so many have passed without a vehicle that reading should end.
    pub fn has_read_enough(
        &mut self,
        bytes: usize,
        most_idle_bytes: usize,
        line: u64,
        notes: &mut Vec<String>,
    ) -> Result<bool, String> {
        self.idle_bytes += bytes;
        if self.idle_bytes <= most_idle_bytes {
            return Ok(false);
        }
        if !self.is_past_the_end() {
            let mib = most_idle_bytes >> 20;
            return Err(format!(
                "no vehicle in the last {mib} MiB; export the vehicles alone"
            ));
        }
        notes.push(format!("The trace goes on long after the simulated time, and was checked only up to line {line}."));
        Ok(true)
    }

    pub fn timestep(&mut self, time: &str) -> Result<(), String> {
        self.advance(seconds(time)?)
    }

    /// In CSV each row repeats its timestep's time, and a timestep without vehicles may have no row.
    pub fn row_at(&mut self, time: &str) -> Result<(), String> {
        let time_s = seconds(time)?;
        if self.time_s == Some(time_s) {
            return Ok(());
        }
        if let Some((before_s, step_s)) = self.time_s.zip(self.step_s)
            && time_s - before_s > 1.5 * step_s
        {
            self.advance(time_s - step_s)?;
        }
        self.advance(time_s)
    }

    fn advance(&mut self, time_s: f64) -> Result<(), String> {
        if let Some(before_s) = self.time_s {
            let gap_s = time_s - before_s;
            if gap_s < 1e-6 {
                return Err(format!("the time {time_s} does not come after {before_s}"));
            }
            // Two thirds, so that neither rounding nor the filling of a gap shortens it.
            if self.step_s.is_none_or(|step_s| gap_s < step_s * 2.0 / 3.0) {
                self.step_s = Some(gap_s);
            }
        }
        self.previous_s = self.time_s.replace(time_s);
        Ok(())
    }

    /// What was taken for vehicles so far was something else.
    pub fn forget_vehicles(&mut self) {
        self.start_s = None;
        self.numbers.clear();
        self.tracks.clear();
        self.too_late.clear();
    }

    /// One timestep beyond the end is kept, for vehicles to move towards.
    fn is_past_the_end(&self) -> bool {
        let times_s = self.previous_s.zip(self.start_s);
        times_s.is_some_and(|(previous_s, start_s)| previous_s - start_s >= self.wanted_s)
    }

    pub fn vehicle(&mut self, vehicle: Vehicle<'_>, room: &mut Room) -> Result<(), String> {
        let missing = |name| format!("the vehicle has no {name}; export at least id, x and y");
        let id = vehicle.id.ok_or_else(|| missing("id"))?;
        let x = number("x", vehicle.x, LARGEST_COORDINATE)?.ok_or_else(|| missing("x"))?;
        let y = number("y", vehicle.y, LARGEST_COORDINATE)?.ok_or_else(|| missing("y"))?;
        let speed_mps =
            number("speed", vehicle.speed, IMPOSSIBLE_SPEED_MPS)?.map(|speed| speed.abs() as f32);
        let heading_degrees = number("angle", vehicle.angle, 720.0)?.map(|angle| angle as f32);

        let now_s = self.time_s.unwrap_or(0.0);
        if self
            .wanted_from_s
            .is_some_and(|from_s| now_s < from_s - 1e-6)
        {
            self.idle_bytes = 0;
            return Ok(());
        }
        let start_s = *self.start_s.get_or_insert(now_s);
        let previous_s = self.previous_s.map(|time_s| time_s - start_s);
        let time_s = now_s - start_s;
        let is_past_the_end = self.is_past_the_end();
        if !is_past_the_end {
            self.idle_bytes = 0;
        }
        let track = match self.numbers.get(id) {
            Some(_) if is_past_the_end => return Ok(()),
            Some(&number) => &mut self.tracks[number],
            None if self.tracks.len() >= self.wanted_vehicles => return Ok(()),
            None if time_s >= self.wanted_s => {
                if self.too_late.len() < MOST_VEHICLES {
                    self.too_late
                        .insert(std::hash::BuildHasher::hash_one(self.numbers.hasher(), id));
                }
                return Ok(());
            }
            None => {
                check_id(id)?;
                let number = self.tracks.len();
                self.numbers.insert(id.to_owned(), number);
                self.tracks.push(Track::new());
                &mut self.tracks[number]
            }
        };
        let last_s = track.last().map(|sample| sample.time_s);
        if last_s == Some(time_s) {
            return Err(format!("vehicle {} is in this timestep twice", quoted(id)));
        }
        let sample = Sample {
            time_s,
            x,
            y,
            speed_mps,
            heading_degrees,
            enters: last_s != previous_s,
        };
        room.push(track, sample)
    }

    pub fn finish(
        mut self,
        path: &Path,
        room: Room,
        notes: &mut Vec<String>,
    ) -> Result<Recording, FileError> {
        room.finish()
            .map_err(|problem| FileError::new(path, problem))?;
        let Some(start_s) = self.start_s else {
            let from = self
                .wanted_from_s
                .map(|from_s| format!(" from its time {from_s} s on"));
            return Err(FileError::new(
                path,
                format!("this export has no vehicles{}", from.unwrap_or_default()),
            ));
        };
        let on_the_globe = self
            .tracks
            .iter()
            .flatten()
            .all(coordinates::is_on_the_globe);
        let in_degrees = match self.units {
            Some(TraceUnits::Degrees) if !on_the_globe => {
                return Err(FileError::new(
                    path,
                    "x and y are too large for degrees; set the trace's units to metres",
                ));
            }
            Some(TraceUnits::Degrees) => true,
            Some(TraceUnits::Metres) => false,
            // Asked for degrees, SUMO still writes metres if its network has no projection.
            _ => {
                on_the_globe
                    && !self.declares_metres
                    && coordinates::look_like_degrees(&self.tracks) == Some(true)
            }
        };
        let (origin, reading) = match in_degrees {
            true => (
                coordinates::project(&mut self.tracks),
                "longitude and latitude in degrees",
            ),
            false => (None, "metres"),
        };
        let step_s = self
            .step_s
            .map_or(1.0, |step_s| (step_s * 1e6).round() / 1e6);
        notes.push(format!(
            "Read {} as a SUMO export: {}, x and y as {reading}, a step of {step_s} s, from its time {start_s} s on.",
            short_name(path),
            count_vehicles(self.tracks.len()),
        ));
        let recording = Recording::new(self.tracks, step_s, origin).starting_at(start_s);
        notes.extend(recording.note_on_late_entries(0.0, self.wanted_s, self.too_late.len()));
        Ok(recording)
    }
}

/// Two ids that differ only in bytes that are not UTF-8 have become the same text, and would be one vehicle.
pub fn check_id(id: &str) -> Result<(), String> {
    if id.contains(char::REPLACEMENT_CHARACTER) {
        return Err(format!("the id {} {NOT_UTF_8}", quoted(id)));
    }
    match id.len() {
        ..=LONGEST_ID_BYTES => Ok(()),
        _ => Err(format!(
            "the vehicle's id is longer than {LONGEST_ID_BYTES} bytes"
        )),
    }
}

fn seconds(time: &str) -> Result<f64, String> {
    parse_time(time).ok_or_else(|| format!("the time {} is not a number of seconds", quoted(time)))
}

fn number(name: &str, text: Option<&str>, largest: f64) -> Result<Option<f64>, String> {
    let Some(text) = text else { return Ok(None) };
    match text.trim().parse::<f64>() {
        Ok(value) if value.abs() <= largest => Ok(Some(value)),
        _ => Err(format!(
            "{name} is {}, but must be a number from -{largest} to {largest}",
            quoted(text)
        )),
    }
}
