//! Post-quantum TLS 1.3 and its load generator.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
