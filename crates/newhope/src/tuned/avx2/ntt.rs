//! The transform on sixteen coefficients at a time, with signed Montgomery products.
//!
//! A product of x is at most 6145 + 0.094 |x| in size. From inputs of 6145 the bound grows to 28 300
//! in three layers. A reducing layer brings it down to 18 500, and the next takes it to 26 400, so from the
//! fourth layer on every second one reduces.

use core::arch::x86_64::*;
use core::mem::transmute;

use crate::ring::{Degree, Q, Q_INVERSE};
use crate::tuned::twiddles::{Direction, select_table, twiddle};

type Row = [u16; 16];

/// Factors times 2^16, centred, and their products with 1/q.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Factors {
    scaled: Row,
    quotients: Row,
}

/// The factors of the four layers inside a row, and of the others: entry `d + i` serves the `i`th
/// butterfly of rows `d` apart.
struct Table<Across: ?Sized> {
    inside: [Factors; 4],
    across: Across,
}

#[target_feature(enable = "avx2")]
pub(super) fn butterflies(degree: Degree, direction: Direction, polynomial: &mut [u16]) {
    let table: &Table<[Factors]> =
        select_table!(table, degree, direction, coefficients_per_entry = 16);
    let rows: &mut [Row] = polynomial.as_chunks_mut().0;
    for [first, second] in rows.as_chunks_mut().0 {
        let mut pair = (load(first), load(second));
        pair = layer_inside_rows::<1>(pair, &table.inside[0]);
        pair = layer_inside_rows::<2>(pair, &table.inside[1]);
        pair = layer_inside_rows::<4>(pair, &table.inside[2]);
        pair = layer_inside_rows::<8>(pair, &table.inside[3]);
        (*first, *second) = (store(pair.0), store(pair.1));
    }
    for layer in 0..rows.len().ilog2() {
        let distance = 1 << layer;
        for block in rows.chunks_exact_mut(2 * distance) {
            let (lower, upper) = block.split_at_mut(distance);
            for ((low, high), factors) in lower.iter_mut().zip(upper).zip(&table.across[distance..])
            {
                let (sum, difference) = butterfly((load(low), load(high)), factors, layer % 2 == 1);
                (*low, *high) = (store(sum), store(difference));
            }
        }
    }
}

#[target_feature(enable = "avx2")]
fn layer_inside_rows<const DISTANCE: usize>(
    rows: (__m256i, __m256i),
    factors: &Factors,
) -> (__m256i, __m256i) {
    exchange::<DISTANCE>(butterfly(
        exchange::<DISTANCE>(rows),
        factors,
        DISTANCE == 8,
    ))
}

/// Gathers the lower ends of both rows' butterflies in one register, and the upper ends in the other.
/// It is its own inverse.
#[target_feature(enable = "avx2")]
fn exchange<const DISTANCE: usize>((a, b): (__m256i, __m256i)) -> (__m256i, __m256i) {
    match DISTANCE {
        1 => (
            _mm256_blend_epi16::<0xaa>(a, _mm256_slli_epi32::<16>(b)),
            _mm256_blend_epi16::<0xaa>(_mm256_srli_epi32::<16>(a), b),
        ),
        2 => (
            _mm256_blend_epi32::<0xaa>(a, _mm256_slli_epi64::<32>(b)),
            _mm256_blend_epi32::<0xaa>(_mm256_srli_epi64::<32>(a), b),
        ),
        4 => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
        _ => (
            _mm256_permute2x128_si256::<0x20>(a, b),
            _mm256_permute2x128_si256::<0x31>(a, b),
        ),
    }
}

#[target_feature(enable = "avx2")]
fn butterfly(
    (low, high): (__m256i, __m256i),
    factors: &Factors,
    reduce: bool,
) -> (__m256i, __m256i) {
    let low = if reduce {
        multiply(low, &const { prepare([1; 16]) })
    } else {
        low
    };
    let product = multiply(high, factors);
    (
        _mm256_add_epi16(low, product),
        _mm256_sub_epi16(low, product),
    )
}

#[target_feature(enable = "avx2")]
fn multiply(row: __m256i, factors: &Factors) -> __m256i {
    let quotients = _mm256_mullo_epi16(row, load(&factors.quotients));
    let multiples = _mm256_mulhi_epi16(quotients, _mm256_set1_epi16(Q as i16));
    _mm256_sub_epi16(_mm256_mulhi_epi16(row, load(&factors.scaled)), multiples)
}

#[inline(always)]
fn load(row: &Row) -> __m256i {
    // SAFETY: both types are 32 bytes that may have any value.
    unsafe { transmute(*row) }
}

#[inline(always)]
fn store(register: __m256i) -> Row {
    // SAFETY: as above.
    unsafe { transmute(register) }
}

const fn table<const ROWS: usize>(degree: Degree, direction: Direction) -> Table<[Factors; ROWS]> {
    let unset = prepare([0; 16]);
    let mut table = Table {
        inside: [unset; 4],
        across: [unset; ROWS],
    };
    let mut layer = 0;
    while layer < 4 {
        table.inside[layer] = row_factors(degree, direction, 1 << layer, 0);
        layer += 1;
    }
    let mut row: usize = 1;
    while row < ROWS {
        table.across[row] = row_factors(degree, direction, 16 << row.ilog2(), 16 * row);
        row += 1;
    }
    table
}

const fn row_factors(
    degree: Degree,
    direction: Direction,
    distance: usize,
    position: usize,
) -> Factors {
    let mut factors = [0; 16];
    let mut index = 0;
    while index < 16 {
        factors[index] = twiddle(degree, direction, distance, position + index);
        index += 1;
    }
    prepare(factors)
}

const fn prepare(factors: [u32; 16]) -> Factors {
    let mut prepared = Factors {
        scaled: [0; 16],
        quotients: [0; 16],
    };
    let mut index = 0;
    while index < 16 {
        let centred = (((factors[index] << 16) + Q / 2) % Q).wrapping_sub(Q / 2);
        prepared.scaled[index] = centred as u16;
        prepared.quotients[index] = centred.wrapping_mul(Q_INVERSE) as u16;
        index += 1;
    }
    prepared
}
