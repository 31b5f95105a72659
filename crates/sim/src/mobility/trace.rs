//! Recognises a trace by its content, and hands it to the right reader.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use flate2::bufread::MultiGzDecoder;
use postroad_files::{FileError, open, utf8_reader};

use super::bounds::{Cancellable, MOST_VEHICLES, Room};
use super::recording::Recording;
use super::table::{Mapping, TraceTable};
use super::{Mobility, fcd, v2verifier};
use crate::scenario::Scenario;

/// A table is held whole while it is parsed.
const TABLE_LIMIT_BYTES: u64 = 256 << 20;
/// Enough to hold a few titles and SUMO's header.
const START_BYTES: u64 = 4096;

pub(super) fn read(
    path: &Path,
    scenario: &Scenario,
    cancel: Option<&AtomicBool>,
    notes: &mut Vec<String>,
) -> Result<Recording, FileError> {
    let columns = scenario.road.trace_columns.as_deref().unwrap_or_default();
    let mapping = Mapping::parse(columns).map_err(|problem| FileError::new(path, problem))?;
    let recording = match path.is_dir() {
        true => read_folder(path, scenario, &mapping, cancel, notes)?,
        false => read_file(path, scenario, &mapping, cancel, notes)?,
    };
    match (recording.vehicles(), scenario.vehicles) {
        (1, None) => notes.push(
            "The trace has one vehicle, so nobody receives its messages. Give a folder with a file for each vehicle, or a table with an id column.".into(),
        ),
        (found, Some(wanted)) if found < wanted => {
            notes.push(format!("The trace has only {found} of the {wanted} vehicles asked for."));
        }
        _ => {}
    }
    Ok(recording)
}

fn read_file(
    path: &Path,
    scenario: &Scenario,
    mapping: &Mapping,
    cancel: Option<&AtomicBool>,
    notes: &mut Vec<String>,
) -> Result<Recording, FileError> {
    let (start, rest) = open_text(path, cancel)?;
    let whole = BufReader::with_capacity(64 << 10, start.as_slice().chain(rest));
    if start.trim_ascii_start().starts_with(b"<") {
        if !mapping.is_empty() {
            return Err(FileError::new(
                path,
                "this is XML, and --trace-columns is for tables",
            ));
        }
        return fcd::read(path, whole, scenario, fcd::MOST_IDLE_BYTES, notes);
    }
    let first_lines = start.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    if mapping.is_empty()
        && let Some(delimiter) = fcd::csv_delimiter(first_lines)
    {
        return fcd::read_csv(
            path,
            whole,
            delimiter,
            scenario,
            fcd::MOST_IDLE_BYTES,
            notes,
        );
    }
    let mut room = Room::new();
    let table = TraceTable::parse(path, &table_text(path, whole)?, mapping, &mut room)?;
    room.finish()
        .map_err(|problem| FileError::new(path, problem))?;
    v2verifier::read(vec![table], scenario, notes)
}

fn read_folder(
    folder: &Path,
    scenario: &Scenario,
    mapping: &Mapping,
    cancel: Option<&AtomicBool>,
    notes: &mut Vec<String>,
) -> Result<Recording, FileError> {
    let mut paths = tables_in(folder)?;
    paths.truncate(scenario.vehicles.unwrap_or(usize::MAX));
    if paths.len() > MOST_VEHICLES {
        let problem = format!("more than {MOST_VEHICLES} files; say how many vehicles to simulate");
        return Err(FileError::new(folder, problem));
    }
    let mut room = Room::new();
    let mut tables = Vec::new();
    for path in &paths {
        let (start, rest) = open_text(path, cancel)?;
        let text = table_text(path, start.as_slice().chain(rest))?;
        tables.push(TraceTable::parse(path, &text, mapping, &mut room)?);
    }
    room.finish()
        .map_err(|problem| FileError::new(folder, problem))?;
    v2verifier::read(tables, scenario, notes)
}

