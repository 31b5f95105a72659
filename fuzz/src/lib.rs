//! Fuzz harnesses for every reader and for the Receiver, with seeds made of our own output.
//!
//! Keys differ from process to process. So an input that must get past a signature or a cipher holds none: it names
//! something made at start-up and says how to damage it, or it is a plaintext that the harness signs or seals.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

mod c_library;
mod capture;
pub mod containers;
mod credentials;
mod crypto;
mod documents;
mod enrolment;
mod input;
mod receiver;
mod samples;
mod scratch;
mod simulation;
mod stores;
mod streams;
mod tls;
mod wire;

/// A harness, which panics if a property does not hold.
pub struct Target {
    pub name: &'static str,
    /// Says whether the input was accepted, as every seed must be.
    pub run: fn(&[u8]) -> bool,
    pub seeds: fn() -> Vec<Vec<u8>>,
}

macro_rules! targets {
    ($($name:ident),*) => {
        /// Every target.
        pub const TARGETS: &[Target] = &[$(Target {
            name: stringify!($name),
            run: $name::run,
            seeds: $name::seeds,
        }),*];
    };
}

targets!(
    wire,
    receiver,
    capture,
    credentials,
    crypto,
    enrolment,
    documents,
    streams,
    simulation,
    stores,
    tls,
    c_library
);

impl Target {
    pub fn named(name: &str) -> Option<&'static Self> {
        TARGETS.iter().find(|target| target.name == name)
    }
}
