//! A systematic Reed-Solomon code with a Cauchy matrix over GF(256).
//!
//! The field is GF(2)\[x\] / (x⁸ + x⁴ + x³ + x² + 1). An object is k blocks, the last padded with
//! zeros. Piece i is block i for i < k, and otherwise the sum over j of block j / (i xor j).
//! Every square part of a Cauchy matrix is invertible, so any k pieces give back the blocks.

use alloc::{vec, vec::Vec};

/// The piece with an `index` of at least the number of blocks.
pub(super) fn repair_piece(object: &[u8], piece_len: usize, index: u8) -> Vec<u8> {
    let mut piece = vec![0; piece_len];
    for (block, column) in object.chunks(piece_len).zip(0..=u8::MAX) {
        add_multiple(&mut piece, block, coefficient(index, column));
    }
    piece
}

/// Rebuilds the padded object from as many distinct pieces as it has blocks.
pub(super) fn rebuild(pieces: &[(u8, &[u8])], piece_len: usize) -> Vec<u8> {
    let blocks = pieces.len();
    let (sources, repairs): (Vec<_>, Vec<_>) = pieces
        .iter()
        .partition(|(index, _)| usize::from(*index) < blocks);
    let mut object = vec![0; blocks * piece_len];
    let mut place = |index: u8, data: &[u8]| {
        object[usize::from(index) * piece_len..][..data.len()].copy_from_slice(data);
    };
    sources.iter().for_each(|&(index, data)| place(index, data));

    let is_missing = |column: &u8| sources.iter().all(|(index, _)| index != column);
    let missing: Vec<u8> = (0..=u8::MAX).take(blocks).filter(is_missing).collect();
    // One equation a repair piece: the missing blocks' coefficients, then what they add up to.
    let equation = |&(index, data): &(u8, &[u8])| {
        let mut row: Vec<u8> = missing
            .iter()
            .map(|&column| coefficient(index, column))
            .collect();
        row.extend(data);
        for &(column, block) in &sources {
            add_multiple(&mut row[missing.len()..], block, coefficient(index, column));
        }
        row
    };
    let mut rows: Vec<Vec<u8>> = repairs.iter().map(equation).collect();
    eliminate(&mut rows);
    for (row, &index) in rows.iter().zip(&missing) {
        place(index, &row[missing.len()..]);
    }
    object
}

/// Gauss-Jordan elimination. A Cauchy matrix never has a zero pivot, so rows stay in order.
fn eliminate(rows: &mut [Vec<u8>]) {
    for pivot in 0..rows.len() {
        let mut unit = vec![0; rows[pivot].len()];
        add_multiple(&mut unit, &rows[pivot], inverse(rows[pivot][pivot]));
        for row in rows.iter_mut() {
            let factor = row[pivot];
            add_multiple(row, &unit, factor);
        }
        rows[pivot] = unit;
    }
}

fn coefficient(index: u8, column: u8) -> u8 {
    inverse(index ^ column)
}

fn inverse(value: u8) -> u8 {
    POWERS[255 - usize::from(LOGARITHMS[usize::from(value)])]
}

fn add_multiple(sum: &mut [u8], block: &[u8], factor: u8) {
    if factor == 0 {
        return;
    }
    let powers = &POWERS[usize::from(LOGARITHMS[usize::from(factor)])..][..256];
    for (sum, &byte) in sum.iter_mut().zip(block) {
        if byte != 0 {
            *sum ^= powers[usize::from(LOGARITHMS[usize::from(byte)])];
        }
    }
}

/// Powers of x, twice over, so that a sum of two logarithms needs no reduction.
static POWERS: [u8; 512] = {
    let mut powers = [1u8; 512];
    let mut exponent = 1;
    while exponent < powers.len() {
        let previous = powers[exponent - 1];
        powers[exponent] = (previous << 1) ^ if previous & 0x80 == 0 { 0 } else { 0x1d };
        exponent += 1;
    }
    powers
};

static LOGARITHMS: [u8; 256] = {
    let mut logarithms = [0; 256];
    let mut exponent = 0;
    while exponent < 255 {
        logarithms[POWERS[exponent] as usize] = exponent as u8;
        exponent += 1;
    }
    logarithms
};

#[cfg(test)]
mod tests {
    use super::*;

    /// Long multiplication, which shares no table with the code.
    fn product(a: u8, b: u8) -> u8 {
        let wide = (0..8)
            .filter(|bit| b >> bit & 1 == 1)
            .fold(0, |sum, bit| sum ^ u16::from(a) << bit);
        let reduce = |rest: u16, bit: u32| {
            if rest >> bit & 1 == 1 {
                rest ^ 0x11d << (bit - 8)
            } else {
                rest
            }
        };
        (8..15).rev().fold(wide, reduce) as u8
    }

    #[test]
    fn tables_agree_with_long_multiplication() {
        let all: Vec<u8> = (0..=255).collect();
        for factor in 1..=255 {
            assert_eq!(product(factor, inverse(factor)), 1);
            let mut products = [0; 256];
            add_multiple(&mut products, &all, factor);
            assert!(all.iter().map(|&byte| product(byte, factor)).eq(products));
        }
    }

    #[test]
    fn any_four_of_ten_pieces_rebuild_four_blocks() {
        let object: Vec<u8> = (0..26u8).map(|byte| byte.wrapping_mul(97)).collect();
        let indices = [0, 1, 2, 3, 4, 5, 6, 128, 254, 255];
        let pieces = indices.map(|index| match object.chunks(7).nth(index.into()) {
            Some(block) => block.to_vec(),
            None => repair_piece(&object, 7, index),
        });
        for choice in (0..1u32 << 10).filter(|choice| choice.count_ones() == 4) {
            let chosen = (0..10).rev().filter(|at| choice >> at & 1 == 1);
            let chosen: Vec<_> = chosen.map(|at| (indices[at], &pieces[at][..])).collect();
            assert_eq!(rebuild(&chosen, 7), [&object[..], &[0, 0]].concat());
        }
    }
}
