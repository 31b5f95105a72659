//! The three files that a simulation and a sweep both leave in their folder.

use postroad_files::{FileError, OutputSet};
use serde::Serialize;

use crate::Table;

/// `document` has its own `format` key. Returns the text of `results.json`.
pub(crate) fn add_report(
    files: &mut OutputSet,
    html: String,
    table: Table,
    document: &impl Serialize,
    format: u32,
) -> Result<String, FileError> {
    files.add("report.html", html)?;
    files.add("results.csv", table.into_versioned_csv(format))?;
    let json = serde_json::to_string_pretty(document);
    let json = json.map_err(|error| FileError::new(files.folder(), error))? + "\n";
    files.add("results.json", &json)?;
    Ok(json)
}
