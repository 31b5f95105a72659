//! TLS handshake rates and sizes.

mod bench;
mod connection;

pub use bench::{conditions, csv, page, remarks, table};
pub use connection::{certificate_files, event_line, handshake_facts, totals_line};
