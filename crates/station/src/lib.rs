//! The Sender and the Receiver, without input or output.
//!
//! They take frames and the time, and give frames, events and a deadline. They read no clock,
//! open no file and start no thread.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

#![no_std]

extern crate alloc;

pub mod batches;
mod credentials;
pub mod delayed_keys;
pub mod encryption;
mod event;
mod executor;
pub mod hash_tree;
mod header;
mod hints;
pub mod job;
pub mod key;
mod profile;
mod receiver;
mod recent;
mod region;
pub mod rejection;
mod sender;
pub mod signing;
mod slots;
mod split;
mod suite;
mod time;
mod trust;

pub use credentials::{Certified, Credentials, CredentialsError, Supplements};
pub use event::{Delivery, Event, MessageEvidence, PayloadKind, Refusal, SignatureState};
pub use executor::{Backend, InlineExecutor};
pub use postroad_wire::trailer::Split;
pub use profile::{Departure, Departures};
pub use receiver::{ParsedFrame, Policy, Receiver, Reception, Usage};
pub use region::COUNTRY_MARGIN_M;
pub use rejection::{Reason, Rejection};
pub use sender::{
    ClockFault, ClockReading, Outgoing, Schedule, SendError, Sender, SenderConfig, SenderEvent,
    Sizes, Transmission, UnknownSchedule,
};
pub use split::Reassembler;
pub use suite::{Mode, Protection, Suite, SuiteError};
pub use trust::{Chain, Finding, Material, TrustStore};

/// Sets a bit, counted modulo 64, and says whether it was clear.
fn set_bit(bits: &mut u64, index: u8) -> bool {
    let before = *bits;
    let bit = 1 << (index % 64);
    *bits |= bit;
    before & bit == 0
}
