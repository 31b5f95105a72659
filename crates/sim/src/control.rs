//! How a caller watches a simulation, stops it, and takes its frames.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

/// The caller's side of a running simulation. The default watches nothing.
#[derive(Default)]
#[non_exhaustive]
pub struct Control<'a> {
    /// Called once, before the first run, with the seconds that all will take: right to a factor of about three.
    pub forecast: Option<&'a (dyn Fn(f64) + Sync)>,
    /// Called from the worker threads with the share of the work that is done, up to a hundred times in each run.
    pub progress: Option<&'a (dyn Fn(f64) + Sync)>,
    /// Once this is set, the simulation soon ends with [`crate::Error::Cancelled`].
    pub cancel: Option<&'a AtomicBool>,
    /// Receives every frame of the first run as pcapng. Needs a single suite.
    pub pcap: Option<&'a mut (dyn Write + Send)>,
}

/// Whether a caller's flag asks to stop.
pub(crate) fn is_set(cancel: Option<&AtomicBool>) -> bool {
    cancel.is_some_and(|flag| flag.load(Ordering::Relaxed))
}
