//! The transform on pairs of coefficients in one 32-bit word, two layers to a pass over memory.
//!
//! Products use Plantard's reduction as improved by Huang and others (TCHES 2022), and are at most
//! u = q/2 + 1 in size. So each layer adds u to the bound, and an `i16` holds 5u: the input's u lasts
//! two passes, and from then on every second pass reduces.

#[cfg_attr(packed_instructions, path = "arm.rs")]
#[cfg_attr(not(packed_instructions), path = "portable.rs")]
mod pair;

use self::pair::{Pair, add, multiply, subtract, transpose};
use super::Transform;
use super::twiddles::{Direction, select_table, twiddle};
use crate::ring::{Degree, Q, Q_INVERSE};

/// A factor for each coefficient of a pair, from [`prepare`].
type Factors = [i32; 2];

pub(super) struct Packed;

impl Transform for Packed {
    #[inline(never)]
    fn butterflies(degree: Degree, direction: Direction, polynomial: &mut [u16]) {
        let table: &[Factors] = select_table!(table, degree, direction, coefficients_per_entry = 2);
        let pairs = polynomial.as_chunks_mut().0;
        first_two_layers(pairs, table);
        two_layers::<2, false>(pairs, table);
        two_layers::<8, true>(pairs, table);
        two_layers::<32, false>(pairs, table);
        match degree {
            Degree::N512 => last_layer(pairs, table),
            Degree::N1024 => two_layers::<128, true>(pairs, table),
        }
    }
}

/// The first layer joins the two halves of a pair, so pairs are transposed for it.
#[inline(always)]
fn first_two_layers(pairs: &mut [Pair], table: &[Factors]) {
    let (first, second) = (table[0], table[1]);
    for [x0, x1] in pairs.as_chunks_mut().0 {
        let (low, high) = transpose(*x0, *x1);
        let (low, high) = butterfly(low, high, [first[0]; 2]);
        let (low, high) = transpose(low, high);
        (*x0, *x1) = butterfly(low, high, second);
    }
}

/// The layers that join pairs `DISTANCE` and twice `DISTANCE` apart.
#[inline(always)]
fn two_layers<const DISTANCE: usize, const REDUCE: bool>(pairs: &mut [Pair], table: &[Factors]) {
    let table = &table[..4 * DISTANCE];
    for [x0, x1, x2, x3] in pairs.as_chunks_mut::<DISTANCE>().0.as_chunks_mut().0 {
        for index in 0..DISTANCE {
            // The other two are multiplied first, which reduces them.
            let [a, c] =
                [x0[index], x2[index]].map(|pair| if REDUCE { reduce(pair) } else { pair });
            let (a, b) = butterfly(a, x1[index], table[DISTANCE + index]);
            let (c, d) = butterfly(c, x3[index], table[DISTANCE + index]);
            (x0[index], x2[index]) = butterfly(a, c, table[2 * DISTANCE + index]);
            (x1[index], x3[index]) = butterfly(b, d, table[3 * DISTANCE + index]);
        }
    }
}

#[inline(always)]
fn last_layer(pairs: &mut [Pair], table: &[Factors]) {
    let distance = pairs.len() / 2;
    let (lower, upper) = pairs.split_at_mut(distance);
    for ((low, high), &factors) in lower.iter_mut().zip(upper).zip(&table[distance..]) {
        (*low, *high) = butterfly(reduce(*low), *high, factors);
    }
}

#[inline(always)]
fn butterfly(low: Pair, high: Pair, factors: Factors) -> (Pair, Pair) {
    let product = multiply(high, factors);
    (add(low, product), subtract(low, product))
}

#[inline(always)]
fn reduce(pair: Pair) -> Pair {
    multiply(pair, [const { prepare(1) }; 2])
}

/// Entry `d + i` serves the `i`th butterfly of pairs `d` apart; entry 0 serves the first layer.
const fn table<const PAIRS: usize>(degree: Degree, direction: Direction) -> [Factors; PAIRS] {
    let mut table = [[prepare(twiddle(degree, direction, 1, 0)); 2]; PAIRS];
    let mut position: usize = 2;
    while position < 2 * PAIRS {
        let distance = 1 << position.ilog2();
        table[position / 2][position % 2] = prepare(twiddle(degree, direction, distance, position));
        position += 1;
    }
    table
}

/// Folds in the -2^32 that the reduction divides by, and its first step, a product with 1/q.
const fn prepare(factor: u32) -> i32 {
    let scaled = (((Q - factor) as u64) << 32) % Q as u64;
    (scaled as u32).wrapping_mul(Q_INVERSE).cast_signed()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_right_and_within_their_bound() {
        for factor in (1..Q).step_by(97).chain([Q - 1]) {
            for value in i16::MIN..=i16::MAX {
                let [product, _] = multiply([value.cast_unsigned(); 2], [prepare(factor); 2]);
                let product = i32::from(product.cast_signed());
                assert_eq!((i32::from(value) * factor as i32 - product) % Q as i32, 0);
                assert!(product.unsigned_abs() <= Q / 2 + 1);
            }
        }
    }
}
