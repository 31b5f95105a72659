//! Keccak on 64-bit lanes, and sampling that runs `WAYS` of NewHope's independent SHAKE instances side by side.

use super::Hashing;
use super::keccak::{
    PADDING_END, RHO, ROUND_CONSTANTS, SHAKE_SUFFIX, SHAKE128_RATE_LANES, SHAKE256_RATE_LANES,
    five, pi_source,
};
use super::rejection::{BLOCK_LEN, UniformBlock};
use crate::parameters::Seed;
use crate::scheme::library_shake256;
use crate::secret::Wiped;

/// The same lane of one or more states.
pub(super) trait Lane: Copy {
    fn splat(value: u64) -> Self;
    fn xor(self, other: Self) -> Self;
    /// `!self & other`
    fn not_and(self, other: Self) -> Self;
    fn rotate(self, left: u32) -> Self;
}

/// `WAYS` states, lane by lane.
pub(super) type States<const WAYS: usize> = [[u64; WAYS]; 25];

#[inline(always)]
pub(super) fn permute<L: Lane>(state: &mut [L; 25]) {
    let mut other = *state;
    for &[first, second] in ROUND_CONSTANTS.as_chunks().0 {
        round(state, &mut other, first);
        round(&other, state, second);
    }
}

#[inline(always)]
fn round<L: Lane>(from: &[L; 25], to: &mut [L; 25], constant: u64) {
    let parity =
        five!(x => from[x].xor(from[x + 5]).xor(from[x + 10]).xor(from[x + 15]).xor(from[x + 20]));
    let theta = five!(x => parity[(x + 4) % 5].xor(parity[(x + 1) % 5].rotate(1)));
    five!(y => {
        let row = five!(x => {
            let source = pi_source(x, y);
            from[source].xor(theta[source % 5]).rotate(RHO[source])
        });
        five!(x => to[x + 5 * y] = row[x].xor(row[(x + 1) % 5].not_and(row[(x + 2) % 5])));
    });
    to[0] = to[0].xor(L::splat(constant));
}

#[inline(always)]
pub(super) fn uniform<const WAYS: usize>(
    seed: &Seed,
    polynomial: &mut [u16],
    permute: impl Fn(&mut States<WAYS>),
) {
    let mut states = [[0; WAYS]; 25];
    let groups = polynomial
        .as_chunks_mut::<BLOCK_LEN>()
        .0
        .as_chunks_mut::<WAYS>()
        .0;
    for (group, outputs) in groups.iter_mut().enumerate() {
        absorb(&mut states, SHAKE128_RATE_LANES, seed, |way| {
            (group * WAYS + way) as u64 | SHAKE_SUFFIX << 8
        });
        let mut blocks = [UniformBlock::EMPTY; WAYS];
        while !blocks.iter().all(UniformBlock::is_full) {
            permute(&mut states);
            for (way, block) in blocks.iter_mut().enumerate() {
                block.fill(states[..SHAKE128_RATE_LANES].iter().map(|lanes| lanes[way]));
            }
        }
        for (block, output) in blocks.iter().zip(outputs) {
            block.copy_to(output);
        }
    }
}

#[inline(always)]
pub(super) fn noise<const WAYS: usize>(
    seed: &Seed,
    nonce: u8,
    polynomial: &mut [u16],
    permute: impl Fn(&mut States<WAYS>),
) where
    [u64; WAYS]: Default,
{
    let mut states = Wiped::<[u64; WAYS], 25>::zero();
    let groups = polynomial
        .as_chunks_mut::<BLOCK_LEN>()
        .0
        .as_chunks_mut::<WAYS>()
        .0;
    for (group, outputs) in groups.iter_mut().enumerate() {
        absorb(&mut states, SHAKE256_RATE_LANES, seed, |way| {
            u64::from(nonce) | ((group * WAYS + way) as u64) << 8 | SHAKE_SUFFIX << 16
        });
        permute(&mut states);
        for lane in states[..BLOCK_LEN / 4].as_flattened_mut() {
            *lane = weight_differences(*lane);
        }
        for (way, block) in outputs.iter_mut().enumerate() {
            for (lanes, four) in states.iter().zip(block.as_chunks_mut::<4>().0) {
                *four = core::array::from_fn(|index| (lanes[way] >> (16 * index)) as u16);
            }
        }
    }
}

/// A lone hash has nothing to run beside it, so the library's is as fast as any.
pub(super) fn shake256(parts: &[&[u8]], output: &mut [u8]) {
    library_shake256(parts, output);
    wipe_spills();
}

/// Clears the stack where a permutation that has just returned kept its copies of the state.
pub(super) fn wipe_spills() {
    zeroize::zeroize_stack::<4096>();
}

/// Starts each state afresh on `seed` and one more lane, which ends in the suffix.
#[inline(always)]
fn absorb<const WAYS: usize>(
    states: &mut States<WAYS>,
    rate_lanes: usize,
    seed: &Seed,
    last_lane: impl Fn(usize) -> u64,
) {
    states.fill([0; WAYS]);
    for (lanes, &bytes) in states.iter_mut().zip(seed.as_chunks().0) {
        *lanes = [u64::from_le_bytes(bytes); WAYS];
    }
    states[4] = core::array::from_fn(last_lane);
    states[rate_lanes - 1] = [PADDING_END; WAYS];
}

/// In each 16-bit field, the weight of its low byte less that of its high byte.
#[inline(always)]
fn weight_differences(lane: u64) -> u64 {
    const BYTES: u64 = 0x0101_0101_0101_0101;
    const FIELDS: u64 = 0x0001_0001_0001_0001;
    let pairs = lane - ((lane >> 1) & (0x55 * BYTES));
    let nibbles = (pairs & (0x33 * BYTES)) + ((pairs >> 2) & (0x33 * BYTES));
    let weights = nibbles + (nibbles >> 4);
    let (low, high) = (weights & (0xf * FIELDS), (weights >> 8) & (0xf * FIELDS));
    // The top bit takes the borrow, so that it does not reach the next field.
    ((low | (0x8000 * FIELDS)) - high) ^ (0x8000 * FIELDS)
}

/// One state at a time, for 64-bit processors without vectors that we use.
pub(super) struct Scalar;

impl Scalar {
    #[inline(never)]
    fn permute(states: &mut States<1>) {
        permute(states);
    }
}

impl Hashing for Scalar {
    fn shake256(parts: &[&[u8]], output: &mut [u8]) {
        shake256(parts, output);
    }

    fn uniform(seed: &Seed, polynomial: &mut [u16]) {
        uniform(seed, polynomial, Self::permute);
    }

    fn noise(seed: &Seed, nonce: u8, polynomial: &mut [u16]) {
        noise(seed, nonce, polynomial, Self::permute);
        wipe_spills();
    }
}

impl Lane for [u64; 1] {
    fn splat(value: u64) -> Self {
        [value]
    }

    fn xor(self, other: Self) -> Self {
        [self[0] ^ other[0]]
    }

    fn not_and(self, other: Self) -> Self {
        [!self[0] & other[0]]
    }

    fn rotate(self, left: u32) -> Self {
        [self[0].rotate_left(left)]
    }
}
