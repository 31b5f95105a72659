//! SUMO's floating car data (`--fcd-output`), streamed.
//!
//! Only the simulated time and vehicles are kept. What follows them is still checked, up to a limit, so that a
//! damaged file is refused whatever the duration.

use std::collections::HashMap;
use std::io::{self, BufRead};
use std::path::Path;

use postroad_files::FileError;
use quick_xml::events::{BytesStart, Event};

use super::DEFAULT_ORIGIN_DEGREES;
use super::bounds::{Counted, Room};
use super::coordinates::{self, LARGEST_COORDINATE};
use super::recording::{IMPOSSIBLE_SPEED_MPS, Recording, Sample, Track};
use super::trace::{count_vehicles, parse_time, quoted, short_name};
use crate::scenario::{Scenario, TraceUnits};

/// Reading ends after so many bytes without a vehicle in the simulated time: a few seconds' worth, so that a
/// short run on an export of gigabytes starts at once.
pub(super) const MOST_IDLE_BYTES: usize = 256 << 20;
/// The parser holds the names of the open elements.
const DEEPEST_NESTING: usize = 16;
const CUT_OFF: &str =
    "the file ends before </fcd-export>; was it cut off, or is SUMO still writing it?";

pub(super) fn read(
    path: &Path,
    input: impl BufRead,
    scenario: &Scenario,
    most_idle_bytes: usize,
    notes: &mut Vec<String>,
) -> Result<Recording, FileError> {
    let mut room = Room::new();
    let mut export = Export {
        wanted_s: scenario.warm_up_s() + scenario.duration,
        wanted_vehicles: scenario.vehicles.unwrap_or(usize::MAX),
        ..Export::default()
    };
    let mut reader = quick_xml::Reader::from_reader(Counted::new(input));
    let mut buffer = Vec::new();
    loop {
        let line = reader.get_ref().line;
        export.idle_bytes += reader.get_mut().next_item();
        if export.idle_bytes > most_idle_bytes {
            if export.is_past_the_end() {
                notes.push(format!("The trace goes on long after the simulated time, and was checked only up to line {line}."));
                break;
            }
            let problem = format!(
                "no vehicle in the last {} MiB; export the vehicles alone",
                most_idle_bytes >> 20
            );
            return Err(FileError::at_line(path, line, problem));
        }
        buffer.clear();
        let outcome = match reader.read_event_into(&mut buffer) {
            Ok(Event::Eof) if export.depth == 0 && export.has_root => break,
            Ok(event) => export.take(event, &mut room),
            Err(error) => Err(explain(error)),
        };
        outcome.map_err(|problem| FileError::at_line(path, line, problem))?;
    }
    room.finish()
        .map_err(|problem| FileError::new(path, problem))?;
    export.finish(path, scenario.road.trace_units, notes)
}

fn explain(error: quick_xml::Error) -> String {
    match error {
        quick_xml::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            CUT_OFF.into()
        }
        quick_xml::Error::Io(error) => format!("cannot read: {error}"),
        quick_xml::Error::Syntax(error) => format!("{error}; was the file cut off?"),
        other => format!("this is not well-formed XML: {other}"),
    }
}

#[derive(Default)]
struct Export {
    wanted_s: f64,
    wanted_vehicles: usize,
    depth: usize,
    has_root: bool,
    /// Whether SUMO's opening comment lists its settings, and `fcd-output.geo` is not among them.
    declares_metres: bool,
    /// The times of the timestep being read and of the one before.
    time_s: Option<f64>,
    previous_s: Option<f64>,
    in_timestep: bool,
    step_s: Option<f64>,
    /// When the first vehicle appears: the simulation's zero.
    start_s: Option<f64>,
    numbers: HashMap<String, usize>,
    tracks: Vec<Track>,
    /// Since the last vehicle in the simulated time.
    idle_bytes: usize,
}

impl Export {
    fn take(&mut self, event: Event, room: &mut Room) -> Result<(), String> {
        match event {
            Event::Start(tag) => {
                self.element(&tag, room)?;
                self.depth += 1;
            }
            Event::Empty(tag) => self.element(&tag, room)?,
            Event::End(_) => self.depth = self.depth.saturating_sub(1),
            Event::Comment(comment) if comment.contains("<fcd-output ") => {
                self.declares_metres = !comment.contains("<fcd-output.geo ");
            }
            Event::Eof => return Err(CUT_OFF.into()),
            _ => {}
        }
        Ok(())
    }

    fn element(&mut self, tag: &BytesStart, room: &mut Room) -> Result<(), String> {
        match (self.depth, tag.name().0) {
            (0, "fcd-export") => self.has_root = true,
            (0, other) => {
                return Err(format!(
                    "this is {}, not \"fcd-export\"; make a trace with `sumo --fcd-output FILE`",
                    quoted(other)
                ));
            }
            (1, "timestep") => self.timestep(tag)?,
            (2, "vehicle") if self.in_timestep => self.vehicle(tag, room)?,
            (_, "vehicle") => return Err("a vehicle stands outside a timestep".into()),
            (1, _) => self.in_timestep = false,
            (DEEPEST_NESTING.., _) => {
                return Err("elements are nested too deeply for a SUMO export".into());
            }
            // Persons and containers carry no station.
            _ => {}
        }
        Ok(())
    }

