//! How a caller watches a simulation, stops it, and takes its frames.

use std::io::Write;
use std::sync::atomic::AtomicBool;

/// The caller's side of a running simulation. The default watches nothing.
#[derive(Default)]
#[non_exhaustive]
pub struct Control<'a> {
    /// Called from the worker threads, up to a hundred times in each run.
    pub progress: Option<&'a (dyn Fn(Progress<'_>) + Sync)>,
    /// Once this is set, the simulation soon ends with [`crate::Error::Cancelled`].
    pub cancel: Option<&'a AtomicBool>,
    /// Receives every frame of the first run as pcapng. Needs a single suite.
    pub pcap: Option<&'a mut (dyn Write + Send)>,
}

/// How far a simulation has come.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// Of all the work, from 0 to 1.
    pub fraction: f64,
    /// The suite of the run that reports.
    pub suite: &'a str,
}
