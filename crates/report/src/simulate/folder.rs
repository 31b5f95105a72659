//! The files of a simulation's folder.

use std::path::Path;

use postroad_files::{FileError, OutputSet};
use postroad_sim::Results;

use super::html;
use super::summary::tidy_table;
use crate::folder::add_report;
use crate::trust_folder::{add_trust_files, refuse_foreign};

/// Adds the report, the results and any trust files. Returns the text of `results.json`.
pub fn add_files(results: &Results, files: &mut OutputSet) -> Result<String, FileError> {
    add_trust_files(&results.trust_files, files)?;
    add_report(
        files,
        html(results),
        tidy_table(results),
        results,
        results.format,
    )
}

/// Refuses a folder whose `trust` no simulation wrote.
pub fn check_trust_folder(folder: &Path) -> Result<(), FileError> {
    let problem = "this holds files that no simulation wrote; choose another --out";
    refuse_foreign(folder, "results.json", problem)
}
