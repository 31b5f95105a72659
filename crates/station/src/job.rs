//! What a [`Receiver`](crate::Receiver) asks of an executor, and what it gets back.

use alloc::{sync::Arc, vec::Vec};

use crate::key::Key;

/// Work for an executor. Jobs with the same key must be run in the order given.
#[derive(Clone, Debug)]
pub enum Job {
    /// Must be answered with one [`Outcome`].
    Verify(Verification),
    /// Gets no answer, and may be skipped: the verification that follows is complete in itself.
    Absorb(Absorption),
}

impl Job {
    /// The key that the job works under.
    pub fn key(&self) -> &Arc<Key> {
        match self {
            Self::Verify(verification) => &verification.key,
            Self::Absorb(absorption) => &absorption.key,
        }
    }
}

/// One signature to check.
#[derive(Clone, Debug)]
pub struct Verification {
    pub id: JobId,
    pub key: Arc<Key>,
    pub input: Vec<u8>,
    pub signature: Vec<u8>,
    /// The key's chain has verified, so it may be worth memory.
    pub trusted: bool,
    /// Some of the signature's polynomials were given earlier under this id.
    pub stream: Option<StreamId>,
}

/// Polynomials of an ML-DSA signature whose other pieces are still to come.
#[derive(Clone, Debug)]
pub struct Absorption {
    pub stream: StreamId,
    pub key: Arc<Key>,
    /// The index in z of the first polynomial.
    pub first: usize,
    pub polynomials: Vec<u8>,
}

/// Names a [`Verification`] within one receiver. Later jobs have greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub(crate) u64);

/// Names a half-finished verification within one receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StreamId(pub(crate) u64);

/// The answer to a [`Verification`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub id: JobId,
    pub result: Checked,
}

/// What became of a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checked {
    Valid,
    Invalid,
    /// This build has no back end for the algorithm.
    Unsupported,
    /// The executor had no room or time for the job.
    Shed,
}
