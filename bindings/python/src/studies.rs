//! Plans, simulations, assessments and sweeps. Settings and results cross as JSON.

use std::path::PathBuf;

use postroad_assess::Requirements;
use postroad_files::OutputSet;
use postroad_model::device::Device;
use postroad_plan::Settings;
use postroad_sim::Control;
use postroad_sim::scenario_file::{ScenarioFile, overlay, with_changes};
use postroad_sim::sweep::{self, LocalRuns, Plan, Store, json};
use pyo3::prelude::*;

use crate::{error, interruptibly};

#[pyfunction]
pub fn simulate(
    py: Python<'_>,
    scenario: PathBuf,
    settings: &str,
    out: Option<PathBuf>,
) -> PyResult<String> {
    interruptibly(py, |cancel| {
        let scenario = overlay(
            &ScenarioFile::load(scenario)?.scenario,
            serde_json::from_str(settings)?,
        )?;
        let files = out.map(OutputSet::replacing).transpose()?;
        let mut control = Control::default();
        control.cancel = Some(cancel);
        let results = postroad_sim::simulate(&scenario, control)?;
        let Some(mut files) = files else {
            return Ok(serde_json::to_string(&results)?);
        };
        let document = postroad_report::simulate::add_files(&results, &mut files)?;
        files.commit()?;
        Ok(document)
    })
}

#[pyfunction]
pub fn assess(
    py: Python<'_>,
    device: PathBuf,
    requirements: PathBuf,
    sizes: &str,
    algorithms: Vec<String>,
) -> PyResult<String> {
    interruptibly(py, |_| {
        let only = algorithms
            .iter()
            .map(|name| name.parse())
            .collect::<Result<Vec<_>, _>>()?;
        let assessment = postroad_assess::assess(
            Device::load(device)?,
            Requirements::load(requirements)?,
            sizes.parse()?,
            &only,
        )?;
        Ok(serde_json::to_string(&assessment)?)
    })
}

/// `settings` override those in `config`.
#[pyfunction]
pub fn plan(
    py: Python<'_>,
    captures: Vec<PathBuf>,
    config: Option<PathBuf>,
    settings: &str,
    out: Option<PathBuf>,
) -> PyResult<String> {
    interruptibly(py, |cancel| {
        let base = config.as_deref().map(Settings::read).transpose()?;
        let settings = with_changes(&base.unwrap_or_default(), serde_json::from_str(settings)?)?;
        let files = out.map(OutputSet::replacing).transpose()?;
        let control = postroad_plan::Control {
            progress: &|_, _| {},
            cancel,
            threads: None,
        };
        let plan = postroad_plan::plan(&captures, &settings, control)?;
        let Some(mut files) = files else {
            return Ok(serde_json::to_string(&plan)?);
        };
        let document = postroad_report::plan::add_files(&plan, &mut files)?;
        files.commit()?;
        Ok(document)
    })
}

#[pyfunction]
pub fn plan_sweep(py: Python<'_>, sweep: &str) -> PyResult<String> {
    py.detach(|| json::plan(sweep)).map_err(error)
}

#[pyfunction]
pub fn plan_sweep_file(py: Python<'_>, path: PathBuf) -> PyResult<String> {
    py.detach(|| json::plan_file(&path)).map_err(error)
}

#[pyfunction]
pub fn pending_cells(py: Python<'_>, plan: &str, store: PathBuf) -> PyResult<Vec<String>> {
    py.detach(|| json::pending(plan, &store)).map_err(error)
}

#[pyfunction]
pub fn run_cell(py: Python<'_>, cell: &str) -> PyResult<String> {
    interruptibly(py, |cancel| Ok(json::run_cell(cell, Some(cancel))?))
}

/// Runs all that the store lacks, on local cores.
#[pyfunction]
pub fn run_cells(
    py: Python<'_>,
    plan: &str,
    store: PathBuf,
    threads: Option<usize>,
) -> PyResult<()> {
    interruptibly(py, |cancel| {
        let plan: Plan = serde_json::from_str(plan)?;
        let store = Store::new(store);
        let pending = store.pending(&plan)?;
        Ok(LocalRuns::new(&pending, threads, Some(cancel))?.run(&store, &|_| {})?)
    })
}

#[pyfunction]
pub fn save_run(py: Python<'_>, finished: &str, store: PathBuf) -> PyResult<()> {
    py.detach(|| json::save(finished, &store)).map_err(error)
}

/// Writes the table and the report into `out`.
#[pyfunction]
pub fn collect_sweep(py: Python<'_>, plan: &str, store: PathBuf, out: PathBuf) -> PyResult<String> {
    interruptibly(py, |_| {
        let collected = sweep::collect(&serde_json::from_str(plan)?, &Store::new(store))?;
        let mut files = OutputSet::replacing(out)?;
        let document = postroad_report::sweep::add_files(&collected, &mut files)?;
        files.commit()?;
        Ok(document)
    })
}
