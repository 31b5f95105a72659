//! Airtime, device profiles, queue formulas and the host's memory.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

pub mod airtime;
pub mod device;
pub mod memory;
pub mod queue;
pub mod transmission;
