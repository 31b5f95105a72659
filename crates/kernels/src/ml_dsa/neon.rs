//! Polynomial arithmetic with NEON. [`Arithmetic`] states the ranges.
//!
//! This module is compiled only for targets whose every processor has NEON.

#![allow(unsafe_code)]

use core::arch::aarch64::*;
use core::mem::transmute;

use super::arithmetic::Arithmetic;
use super::modular::{Polynomial, Q, Q_INVERSE};
use super::portable;
use super::vector::{self, Factors, Vector};

// SAFETY: the target has NEON.
pub(super) static ARITHMETIC: Arithmetic = unsafe {
    Arithmetic {
        unpack_18_bits: |bytes, z| unpack::<9>(bytes, z),
        unpack_20_bits: |bytes, z| unpack::<10>(bytes, z),
        transform: vector::transform::<Eight>,
        reorder: vector::reorder::<Eight>,
        dot_product: |row, vector, sum, _| dot_product(row, vector, sum),
        prefetch: |_| {},
        inverse_transform: vector::inverse_transform::<Eight>,
        high_bits: portable::high_bits,
    }
};

#[target_feature(enable = "neon")]
fn unpack<const GROUP: usize>(bytes: &[u8], z: &mut Polynomial) -> u32 {
    let (places, shifts) = const { vector::unpacking(GROUP) };
    let (places, shifts) = (Eight::load(&places).0, Eight::load(&shifts).0);
    let mask = vdupq_n_s32((1 << (2 * GROUP)) - 1);
    let gamma1 = vdupq_n_s32(1 << (2 * GROUP - 1));
    let mut largest = vdupq_n_s32(0);
    for (packed, coefficients) in bytes.chunks_exact(2 * GROUP).zip(z.0.as_chunks_mut().0) {
        let mut values = Eight::splat(0);
        for (half, sixteen) in [&packed[..16], &packed[2 * GROUP - 16..]]
            .into_iter()
            .enumerate()
        {
            // SAFETY: the slice has 16 bytes, and the load needs no alignment.
            let table = unsafe { vld1q_u8(sixteen.as_ptr()) };
            let words = vreinterpretq_s32_u8(vqtbl1q_u8(table, vreinterpretq_u8_s32(places[half])));
            let words = vshlq_s32(words, vnegq_s32(shifts[half]));
            values.0[half] = vsubq_s32(gamma1, vandq_s32(words, mask));
            largest = vmaxq_s32(largest, vabsq_s32(values.0[half]));
        }
        *coefficients = values.to_array();
    }
    vmaxvq_s32(largest) as u32
}

#[target_feature(enable = "neon")]
fn dot_product(row: &[Polynomial], vector: &[Polynomial], sum: &mut Polynomial) {
    for (index, result) in sum.0.as_chunks_mut().0.iter_mut().enumerate() {
        let mut sums = [[vdupq_n_s64(0); 2]; 2];
        for (a, b) in row.iter().zip(vector) {
            let a = Eight::load(&a.0.as_chunks().0[index]).0;
            let b = Eight::load(&b.0.as_chunks().0[index]).0;
            for (half, [low, high]) in sums.iter_mut().enumerate() {
                *low = vmlal_s32(*low, vget_low_s32(a[half]), vget_low_s32(b[half]));
                *high = vmlal_high_s32(*high, a[half], b[half]);
            }
        }
        *result = Eight([montgomery_reduce(sums[0]), montgomery_reduce(sums[1])]).to_array();
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn montgomery_reduce([first, second]: [int64x2_t; 2]) -> int32x4_t {
    let low_halves = vuzp1q_s32(vreinterpretq_s32_s64(first), vreinterpretq_s32_s64(second));
    let multiples = vmulq_n_s32(low_halves, Q_INVERSE);
    let first = vmlsl_n_s32(first, vget_low_s32(multiples), Q);
    let second = vmlsl_high_n_s32(second, multiples, Q);
    vuzp2q_s32(vreinterpretq_s32_s64(first), vreinterpretq_s32_s64(second))
}

#[inline]
#[target_feature(enable = "neon")]
fn times(a: int32x4_t, values: int32x4_t, quotients: int32x4_t) -> int32x4_t {
    let estimate = vqdmulhq_s32(a, vshrq_n_s32::<1>(quotients));
    vmlsq_n_s32(vmulq_s32(a, values), estimate, Q)
}

#[inline]
#[target_feature(enable = "neon")]
fn canonical(a: int32x4_t) -> int32x4_t {
    let (a, q) = (vreinterpretq_u32_s32(a), vdupq_n_u32(Q as u32));
    let raised = vminq_u32(a, vaddq_u32(a, q));
    vreinterpretq_s32_u32(vminq_u32(raised, vsubq_u32(raised, q)))
}

/// Transposes one half of four vectors.
#[inline]
#[target_feature(enable = "neon")]
fn transpose_quarter(rows: &[Eight], half: usize) -> [int32x4_t; 4] {
    let first = vzipq_s32(rows[0].0[half], rows[2].0[half]);
    let second = vzipq_s32(rows[1].0[half], rows[3].0[half]);
    let (left, right) = (vzipq_s32(first.0, second.0), vzipq_s32(first.1, second.1));
    [left.0, left.1, right.0, right.1]
}

#[derive(Clone, Copy)]
struct Eight([int32x4_t; 2]);

impl Vector for Eight {
    #[inline(always)]
    fn load(values: &[i32; 8]) -> Self {
        // SAFETY: both types are 32 bytes of plain data.
        Self(unsafe { transmute::<[i32; 8], [int32x4_t; 2]>(*values) })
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
        // SAFETY: the target has NEON.
        Self(unsafe {
            [
                vaddq_s32(self.0[0], other.0[0]),
                vaddq_s32(self.0[1], other.0[1]),
            ]
        })
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        // SAFETY: the target has NEON.
        Self(unsafe {
            [
                vsubq_s32(self.0[0], other.0[0]),
                vsubq_s32(self.0[1], other.0[1]),
            ]
        })
    }

    #[inline(always)]
    fn times(self, Factors { values, quotients }: Factors<Self>) -> Self {
        // SAFETY: the target has NEON.
        Self(unsafe {
            [
                times(self.0[0], values.0[0], quotients.0[0]),
                times(self.0[1], values.0[1], quotients.0[1]),
            ]
        })
    }

    #[inline(always)]
    fn canonical(self) -> Self {
        // SAFETY: the target has NEON.
        Self(unsafe { [canonical(self.0[0]), canonical(self.0[1])] })
    }

    #[inline(always)]
    fn transpose(group: &mut [Self; 8]) {
        let rows = *group;
        for half in 0..2 {
            // SAFETY: the target has NEON.
            let (upper, lower) = unsafe {
                (
                    transpose_quarter(&rows[..4], half),
                    transpose_quarter(&rows[4..], half),
                )
            };
            for column in 0..4 {
                group[4 * half + column] = Self([upper[column], lower[column]]);
            }
        }
    }
}
