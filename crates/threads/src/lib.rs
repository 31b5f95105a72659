//! The executor that verifies on several threads.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
