//! Signature verification with prepared keys.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
