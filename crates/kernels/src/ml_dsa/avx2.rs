//! Polynomial arithmetic with AVX2. [`Arithmetic`] states the ranges.
//!
//! The only way in is [`ARITHMETIC`], which [`Arithmetic::of`] hands out for a path that has found AVX2.

#![allow(unsafe_code)]

use core::arch::x86_64::*;
use core::mem::transmute;

use super::arithmetic::Arithmetic;
use super::modular::{Polynomial, Q, Q_INVERSE};
use super::vector::{self, Factors, Vector};
use super::{Parameters, portable};

// SAFETY: only a path that has found AVX2 gets this table.
pub(super) static ARITHMETIC: Arithmetic = unsafe {
    Arithmetic {
        unpack_18_bits: |bytes, z| unpack::<9>(bytes, z),
        unpack_20_bits: |bytes, z| unpack::<10>(bytes, z),
        transform: |polynomial| transform(polynomial),
        reorder: |polynomial| reorder(polynomial),
        dot_product: |row, vector, sum, next| dot_product(row, vector, sum, next),
        prefetch: |polynomial| prefetch(&polynomial.0),
        inverse_transform: |polynomial| inverse_transform(polynomial),
        high_bits: |parameters, w, high| high_bits(parameters, w, high),
    }
};

#[target_feature(enable = "avx2")]
fn transform(polynomial: &mut Polynomial) {
    vector::transform::<Eight>(polynomial);
}

#[target_feature(enable = "avx2")]
fn inverse_transform(polynomial: &mut Polynomial) {
    vector::inverse_transform::<Eight>(polynomial);
}

#[target_feature(enable = "avx2")]
fn reorder(polynomial: &mut Polynomial) {
    vector::reorder::<Eight>(polynomial);
}

#[target_feature(enable = "avx2")]
fn high_bits(parameters: Parameters, w: &Polynomial, high: &mut [u8; 256]) {
    portable::high_bits(parameters, w, high);
}

#[target_feature(enable = "avx2")]
fn unpack<const GROUP: usize>(bytes: &[u8], z: &mut Polynomial) -> u32 {
    let (places, shifts) = const { vector::unpacking(GROUP) };
    let (places, shifts) = (Eight::load(&places).0, Eight::load(&shifts).0);
    let mask = _mm256_set1_epi32((1 << (2 * GROUP)) - 1);
    let gamma1 = _mm256_set1_epi32(1 << (2 * GROUP - 1));
    let mut largest = _mm256_setzero_si256();
    for (packed, coefficients) in bytes.chunks_exact(2 * GROUP).zip(z.0.as_chunks_mut().0) {
        let (first, last) = (&packed[..16], &packed[2 * GROUP - 16..]);
        // SAFETY: each slice has 16 bytes, and the load needs no alignment.
        let halves = unsafe { _mm256_loadu2_m128i(last.as_ptr().cast(), first.as_ptr().cast()) };
        let words = _mm256_srlv_epi32(_mm256_shuffle_epi8(halves, places), shifts);
        let values = _mm256_sub_epi32(gamma1, _mm256_and_si256(words, mask));
        largest = _mm256_max_epi32(largest, _mm256_abs_epi32(values));
        *coefficients = Eight(values).to_array();
    }
    Eight(largest).to_array().into_iter().fold(0, i32::max) as u32
}

