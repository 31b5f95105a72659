//! An ML-DSA verification that has begun before its signature is whole.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use postroad_kernels::ml_dsa::{self, Accumulator, Parameters, PreparedKey};

use super::Backend;
use super::form::Form;
use crate::VerifyError;

/// Takes the polynomials of z in any order, then the rest of the signature. It borrows nothing.
#[derive(Clone, Debug)]
pub struct PartialVerification {
    parameters: Parameters,
    progress: Progress,
}

#[derive(Clone, Debug)]
enum Progress {
    Accumulating(Arc<PreparedKey>, Accumulator),
    /// The signature is put together, and verified whole.
    Collecting {
        key: Form,
        backend: Backend,
        signature: Vec<u8>,
        /// Bit `i` is set once polynomial `i` has arrived.
        arrived: u8,
    },
}

impl PartialVerification {
    pub(super) fn new(parameters: Parameters, key: Form, backend: Backend) -> Self {
        let progress = match key {
            Form::MlDsa(key) => {
                let accumulator = Accumulator::new(&key);
                Progress::Accumulating(key, accumulator)
            }
            key => Progress::Collecting {
                key,
                backend,
                signature: vec![0; parameters.signature_len()],
                arrived: 0,
            },
        };
        Self {
            parameters,
            progress,
        }
    }

    /// Takes polynomial `index` of z. A repeated index is an error and, on the tuned back end, so is a coefficient
    /// out of range. An error changes nothing.
    pub fn absorb(&mut self, index: usize, polynomial: &[u8]) -> Result<(), VerifyError> {
        let parameters = self.parameters;
        expect_length(parameters.polynomial_len(), polynomial)?;
        match &mut self.progress {
            Progress::Accumulating(key, accumulator) => {
                accumulator.absorb(key, index, polynomial).map_err(refused)
            }
            Progress::Collecting {
                backend,
                signature,
                arrived,
                ..
            } => {
                if index >= parameters.polynomial_count() || *arrived & (1 << index) != 0 {
                    return Err(VerifyError::BadSignature);
                }
                if *backend == Backend::Tuned {
                    parameters.check_polynomial(polynomial).map_err(refused)?;
                }
                let start = parameters.challenge_len() + index * polynomial.len();
                signature[start..][..polynomial.len()].copy_from_slice(polynomial);
                *arrived |= 1 << index;
                Ok(())
            }
        }
    }

    /// Ends the verification. A signature that lacks a polynomial is invalid.
    pub fn finish(self, message: &[u8], challenge: &[u8], hints: &[u8]) -> Result<(), VerifyError> {
        expect_length(self.parameters.challenge_len(), challenge)?;
        expect_length(self.parameters.hints_len(), hints)?;
        match self.progress {
            Progress::Accumulating(key, accumulator) => accumulator
                .finish(&key, message, challenge, hints)
                .map_err(refused),
            Progress::Collecting {
                key,
                mut signature,
                arrived,
                ..
            } => {
                if arrived.count_ones() as usize != self.parameters.polynomial_count() {
                    return Err(VerifyError::BadSignature);
                }
                let hints_start = signature.len() - hints.len();
                signature[..challenge.len()].copy_from_slice(challenge);
                signature[hints_start..].copy_from_slice(hints);
                key.verify(message, &signature)
            }
        }
    }

    /// The layout of the signature.
    pub fn parameters(&self) -> Parameters {
        self.parameters
    }
}

fn expect_length(expected: usize, part: &[u8]) -> Result<(), VerifyError> {
    match part.len() {
        found if found == expected => Ok(()),
        found => Err(VerifyError::WrongLength { expected, found }),
    }
}

fn refused(_: ml_dsa::Error) -> VerifyError {
    VerifyError::BadSignature
}
