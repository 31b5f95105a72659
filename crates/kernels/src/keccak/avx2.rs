//! Keccak on x86-64: one state with BMI's rotations, or four states in AVX2 registers.

#![allow(unsafe_code)]

use core::arch::x86_64::*;
use core::mem::transmute;

use super::permutation::{self, Word};
use super::{State, WAYS};

#[target_feature(enable = "bmi1,bmi2")]
pub(super) fn permute_one(state: &mut State) {
    permutation::permute(state);
}

/// Permutes the chosen states.
#[target_feature(enable = "avx2")]
pub(super) fn permute_four(states: [&mut State; WAYS], chosen: [bool; WAYS]) {
    let mut words = [Four::splat(0); 25];
    for (index, word) in words.iter_mut().enumerate() {
        let four = [
            states[0][index],
            states[1][index],
            states[2][index],
            states[3][index],
        ];
        // SAFETY: both types are 32 bytes of plain data.
        word.0 = unsafe { transmute::<[u64; WAYS], __m256i>(four) };
    }
    permutation::permute(&mut words);
    for (way, state) in states
        .into_iter()
        .enumerate()
        .filter(|(way, _)| chosen[*way])
    {
        for (word, four) in state.iter_mut().zip(&words) {
            // SAFETY: both types are 32 bytes of plain data.
            *word = unsafe { transmute::<__m256i, [u64; WAYS]>(four.0) }[way];
        }
    }
}

/// A word of each of four states. Only [`permute_four`] uses it, so its methods run only where there is AVX2.
#[derive(Clone, Copy)]
struct Four(__m256i);

impl Word for Four {
    #[inline(always)]
    fn splat(value: u64) -> Self {
        // SAFETY: see `Four`.
        Self(unsafe { _mm256_set1_epi64x(value as i64) })
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        // SAFETY: see `Four`.
        Self(unsafe { _mm256_xor_si256(self.0, other.0) })
    }

    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        // SAFETY: see `Four`.
        Self(unsafe { _mm256_andnot_si256(self.0, other.0) })
    }

    #[inline(always)]
    fn rotate<const LEFT: i32, const RIGHT: i32>(self) -> Self {
        // SAFETY: see `Four`.
        Self(unsafe {
            _mm256_or_si256(
                _mm256_slli_epi64::<LEFT>(self.0),
                _mm256_srli_epi64::<RIGHT>(self.0),
            )
        })
    }
}
