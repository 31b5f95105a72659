//! The simulator, through its public interface.

mod accounting;
mod fleets;
mod radios;
mod references;
mod settings;
mod suites;
mod support;
