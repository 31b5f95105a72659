//! Modular division in variable time, by Bernstein and Yang's division steps ("safegcd"), and shared inversions.

use alloc::vec::Vec;

use super::limbs::Limbs;

/// How many steps are taken on the lowest limbs alone, before they are applied to the whole numbers.
const STEPS: u32 = 62;
const MASK: i64 = (1 << STEPS) - 1;

/// A signed integer in limbs of 62 bits. Only the last may be negative.
type Signed = [i64; 5];

/// The effect of [`STEPS`] steps on a pair of numbers, times 2⁶². Each row sums to at most 2⁶² in size.
type Transition = [[i64; 2]; 2];

/// An odd modulus.
pub(super) struct Modulus {
    limbs: Signed,
    /// The inverse of the modulus, modulo 2⁶⁴.
    inverse: u64,
}

impl Modulus {
    pub(super) const fn new(modulus: &Limbs) -> Self {
        Self {
            limbs: to_signed(modulus),
            inverse: invert_word(modulus[0]),
        }
    }
}

/// The inverse of an odd number modulo 2⁶⁴. Each of Newton's steps doubles the number of correct bits.
pub(super) const fn invert_word(odd: u64) -> u64 {
    let mut inverse = odd;
    while odd.wrapping_mul(inverse) != 1 {
        inverse = inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse)));
    }
    inverse
}

/// Replaces each value by its inverse, at the cost of one inversion and three products a value (Montgomery's trick).
pub(super) fn invert_all<T: Copy>(
    values: &mut [T],
    multiply: impl Fn(T, T) -> T,
    invert: impl Fn(T) -> T,
) {
    let Some((first, rest)) = values.split_first_mut() else {
        return;
    };
    let mut product = *first;
    let mut products_before = Vec::with_capacity(rest.len());
    for value in rest.iter() {
        products_before.push(product);
        product = multiply(product, *value);
    }
    let mut inverse = invert(product);
    for (value, before) in rest.iter_mut().zip(products_before).rev() {
        (*value, inverse) = (multiply(inverse, before), multiply(inverse, *value));
    }
    *first = inverse;
}

/// `numerator / denominator` modulo a prime. Both are reduced, and a denominator of zero gives zero.
pub(super) fn divide(numerator: &Limbs, denominator: &Limbs, modulus: &Modulus) -> Limbs {
    // Throughout, (d, e) · denominator ≡ (f, g) · numerator. The steps take (f, g) to (±1, 0), in twelve rounds at most.
    let mut fg = [modulus.limbs, to_signed(denominator)];
    let mut de = [[0; 5], to_signed(numerator)];
    let mut delta = 1;
    while fg[1] != [0; 5] {
        let transition = take_steps(&mut delta, fg[0][0], fg[1][0]);
        fg = transition.map(|row| combine(row, &fg, 0, &[0; 5]));
        de = transition.map(|row| combine_modulo(row, &de, modulus));
    }
    // Each round added at most half the modulus to the size of d, so these loops are short.
    let mut quotient = add_multiple(&[0; 5], if fg[0][4] < 0 { -1 } else { 1 }, &de[0]);
    while quotient[4] >= 0 {
        quotient = add_multiple(&quotient, -1, &modulus.limbs);
    }
    while quotient[4] < 0 {
        quotient = add_multiple(&quotient, 1, &modulus.limbs);
    }
    core::array::from_fn(|index| {
        (quotient[index] as u64) >> (2 * index) | (quotient[index + 1] as u64) << (62 - 2 * index)
    })
}

fn take_steps(delta: &mut i64, mut f: i64, mut g: i64) -> Transition {
    let (mut f_row, mut g_row) = ([1i64, 0], [0i64, 1]);
    let mut left = STEPS;
    loop {
        let halvings = (g | 1 << left).trailing_zeros();
        g >>= halvings;
        f_row = f_row.map(|entry| entry << halvings);
        *delta += i64::from(halvings);
        left -= halvings;
        if left == 0 {
            return [f_row, g_row];
        }
        if *delta > 0 {
            *delta = -*delta;
            (f, g) = (g, f.wrapping_neg());
            (f_row, g_row) = (g_row, f_row.map(|entry| -entry));
        }
        // The next 1 − delta steps cannot swap, so one multiple of f does their work. Modulo 2⁶, −1/f is f·(f² − 2).
        let bits = (1 - *delta).min(left.min(6).into());
        let negated_inverse = f.wrapping_mul(f.wrapping_mul(f).wrapping_sub(2));
        let multiple = g.wrapping_mul(negated_inverse) & ((1 << bits) - 1);
        g = g.wrapping_add(f.wrapping_mul(multiple));
        g_row = [0, 1].map(|column| g_row[column] + f_row[column] * multiple);
    }
}

/// (`row` · `pair` + `multiple` · `modulus`) / 2⁶², which must be exact.
#[inline(always)]
fn combine(row: [i64; 2], pair: &[Signed; 2], multiple: i64, modulus: &Signed) -> Signed {
    let product = |a: i64, b: i64| i128::from(a) * i128::from(b);
    let column = |index: usize| {
        product(row[0], pair[0][index])
            + product(row[1], pair[1][index])
            + product(multiple, modulus[index])
    };
    let mut result = [0; 5];
    let mut carry = column(0) >> STEPS;
    for index in 1..5 {
        carry += column(index);
        result[index - 1] = carry as i64 & MASK;
        carry >>= STEPS;
    }
    result[4] = carry as i64;
    result
}

/// `row` · `pair` / 2⁶² modulo the modulus, by adding the smallest multiple of it that makes the division exact.
#[inline(always)]
fn combine_modulo(row: [i64; 2], pair: &[Signed; 2], modulus: &Modulus) -> Signed {
    let lowest = row[0]
        .wrapping_mul(pair[0][0])
        .wrapping_add(row[1].wrapping_mul(pair[1][0]));
    let multiple = lowest.wrapping_mul(modulus.inverse as i64).wrapping_neg();
    combine(row, pair, (multiple << 2) >> 2, &modulus.limbs)
}

/// `a + sign · b`, for a sign of ±1.
fn add_multiple(a: &Signed, sign: i64, b: &Signed) -> Signed {
    let mut sum: Signed = core::array::from_fn(|index| a[index] + sign * b[index]);
    for index in 0..4 {
        sum[index + 1] += sum[index] >> STEPS;
        sum[index] &= MASK;
    }
    sum
}

const fn to_signed(a: &Limbs) -> Signed {
    [
        a[0] as i64 & MASK,
        (a[0] >> 62 | a[1] << 2) as i64 & MASK,
        (a[1] >> 60 | a[2] << 4) as i64 & MASK,
        (a[2] >> 58 | a[3] << 6) as i64 & MASK,
        (a[3] >> 56) as i64,
    ]
}
