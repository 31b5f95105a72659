//! As much of HTTP/1.1 as the PKI needs, on blocking sockets with deadlines.

mod client;
mod connection;
mod message;
pub mod script;
mod server;

pub use client::{Client, Endpoint};
pub(crate) use message::{Request, Response};
pub(crate) use server::Handler;
pub use server::{MAX_REQUEST_LEN, Server};

/// The media types of ETSI TS 102 941, annexes C and D.
pub(crate) const REQUEST_TYPE: &str = "application/x-its-request";
pub(crate) const RESPONSE_TYPE: &str = "application/x-its-response";
pub(crate) const CRL_TYPE: &str = "application/x-its-crl";
pub(crate) const CTL_TYPE: &str = "application/x-its-ctl";
