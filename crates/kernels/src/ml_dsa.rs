//! ML-DSA verification (FIPS 204): whole signatures, batches, or one polynomial at a time.
//!
//! A signature is a challenge, the polynomials of z, and hints. Verifying computes w = A·z − c·t₁·2¹³, where the matrix A
//! and t₁ come from the key and c from the challenge, corrects the high bits of w by the hints, and hashes them with the
//! message's digest μ. The hash must be the challenge.

mod accumulator;
mod arithmetic;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod batch;
mod commitment;
mod key;
mod modular;
#[cfg(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
))]
mod neon;
mod parameters;
mod portable;
mod sampling;
#[cfg(test)]
mod tests;
#[cfg(any(
    target_arch = "x86_64",
    all(
        target_arch = "aarch64",
        target_feature = "neon",
        target_endian = "little"
    )
))]
mod vector;

pub use accumulator::Accumulator;
pub use batch::{Check, verify_batch};
pub use key::PreparedKey;
pub use parameters::{Parameters, SignatureParts};

/// Why a key, a signature or a part of one was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the {part} has {actual} bytes instead of {expected}")]
    Length {
        part: &'static str,
        expected: usize,
        actual: usize,
    },
    #[error("the context has {0} bytes, and at most 255 are allowed")]
    ContextTooLong(usize),
    #[error("a coefficient of z is out of range")]
    CoefficientOutOfRange,
    #[error("the hints are not in their one valid encoding")]
    MalformedHints,
    #[error("z has no polynomial {0}")]
    NoSuchPolynomial(usize),
    #[error("polynomial {0} of z came twice")]
    RepeatedPolynomial(usize),
    #[error("polynomial {0} of z is missing")]
    MissingPolynomial(usize),
    #[error("the verification was begun with another key")]
    OtherKey,
    #[error("the signature does not match the key and the message")]
    Mismatch,
}

fn expect_length(part: &'static str, expected: usize, bytes: &[u8]) -> Result<(), Error> {
    match bytes.len() {
        actual if actual == expected => Ok(()),
        actual => Err(Error::Length {
            part,
            expected,
            actual,
        }),
    }
}
