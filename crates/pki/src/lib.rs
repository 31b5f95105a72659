//! Issuing certificates, attestations and lists.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
