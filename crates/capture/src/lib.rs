//! Captures in and out.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

mod writer;

pub use writer::{Network, PcapngWriter};
