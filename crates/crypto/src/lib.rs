//! The algorithm catalogue and its back ends.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
