//! The files of a simulation's folder.

use std::path::Path;

use postroad_files::{FileError, OutputSet};
use postroad_sim::Results;

use super::html;
use super::summary::tidy_table;
use crate::folder::add_report;

/// Trust files that only some suites have. Left from another suite's run, they would confuse `verify`.
const ATTESTATIONS: [&str; 2] = ["root.att", "authorisation.att"];

/// Adds the report, the results and any trust files. Returns the text of `results.json`.
pub fn add_files(results: &Results, files: &mut OutputSet) -> Result<String, FileError> {
    let trust = Path::new("trust");
    for (name, bytes) in &results.trust_files {
        files.add(trust.join(name), bytes)?;
    }
    for name in ATTESTATIONS {
        let mut written = results.trust_files.iter().map(|(written, _)| written);
        if !results.trust_files.is_empty() && written.all(|written| written != name) {
            files.retire(trust.join(name));
        }
    }
    add_report(
        files,
        html(results),
        tidy_table(results),
        results,
        results.format,
    )
}

/// Refuses a folder whose `trust` no simulation wrote: a PKI's has the same names in it.
pub fn check_trust_folder(folder: &Path) -> Result<(), FileError> {
    let trust = folder.join("trust");
    let is_used = trust
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_some());
    match is_used && !folder.join("results.json").exists() {
        true => Err(FileError::new(
            trust,
            "this holds files that no simulation wrote; choose another --out",
        )),
        false => Ok(()),
    }
}
