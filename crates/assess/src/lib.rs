//! Device benchmarks, sizes, requirements and verdicts.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
