//! The native half of the Python package. The Python half gives it keywords, types and defaults.

mod pki;
mod station;
mod studies;
mod verdict;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::prelude::*;

pyo3::create_exception!(
    postroad,
    PostroadError,
    pyo3::exceptions::PyException,
    "A wrong setting, an unreadable file, or a message that cannot be signed."
);

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::PostroadError;
    #[pymodule_export]
    use super::pki::{create_pki, issue_tickets, pki_suite, revoke};
    #[pymodule_export]
    use super::station::{Receiver, Sender};
    #[pymodule_export]
    use super::studies::{
        assess, collect_sweep, pending_cells, plan_sweep, plan_sweep_file, run_cell, run_cells,
        save_run, simulate,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

fn error(problem: impl ToString) -> PyErr {
    PostroadError::new_err(problem.to_string())
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Runs long work without the GIL. Ctrl-C sets its flag, and is raised once it has stopped.
fn interruptibly<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&AtomicBool) -> Result<T, Failure> + Send,
) -> PyResult<T> {
    let cancel = &AtomicBool::new(false);
    py.detach(|| {
        std::thread::scope(|scope| {
            let (done, outcome) = channel();
            scope.spawn(move || done.send(work(cancel)).ok());
            loop {
                match outcome.recv_timeout(Duration::from_millis(50)) {
                    Ok(result) => return result.map_err(error),
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(error("a fault in Postroad; please report it"));
                    }
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals())
                            .inspect_err(|_| cancel.store(true, Ordering::Relaxed))?;
                    }
                }
            }
        })
    })
}
