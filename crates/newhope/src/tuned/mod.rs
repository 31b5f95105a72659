//! The tuned encryption scheme, over a choice of Keccak and of transform.
//!
//! A coefficient is a `u16` read as two's complement, and is reduced only where a bound demands it:
//!
//! | Made by | Range |
//! |---|---|
//! | `noise` | -8 to 8 |
//! | `uniform` | 0 to 2q |
//! | `butterflies` | any `i16` |
//! | `multiply_reversed` | -q/2 to q/2 |
//! | `multiply_add`, `reduce` | 0 to q - 1 |

#[cfg(target_arch = "x86_64")]
mod avx2;
mod interleaved;
mod keccak;
mod packed;
mod pointwise;
mod rejection;
mod twiddles;
mod wide;

use core::marker::PhantomData;

use self::pointwise::{multiply_add, multiply_reversed, multiply_subtract, reduce};
use self::twiddles::{Direction, untwist};
use crate::encoding;
use crate::parameters::Seed;
use crate::ring::Degree;
use crate::scheme::{PublicKey, Scheme, Storage, polynomials};

pub(crate) const FOR_32_BITS: &dyn Scheme =
    &Tuned::<interleaved::Interleaved, packed::Packed>(PhantomData);
pub(crate) const FOR_64_BITS: &dyn Scheme = &Tuned::<wide::Scalar, packed::Packed>(PhantomData);

pub(crate) fn for_avx2() -> Option<&'static dyn Scheme> {
    #[cfg(target_arch = "x86_64")]
    return avx2::detect();
    #[cfg(not(target_arch = "x86_64"))]
    None
}

/// Everything that runs Keccak.
trait Hashing: Sync {
    fn shake256(parts: &[&[u8]], output: &mut [u8]);
    fn uniform(seed: &Seed, polynomial: &mut [u16]);
    fn noise(seed: &Seed, nonce: u8, polynomial: &mut [u16]);
}

trait Transform: Sync {
    /// Every layer of a decimation in time: bit-reversed order and at most q/2 + 1 in, natural order out.
    fn butterflies(degree: Degree, direction: Direction, polynomial: &mut [u16]);
}

struct Tuned<H, T>(PhantomData<(H, T)>);

impl<H: Hashing, T: Transform> Tuned<H, T> {
    fn transformed_noise(degree: Degree, seed: &Seed, nonce: u8, polynomial: &mut [u16]) {
        H::noise(seed, nonce, polynomial);
        T::butterflies(degree, Direction::Forward, polynomial);
    }

    /// Writes a s + e, the public half of a key or ciphertext, and leaves the new secret in `s`.
    fn hide_new_secret(
        degree: Degree,
        public_seed: &Seed,
        noise_seed: &Seed,
        [a, s, e]: [&mut [u16]; 3],
        packed: &mut [u8],
    ) {
        H::uniform(public_seed, a);
        Self::transformed_noise(degree, noise_seed, 0, s);
        Self::transformed_noise(degree, noise_seed, 1, e);
        multiply_add(e, a, s);
        encoding::pack(e, packed);
    }
}

impl<H: Hashing, T: Transform> Scheme for Tuned<H, T> {
    fn hash(&self, parts: &[&[u8]], output: &mut [u8]) {
        H::shake256(parts, output);
    }

    fn generate(
        &self,
        degree: Degree,
        public_seed: &Seed,
        noise_seed: &Seed,
        public: &mut [u8],
        secret: &mut [u8],
    ) {
        let mut storage = Storage::zero();
        let [a, s, e] = polynomials(&mut storage, degree);
        Self::hide_new_secret(degree, public_seed, noise_seed, [a, s, e], public);
        reduce(s);
        encoding::pack(s, secret);
    }

    fn encrypt(
        &self,
        degree: Degree,
        key: PublicKey<'_>,
        message: &Seed,
        coins: &Seed,
        ciphertext: &mut [u8],
    ) {
        let (packed_u, compressed_v) = ciphertext.split_at_mut(degree.packed_len());
        let mut storage = Storage::zero();
        let [v, s, product] = polynomials(&mut storage, degree);
        Self::hide_new_secret(degree, key.seed, coins, [v, s, product], packed_u);

        encoding::unpack_unreduced(key.polynomial, v);
        multiply_reversed(product, v, s);
        T::butterflies(degree, Direction::Backward, product);

        let noise = s;
        H::noise(coins, 2, noise);
        encoding::encode_message(message, v);
        for (coefficient, &term) in v.iter_mut().zip(&*noise) {
            *coefficient = coefficient.wrapping_add(term);
        }
        multiply_add(v, untwist(degree), product);
        encoding::compress(v, compressed_v);
    }

    fn decrypt(&self, degree: Degree, secret: &[u8], ciphertext: &[u8], message: &mut Seed) {
        let (packed_u, compressed_v) = ciphertext.split_at(degree.packed_len());
        let mut storage = Storage::zero();
        let [u, s, product] = polynomials(&mut storage, degree);
        encoding::unpack_unreduced(packed_u, u);
        encoding::unpack_unreduced(secret, s);
        multiply_reversed(product, u, s);
        T::butterflies(degree, Direction::Backward, product);

        let v = u;
        encoding::decompress(compressed_v, v);
        multiply_subtract(v, untwist(degree), product);
        encoding::decode_message(v, message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ring::{Q, bit_reversed, inverse, power};

    /// Inputs of the greatest size allowed, where a missing reduction overflows, against the defining sum.
    pub(super) fn check_extreme_inputs<T: Transform>() {
        let signs: [fn(usize) -> bool; 4] = [
            |_| true,
            |_| false,
            |i| i.count_ones() & 1 == 0,
            |i| i * i % 7 < 2,
        ];
        for degree in [Degree::N512, Degree::N1024] {
            for direction in [Direction::Forward, Direction::Backward] {
                for sign in signs {
                    let input =
                        core::array::from_fn::<i16, 1024, _>(
                            |i| if sign(i) { 6145 } else { -6145 },
                        );
                    let mut output = input.map(i16::cast_unsigned);
                    T::butterflies(degree, direction, &mut output[..degree.n()]);
                    for (index, found) in output[..degree.n()].iter().enumerate() {
                        let point = match direction {
                            Direction::Forward => power(degree.gamma(), 2 * index + 1),
                            Direction::Backward => power(inverse(degree.gamma()), 2 * index),
                        };
                        let expected = evaluate(&input[..degree.n()], point as i32);
                        assert_eq!((i32::from(found.cast_signed()) - expected) % Q as i32, 0);
                    }
                }
            }
        }
    }

    fn evaluate(reversed: &[i16], point: i32) -> i32 {
        (0..reversed.len()).rev().fold(0, |sum, index| {
            (sum * point + i32::from(reversed[bit_reversed(index, reversed.len())])) % Q as i32
        })
    }

    #[test]
    fn the_packed_transform_takes_extreme_inputs() {
        check_extreme_inputs::<packed::Packed>();
    }
}
