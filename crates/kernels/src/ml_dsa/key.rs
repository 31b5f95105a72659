//! A public key with its matrix expanded, and the verification of whole signatures.

use alloc::boxed::Box;
use alloc::vec;
use core::fmt;
use core::slice::ChunksExact;

use super::arithmetic::Arithmetic;
use super::commitment::{Commitment, Hints, expect_challenge};
use super::modular::{Polynomial, reduce};
use super::parameters::{MAX_COLUMNS, SEED_LEN, T1_POLYNOMIAL_LEN};
use super::{Error, Parameters, SignatureParts, expect_length, sampling};
use crate::Path;
use crate::keccak::Shake256;

/// What precedes a message that is signed whole, with an empty context.
pub(super) const PURE_PREFIX: &[u8] = &[0, 0];

/// An ML-DSA public key, with all the work done that does not depend on a signature.
#[derive(Clone)]
pub struct PreparedKey {
    parameters: Parameters,
    path: Path,
    /// The standard's tr.
    hash: [u8; 64],
    /// Row after row of (A | −t₁·2¹³), transformed, so that w is this matrix times (z, c).
    matrix: Box<[Polynomial]>,
}

impl PreparedKey {
    /// Prepares an encoded public key for the fastest path. Only its length can be wrong.
    pub fn new(parameters: Parameters, public_key: &[u8]) -> Result<Self, Error> {
        Self::on_path(Path::fastest(), parameters, public_key)
    }

    /// Prepares a key whose verifications will run on `path`.
    pub fn on_path(path: Path, parameters: Parameters, public_key: &[u8]) -> Result<Self, Error> {
        expect_length("public key", parameters.public_key_len(), public_key)?;
        let arithmetic = Arithmetic::of(path);
        let seed = core::array::from_fn(|index| public_key[index]);
        let mut matrix = vec![Polynomial::ZERO; parameters.rows() * parameters.columns()];
        sampling::expand_matrix(parameters, path, &seed, &mut matrix);

        let packed_t1 = public_key[SEED_LEN..].as_chunks().0;
        for (row, packed) in matrix.chunks_exact_mut(parameters.columns()).zip(packed_t1) {
            let (a, t1) = row.split_at_mut(parameters.polynomial_count());
            a.iter_mut().for_each(arithmetic.reorder);
            let t1 = &mut t1[0];
            unpack_negated_t1(packed, t1);
            (arithmetic.transform)(t1);
            t1.0.iter_mut().for_each(|value| *value = reduce(*value));
        }
        Ok(Self {
            parameters,
            path,
            hash: Shake256::new(path, &[public_key]).output(),
            matrix: matrix.into_boxed_slice(),
        })
    }

    /// The memory that a prepared key takes.
    pub const fn memory_bytes(parameters: Parameters) -> usize {
        size_of::<Self>() + parameters.rows() * parameters.columns() * size_of::<Polynomial>()
    }

    pub fn parameters(&self) -> Parameters {
        self.parameters
    }

    /// ML-DSA.Verify with an empty context.
    pub fn verify(&self, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        self.verify_mu(&self.mu(message), signature)
    }

    /// ML-DSA.Verify.
    pub fn verify_with_context(
        &self,
        message: &[u8],
        context: &[u8],
        signature: &[u8],
    ) -> Result<(), Error> {
        let len = u8::try_from(context.len()).map_err(|_| Error::ContextTooLong(context.len()))?;
        let mu = Shake256::new(self.path, &[&self.hash, &[0, len], context, message]);
        self.verify_mu(&mu.output(), signature)
    }

    /// ML-DSA.Verify_internal: `formatted_message` already has its prefix, if any.
    pub fn verify_internal(&self, formatted_message: &[u8], signature: &[u8]) -> Result<(), Error> {
        let mu = Shake256::new(self.path, &[&self.hash, formatted_message]);
        self.verify_mu(&mu.output(), signature)
    }

    /// Verifies against a digest μ that the caller computed ("external mu").
    pub fn verify_mu(&self, mu: &[u8; 64], signature: &[u8]) -> Result<(), Error> {
        let parts = self.parameters.split(signature)?;
        let mut commitment = Commitment::EMPTY;
        let mut challenge = Shake256::new(self.path, &[parts.challenge]);
        self.recover_commitment(&parts, &mut challenge, &mut commitment)?;
        let hash = Shake256::new(self.path, &[mu, commitment.as_bytes()]);
        expect_challenge(&hash, parts.challenge)
    }

    /// The digest μ of a message with an empty context.
    pub fn mu(&self, message: &[u8]) -> [u8; 64] {
        Shake256::new(self.path, &[&self.hash, PURE_PREFIX, message]).output()
    }

    /// All of a verification but its hashes, which a batch computes side by side.
    pub(super) fn recover_commitment(
        &self,
        parts: &SignatureParts,
        challenge: &mut Shake256,
        commitment: &mut Commitment,
    ) -> Result<(), Error> {
        let (parameters, arithmetic) = (self.parameters, Arithmetic::of(self.path));
        let mut vector = [Polynomial::ZERO; MAX_COLUMNS];
        let vector = &mut vector[..parameters.columns()];
        let packed_z = parts.polynomials.chunks_exact(parameters.polynomial_len());
        for (packed, z) in packed_z.zip(&mut *vector) {
            parameters.unpack_polynomial(arithmetic, packed, z)?;
        }
        let hints = Hints::parse(parameters, parts.hints)?;
        let c = &mut vector[parameters.polynomial_count()];
        sampling::sample_challenge(parameters, challenge, c);
        for (factor, in_first_row) in vector.iter_mut().zip(&self.matrix) {
            (arithmetic.prefetch)(in_first_row);
            (arithmetic.transform)(factor);
        }

        let mut w = Polynomial::ZERO;
        for (row, next) in self.rows().zip(self.rows().skip(1).chain([&[][..]])) {
            (arithmetic.dot_product)(row, vector, &mut w, next);
            commitment.push_row(parameters, arithmetic, &mut w, &hints);
        }
        Ok(())
    }

    pub(super) fn rows(&self) -> ChunksExact<'_, Polynomial> {
        self.matrix.chunks_exact(self.parameters.columns())
    }

    pub(super) fn path(&self) -> Path {
        self.path
    }

    pub(super) fn hash(&self) -> &[u8; 64] {
        &self.hash
    }
}

impl fmt::Debug for PreparedKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("PreparedKey")
            .field("parameters", &self.parameters)
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

fn unpack_negated_t1(packed: &[u8; T1_POLYNOMIAL_LEN], t1: &mut Polynomial) {
    for (four, &[a, b, c, d, e]) in t1.0.as_chunks_mut().0.iter_mut().zip(packed.as_chunks().0) {
        let word = u64::from_le_bytes([a, b, c, d, e, 0, 0, 0]);
        *four = [0, 10, 20, 30].map(|shift| -((((word >> shift) & 0x3ff) as i32) << 13));
    }
}
