//! Integers modulo the order n of the curve.

use super::inverse::{self, Modulus};
use super::limbs::{self, Carries, Limbs, Portable, multiply_add};

pub(super) const N: Limbs = [
    0xf3b9_cac2_fc63_2551,
    0xbce6_faad_a717_9e84,
    u64::MAX,
    0xffff_ffff_0000_0000,
];
/// 2²⁵⁶ mod n.
const R: Limbs = [N[0].wrapping_neg(), !N[1], !N[2], !N[3]];

/// `a · b` / 2²⁵⁶ modulo n, for any `a` and a reduced `b`.
pub(super) fn multiply(a: &Limbs, b: &Limbs) -> Limbs {
    let clearing_factor = const { inverse::invert_word(N[0]).wrapping_neg() };
    let (mut sum, mut overflow) = ([0; 4], false);
    for &factor in a {
        let (lowest, mut product_carry) = multiply_add(factor, b[0], sum[0], 0);
        let multiple = lowest.wrapping_mul(clearing_factor);
        let (_, mut clearing_carry) = multiply_add(multiple, N[0], lowest, 0);
        for index in 1..4 {
            let limb;
            (limb, product_carry) = multiply_add(factor, b[index], sum[index], product_carry);
            (sum[index - 1], clearing_carry) =
                multiply_add(multiple, N[index], limb, clearing_carry);
        }
        (sum[3], overflow) = Portable::add_with_carry(product_carry, clearing_carry, overflow);
    }
    limbs::reduce_once::<Portable>(&sum, overflow, &N)
}

/// 2²⁵⁶ / `a` modulo n, for `a` in 1..n, so that [`multiply`] by it divides by `a`.
pub(super) fn invert(a: &Limbs) -> Limbs {
    inverse::divide(&R, a, &const { Modulus::new(&N) })
}
