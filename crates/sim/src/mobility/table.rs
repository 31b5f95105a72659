//! A table of positions as people and spreadsheets save it: which rows and columns hold what.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use postroad_files::FileError;

use super::bounds::{Counted, Room};
use super::coordinates::LARGEST_COORDINATE;
use super::recording::{Sample, Track};
use super::trace::{parse_time, quoted};

/// One file's positions. x is the `x` or latitude column, or else the first; y is the other.
pub(super) struct TraceTable {
    pub path: PathBuf,
    pub tracks: Vec<Track>,
    /// The line of each sample of each track.
    pub lines: Vec<Vec<u64>>,
    pub has_times: bool,
    /// False if the header says `x` and `y`: in degrees, x is then the longitude.
    pub x_is_latitude: bool,
}

#[derive(Clone, Copy)]
struct Columns {
    x: usize,
    y: usize,
    x_is_latitude: bool,
    time: Option<usize>,
    vehicle: Option<usize>,
}

impl Columns {
    const UNNAMED: Self = Self {
        x: 0,
        y: 1,
        x_is_latitude: true,
        time: None,
        vehicle: None,
    };

    fn from_header(fields: &[&str]) -> Option<Self> {
        let find = |names: &[&str]| {
            fields
                .iter()
                .position(|field| names.contains(&column_name(field).as_str()))
        };
        let degrees = find(&["lat", "latitude"]).zip(find(&["lon", "lng", "long", "longitude"]));
        let (x, y) = degrees.or(find(&["x"]).zip(find(&["y"])))?;
        Some(Self {
            x,
            y,
            x_is_latitude: degrees.is_some(),
            time: find(&["t", "time", "timestamp", "timestep", "seconds"]),
            vehicle: find(&["id", "vehicle"]),
        })
    }
}

/// The word that names a column: `Latitude (deg)` is `latitude`, and SUMO's `vehicle_x` is `x`.
fn column_name(heading: &str) -> String {
    let heading = heading.trim_start_matches(['#', ' ']).to_lowercase();
    let heading = heading.strip_prefix("vehicle_").unwrap_or(&heading);
    heading.chars().take_while(|c| c.is_alphabetic()).collect()
}

impl TraceTable {
    pub fn parse(path: &Path, text: &str, room: &mut Room) -> Result<Self, FileError> {
        let delimiter = delimiter_of(text);
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(Counted::new(text.as_bytes()));
        let mut rows = Rows {
            decimal_comma: delimiter != b',',
            ..Rows::default()
        };
        let mut record = csv::StringRecord::new();
        loop {
            let line = reader.position().line();
            let read = reader.read_record(&mut record);
            if !read.map_err(|error| FileError::at_line(path, line, error))? {
                break;
            }
            reader.get_mut().next_item();
            // The reader's position is that of the blank lines before the record.
            let line = record.position().map_or(1, |position| {
                let blank = text
                    .bytes()
                    .skip(position.byte() as usize)
                    .take_while(|&byte| byte == b'\n');
                position.line() + blank.count() as u64
            });
            let mut fields: Vec<&str> = record
                .iter()
                .map(|field| field.trim().trim_matches('"'))
                .collect();
            fields.retain(|field| delimiter != b' ' || !field.is_empty());
            rows.take(&fields, line, room)
                .map_err(|problem| FileError::at_line(path, line, problem))?;
        }
        if rows.tracks.is_empty() {
            let problem = "found no positions; a trace is a SUMO FCD export, or lines that start with two coordinates";
            return Err(FileError::at_line(path, 1, problem));
        }
        let columns = rows.columns.unwrap_or(Columns::UNNAMED);
        Ok(Self {
            path: path.to_owned(),
            tracks: rows.tracks,
            lines: rows.lines,
            has_times: columns.time.is_some(),
            x_is_latitude: columns.x_is_latitude,
        })
    }
}

/// Such as `#N/A`, `#DIV/0!` or `####`, which stand where a number was meant to be.
fn is_spreadsheet_error(field: &str) -> bool {
    let is_word = !field.contains(|c: char| c.is_lowercase() || c == ' ');
    is_word && (field.ends_with(['!', '?']) || field.contains('/') || field.starts_with("###"))
}

