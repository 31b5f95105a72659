//! Operations on pairs with Arm's packed 16-bit instructions, whose intrinsics are not yet stable.

#![allow(unsafe_code)]

use core::arch::asm;
use core::mem::transmute;

use super::Factors;
use crate::ring::Q;

pub(super) type Pair = [u16; 2];

/// One instruction from registers to a register.
macro_rules! instruction {
    ($template:literal, $($input:expr),+) => {{
        let output: u32;
        // SAFETY: every instruction used here touches only its operands and flags, and build.rs found that the target has it.
        unsafe { asm!($template, lateout(reg) output, $(in(reg) $input,)+ options(pure, nomem, nostack)) };
        output
    }};
}

#[inline(always)]
pub(super) fn add(a: Pair, b: Pair) -> Pair {
    to_pair(instruction!("uadd16 {}, {}, {}", to_word(a), to_word(b)))
}

#[inline(always)]
pub(super) fn subtract(a: Pair, b: Pair) -> Pair {
    to_pair(instruction!("usub16 {}, {}, {}", to_word(a), to_word(b)))
}

#[inline(always)]
pub(super) fn multiply(pair: Pair, factors: Factors) -> Pair {
    let low = instruction!("smulwb {}, {}, {}", factors[0], to_word(pair));
    let high = instruction!("smulwt {}, {}, {}", factors[1], to_word(pair));
    let low = instruction!("smlabb {}, {}, {}, {}", low, Q, 2 * Q);
    let high = instruction!("smlabb {}, {}, {}, {}", high, Q, 2 * Q);
    to_pair(instruction!("pkhtb {}, {}, {}, asr #16", high, low))
}

#[inline(always)]
pub(super) fn transpose(a: Pair, b: Pair) -> (Pair, Pair) {
    let lows = instruction!("pkhbt {}, {}, {}, lsl #16", to_word(a), to_word(b));
    let highs = instruction!("pkhtb {}, {}, {}, asr #16", to_word(b), to_word(a));
    (to_pair(lows), to_pair(highs))
}

#[inline(always)]
fn to_word(pair: Pair) -> u32 {
    // SAFETY: both types are four bytes that may have any value.
    unsafe { transmute(pair) }
}

#[inline(always)]
fn to_pair(word: u32) -> Pair {
    // SAFETY: as above.
    unsafe { transmute(word) }
}
