//! Verification as the polynomials of z arrive (Kim and Seo's split for Dilithium).

use alloc::boxed::Box;
use alloc::vec;
use core::{fmt, slice};

use super::arithmetic::Arithmetic;
use super::commitment::{Commitment, Hints, expect_challenge};
use super::modular::{Polynomial, reduce};
use super::{Error, Parameters, PreparedKey, expect_length, sampling};
use crate::Path;
use crate::keccak::Shake256;

/// A half-finished verification: A·z, summed over the polynomials of z that have arrived.
///
/// It does not borrow its key, so each step is given the key again, and refuses any other.
#[derive(Clone)]
pub struct Accumulator {
    key_hash: [u8; 64],
    path: Path,
    /// Bit `i` is set once polynomial `i` is in the sums.
    absorbed: u8,
    /// The rows of w, transformed, each value below q in size.
    sums: Box<[Polynomial]>,
}

impl Accumulator {
    pub fn new(key: &PreparedKey) -> Self {
        Self {
            key_hash: *key.hash(),
            path: key.path(),
            absorbed: 0,
            sums: vec![Polynomial::ZERO; key.parameters().rows()].into_boxed_slice(),
        }
    }

    /// The memory that an accumulator takes.
    pub const fn memory_bytes(parameters: Parameters) -> usize {
        size_of::<Self>() + parameters.rows() * size_of::<Polynomial>()
    }

    /// Unpacks polynomial `index` of z, checks its range, transforms it and adds its share of w.
    ///
    /// An error changes nothing, so the true polynomial can still follow a refused one.
    pub fn absorb(&mut self, key: &PreparedKey, index: usize, bytes: &[u8]) -> Result<(), Error> {
        self.expect_key(key)?;
        if index >= key.parameters().polynomial_count() {
            return Err(Error::NoSuchPolynomial(index));
        }
        if self.absorbed & (1 << index) != 0 {
            return Err(Error::RepeatedPolynomial(index));
        }
        let mut z = Polynomial::ZERO;
        let arithmetic = Arithmetic::of(self.path);
        key.parameters()
            .unpack_polynomial(arithmetic, bytes, &mut z)?;
        self.add_column(key, index, &mut z);
        self.absorbed |= 1 << index;
        Ok(())
    }

    /// Ends the verification of `message`, signed with an empty context.
    pub fn finish(
        self,
        key: &PreparedKey,
        message: &[u8],
        challenge: &[u8],
        hints: &[u8],
    ) -> Result<(), Error> {
        self.finish_mu(key, &key.mu(message), challenge, hints)
    }

    /// Ends the verification against a digest μ that the caller computed.
    pub fn finish_mu(
        mut self,
        key: &PreparedKey,
        mu: &[u8; 64],
        challenge: &[u8],
        hints: &[u8],
    ) -> Result<(), Error> {
        self.expect_key(key)?;
        let parameters = key.parameters();
        let first_missing = self.absorbed.trailing_ones() as usize;
        if first_missing < parameters.polynomial_count() {
            return Err(Error::MissingPolynomial(first_missing));
        }
        expect_length("challenge", parameters.challenge_len(), challenge)?;
        let hints = Hints::parse(parameters, hints)?;

        let mut c = Polynomial::ZERO;
        sampling::sample_challenge(
            parameters,
            &mut Shake256::new(self.path, &[challenge]),
            &mut c,
        );
        self.add_column(key, parameters.polynomial_count(), &mut c);
        let mut commitment = Commitment::EMPTY;
        for w in &mut self.sums {
            commitment.push_row(parameters, Arithmetic::of(self.path), w, &hints);
        }
        expect_challenge(
            &Shake256::new(self.path, &[mu, commitment.as_bytes()]),
            challenge,
        )
    }

    fn expect_key(&self, key: &PreparedKey) -> Result<(), Error> {
        if *key.hash() == self.key_hash && key.path() == self.path {
            Ok(())
        } else {
            Err(Error::OtherKey)
        }
    }

    /// Transforms `factor`, and adds its product with one column of the key's matrix.
    fn add_column(&mut self, key: &PreparedKey, column: usize, factor: &mut Polynomial) {
        let arithmetic = Arithmetic::of(self.path);
        key.rows()
            .for_each(|row| (arithmetic.prefetch)(&row[column]));
        (arithmetic.transform)(factor);
        let mut product = Polynomial::ZERO;
        for (row, sum) in key.rows().zip(&mut self.sums) {
            (arithmetic.dot_product)(
                &row[column..=column],
                slice::from_ref(factor),
                &mut product,
                &[],
            );
            for (sum, term) in sum.0.iter_mut().zip(&product.0) {
                *sum = reduce(*sum + term);
            }
        }
    }
}

impl fmt::Debug for Accumulator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Accumulator")
            .field("absorbed", &format_args!("{:#b}", self.absorbed))
            .finish_non_exhaustive()
    }
}
