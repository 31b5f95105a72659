//! SUMO's floating car data (`--fcd-output`), streamed, as XML or CSV.
//!
//! Only the simulated time and vehicles are kept. What follows them is still checked, up to a limit, so that a
//! damaged file is refused whatever the duration.

mod csv;
mod export;

use std::io::{self, BufRead};
use std::path::Path;

use postroad_files::FileError;
use quick_xml::events::{BytesStart, Event};

use super::bounds::{Counted, Room};
use super::recording::Recording;
use super::trace::quoted;
use crate::scenario::Scenario;
pub(super) use csv::{OTHER_TYPES, delimiter as csv_delimiter, read as read_csv};
use export::{Export, Vehicle};
pub(super) use export::{NOT_UTF_8, check_id};

/// Reading ends after so many bytes without a vehicle in the simulated time: a few seconds' worth, so that a
/// short run on an export of gigabytes starts at once.
pub(super) const MOST_IDLE_BYTES: usize = 256 << 20;
/// The parser holds the names of the open elements.
pub(super) const DEEPEST_NESTING: usize = 16;
const CUT_OFF: &str =
    "the file ends before </fcd-export>; was it cut off, or is SUMO still writing it?";

pub(super) fn read(
    path: &Path,
    input: impl BufRead,
    scenario: &Scenario,
    most_idle_bytes: usize,
    notes: &mut Vec<String>,
) -> Result<Recording, FileError> {
    let mut document = Document {
        export: Export::new(scenario),
        room: Room::new(),
        depth: 0,
        has_root: false,
        in_timestep: false,
    };
    let mut reader = quick_xml::Reader::from_reader(Counted::new(input));
    let mut buffer = Vec::new();
    loop {
        let line = reader.get_ref().line;
        let at_line = |problem| FileError::at_line(path, line, problem);
        let idle_bytes = reader.get_mut().next_item();
        if document
            .export
            .has_read_enough(idle_bytes, most_idle_bytes, line, notes)
            .map_err(at_line)?
        {
            break;
        }
        buffer.clear();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Eof) if document.depth == 0 && document.has_root => break,
            Ok(event) => document.take(event).map_err(at_line)?,
            Err(error) => return Err(at_line(explain(error))),
        }
    }
    document.export.finish(path, document.room, notes)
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

struct Document {
    export: Export,
    room: Room,
    depth: usize,
    has_root: bool,
    in_timestep: bool,
}

impl Document {
    fn take(&mut self, event: Event) -> Result<(), String> {
        match event {
            Event::Start(tag) => {
                self.element(&tag)?;
                self.depth += 1;
            }
            Event::Empty(tag) => self.element(&tag)?,
            Event::End(_) => self.depth = self.depth.saturating_sub(1),
            Event::Comment(comment) if comment.contains("<fcd-output ") => {
                self.export.declares_metres = !comment.contains("<fcd-output.geo ");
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
        self.in_timestep = true;
        self.export
            .timestep(&time.ok_or("the timestep has no time")?)
    }

    fn vehicle(&mut self, tag: &BytesStart) -> Result<(), String> {
        let values = attributes(tag, ["id", "x", "y", "speed", "angle"])?;
        let [id, x, y, speed, angle] = values.each_ref().map(Option::as_deref);
        self.export.vehicle(
            Vehicle {
                id,
                x,
                y,
                speed,
                angle,
            },
            &mut self.room,
        )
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
