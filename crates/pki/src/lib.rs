//! Issuing certificates, attestations and lists, and the enrolment protocol of ETSI TS 102 941.
//!
//! Nothing here reads a clock. [`TestPki`] is the short way to credentials; [`Authority`] issues whatever a
//! [`Profile`] describes.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

mod authority;
mod error;
mod keys;
mod lists;
mod profile;
mod test_pki;

pub use authority::{Authority, Holder};
pub use error::Error;
pub use keys::{KeySpec, Keys};
pub use lists::Edition;
pub use profile::{BACKDATING, Profile, TICKET_LIFETIME, default_permission, validity_from};
pub use test_pki::TestPki;
