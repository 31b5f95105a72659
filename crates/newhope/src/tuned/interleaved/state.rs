//! Keccak-f[1600] for 32-bit processors.
//!
//! A lane is two words, its even and its odd bits, so that rotating it rotates each word. Rho's rotations are
//! moreover never carried out: each word stays short of its [`PENDING`] rotation, which is applied as
//! it is next used. Arm rotates an instruction's second operand at no cost.

use core::hint::black_box;

use crate::secret::Wiped;
use crate::tuned::keccak::{RHO, ROUND_CONSTANTS, five, pi_source};

/// The even bits of a lane, then the odd ones.
pub(super) type Halves = [u32; 2];
type Words = [Halves; 25];

/// How far to the left each stored word has yet to be rotated.
const PENDING: Words = {
    let mut pending = [[0; 2]; 25];
    let mut lane = 0;
    while lane < 25 {
        let rotation = RHO[pi_source(lane % 5, lane / 5)];
        pending[lane] = [rotation.div_ceil(2), rotation / 2];
        lane += 1;
    }
    pending
};

const INTERLEAVED_CONSTANTS: [Halves; 24] = {
    let mut constants = [[0; 2]; 24];
    let mut round = 0;
    while round < 24 {
        constants[round] = interleave(ROUND_CONSTANTS[round]);
        round += 1;
    }
    constants
};

/// The state, and a second one that rounds alternate with.
pub(super) struct State(Wiped<Words, 2>);

impl State {
    #[inline(always)]
    pub(super) fn zero() -> Self {
        Self(Wiped::zero())
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.0[0] = [[0; 2]; 25];
    }

    #[inline(always)]
    pub(super) fn add(&mut self, lane: usize, halves: Halves) {
        for half in 0..2 {
            self.0[0][lane][half] ^= halves[half].rotate_right(PENDING[lane][half]);
        }
    }

    #[inline(always)]
    pub(super) fn lane(&self, lane: usize) -> Halves {
        [word(&self.0[0], lane, 0), word(&self.0[0], lane, 1)]
    }

    pub(super) fn permute(&mut self) {
        let [state, other] = &mut *self.0;
        for [first, second] in INTERLEAVED_CONSTANTS.as_chunks().0 {
            round(state, other, first);
            round(other, state, second);
        }
    }
}

impl Drop for State {
    /// Clears the stack where the last round kept its column parities.
    #[inline(always)]
    fn drop(&mut self) {
        zeroize::zeroize_stack::<256>();
    }
}

#[inline(never)]
fn round(from: &Words, to: &mut Words, constant: &Halves) {
    let parity = five!(x => [column_parity(from, x, 0), column_parity(from, x, 1)]);
    let theta = five!(x => {
        let (left, right) = (parity[(x + 4) % 5], parity[(x + 1) % 5]);
        [left[0] ^ right[1].rotate_left(1), left[1] ^ right[0]]
    });
    // Makes the compiler load each word again, where it would keep all fifty on the stack.
    let from = black_box(from);
    five!(y => {
        half_row(from, to, &theta, y, 0);
        half_row(from, to, &theta, y, 1);
    });
    to[0] = [to[0][0] ^ constant[0], to[0][1] ^ constant[1]];
}

#[inline(always)]
fn column_parity(words: &Words, x: usize, half: usize) -> u32 {
    let [a, b, c, d, e] = five!(y => word(words, x + 5 * y, half));
    a ^ b ^ c ^ d ^ e
}

/// Theta, pi and chi for the even or odd words of row `y`.
#[inline(always)]
fn half_row(from: &Words, to: &mut Words, theta: &[Halves; 5], y: usize, half: usize) {
    let row = five!(x => {
        let source = pi_source(x, y);
        // An odd rotation makes even bits odd.
        let source_half = half ^ (RHO[source] % 2) as usize;
        theta[source % 5][source_half] ^ word(from, source, source_half)
    });
    let pending = five!(x => PENDING[x + 5 * y][half]);
    let aligned = |word: u32, own: usize, with: usize| {
        word.rotate_left(pending[own].wrapping_sub(pending[with]))
    };
    five!(x => {
        let (next, last) = ((x + 1) % 5, (x + 2) % 5);
        let product = row[last] & !aligned(row[next], next, last);
        to[x + 5 * y][half] = row[x] ^ aligned(product, last, x);
    });
}

#[inline(always)]
fn word(words: &Words, lane: usize, half: usize) -> u32 {
    words[lane][half].rotate_left(PENDING[lane][half])
}

pub(super) const fn interleave(lane: u64) -> Halves {
    const fn unzip(word: u32) -> u32 {
        swap_bits(swap_bits(swap_bits(swap_bits(word, 1), 2), 4), 8)
    }
    transpose(unzip(lane as u32), unzip((lane >> 32) as u32))
}

#[inline(always)]
pub(super) fn deinterleave([even, odd]: Halves) -> u64 {
    let zip = |word| swap_bits(swap_bits(swap_bits(swap_bits(word, 8), 4), 2), 1);
    let [low, high] = transpose(even, odd);
    u64::from(zip(low)) | u64::from(zip(high)) << 32
}

/// The low halves of both words, then the high halves.
const fn transpose(a: u32, b: u32) -> [u32; 2] {
    [(a & 0xffff) | b << 16, a >> 16 | (b & 0xffff_0000)]
}

/// Swaps the middle two of every four groups of `width` bits.
#[inline(always)]
const fn swap_bits(word: u32, width: u32) -> u32 {
    let mask = match width {
        1 => 0x2222_2222,
        2 => 0x0c0c_0c0c,
        4 => 0x00f0_00f0,
        _ => 0x0000_ff00,
    };
    let difference = (word ^ (word >> width)) & mask;
    word ^ difference ^ (difference << width)
}
