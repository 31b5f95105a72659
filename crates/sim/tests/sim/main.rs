//! The simulator, through its public interface.

mod accounting;
mod fleets;
mod formats;
mod radios;
mod references;
mod settings;
mod suites;
mod support;
