//! Polynomials drawn from SHAKE's output: the matrix A and the challenge c.

use super::Parameters;
use super::modular::{Polynomial, Q};
use super::parameters::SEED_LEN;
use crate::Path;
use crate::keccak::{Shake128, Shake256, WAYS};

/// ExpandA, four entries at a time, into the columns of `matrix` that belong to A.
pub(super) fn expand_matrix(
    parameters: Parameters,
    path: Path,
    seed: &[u8; SEED_LEN],
    matrix: &mut [Polynomial],
) {
    let width = parameters.polynomial_count();
    let entries = parameters.rows() * width;
    for first in (0..entries).step_by(WAYS) {
        let ways = WAYS.min(entries - first);
        let places: [_; WAYS] = core::array::from_fn(|way| {
            [(first + way) % width, (first + way) / width].map(|index| index as u8)
        });
        let inputs = places.each_ref().map(|place| [&seed[..], place]);
        let mut shakes = Shake128::side_by_side(path, &inputs[..ways]);
        let mut filled = [0; WAYS];
        loop {
            for way in 0..ways {
                let [column, row] = places[way].map(usize::from);
                let entry = &mut matrix[row * parameters.columns() + column];
                filled[way] += take_values(&shakes[way].output(), &mut entry.0[filled[way]..]);
            }
            let unfinished = core::array::from_fn(|way| way < ways && filled[way] < 256);
            if unfinished == [false; WAYS] {
                break;
            }
            Shake128::advance_chosen(&mut shakes, unfinished);
        }
    }
}

/// Fills `values` with the 23-bit numbers of `block` that are below q, and returns how many it wrote.
fn take_values(block: &[u8; 168], values: &mut [i32]) -> usize {
    let mut candidates = [0; 56];
    for (four, bytes) in candidates
        .as_chunks_mut::<4>()
        .0
        .iter_mut()
        .zip(block.as_chunks::<12>().0)
    {
        let word = |at: usize| {
            i32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
        };
        *four = [word(0), word(3), word(6), word(8) >> 8].map(|word| word & 0x7f_ffff);
    }
    // Nineteen blocks in twenty have nothing to leave out.
    if candidates
        .iter()
        .fold(true, |all, candidate| all & (*candidate < Q))
    {
        let count = values.len().min(candidates.len());
        values[..count].copy_from_slice(&candidates[..count]);
        return count;
    }
    let accepted = candidates.into_iter().filter(|candidate| *candidate < Q);
    let mut count = 0;
    for (value, candidate) in values.iter_mut().zip(accepted) {
        *value = candidate;
        count += 1;
    }
    count
}

/// SampleInBall, from a sponge that has absorbed the challenge.
pub(super) fn sample_challenge(parameters: Parameters, shake: &mut Shake256, c: &mut Polynomial) {
    *c = Polynomial::ZERO;
    let mut signs = u64::from_le_bytes(shake.output());
    let mut block: [u8; 136] = shake.output();
    let mut used = 8;
    let mut last = 256 - parameters.challenge_weight();
    while last < 256 {
        if used == block.len() {
            shake.advance();
            (block, used) = (shake.output(), 0);
        }
        let place = usize::from(block[used]);
        used += 1;
        if place <= last {
            c.0[last] = c.0[place];
            c.0[place] = 1 - 2 * (signs & 1) as i32;
            signs >>= 1;
            last += 1;
        }
    }
}
