//! The traffic and radio simulator.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