/// The separator in most lines of numbers. Commas come last, since they may be decimal marks.
fn delimiter_of(text: &str) -> u8 {
    let mostly_digits = |line: &&str| {
        line.bytes().filter(u8::is_ascii_digit).count()
            > line.bytes().filter(u8::is_ascii_alphabetic).count()
    };
    let lines: Vec<&str> = text.lines().filter(mostly_digits).take(200).collect();
    let is_usual = |&delimiter: &u8| {
        2 * lines
            .iter()
            .filter(|line| line.trim().as_bytes().contains(&delimiter))
            .count()
            >= lines.len()
    };
    match lines.is_empty() {
        true => b',',
        false => [b';', b'\t', b'|', b',']
            .into_iter()
            .find(is_usual)
            .unwrap_or(b' '),
    }
}

#[derive(Default)]
struct Rows {
    decimal_comma: bool,
    columns: Option<Columns>,
    /// The number of fields in the first row of data.
    width: Option<usize>,
    numbers: HashMap<String, usize>,
    tracks: Vec<Track>,
    lines: Vec<Vec<u64>>,
}

impl Rows {
    fn take(&mut self, fields: &[&str], line: u64, room: &mut Room) -> Result<(), String> {
        let Some(first) = fields.iter().find(|field| !field.is_empty()) else {
            return Ok(());
        };
        let is_comment =
            first.starts_with('#') && !(fields.len() > 1 && is_spreadsheet_error(first));
        if self.width.is_none() && (is_comment || !self.is_data(fields)) {
            self.columns = Columns::from_header(fields).or(self.columns);
            return Ok(());
        }
        if is_comment {
            return Ok(());
        }
        let width = *self.width.get_or_insert(fields.len());
        let filled = fields
            .iter()
            .rposition(|field| !field.is_empty())
            .map_or(0, |last| last + 1);
        if filled > width || fields.len() < width {
            let hint = if filled > width {
                "is a separator out of place?"
            } else {
                "was the file cut off?"
            };
            return Err(format!(
                "this line has {} of the first line's {width} values; {hint}",
                filled
            ));
        }
        self.add(fields, line, room)
    }

    /// Whether a row before any data is itself data, perhaps damaged, rather than a title or a header.
    fn is_data(&self, fields: &[&str]) -> bool {
        let filled = || fields.iter().filter(|field| !field.is_empty());
        let numbers = filled()
            .filter(|field| self.number(field).is_some())
            .count();
        let starts_with_number = self.number(fields[0]).is_some();
        match self.columns {
            Some(columns) => [columns.x, columns.y].iter().any(|&at| {
                fields
                    .get(at)
                    .and_then(|field| self.number(field))
                    .is_some()
            }),
            None => filled().count() > 1 && (starts_with_number || 2 * numbers > filled().count()),
        }
    }

    fn add(&mut self, fields: &[&str], line: u64, room: &mut Room) -> Result<(), String> {
        let columns = self.columns.unwrap_or(Columns::UNNAMED);
        let field = |column: usize| fields.get(column).copied().unwrap_or("");
        let wrong = |column: usize, wanted: &str| match field(column) {
            "" => format!(
                "column {} is empty, but must be {wanted}; was the file cut off?",
                column + 1
            ),
            value => format!(
                "column {} is {}, but must be {wanted}",
                column + 1,
                quoted(value)
            ),
        };
        let coordinate = |column| {
            let value = self
                .number(field(column))
                .filter(|value| value.abs() <= LARGEST_COORDINATE);
            value.ok_or_else(|| wrong(column, "a coordinate in metres or degrees"))
        };
        let (x, y) = (coordinate(columns.x)?, coordinate(columns.y)?);
        let time_s = match columns.time {
            Some(column) => parse_time(&self.plain(field(column)))
                .ok_or_else(|| wrong(column, "a time in seconds"))?,
            None => 0.0,
        };
        // Without times, an `id` column only numbers the lines.
        let vehicle = columns.time.and(columns.vehicle).map_or("", field);
        let number = *self
            .numbers
            .entry(vehicle.to_owned())
            .or_insert(self.tracks.len());
        if number == self.tracks.len() {
            self.tracks.push(Track::new());
            self.lines.push(Vec::new());
        }
        if let (Some(_), Some(last)) = (columns.time, self.tracks[number].last())
            && time_s - last.time_s < 1e-6
        {
            return Err(format!(
                "the time {time_s} does not come after {}; several vehicles need an `id` column",
                last.time_s
            ));
        }
        room.push(&mut self.tracks[number], Sample::at(time_s, x, y))?;
        self.lines[number].push(line);
        Ok(())
    }

    fn plain(&self, field: &str) -> String {
        let field = field.trim_end_matches('°').replace('\u{2212}', "-");
        if self.decimal_comma {
            field.replace(',', ".")
        } else {
            field
        }
    }

    fn number(&self, field: &str) -> Option<f64> {
        self.plain(field).parse().ok()
    }
}
