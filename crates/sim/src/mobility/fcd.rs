//! SUMO's floating car data (`--fcd-output`), streamed.
//!
//! Only the simulated time and vehicles are kept. The rest is still checked, so that a damaged file is
//! refused whatever the duration.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};
use std::path::Path;

use postroad_files::FileError;
use quick_xml::events::{BytesStart, Event};

use super::DEFAULT_ORIGIN_DEGREES;
use super::coordinates::{self, LARGEST_COORDINATE};
use super::recording::{IMPOSSIBLE_SPEED_MPS, Recording, Sample, Track};
use super::trace::{
    MOST_SAMPLES, MOST_VEHICLES, count_vehicles, parse_time, quoted, short_name, too_large,
};
use crate::scenario::{Scenario, TraceUnits};

/// The parser holds one tag or comment and the names of the open elements, so these bound its memory.
const LONGEST_ITEM_BYTES: usize = 1 << 20;
const DEEPEST_NESTING: usize = 16;
const CUT_OFF: &str =
    "the file ends before </fcd-export>; was it cut off, or is SUMO still writing it?";

pub(super) fn read(
    path: &Path,
    input: impl BufRead,
    scenario: &Scenario,
    notes: &mut Vec<String>,
) -> Result<Recording, FileError> {
    let mut export = Export {
        wanted_s: scenario.warm_up_s() + scenario.duration,
        wanted_vehicles: scenario.vehicles.unwrap_or(usize::MAX),
        ..Export::default()
    };
    let mut reader = quick_xml::Reader::from_reader(Counted {
        input,
        line: 1,
        item_bytes: 0,
    });
    let mut buffer = Vec::new();
    loop {
        let line = reader.get_ref().line;
        reader.get_mut().item_bytes = 0;
        buffer.clear();
        let outcome = match reader.read_event_into(&mut buffer) {
            Ok(Event::Eof) if export.depth == 0 && export.has_root => break,
            Ok(event) => export.take(event),
            Err(error) => Err(explain(error)),
        };
        outcome.map_err(|problem| FileError::at_line(path, line, problem))?;
        if export.samples > MOST_SAMPLES || export.tracks.len() > MOST_VEHICLES {
            return Err(too_large(path));
        }
    }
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
    samples: usize,
}

impl Export {
    fn take(&mut self, event: Event) -> Result<(), String> {
        match event {
            Event::Start(tag) => {
                self.element(&tag)?;
                self.depth += 1;
            }
            Event::Empty(tag) => self.element(&tag)?,
            Event::End(_) => self.depth = self.depth.saturating_sub(1),
            Event::Comment(comment) if comment.contains("<fcd-output ") => {
                self.declares_metres = !comment.contains("<fcd-output.geo ");
            }
            Event::Eof => return Err(CUT_OFF.into()),
            _ => {}
        }
        Ok(())
    }

    fn element(&mut self, tag: &BytesStart) -> Result<(), String> {
        match (self.depth, tag.name().0) {
            (0, "fcd-export") => self.has_root = true,
            (0, other) => {
                return Err(format!(
                    "this is {}, not \"fcd-export\"; make a trace with `sumo --fcd-output FILE`",
                    quoted(other)
                ));
            }
            (1, "timestep") => self.timestep(tag)?,
            (2, "vehicle") if self.in_timestep => self.vehicle(tag)?,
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

    fn vehicle(&mut self, tag: &BytesStart) -> Result<(), String> {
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
        // One timestep beyond the end is kept, for vehicles to move towards.
        if previous_s.is_some_and(|previous_s| previous_s >= self.wanted_s) {
            return Ok(());
        }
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
        track.push(Sample {
            time_s,
            x,
            y,
            speed_mps,
            heading_degrees,
            enters: last_s != previous_s,
        });
        self.samples += 1;
        Ok(())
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

/// Counts lines for errors, and stops an item that never ends.
struct Counted<R> {
    input: R,
    line: u64,
    item_bytes: usize,
}

impl<R: BufRead> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl<R: BufRead> BufRead for Counted<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.item_bytes > LONGEST_ITEM_BYTES {
            return Err(io::Error::other(
                "a tag, text or comment is longer than 1 MiB",
            ));
        }
        self.input.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        // What is consumed is in the buffer already, so this reads nothing.
        if count > 0
            && let Ok(bytes) = self.input.fill_buf()
        {
            self.line += bytes
                .iter()
                .take(count)
                .filter(|&&byte| byte == b'\n')
                .count() as u64;
        }
        self.item_bytes += count;
        self.input.consume(count);
    }
}
