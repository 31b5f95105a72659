//! Products of coefficients, with one reduction each. The first factor is 0 to 2q, the second any `i16`.

use crate::ring::{MAX_DEGREE, Q, bit_reversed, modulo_q};

/// A multiple of q that lifts any product and addend above zero and leaves them below 2^31.
const LIFT: i32 = Q as i32 * 70_000;

/// `sum = a b + sum`
#[inline(never)]
pub(super) fn multiply_add(sum: &mut [u16], a: &[u16], b: &[u16]) {
    for ((sum, &a), &b) in sum.iter_mut().zip(a).zip(b) {
        *sum = canonical(signed(a) * signed(b) + signed(*sum));
    }
}

/// `difference = a b - difference`
#[inline(never)]
pub(super) fn multiply_subtract(difference: &mut [u16], a: &[u16], b: &[u16]) {
    for ((difference, &a), &b) in difference.iter_mut().zip(a).zip(b) {
        *difference = canonical(signed(a) * signed(b) - signed(*difference));
    }
}

/// Stores `a b` centred and in bit-reversed order, as the backward transform needs it.
#[inline(never)]
pub(super) fn multiply_reversed(product: &mut [u16], a: &[u16], b: &[u16]) {
    const HALF: u16 = Q as u16 / 2;
    static REVERSED: [u16; MAX_DEGREE] = {
        let mut table = [0; MAX_DEGREE];
        let mut index = 0;
        while index < MAX_DEGREE {
            table[index] = bit_reversed(index, MAX_DEGREE) as u16;
            index += 1;
        }
        table
    };
    let shift = (MAX_DEGREE / product.len()).ilog2();
    for ((&place, &a), &b) in REVERSED.iter().zip(a).zip(b) {
        product[usize::from(place) >> shift] =
            canonical(signed(a) * signed(b) + i32::from(HALF)).wrapping_sub(HALF);
    }
}

#[inline(never)]
pub(super) fn reduce(polynomial: &mut [u16]) {
    for coefficient in polynomial {
        *coefficient = canonical(signed(*coefficient));
    }
}

fn signed(coefficient: u16) -> i32 {
    coefficient.cast_signed().into()
}

fn canonical(value: i32) -> u16 {
    modulo_q((value + LIFT).cast_unsigned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_products_are_reduced_exactly() {
        for factor in [i16::MIN, i16::MAX] {
            for addend in i16::MIN..=i16::MAX {
                let value = 2 * Q as i32 * i32::from(factor) + i32::from(addend);
                assert_eq!(i32::from(canonical(value)), value.rem_euclid(Q as i32));
            }
        }
    }
}
