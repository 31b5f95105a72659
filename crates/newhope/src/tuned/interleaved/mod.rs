//! SHAKE and sampling on the bit-interleaved Keccak.

mod state;

use self::state::{Halves, State, deinterleave, interleave};
use super::Hashing;
use super::keccak::{PADDING_END, SHAKE_SUFFIX, SHAKE128_RATE_LANES, SHAKE256_RATE_LANES};
use super::rejection::{BLOCK_LEN, UniformBlock};
use crate::parameters::Seed;
use crate::secret::Wiped;

pub(super) struct Interleaved;

impl Hashing for Interleaved {
    fn shake256(parts: &[&[u8]], output: &mut [u8]) {
        const RATE: usize = 8 * SHAKE256_RATE_LANES;
        let mut state = State::zero();
        let mut block = Wiped::<u8, RATE>::zero();
        let mut filled = 0;
        for &(mut part) in parts {
            while let Some((head, rest)) = part.split_at_checked(RATE - filled) {
                block[filled..].copy_from_slice(head);
                absorb_block(&mut state, &*block);
                (part, filled) = (rest, 0);
            }
            block[filled..][..part.len()].copy_from_slice(part);
            filled += part.len();
        }
        block[filled..].fill(0);
        block[filled] = SHAKE_SUFFIX as u8;
        block[RATE - 1] |= PADDING_END.to_le_bytes()[7];
        absorb_block(&mut state, &*block);
        for (lane, bytes) in output.chunks_mut(8).enumerate() {
            bytes.copy_from_slice(&deinterleave(state.lane(lane)).to_le_bytes()[..bytes.len()]);
        }
    }

    #[inline(never)]
    fn uniform(seed: &Seed, polynomial: &mut [u16]) {
        let seed = interleave_seed(seed);
        let mut state = State::zero();
        for (index, output) in polynomial.as_chunks_mut().0.iter_mut().enumerate() {
            restart(
                &mut state,
                SHAKE128_RATE_LANES,
                &seed,
                index as u64 | SHAKE_SUFFIX << 8,
            );
            let mut block = UniformBlock::EMPTY;
            while !block.is_full() {
                state.permute();
                block.fill((0..SHAKE128_RATE_LANES).map(|lane| deinterleave(state.lane(lane))));
            }
            block.copy_to(output);
        }
    }

    #[inline(never)]
    fn noise(seed: &Seed, nonce: u8, polynomial: &mut [u16]) {
        let seed = interleave_seed(seed);
        let mut state = State::zero();
        for (index, block) in polynomial
            .as_chunks_mut::<BLOCK_LEN>()
            .0
            .iter_mut()
            .enumerate()
        {
            let last_lane = u64::from(nonce) | u64::from(index as u8) << 8 | SHAKE_SUFFIX << 16;
            restart(&mut state, SHAKE256_RATE_LANES, &seed, last_lane);
            state.permute();
            for (lane, four) in block.as_chunks_mut().0.iter_mut().enumerate() {
                *four = weight_differences(state.lane(lane));
            }
        }
    }
}

#[inline(never)]
fn absorb_block(state: &mut State, block: &[u8]) {
    for (lane, &bytes) in block.as_chunks().0.iter().enumerate() {
        state.add(lane, interleave(u64::from_le_bytes(bytes)));
    }
    state.permute();
}

/// Done once for all blocks of a polynomial.
fn interleave_seed(seed: &Seed) -> Wiped<Halves, 4> {
    let mut lanes = Wiped::zero();
    for (lane, &bytes) in lanes.iter_mut().zip(seed.as_chunks().0) {
        *lane = interleave(u64::from_le_bytes(bytes));
    }
    lanes
}

/// Starts afresh on `seed` and one more lane, which ends in the suffix.
#[inline(always)]
fn restart(state: &mut State, rate_lanes: usize, seed: &[Halves; 4], last_lane: u64) {
    state.clear();
    for (lane, &halves) in seed.iter().enumerate() {
        state.add(lane, halves);
    }
    state.add(4, interleave(last_lane));
    state.add(rate_lanes - 1, interleave(PADDING_END));
}

/// Four noise coefficients. A byte's weight does not depend on the order of its bits, so the lane
/// stays interleaved: each byte is one nibble of either word.
#[inline(always)]
fn weight_differences(halves: Halves) -> [u16; 4] {
    let [even, odd] = halves.map(|word| {
        let pairs = word - ((word >> 1) & 0x5555_5555);
        (pairs & 0x3333_3333) + ((pairs >> 2) & 0x3333_3333)
    });
    let weights = even + odd;
    let (low, high) = (weights & 0x0f0f_0f0f, (weights >> 4) & 0x0f0f_0f0f);
    // The top bit takes the borrow, so that it does not reach the next byte.
    let differences = ((low | 0x8080_8080) - high) ^ 0x8080_8080;
    differences
        .to_le_bytes()
        .map(|byte| i16::from(byte.cast_signed()).cast_unsigned())
}
