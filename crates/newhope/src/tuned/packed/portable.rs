//! Operations on pairs for any processor. `arm.rs` gives the same results.

use super::Factors;
use crate::ring::Q;

pub(super) type Pair = [u16; 2];

#[inline(always)]
pub(super) fn add(a: Pair, b: Pair) -> Pair {
    [a[0].wrapping_add(b[0]), a[1].wrapping_add(b[1])]
}

#[inline(always)]
pub(super) fn subtract(a: Pair, b: Pair) -> Pair {
    [a[0].wrapping_sub(b[0]), a[1].wrapping_sub(b[1])]
}

#[inline(always)]
pub(super) fn multiply(pair: Pair, factors: Factors) -> Pair {
    [0, 1].map(|half| {
        let quotient = i32::from(pair[half].cast_signed()).wrapping_mul(factors[half]) >> 16;
        (((quotient + 2) * Q as i32) >> 16) as u16
    })
}

#[inline(always)]
pub(super) fn transpose(a: Pair, b: Pair) -> (Pair, Pair) {
    ([a[0], b[0]], [a[1], b[1]])
}
