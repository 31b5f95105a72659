//! Recognises a trace by its content, and hands it to the right reader.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use postroad_files::{FileError, open, read_text, utf8_reader};

use super::recording::Recording;
use super::table::TraceTable;
use super::{Mobility, fcd, v2verifier};
use crate::scenario::Scenario;

/// Keeps a trace under a gigabyte of memory.
pub(super) const MOST_SAMPLES: usize = 15_000_000;
pub(super) const MOST_VEHICLES: usize = 100_000;
const TABLE_LIMIT_BYTES: u64 = 256 << 20;

pub(super) fn read(
    path: &Path,
    scenario: &Scenario,
    notes: &mut Vec<String>,
) -> Result<Recording, FileError> {
    let recording = match path.is_dir() {
        true => v2verifier::read(read_folder(path, scenario.vehicles)?, scenario, notes)?,
        false => read_file(path, scenario, notes)?,
    };
    match (recording.vehicles(), scenario.vehicles) {
        (1, None) => notes.push(
            "The trace has one vehicle, so nobody receives its messages. Give a folder with a file for each vehicle.".into(),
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
    notes: &mut Vec<String>,
) -> Result<Recording, FileError> {
    let failed = |error| FileError::reading(path, &error);
    let mut stored = BufReader::new(open(path)?);
    let plain: Box<dyn Read> = match stored.fill_buf().map_err(failed)? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(stored)),
        _ => Box::new(stored),
    };
    let mut text = utf8_reader(plain);
    let mut start = Vec::new();
    text.by_ref()
        .take(256)
        .read_to_end(&mut start)
        .map_err(failed)?;
    let whole = start.as_slice().chain(text);
    if start.trim_ascii_start().starts_with(b"<") {
        return fcd::read(
            path,
            BufReader::with_capacity(64 << 10, whole),
            scenario,
            notes,
        );
    }
    let mut bytes = Vec::new();
    whole
        .take(TABLE_LIMIT_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(failed)?;
    if bytes.len() as u64 > TABLE_LIMIT_BYTES {
        return Err(FileError::new(
            path,
            "a table of more than 256 MiB is too large; use a SUMO FCD export, which is streamed",
        ));
    }
    // Only titles and names can hold other characters than ASCII, and they are not used.
    let text = String::from_utf8_lossy(&bytes)
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    v2verifier::read(vec![TraceTable::parse(path, &text)?], scenario, notes)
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

fn read_folder(folder: &Path, most: Option<usize>) -> Result<Vec<TraceTable>, FileError> {
    let paths = tables_in(folder)?;
    let mut samples = 0;
    let read = |path: &PathBuf| {
        let table = TraceTable::parse(path, &read_text(path, TABLE_LIMIT_BYTES)?)?;
        samples += table.tracks.iter().map(Vec::len).sum::<usize>();
        match samples <= MOST_SAMPLES {
            true => Ok(table),
            false => Err(too_large(folder)),
        }
    };
    paths
        .iter()
        .take(most.unwrap_or(MOST_VEHICLES))
        .map(read)
        .collect()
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

pub(super) fn too_large(path: &Path) -> FileError {
    FileError::new(
        path,
        format_args!(
            "more than {MOST_VEHICLES} vehicles or {MOST_SAMPLES} positions; simulate fewer vehicles or less time"
        ),
    )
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
