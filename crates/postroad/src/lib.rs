//! Post-quantum security for vehicle communication.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
