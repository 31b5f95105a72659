//! Signatures with any chosen z and hints, from FIPS 204's formulas with no regard for speed.
//!
//! Under a public key whose t₁ is zero, w = A·z does not depend on the challenge, so the challenge can simply be computed.

use postroad_kernels::ml_dsa::Parameters;
use shake::{ExtendableOutput, Shake128, Shake256};

pub const Q: i64 = 8_380_417;
pub const MESSAGE: &[u8] = b"roadworks";
const SEED: [u8; 32] = [9; 32];

pub struct Model {
    pub parameters: Parameters,
    pub rows: usize,
    pub gamma1: i64,
    pub gamma2: i64,
    pub beta: i64,
    /// A, with its entries as ordinary polynomials.
    matrix: Vec<Vec<Vec<i64>>>,
}

impl Model {
    pub fn new(parameters: Parameters) -> Self {
        let (rows, gamma1, gamma2, beta) = match parameters {
            Parameters::MlDsa44 => (4, 1 << 17, (Q - 1) / 88, 78),
            Parameters::MlDsa65 => (6, 1 << 19, (Q - 1) / 32, 196),
            Parameters::MlDsa87 => (8, 1 << 19, (Q - 1) / 32, 120),
        };
        let row = |row| {
            (0..parameters.polynomial_count())
                .map(|column| matrix_entry(row, column))
                .collect()
        };
        Self {
            parameters,
            rows,
            gamma1,
            gamma2,
            beta,
            matrix: (0..rows).map(row).collect(),
        }
    }

    pub fn public_key(&self) -> Vec<u8> {
        let mut key = SEED.to_vec();
        key.resize(self.parameters.public_key_len(), 0);
        key
    }

    /// The rows of w, end to end, for a z whose only coefficient other than zero is `value`, at `place`.
    pub fn w(&self, place: usize, value: i64) -> Vec<i64> {
        let (column, degree) = (place / 256, place % 256);
        let shifted = |entry: &[i64], index: usize| {
            let sign = if index >= degree { 1 } else { -1 };
            (sign * value * entry[(256 + index - degree) % 256]).rem_euclid(Q)
        };
        self.matrix
            .iter()
            .flat_map(|row| (0..256).map(|index| shifted(&row[column], index)))
            .collect()
    }

    /// Signs [`MESSAGE`] with that z, and with hints at the given places of w, in ascending order.
    pub fn sign(&self, place: usize, value: i64, hints: &[usize]) -> Vec<u8> {
        let values = (Q - 1) / (2 * self.gamma2);
        let w = self.w(place, value).into_iter().enumerate();
        let w1 = w.map(|(index, coefficient)| self.use_hint(coefficient, hints.contains(&index)));
        let w1 = pack(w1, (values - 1).ilog2() + 1);
        let mu = shake256(&[&shake256(&[&self.public_key()]), &[0, 0], MESSAGE]);
        let mut signature = shake256(&[&mu, &w1])[..self.parameters.challenge_len()].to_vec();

        let z = (0..256 * self.parameters.polynomial_count())
            .map(|index| if index == place { value } else { 0 });
        signature.extend(pack(
            z.map(|value| self.gamma1 - value),
            self.gamma1.ilog2() + 1,
        ));
        signature.extend(hints.iter().map(|place| (place % 256) as u8));
        signature.resize(self.parameters.signature_len() - self.rows, 0);
        signature.extend(
            (0..self.rows)
                .map(|row| hints.iter().filter(|place| **place / 256 <= row).count() as u8),
        );
        signature
    }

    fn use_hint(&self, coefficient: i64, hint: bool) -> i64 {
        let step = 2 * self.gamma2;
        let low = coefficient % step
            - if coefficient % step > self.gamma2 {
                step
            } else {
                0
            };
        let (high, low) = if coefficient - low == Q - 1 {
            (0, low - 1)
        } else {
            ((coefficient - low) / step, low)
        };
        let moved = match (hint, low > 0) {
            (false, _) => high,
            (true, true) => high + 1,
            (true, false) => high - 1,
        };
        moved.rem_euclid((Q - 1) / step)
    }
}

/// RejNTTPoly, then the inverse transform by its definition: value i is the polynomial at 1753^(2·bitrev(i) + 1).
fn matrix_entry(row: usize, column: usize) -> Vec<i64> {
    let mut stream = [0; 900];
    Shake128::digest_xof(
        [&SEED[..], &[column as u8, row as u8]].concat(),
        &mut stream,
    );
    let candidates = stream
        .chunks(3)
        .map(|bytes| i64::from(i32::from_le_bytes([bytes[0], bytes[1], bytes[2] & 0x7f, 0])));
    let values: Vec<_> = candidates.filter(|value| *value < Q).take(256).collect();
    let powers: Vec<_> = std::iter::successors(Some(1), |power| Some(power * 1753 % Q))
        .take(513)
        .collect();
    let inverse_of_256 = Q - (Q - 1) / 256;
    let coefficient = |degree: usize| {
        let exponent = |index: u8| (2 * usize::from(index.reverse_bits()) + 1) * degree % 512;
        let sum: i64 = (0..=255)
            .map(|index| values[usize::from(index)] * powers[512 - exponent(index)])
            .sum();
        sum % Q * inverse_of_256 % Q
    };
    (0..256).map(coefficient).collect()
}

fn pack(values: impl Iterator<Item = i64>, width: u32) -> Vec<u8> {
    let bits: Vec<_> = values
        .flat_map(|value| (0..width).map(move |bit| (value >> bit & 1) as u8))
        .collect();
    bits.chunks(8)
        .map(|byte| byte.iter().rev().fold(0, |sum, bit| sum << 1 | bit))
        .collect()
}

fn shake256(parts: &[&[u8]]) -> [u8; 64] {
    let mut output = [0; 64];
    Shake256::digest_xof(parts.concat(), &mut output);
    output
}
