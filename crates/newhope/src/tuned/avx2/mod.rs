//! AVX2: four Keccak states or sixteen coefficients to a register.
//!
//! Every `unsafe` block that needs AVX2 rests on one fact: the types here are private, and reach
//! the rest of the crate only through [`detect`].

#![allow(unsafe_code)]

mod ntt;

use core::arch::x86_64::*;
use core::marker::PhantomData;
use core::mem::transmute;

use super::twiddles::Direction;
use super::wide::{self, Lane, States};
use super::{Hashing, Transform, Tuned};
use crate::parameters::Seed;
use crate::ring::Degree;
use crate::scheme::Scheme;

cpufeatures::new!(processor_has_avx2, "avx2");

pub(super) fn detect() -> Option<&'static dyn Scheme> {
    processor_has_avx2::get().then_some(&Tuned::<Avx2, Avx2>(PhantomData))
}

struct Avx2;

impl Hashing for Avx2 {
    fn shake256(parts: &[&[u8]], output: &mut [u8]) {
        wide::shake256(parts, output);
    }

    fn uniform(seed: &Seed, polynomial: &mut [u16]) {
        // SAFETY: AVX2 was detected.
        wide::uniform(seed, polynomial, |states| unsafe { permute(states) });
    }

    fn noise(seed: &Seed, nonce: u8, polynomial: &mut [u16]) {
        // SAFETY: AVX2 was detected.
        unsafe { noise(seed, nonce, polynomial) };
        wide::wipe_spills();
    }
}

impl Transform for Avx2 {
    fn butterflies(degree: Degree, direction: Direction, polynomial: &mut [u16]) {
        // SAFETY: AVX2 was detected.
        unsafe { ntt::butterflies(degree, direction, polynomial) }
    }
}

#[target_feature(enable = "avx2")]
fn noise(seed: &Seed, nonce: u8, polynomial: &mut [u16]) {
    wide::noise(seed, nonce, polynomial, |states| permute(states));
}

#[target_feature(enable = "avx2")]
#[inline(never)]
fn permute(states: &mut States<4>) {
    // SAFETY: both types are 800 bytes that may have any value.
    let mut lanes = unsafe { transmute::<States<4>, [FourLanes; 25]>(*states) };
    wide::permute(&mut lanes);
    // SAFETY: as above.
    *states = unsafe { transmute::<[FourLanes; 25], States<4>>(lanes) };
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct FourLanes(__m256i);

impl Lane for FourLanes {
    #[inline(always)]
    fn splat(value: u64) -> Self {
        // SAFETY: AVX2 was detected.
        Self(unsafe { _mm256_set1_epi64x(value.cast_signed()) })
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        // SAFETY: AVX2 was detected.
        Self(unsafe { _mm256_xor_si256(self.0, other.0) })
    }

    #[inline(always)]
    fn not_and(self, other: Self) -> Self {
        // SAFETY: AVX2 was detected.
        Self(unsafe { _mm256_andnot_si256(self.0, other.0) })
    }

    #[inline(always)]
    fn rotate(self, left: u32) -> Self {
        let (up, down) = (Self::splat(left.into()), Self::splat((64 - left).into()));
        // SAFETY: AVX2 was detected.
        Self(unsafe {
            _mm256_or_si256(
                _mm256_sllv_epi64(self.0, up.0),
                _mm256_srlv_epi64(self.0, down.0),
            )
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_avx2_transform_takes_extreme_inputs() {
        if super::detect().is_some() {
            crate::tuned::tests::check_extreme_inputs::<super::Avx2>();
        }
    }
}
