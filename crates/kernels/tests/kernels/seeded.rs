//! Repeatable random cases, for the unit tests too.

use std::vec::Vec;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// How many cases a seeded test runs: `POSTROAD_KERNEL_CASES`, or else a number that takes a moment.
pub fn cases(quick: usize) -> usize {
    std::env::var("POSTROAD_KERNEL_CASES").map_or(quick, |count| {
        count.parse().expect("POSTROAD_KERNEL_CASES is a number")
    })
}

pub struct Seeded(ChaCha8Rng);

impl Seeded {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.0.next_u64() % limit as u64) as usize
    }

    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = std::vec![0; len];
        self.0.fill_bytes(&mut bytes);
        bytes
    }

    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        self.bytes(N).try_into().unwrap()
    }
}
