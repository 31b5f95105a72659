//! Tables of multiples of a point: Lim and Lee's comb, with Hamburg's signed digits.
//!
//! An odd scalar is a sum of ±2ⁱ over every bit position i. Tooth t of the comb is the point 2⁸ᵗ·Q, and a block holds
//! every sum of ± its teeth, up to the sign of the whole. So one entry accounts for the same bit of as many bytes as
//! the block has teeth, and eight columns, with a doubling between each two, account for all bits.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::field::{Element, FieldArithmetic};
use super::inverse::invert_all;
use super::limbs::{self, Limbs, Portable};
use super::point::{AffinePoint, Point};
use super::scalar::N;

/// Bits from one tooth to the next.
pub(super) const SPACING: usize = 8;

/// The signed sums of some neighbouring teeth. The highest tooth is always added, and lower tooth t is added in the
/// entries whose index has bit t set.
type Sums = Vec<AffinePoint>;

#[derive(Clone)]
pub(super) struct Comb<const TEETH: usize, const BLOCKS: usize> {
    blocks: [Box<[AffinePoint]>; BLOCKS],
}

impl<const TEETH: usize, const BLOCKS: usize> Comb<TEETH, BLOCKS> {
    const ENTRIES: usize = 1 << (TEETH - 1);
    pub(super) const TABLE_BYTES: usize = BLOCKS * Self::ENTRIES * size_of::<AffinePoint>();

    pub(super) fn new<A: FieldArithmetic>(point: &AffinePoint) -> Self {
        const { assert!(TEETH * BLOCKS * SPACING >= 256 && TEETH * BLOCKS < 64) };
        let teeth = teeth::<A>(point, TEETH * BLOCKS);
        let mut blocks: [Vec<Sums>; BLOCKS] = core::array::from_fn(|block| {
            teeth[block * TEETH..][..TEETH]
                .iter()
                .map(|tooth| vec![*tooth])
                .collect()
        });
        while blocks[0].len() > 1 {
            merge_neighbours::<A>(&mut blocks);
        }
        Self {
            blocks: blocks.map(|mut groups| groups.swap_remove(0).into_boxed_slice()),
        }
    }

    /// For each column, points and whether to negate them. Column c, times 2ᶜ, sums to `scalar` times the point.
    #[inline(always)]
    pub(super) fn terms(&self, scalar: &Limbs) -> [[(&AffinePoint, bool); BLOCKS]; SPACING] {
        // Of k and n − k, one is odd.
        let negated = scalar[0] & 1 == 0;
        let odd = limbs::select(negated, &limbs::sub::<Portable>(&N, scalar).0, scalar);
        core::array::from_fn(|column| {
            // The sign of 2ⁱ is bit i + 1 of the odd scalar, and the very highest is positive.
            let signs = match column + 1 {
                SPACING => bit_of_each_byte(&odd, 0) >> 1 | 1 << (TEETH * BLOCKS - 1),
                bit => bit_of_each_byte(&odd, bit),
            };
            core::array::from_fn(|block| {
                let digit = (signs >> (block * TEETH)) as usize;
                let flipped = digit & Self::ENTRIES == 0;
                let index = (digit ^ usize::from(flipped).wrapping_neg()) % Self::ENTRIES;
                (&self.blocks[block][index], flipped != negated)
            })
        })
    }
}

/// Gathers one bit of each of the 32 bytes.
#[inline(always)]
fn bit_of_each_byte(scalar: &Limbs, bit: usize) -> u64 {
    scalar.iter().rev().fold(0, |gathered, limb| {
        // The product moves the bit of byte i to position 56 + i.
        let eight = ((limb >> bit) & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080);
        gathered << 8 | eight >> 56
    })
}

fn teeth<A: FieldArithmetic>(point: &AffinePoint, count: usize) -> Vec<AffinePoint> {
    let mut tooth = Point::<A>::INFINITY;
    tooth.add(point, false);
    let mut teeth = Vec::with_capacity(count);
    teeth.push(tooth);
    while teeth.len() < count {
        (0..SPACING).for_each(|_| tooth.double());
        teeth.push(tooth);
    }
    Point::to_affine(&teeth)
}

/// Joins each two neighbouring groups of teeth into one, with a single inversion for all blocks.
///
/// No denominator is zero: that would need a signed sum of teeth to vanish, but each is the point times a power of two
/// and an odd number far below its prime order.
fn merge_neighbours<A: FieldArithmetic>(blocks: &mut [Vec<Sums>]) {
    let mut distances = Vec::new();
    for [lower, upper] in blocks.iter().flat_map(|groups| groups.as_chunks().0) {
        for high in upper {
            distances.extend(lower.iter().map(|low| high.x_distance::<A>(low)));
        }
    }
    invert_all(&mut distances, |a, b| a * b, Element::invert);

    let mut inverses = distances.into_iter();
    for groups in blocks {
        let (pairs, unpaired) = groups.as_chunks();
        let merged = pairs
            .iter()
            .map(|[lower, upper]| merge(lower, upper, &mut inverses));
        *groups = merged.chain(unpaired.iter().cloned()).collect();
    }
}

fn merge<A: FieldArithmetic>(
    lower: &Sums,
    upper: &Sums,
    inverses: &mut impl Iterator<Item = Element<A>>,
) -> Sums {
    let half = lower.len();
    let mut merged = vec![lower[0]; 2 * half * upper.len()];
    for (high, entries) in upper.iter().zip(merged.chunks_exact_mut(2 * half)) {
        for ((index, low), inverse) in lower.iter().enumerate().zip(&mut *inverses) {
            // Subtracting a sum flips the sign of each of its teeth, and so each bit of its index.
            [entries[half + index], entries[half - 1 - index]] =
                high.sum_and_difference(low, inverse);
        }
    }
    merged
}
