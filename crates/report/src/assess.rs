//! What `bench algorithms` and `assess` show.

mod profile;

pub use profile::{describe_device, profile_table};
