//! Results as tables, CSV and self-contained HTML.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