/// The first bytes of the text, unpacked and as UTF-8, and a reader of the rest.
fn open_text<'a>(
    path: &Path,
    cancel: Option<&'a AtomicBool>,
) -> Result<(Vec<u8>, impl Read + use<'a>), FileError> {
    let failed = |error| FileError::reading(path, &error);
    let mut stored = BufReader::new(Cancellable(open(path)?, cancel));
    let plain: Box<dyn Read + 'a> = match stored.fill_buf().map_err(failed)? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(stored)),
        _ => Box::new(stored),
    };
    let mut text = utf8_reader(plain);
    let mut start = Vec::new();
    text.by_ref()
        .take(START_BYTES)
        .read_to_end(&mut start)
        .map_err(failed)?;
    if start.contains(&0) {
        let problem = "this is not text; a trace is a SUMO FCD export, or a table of positions";
        return Err(FileError::at_line(path, 1, problem));
    }
    Ok((start, text))
}

/// With every line ended by `\n` alone. All is done in place, since a table may be large.
fn table_text(path: &Path, input: impl Read) -> Result<String, FileError> {
    let mut bytes = Vec::new();
    let read = input.take(TABLE_LIMIT_BYTES + 1).read_to_end(&mut bytes);
    if read.map_err(|error| FileError::reading(path, &error))? as u64 > TABLE_LIMIT_BYTES {
        return Err(FileError::new(
            path,
            "a table of more than 256 MiB is too large; use a SUMO FCD export, which is streamed",
        ));
    }
    let mut follows_return = false;
    bytes.retain_mut(|byte| {
        let is_repeat = follows_return && *byte == b'\n';
        follows_return = *byte == b'\r';
        if follows_return {
            *byte = b'\n';
        }
        !is_repeat
    });
    bytes.shrink_to_fit();
    String::from_utf8(bytes).map_err(|error| FileError::new(path, error))
}

/// The files that make up a folder of traces, in the order of their vehicles.
pub(crate) fn tables_in(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let failed = |error| FileError::reading(folder, &error);
    let mut paths = Vec::new();
    for entry in folder.read_dir().map_err(failed)? {
        paths.push(entry.map_err(failed)?.path());
    }
    paths.retain(|path| is_table(path));
    if paths.is_empty() {
        return Err(FileError::new(
            folder,
            "this folder has no .csv files; a SUMO export is given as the file itself",
        ));
    }
    // Shorter names first, so that 2.csv comes before 10.csv.
    paths.sort_by_cached_key(|path| (path.as_os_str().len(), path.clone()));
    Ok(paths)
}

fn is_table(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    // Hidden files and Excel's lock files lie beside the real ones.
    (name.ends_with(".csv") || name.ends_with(".tsv"))
        && !name.starts_with(['.', '~'])
        && path.is_file()
}

/// The file's name alone, so that results do not depend on where it lies.
pub(super) fn short_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or(path.as_os_str())
        .to_string_lossy()
        .into_owned()
}

pub(super) fn count_vehicles(count: usize) -> String {
    format!("{count} vehicle{}", if count == 1 { "" } else { "s" })
}

/// A value from a file, short enough for an error.
pub(super) fn quoted(value: &str) -> String {
    format!("{:?}", value.chars().take(40).collect::<String>())
}

/// Seconds, or `[days:]hours:minutes:seconds` as SUMO writes them on request.
pub(super) fn parse_time(text: &str) -> Option<f64> {
    let mut parts = text.trim().rsplit(':');
    let weighted = [1.0, 60.0, 3600.0, 86_400.0].into_iter().zip(&mut parts);
    let seconds: Option<f64> = weighted
        .map(|(weight, part)| Some(weight * part.parse::<f64>().ok()?))
        .sum();
    seconds.filter(|seconds| seconds.abs() < 1e12 && parts.next().is_none())
}