    fn timestep(&mut self, tag: &BytesStart) -> Result<(), String> {
        let [time] = attributes(tag, ["time"])?;
        let time = time.ok_or("the timestep has no time")?;
        let time_s = parse_time(&time)
            .ok_or_else(|| format!("the time {} is not a number of seconds", quoted(&time)))?;
        if let Some(before_s) = self.time_s {
            if time_s - before_s < 1e-6 {
                return Err(format!("the time {time_s} does not come after {before_s}"));
            }
            self.step_s.get_or_insert(time_s - before_s);
        }
        (self.previous_s, self.time_s, self.in_timestep) = (self.time_s, Some(time_s), true);
        Ok(())
    }

    /// One timestep beyond the end is kept, for vehicles to move towards.
    fn is_past_the_end(&self) -> bool {
        let times_s = self.previous_s.zip(self.start_s);
        times_s.is_some_and(|(previous_s, start_s)| previous_s - start_s >= self.wanted_s)
    }

    fn vehicle(&mut self, tag: &BytesStart, room: &mut Room) -> Result<(), String> {
        let [id, x, y, speed, angle] = attributes(tag, ["id", "x", "y", "speed", "angle"])?;
        let missing = |name| format!("the vehicle has no {name}; export at least id, x and y");
        let id = id.ok_or_else(|| missing("id"))?;
        let x = number("x", x, LARGEST_COORDINATE)?.ok_or_else(|| missing("x"))?;
        let y = number("y", y, LARGEST_COORDINATE)?.ok_or_else(|| missing("y"))?;
        let speed_mps =
            number("speed", speed, IMPOSSIBLE_SPEED_MPS)?.map(|speed| speed.abs() as f32);
        let heading_degrees = number("angle", angle, 720.0)?.map(|angle| angle as f32);

        let now_s = self.time_s.unwrap_or(0.0);
        let start_s = *self.start_s.get_or_insert(now_s);
        let previous_s = self.previous_s.map(|time_s| time_s - start_s);
        let time_s = now_s - start_s;
        if self.is_past_the_end() {
            return Ok(());
        }
        self.idle_bytes = 0;
        let track = match self.numbers.get(&*id) {
            Some(&number) => &mut self.tracks[number],
            None if self.tracks.len() >= self.wanted_vehicles || time_s >= self.wanted_s => {
                return Ok(());
            }
            None if id.len() > 1000 => {
                return Err("the vehicle's id is longer than 1000 bytes".into());
            }
            None => {
                let number = self.tracks.len();
                self.numbers.insert(id.to_string(), number);
                self.tracks.push(Track::new());
                &mut self.tracks[number]
            }
        };
        let last_s = track.last().map(|sample| sample.time_s);
        if last_s == Some(time_s) {
            return Err(format!("vehicle {} is in this timestep twice", quoted(&id)));
        }
        room.push(
            track,
            Sample {
                time_s,
                x,
                y,
                speed_mps,
                heading_degrees,
                enters: last_s != previous_s,
            },
        )
    }

    fn finish(
        mut self,
        path: &Path,
        units: TraceUnits,
        notes: &mut Vec<String>,
    ) -> Result<Recording, FileError> {
        let Some(start_s) = self.start_s else {
            return Err(FileError::new(path, "this export has no vehicles"));
        };
        let on_the_globe = self
            .tracks
            .iter()
            .flatten()
            .all(coordinates::is_on_the_globe);
        let in_degrees = match units {
            TraceUnits::Degrees if !on_the_globe => {
                return Err(FileError::new(
                    path,
                    "x and y are too large for degrees; set the trace's units to metres",
                ));
            }
            TraceUnits::Degrees => true,
            TraceUnits::Metres => false,
            // Asked for degrees, SUMO still writes metres if its network has no projection.
            TraceUnits::Auto => {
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
            false => (DEFAULT_ORIGIN_DEGREES, "metres"),
        };
        let step_s = self
            .step_s
            .map_or(1.0, |step_s| (step_s * 1e6).round() / 1e6);
        notes.push(format!(
            "Read {} as a SUMO export: {}, x and y as {reading}, a step of {step_s} s, from its time {start_s} s on.",
            short_name(path),
            count_vehicles(self.tracks.len()),
        ));
        Ok(Recording::new(self.tracks, step_s, origin))
    }
}

type Text<'a> = Option<std::borrow::Cow<'a, str>>;

fn attributes<'a, const N: usize>(
    tag: &'a BytesStart,
    names: [&str; N],
) -> Result<[Text<'a>; N], String> {
    let mut values = [const { None }; N];
    // The parser's own check for repeats takes quadratic time.
    for attribute in tag.attributes().with_checks(false) {
        let attribute =
            attribute.map_err(|error| format!("this is not well-formed XML: {error}"))?;
        if let Some(index) = names.iter().position(|&name| name == attribute.key.0)
            && values[index].replace(attribute.value).is_some()
        {
            return Err(format!("{} is given twice", names[index]));
        }
    }
    Ok(values)
}

fn number(name: &str, text: Text, largest: f64) -> Result<Option<f64>, String> {
    let Some(text) = text else { return Ok(None) };
    match text.trim().parse::<f64>() {
        Ok(value) if value.abs() <= largest => Ok(Some(value)),
        _ => Err(format!(
            "{name} is {}, but must be a number from -{largest} to {largest}",
            quoted(&text)
        )),
    }
}
