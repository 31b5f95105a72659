//! The encryption scheme as the specification writes it: one function a step, one step at a time.
//!
//! Coefficients are `u16` in [0, q) between steps. It is a fair baseline, not a slow one: SHAKE is
//! RustCrypto's, and the transform has tables and Montgomery multiplication as the specification advises.

mod ntt;
mod sampling;

use crate::encoding;
use crate::parameters::Seed;
use crate::ring::{Degree, Q, modulo_q};
use crate::scheme::{PublicKey, Scheme, Storage, library_shake256, polynomials};

pub(crate) struct Plain;

impl Scheme for Plain {
    fn hash(&self, parts: &[&[u8]], output: &mut [u8]) {
        library_shake256(parts, output);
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
        sampling::uniform(public_seed, a);
        sampling::noise(noise_seed, 0, s);
        ntt::forward(degree, s);
        sampling::noise(noise_seed, 1, e);
        ntt::forward(degree, e);
        multiply(a, s);
        add(a, e);
        encoding::pack(a, public);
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
        let [sum, s, term] = polynomials(&mut storage, degree);
        sampling::noise(coins, 0, s);
        ntt::forward(degree, s);

        // u = a s + e'
        sampling::uniform(key.seed, sum);
        multiply(sum, s);
        sampling::noise(coins, 1, term);
        ntt::forward(degree, term);
        add(sum, term);
        encoding::pack(sum, packed_u);

        // v = b s + e'' + message
        encoding::unpack(key.polynomial, sum);
        multiply(sum, s);
        ntt::backward(degree, sum);
        sampling::noise(coins, 2, term);
        add(sum, term);
        encoding::encode_message(message, term);
        add(sum, term);
        encoding::compress(sum, compressed_v);
    }

    fn decrypt(&self, degree: Degree, secret: &[u8], ciphertext: &[u8], message: &mut Seed) {
        let (packed_u, compressed_v) = ciphertext.split_at(degree.packed_len());
        let mut storage = Storage::zero();
        let [u, v, s] = polynomials(&mut storage, degree);
        encoding::unpack(packed_u, u);
        encoding::decompress(compressed_v, v);
        encoding::unpack(secret, s);
        multiply(u, s);
        ntt::backward(degree, u);
        subtract(u, v);
        encoding::decode_message(u, message);
    }
}

#[inline(never)]
fn multiply(target: &mut [u16], factor: &[u16]) {
    for (x, &y) in target.iter_mut().zip(factor) {
        *x = modulo_q(u32::from(*x) * u32::from(y));
    }
}

#[inline(never)]
fn add(target: &mut [u16], term: &[u16]) {
    for (x, &y) in target.iter_mut().zip(term) {
        *x = modulo_q(u32::from(*x) + u32::from(y));
    }
}

#[inline(never)]
fn subtract(target: &mut [u16], term: &[u16]) {
    for (x, &y) in target.iter_mut().zip(term) {
        *x = modulo_q(u32::from(*x) + Q - u32::from(y));
    }
}
