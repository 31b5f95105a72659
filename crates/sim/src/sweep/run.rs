//! Running cells.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use super::key::Keys;
use super::{Cell, FORMAT, Finished, Store, SweepError};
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
    .map_err(|cause| match cause {
        Error::Cancelled => SweepError::Cancelled,
        cause => SweepError::Run {
            point: cell.describe(),
            cause,
        },
    })?;
    Ok(Finished {
        format: FORMAT,
        key: cell.key.clone(),
        scenario: results.scenario,
        result: results.results.into_iter().next().ok_or_else(changed)?,
        notes: results.notes,
    })
}

/// Runs cells on `threads` threads (one per core by default), and saves each as it ends.
///
/// After a failure no further cell is started, but those under way are finished and kept.
pub fn run_locally(
    cells: &[&Cell],
    store: &Store,
    threads: Option<usize>,
    cancel: Option<&AtomicBool>,
    on_finished: &(dyn Fn(&Cell) + Sync),
) -> Result<(), SweepError> {
    let threads = threads.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some(cell) = cells.get(next.fetch_add(1, Ordering::Relaxed)) {
            let saved = run_cell(cell, cancel).and_then(|finished| Ok(store.save(&finished)?));
            saved.inspect_err(|_| next.store(cells.len(), Ordering::Relaxed))?;
            on_finished(cell);
        }
        Ok(())
    };
    thread::scope(|scope| {
        let others: Vec<_> = (1..threads.min(cells.len()))
            .map(|_| scope.spawn(work))
            .collect();
        let own = work();
        let joined = others.into_iter().map(|other| {
            other
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        joined.chain([own]).collect()
    })
}
