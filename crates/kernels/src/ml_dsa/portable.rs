//! Polynomial arithmetic in plain Rust. [`Arithmetic`] states the ranges.

use super::Parameters;
use super::arithmetic::Arithmetic;
use super::modular::{
    FORWARD_ROOTS, INVERSE_ROOTS, Polynomial, SCALE, SCALED_LAST_ROOT, canonical, montgomery_reduce,
};

pub(super) static ARITHMETIC: Arithmetic = Arithmetic {
    unpack_18_bits: unpack::<9>,
    unpack_20_bits: unpack::<10>,
    transform,
    reorder: |_| {},
    dot_product: |row, vector, sum, _| dot_product(row, vector, sum),
    prefetch: |_| {},
    inverse_transform,
    high_bits,
};

/// Four coefficients take `GROUP` bytes.
pub(super) fn unpack<const GROUP: usize>(bytes: &[u8], z: &mut Polynomial) -> u32 {
    let bits = 2 * GROUP;
    let mut largest = 0;
    let groups = bytes.as_chunks::<GROUP>().0;
    for (group, coefficients) in groups.iter().zip(z.0.as_chunks_mut::<4>().0) {
        for (index, coefficient) in coefficients.iter_mut().enumerate() {
            let (at, shift) = (index * bits / 8, index * bits % 8);
            let word = i32::from_le_bytes([group[at], group[at + 1], group[at + 2], 0]);
            *coefficient = (1 << (bits - 1)) - ((word >> shift) & ((1 << bits) - 1));
            largest = largest.max(coefficient.unsigned_abs());
        }
    }
    largest
}

fn transform(polynomial: &mut Polynomial) {
    forward_layers::<256>(polynomial);
    forward_layers::<64>(polynomial);
    forward_layers::<16>(polynomial);
    forward_layers::<4>(polynomial);
}

/// The layer whose blocks have `BLOCK` coefficients, and the next: two at once halve the loads and stores.
fn forward_layers<const BLOCK: usize>(polynomial: &mut Polynomial) {
    let quarter = BLOCK / 4;
    let blocks = polynomial.0.as_chunks_mut::<BLOCK>().0;
    for (root, block) in (256 / BLOCK..512 / BLOCK).zip(blocks) {
        let [outer, left, right] = [root, 2 * root, 2 * root + 1].map(|root| FORWARD_ROOTS[root]);
        for index in 0..quarter {
            let places = [0, 1, 2, 3].map(|part| index + part * quarter);
            let [a, b, c, d] = places.map(|place| block[place]);
            let (c, d) = (outer.times(c), outer.times(d));
            let (a, c) = (a + c, a - c);
            let (b, d) = (left.times(b + d), right.times(b - d));
            for (place, value) in places.into_iter().zip([a + b, a - b, c + d, c - d]) {
                block[place] = value;
            }
        }
    }
}

fn inverse_transform(polynomial: &mut Polynomial) {
    inverse_layers::<4>(polynomial);
    inverse_layers::<16>(polynomial);
    inverse_layers::<64>(polynomial);
    inverse_layers::<256>(polynomial);
}

/// Undoes [`forward_layers`]. Sums double in each layer, and 256q still fits.
fn inverse_layers<const BLOCK: usize>(polynomial: &mut Polynomial) {
    let quarter = BLOCK / 4;
    let blocks = polynomial.0.as_chunks_mut::<BLOCK>().0;
    for (root, block) in (256 / BLOCK..512 / BLOCK).zip(blocks) {
        let [outer, left, right] = [root, 2 * root, 2 * root + 1].map(|root| INVERSE_ROOTS[root]);
        for index in 0..quarter {
            let places = [0, 1, 2, 3].map(|part| index + part * quarter);
            let [a, b, c, d] = places.map(|place| block[place]);
            let (a, b) = (a + b, left.times(a - b));
            let (c, d) = (c + d, right.times(c - d));
            let values = if BLOCK == 256 {
                let sum = |value| canonical(SCALE.times(value));
                let difference = |value| canonical(SCALED_LAST_ROOT.times(value));
                [sum(a + c), sum(b + d), difference(a - c), difference(b - d)]
            } else {
                [a + c, b + d, outer.times(a - c), outer.times(b - d)]
            };
            for (place, value) in places.into_iter().zip(values) {
                block[place] = value;
            }
        }
    }
}

fn dot_product(row: &[Polynomial], vector: &[Polynomial], sum: &mut Polynomial) {
    for (group, results) in sum.0.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let mut sums = [0; 4];
        for (a, b) in row.iter().zip(vector) {
            for (index, sum) in (4 * group..).zip(&mut sums) {
                *sum += i64::from(a.0[index]) * i64::from(b.0[index]);
            }
        }
        *results = sums.map(montgomery_reduce);
    }
}

/// Divides by 2γ₂ with rounding, through a multiplication. The value one beyond the last wraps to zero.
#[inline(always)]
pub(super) fn high_bits(parameters: Parameters, w: &Polynomial, high: &mut [u8; 256]) {
    let reciprocal = match parameters {
        Parameters::MlDsa44 => 11_275,
        _ => 4_100,
    };
    let wraps_at = parameters.high_values();
    for (high, coefficient) in high.iter_mut().zip(&w.0) {
        let rounded = (((coefficient + 127) >> 7) * reciprocal + (1 << 23)) >> 24;
        *high = if rounded == wraps_at {
            0
        } else {
            rounded as u8
        };
    }
}
