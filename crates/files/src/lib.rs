//! Atomic writing, bounded reading and inert text.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
