//! Sums of where the bytes go.

use crate::results::ByteShares;

impl ByteShares {
    pub fn total(&self) -> u64 {
        self.clone()
            .shares_mut()
            .into_iter()
            .map(|share| *share)
            .sum()
    }

    fn shares_mut(&mut self) -> [&mut u64; 8] {
        let Self {
            headers,
            payload,
            envelope,
            certificates,
            signatures,
            co_signatures,
            attestations,
            delayed_keys,
        } = self;
        [
            headers,
            payload,
            envelope,
            certificates,
            signatures,
            co_signatures,
            attestations,
            delayed_keys,
        ]
    }

    pub(super) fn add(&mut self, mut other: Self) {
        for (mine, theirs) in self.shares_mut().into_iter().zip(other.shares_mut()) {
            *mine += *theirs;
        }
    }

    /// Takes out a dropped frame. What it held is not known here, so every share shrinks alike.
    pub(super) fn remove(&mut self, bytes: u64) {
        let mut total = self.total();
        let mut left = bytes;
        for share in self.shares_mut() {
            let part = (*share * left).checked_div(total).unwrap_or(0);
            total -= *share;
            left -= part;
            *share -= part;
        }
    }
}
