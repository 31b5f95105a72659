//! Device benchmarks, sizes, requirements and verdicts.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

pub mod bench;
pub mod receive_bench;
pub mod verify_bench;
