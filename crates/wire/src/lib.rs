//! IEEE 1609.2 and ETSI TS 103 097 structures, trailers and network headers.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
