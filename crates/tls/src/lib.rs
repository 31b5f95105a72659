//! Post-quantum TLS 1.3 and its load generator.
//!
//! An [`Authority`] issues an [`Identity`]. With [`Roots`] and a [`Policy`] that makes a
//! [`ServerConfig`] or a [`ClientConfig`], which turn a TCP stream into a blocking [`Stream`].
//! [`server`] and [`load`] handle many connections at once, and [`mod@bench`] sets one on the other.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

mod algorithms;
pub mod bench;
mod config;
mod error;
mod explain;
pub mod load;
mod negotiated;
pub mod net;
mod provider;
pub mod server;
mod stream;
mod x509;

pub use algorithms::{KeyExchange, Signature};
pub use config::{ClientConfig, Policy, ServerConfig};
pub use error::{Cause, Error, Failure};
pub use negotiated::{Negotiated, Traffic};
pub use stream::Stream;
pub use x509::{Authority, Certificate, Identity, Roots, Time, Usage, Validity};
