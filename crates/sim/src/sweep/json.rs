//! The steps of a sweep with JSON text in and out, for other languages and other machines.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use postroad_files::parse_versioned_json;
use serde::Serialize;

use super::{Cell, FORMAT, Plan, Store, Sweep, SweepError};

/// The [`Plan`] of a sweep given as JSON, with the keys of a sweep file.
pub fn plan(sweep: &str) -> Result<String, SweepError> {
    Ok(text(&Sweep::from_json(sweep)?.plan()?))
}

/// The [`Plan`] of a TOML sweep file.
pub fn plan_file(path: &Path) -> Result<String, SweepError> {
    Ok(text(&Sweep::read(path)?.plan()?))
}

/// Each [`Cell`] of a plan that the store lacks, ready for [`run_cell`].
pub fn pending(plan: &str, store: &Path) -> Result<Vec<String>, SweepError> {
    let plan: Plan = parse_versioned_json("plan", plan, FORMAT)?;
    Ok(Store::new(store).pending(&plan)?.iter().map(text).collect())
}

/// Simulates a cell, and gives the [`Finished`](super::Finished) run. It does not touch the store.
pub fn run_cell(cell: &str, cancel: Option<&AtomicBool>) -> Result<String, SweepError> {
    let cell: Cell = parse_versioned_json("cell", cell, FORMAT)?;
    Ok(text(&super::run_cell(&cell, cancel)?))
}

/// Keeps a finished run. Saving one twice does no harm.
pub fn save(finished: &str, store: &Path) -> Result<(), SweepError> {
    Ok(Store::new(store).save(&parse_versioned_json("finished run", finished, FORMAT)?)?)
}

fn text(value: &impl Serialize) -> String {
    // Only a path that is not UTF-8 could fail, and `Sweep::plan` takes none.
    serde_json::to_string(value).unwrap_or_default()
}
