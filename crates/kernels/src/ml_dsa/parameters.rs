//! The three parameter sets (FIPS 204, table 1) and the layout of their keys and signatures.

use super::arithmetic::Arithmetic;
use super::modular::{Polynomial, Q};
use super::{Error, expect_length};
use crate::Path;

pub(super) const SEED_LEN: usize = 32;
pub(super) const T1_POLYNOMIAL_LEN: usize = 320;
/// The most polynomials that z and c make together.
pub(super) const MAX_COLUMNS: usize = 8;

/// An ML-DSA parameter set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Parameters {
    MlDsa44,
    MlDsa65,
    MlDsa87,
}

/// A signature, cut at the boundaries of its fields.
#[derive(Clone, Copy, Debug)]
pub struct SignatureParts<'a> {
    pub challenge: &'a [u8],
    /// The polynomials of z, one after another.
    pub polynomials: &'a [u8],
    pub hints: &'a [u8],
}

impl Parameters {
    pub const ALL: [Self; 3] = [Self::MlDsa44, Self::MlDsa65, Self::MlDsa87];

    pub const fn public_key_len(self) -> usize {
        SEED_LEN + self.rows() * T1_POLYNOMIAL_LEN
    }

    pub const fn signature_len(self) -> usize {
        self.challenge_len() + self.polynomial_count() * self.polynomial_len() + self.hints_len()
    }

    /// Bytes of the challenge, with which a signature starts.
    pub const fn challenge_len(self) -> usize {
        self.pick([32, 48, 64])
    }

    /// How many polynomials of z follow the challenge: the standard's ℓ.
    pub const fn polynomial_count(self) -> usize {
        self.pick([4, 5, 7])
    }

    /// Bytes of each polynomial of z.
    pub const fn polynomial_len(self) -> usize {
        self.pick([576, 640, 640])
    }

    /// Bytes of the hints, with which a signature ends.
    pub const fn hints_len(self) -> usize {
        self.max_hints() + self.rows()
    }

    /// Cuts a signature into its fields, checking only its length.
    pub fn split(self, signature: &[u8]) -> Result<SignatureParts<'_>, Error> {
        expect_length("signature", self.signature_len(), signature)?;
        let (challenge, rest) = signature.split_at(self.challenge_len());
        let (polynomials, hints) = rest.split_at(rest.len() - self.hints_len());
        Ok(SignatureParts {
            challenge,
            polynomials,
            hints,
        })
    }

    /// Checks the length of one polynomial of z and the range of its coefficients. Needs no key.
    pub fn check_polynomial(self, bytes: &[u8]) -> Result<(), Error> {
        let mut unpacked = Polynomial::ZERO;
        self.unpack_polynomial(Arithmetic::of(Path::fastest()), bytes, &mut unpacked)
    }

    pub(super) fn unpack_polynomial(
        self,
        arithmetic: &Arithmetic,
        bytes: &[u8],
        z: &mut Polynomial,
    ) -> Result<(), Error> {
        expect_length("polynomial", self.polynomial_len(), bytes)?;
        let (largest, gamma1) = match self {
            Self::MlDsa44 => ((arithmetic.unpack_18_bits)(bytes, z), 1 << 17),
            _ => ((arithmetic.unpack_20_bits)(bytes, z), 1 << 19),
        };
        let beta = self.pick([78, 196, 120]);
        if largest < gamma1 - beta {
            Ok(())
        } else {
            Err(Error::CoefficientOutOfRange)
        }
    }

    /// The standard's k.
    pub(super) const fn rows(self) -> usize {
        self.pick([4, 6, 8])
    }

    /// Columns of a prepared key: those of A, then one for t₁.
    pub(super) const fn columns(self) -> usize {
        self.polynomial_count() + 1
    }

    /// The standard's τ.
    pub(super) const fn challenge_weight(self) -> usize {
        self.pick([39, 49, 60])
    }

    /// The standard's ω.
    pub(super) const fn max_hints(self) -> usize {
        self.pick([80, 55, 75])
    }

    /// How many values the high bits of a coefficient take.
    pub(super) const fn high_values(self) -> i32 {
        self.pick([44, 16, 16])
    }

    /// The standard's 2γ₂: the distance between two values of the high bits.
    pub(super) const fn high_step(self) -> i32 {
        (Q - 1) / self.high_values()
    }

    /// Bytes of the high bits of one polynomial.
    pub(super) const fn high_bits_len(self) -> usize {
        self.pick([192, 128, 128])
    }

    const fn pick<T: Copy>(self, values: [T; 3]) -> T {
        values[self as usize]
    }
}
