//! The PKI's store, HTTP service and client.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

pub mod bench;
mod error;
mod http;
pub mod lists;
pub mod overview;
mod service;
pub mod store;
mod vehicle;

pub use error::Error;
pub use http::{Client, Endpoint, MAX_REQUEST_LEN, Server};
pub use service::{Duties, Service};
pub use vehicle::{Exchange, Vehicle};

use std::time::{SystemTime, UNIX_EPOCH};

use postroad_wire::Time64;

/// The system's time.
pub fn now() -> Time64 {
    let since_1970 = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    Time64::from_unix_micros(since_1970.as_micros().try_into().unwrap_or(i64::MAX))
}
