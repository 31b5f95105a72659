//! Running cells.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use postroad_host::memory::Allowance;

use super::key::Keys;
use super::{Cell, FORMAT, Finished, Store, SweepError};
use crate::forecast::Forecast;
use crate::mobility::Source;
use crate::{Control, Error, simulate};

/// Simulates one cell, on one thread. Once `cancel` is set, it soon ends with [`SweepError::Cancelled`].
pub fn run_cell(cell: &Cell, cancel: Option<&AtomicBool>) -> Result<Finished, SweepError> {
    let changed = || SweepError::Changed {
        point: cell.describe(),
    };
    if Keys::default().of(&cell.scenario)? != cell.key {
        return Err(changed());
    }
    let results = simulate(
        &cell.scenario,
        Control {
            cancel,
            ..Control::default()
        },
    )
    .map_err(|cause| failure(cell, cause))?;
    Ok(Finished {
        format: FORMAT,
        key: cell.key.clone(),
        scenario: results.scenario,
        result: results.results.into_iter().next().ok_or_else(changed)?,
        notes: results.notes,
    })
}

fn failure(cell: &Cell, cause: Error) -> SweepError {
    match cause {
        Error::Cancelled => SweepError::Cancelled,
        cause => SweepError::Run {
            point: cell.describe(),
            cause,
        },
    }
}

/// Cells that have been found to fit this machine.
pub struct LocalRuns<'a> {
    cells: &'a [&'a Cell],
    cancel: Option<&'a AtomicBool>,
    threads: usize,
    processor_seconds: f64,
}

impl<'a> LocalRuns<'a> {
    /// Takes `threads` (one per core by default), or as many as memory allows. Fails if a cell cannot fit at all.
    pub fn new(
        cells: &'a [&'a Cell],
        mut threads: Option<usize>,
        cancel: Option<&'a AtomicBool>,
    ) -> Result<Self, SweepError> {
        let memory = Allowance::of_this_process();
        let mut processor_seconds = 0.0;
        for alike in cells.chunk_by(|a, b| Source::is_same(&a.scenario, &b.scenario)) {
            let source = Source::load_unless(&alike[0].scenario, cancel);
            let source = source.map_err(|cause| failure(alike[0], cause))?;
            for cell in alike {
                let forecast = Forecast::new(&cell.scenario, &source);
                let fitting = forecast.simulations(threads, &memory);
                threads = Some(fitting.map_err(|cause| failure(cell, cause))?);
                processor_seconds += forecast.seconds(1);
            }
        }
        Ok(Self {
            cells,
            cancel,
            threads: threads.unwrap_or(1).min(cells.len()).max(1),
            processor_seconds,
        })
    }

    /// The wall time that they will take: right to a factor of about three.
    pub fn seconds(&self) -> f64 {
        self.processor_seconds / self.threads as f64
    }

    /// Saves each run as it ends. After a failure no further one is started, but those under way are kept.
    pub fn run(
        &self,
        store: &Store,
        on_finished: &(dyn Fn(&Cell) + Sync),
    ) -> Result<(), SweepError> {
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some(cell) = self.cells.get(next.fetch_add(1, Ordering::Relaxed)) {
                let saved =
                    run_cell(cell, self.cancel).and_then(|finished| Ok(store.save(&finished)?));
                saved.inspect_err(|_| next.store(self.cells.len(), Ordering::Relaxed))?;
                on_finished(cell);
            }
            Ok(())
        };
        thread::scope(|scope| {
            // If the system refuses a thread, the others do its share.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..self.threads).map_while(spawn).collect();
            let own = work();
            let joined = others.into_iter().map(|other| {
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            joined.chain([own]).collect()
        })
    }
}