#[target_feature(enable = "avx2")]
fn dot_product(
    row: &[Polynomial],
    vector: &[Polynomial],
    sum: &mut Polynomial,
    next: &[Polynomial],
) {
    // Four vectors are two cache lines, and their eight sums still fit in registers.
    for (block, results) in sum.0.as_chunks_mut::<32>().0.iter_mut().enumerate() {
        let mut sums = [[_mm256_setzero_si256(); 2]; 4];
        let upcoming = (block * row.len()..).map(|piece| (next.get(piece / 8), piece % 8));
        for ((a, b), (polynomial, piece)) in row.iter().zip(vector).zip(upcoming) {
            if let Some(polynomial) = polynomial {
                prefetch(&polynomial.0[32 * piece..][..32]);
            }
            for (index, [even, odd]) in (4 * block..).zip(&mut sums) {
                let a = Eight::load(&a.0.as_chunks().0[index]).0;
                let b = Eight::load(&b.0.as_chunks().0[index]).0;
                *even = _mm256_add_epi64(*even, _mm256_mul_epi32(a, b));
                *odd = _mm256_add_epi64(*odd, _mm256_mul_epi32(odd_lanes(a), odd_lanes(b)));
            }
        }
        for (result, [even, odd]) in results.as_chunks_mut().0.iter_mut().zip(sums) {
            *result = Eight(high_halves(clear_low_halves(even), clear_low_halves(odd))).to_array();
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn prefetch(values: &[i32]) {
    for line in values.as_chunks::<16>().0 {
        _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast());
    }
}

/// Montgomery's step: subtracts from each 64-bit lane the multiple of q that clears its low half.
#[inline]
#[target_feature(enable = "avx2")]
fn clear_low_halves(a: __m256i) -> __m256i {
    let multiple = _mm256_mul_epi32(a, _mm256_set1_epi32(Q_INVERSE));
    _mm256_sub_epi64(a, _mm256_mul_epi32(multiple, _mm256_set1_epi32(Q)))
}

/// Copies the odd lanes down, since the widening product reads only even ones.
#[inline]
#[target_feature(enable = "avx2")]
fn odd_lanes(a: __m256i) -> __m256i {
    _mm256_shuffle_epi32::<0b11_11_01_01>(a)
}

/// Interleaves the high halves of the 64-bit results for the even and the odd lanes.
#[inline]
#[target_feature(enable = "avx2")]
fn high_halves(even: __m256i, odd: __m256i) -> __m256i {
    _mm256_blend_epi32::<0b1010_1010>(odd_lanes(even), odd)
}

/// Only the functions above use it, so its methods run only where there is AVX2.
#[derive(Clone, Copy)]
struct Eight(__m256i);

impl Vector for Eight {
    #[inline(always)]
    fn load(values: &[i32; 8]) -> Self {
        // SAFETY: both types are 32 bytes of plain data.
        Self(unsafe { transmute::<[i32; 8], __m256i>(*values) })
    }

    #[inline(always)]
    fn to_array(self) -> [i32; 8] {
        // SAFETY: both types are 32 bytes of plain data.
        unsafe { transmute(self.0) }
    }

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self::load(&[value; 8])
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        // SAFETY: see `Eight`.
        Self(unsafe { _mm256_add_epi32(self.0, other.0) })
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        // SAFETY: see `Eight`.
        Self(unsafe { _mm256_sub_epi32(self.0, other.0) })
    }

    #[inline(always)]
    fn times(self, factors: Factors<Self>) -> Self {
        let (a, quotients) = (self.0, factors.quotients.0);
        // SAFETY: see `Eight`.
        Self(unsafe {
            let even = _mm256_mul_epi32(a, quotients);
            let odd = _mm256_mul_epi32(odd_lanes(a), odd_lanes(quotients));
            let multiple = _mm256_mullo_epi32(high_halves(even, odd), _mm256_set1_epi32(Q));
            _mm256_sub_epi32(_mm256_mullo_epi32(a, factors.values.0), multiple)
        })
    }

    #[inline(always)]
    fn canonical(self) -> Self {
        let q = Self::splat(Q);
        // SAFETY: see `Eight`.
        unsafe {
            let raised = Self(_mm256_min_epu32(self.0, self.add(q).0));
            Self(_mm256_min_epu32(raised.0, raised.sub(q).0))
        }
    }

    #[inline(always)]
    fn transpose(group: &mut [Self; 8]) {
        let (mut pairs, mut fours) = (*group, *group);
        // SAFETY: see `Eight`.
        unsafe {
            for row in [0, 2, 4, 6] {
                pairs[row].0 = _mm256_unpacklo_epi32(group[row].0, group[row + 1].0);
                pairs[row + 1].0 = _mm256_unpackhi_epi32(group[row].0, group[row + 1].0);
            }
            for (to, from) in [(0, 0), (2, 1), (4, 4), (6, 5)] {
                fours[to].0 = _mm256_unpacklo_epi64(pairs[from].0, pairs[from + 2].0);
                fours[to + 1].0 = _mm256_unpackhi_epi64(pairs[from].0, pairs[from + 2].0);
            }
            for row in 0..4 {
                group[row].0 = _mm256_permute2x128_si256::<0x20>(fours[row].0, fours[row + 4].0);
                group[row + 4].0 =
                    _mm256_permute2x128_si256::<0x31>(fours[row].0, fours[row + 4].0);
            }
        }
    }
}
