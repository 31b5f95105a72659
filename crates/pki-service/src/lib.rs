//! The PKI's store, HTTP service and client.
//!
//! [`operator`] makes a PKI, issues and revokes, and keeps its databases in step with its files. A [`Service`]
//! answers a [`Vehicle`] from the same databases.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

pub mod batches;
pub mod bench;
mod error;
mod http;
pub mod lists;
mod offer;
pub mod operator;
pub mod overview;
mod parallel;
mod service;
pub mod store;
mod us;
mod vehicle;

pub use error::Error;
pub use http::{Client, Endpoint, MAX_REQUEST_LEN, RateLimit, Request, Response, Server};
pub use postroad_host::now;
pub use service::{Duties, Service};
pub use us::archive;
pub use vehicle::{Exchange, Maintainer, Paths, Round, Update, Vehicle};
