//! Issuing certificates, attestations and lists, and the enrolment protocol of ETSI TS 102 941.
//!
//! Nothing here reads a clock. [`TestPki`] is the short way to credentials; [`Authority`] issues whatever a
//! [`Profile`] describes.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

mod authority;
mod batches;
mod cocoon;
mod delayed_keys;
pub mod enrolment;
mod error;
#[cfg(feature = "files")]
pub mod files;
#[cfg(feature = "files")]
mod hierarchy;
mod keys;
mod linkage;
mod lists;
mod periods;
mod profile;
#[cfg(feature = "files")]
pub mod settings;
mod test_pki;

pub use authority::{Authority, Holder};
pub use batches::{
    BATCH_CAPACITY, BATCH_DEPTH, BATCHES_IN_A_LIST, BatchMember, SealedBatch, Sealer,
    deal_into_batches, is_path_of,
};
pub use cocoon::Form;
pub use delayed_keys::{LONGEST_KEYED_TICKET, make_delayed_keys};
pub use error::Error;
#[cfg(feature = "files")]
pub use hierarchy::{Hierarchy, IssueError};
pub use keys::{KeySpec, Keys};
pub use linkage::{VehicleSeeds, random_seed};
pub use lists::{Edition, content_id, revoked_hashes, revoked_ids};
pub use periods::Periods;
pub use profile::{BACKDATING, Profile, TICKET_LIFETIME, default_permission, validity_from};
pub use test_pki::TestPki;
