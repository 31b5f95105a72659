//! A station on sockets and the real clock.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
