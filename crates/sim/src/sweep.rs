//! A grid of simulations whose finished runs are kept, so that an interrupted sweep resumes.
//!
//! The steps are separate, and everything between them is a JSON document (see [`json`]), so that a cluster
//! can do the middle one:
//!
//! 1. [`Sweep::plan`] spells out each [`Cell`] of the grid.
//! 2. [`run_cell`] simulates one, anywhere.
//! 3. [`Store::save`] keeps the [`Finished`] run under a key made from its settings.
//! 4. [`collect`] gives one tidy table.
//!
//! [`LocalRuns`] does steps 2 and 3 on this machine's cores.

mod flat;
mod grid;
pub mod json;
mod key;
mod run;
mod store;
#[cfg(test)]
mod tests;

use postroad_files::FileError;
use serde::{Deserialize, Serialize};

pub use flat::{Row, flat_row};
pub use grid::Sweep;
pub use run::{LocalRuns, run_cell};
pub use store::Store;

use crate::{Scenario, SuiteResult};

/// The version of sweep files, plans, kept runs and collected tables.
const FORMAT: u32 = 1;

/// Every run of a sweep, in the order of its table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    pub format: u32,
    pub name: String,
    /// The columns that say where in the grid a row is, slowest first.
    pub axes: Vec<String>,
    pub cells: Vec<Cell>,
}

/// One run: one suite with one value of each axis. It needs nothing else but the files that it names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cell {
    pub format: u32,
    /// A hash of all that decides the result: the settings, the files they name, and Postroad's version.
    pub key: String,
    /// The value of each axis.
    pub point: Row,
    pub scenario: Scenario,
}

/// A cell's result, as it is kept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finished {
    pub format: u32,
    pub key: String,
    pub scenario: Scenario,
    pub result: SuiteResult,
    pub notes: Vec<String>,
}

/// A sweep's results.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Collected {
    pub format: u32,
    pub name: String,
    pub axes: Vec<String>,
    /// A row per cell: its axes, then its figures. All rows have the same columns.
    pub results: Vec<Row>,
    pub notes: Vec<String>,
}

/// Why a step of a sweep failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SweepError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("the run with {point} failed: {cause}")]
    Run { point: String, cause: crate::Error },
    #[error(
        "the run with {point} was planned for another version of Postroad, or for other contents of the files that it names"
    )]
    Changed { point: String },
    #[error("{missing} of {planned} runs have not finished; run the sweep again to resume")]
    Unfinished { missing: usize, planned: usize },
    #[error("the sweep was cancelled; its finished runs are kept")]
    Cancelled,
}

impl Cell {
    /// Such as `radio = its-g5, suite = classical`.
    pub fn describe(&self) -> String {
        let parts = self
            .point
            .iter()
            .map(|(axis, value)| format!("{axis} = {}", plain(value)));
        parts.collect::<Vec<_>>().join(", ")
    }
}

/// An axis value as people write it: text without its quotes.
pub fn plain(value: &serde_json::Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// The table of a plan all of whose runs are in the store. It does not depend on who ran them, or when.
pub fn collect(plan: &Plan, store: &Store) -> Result<Collected, SweepError> {
    let mut rows = Vec::new();
    let mut notes = Vec::new();
    for cell in &plan.cells {
        let Some(finished) = store.load(&cell.key)? else {
            continue;
        };
        let mut row = cell.point.clone();
        for (column, value) in flat_row(&finished.result) {
            row.entry(column).or_insert(value);
        }
        rows.push(row);
        for note in finished.notes {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }
    match plan.cells.len() - rows.len() {
        0 => Ok(Collected {
            format: FORMAT,
            name: plan.name.clone(),
            axes: plan.axes.clone(),
            results: flat::with_same_columns(rows),
            notes,
        }),
        missing => Err(SweepError::Unfinished {
            missing,
            planned: plan.cells.len(),
        }),
    }
}
