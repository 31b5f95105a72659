//! The PKI's store, HTTP service and client.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
