//! Measures one call, and reports to the runner in lines of tab-separated fields.

use core::hint::black_box;

use semihosting::println;

use crate::{board, heap};

const PAINT: u32 = 0xc5c5_a3a3;
const PAINTED_WORDS: usize = 32 * 1024;
/// Painting and searching go by this many words at a time, which keeps the trace short.
const STRIDE: usize = 16;

/// Runs `work` and prints its instructions, peak stack and peak heap as one operation of the row `name`.
pub fn measure<T>(name: &str, operation: &str, work: impl FnOnce() -> T) -> T {
    let mut work = Some(work);
    let mut result = None;
    let heap_before = heap::restart_peak();
    let (instructions, stack) =
        run_on_painted_stack(&mut || result = work.take().map(|work| work()));
    let heap = heap::peak() - heap_before;
    println!("measured\t{name}\t{operation}\t{instructions}\t{stack}\t{heap}");
    result.expect("the work has run")
}

/// Adds a figure to the row `name`.
pub fn note(name: &str, key: &str, value: usize) {
    println!("noted\t{name}\t{key}\t{value}");
}

/// Ends the run unless a result is as it should be.
pub fn check(name: &str, claim: &str, passed: bool) {
    assert!(passed, "check failed: {name}: {claim}");
    println!("checked\t{name}: {claim}");
}

#[inline(never)]
fn run_on_painted_stack(work: &mut dyn FnMut()) -> (u64, usize) {
    let bottom = board::stack_pointer().wrapping_sub(PAINTED_WORDS);
    for start in (0..PAINTED_WORDS).step_by(STRIDE) {
        for index in 0..STRIDE {
            // SAFETY: RAM below the stack pointer is unused, since no interrupt is enabled.
            unsafe { bottom.wrapping_add(start + index).write_volatile(PAINT) };
        }
    }

    // Kept opaque, so that none of the work is inlined into this frame or moved out of the count.
    let work = black_box(work);
    board::start_counting();
    work();
    let instructions = board::stop_counting();

    // SAFETY: reads the words that were painted above.
    let change = |index: usize| unsafe { bottom.wrapping_add(index).read_volatile() } ^ PAINT;
    let mut untouched = 0;
    while untouched < PAINTED_WORDS
        && (0..STRIDE).fold(0, |bits, index| bits | change(untouched + index)) == 0
    {
        untouched += STRIDE;
    }
    while untouched < PAINTED_WORDS && change(untouched) == 0 {
        untouched += 1;
    }
    assert!(untouched > 0, "the stack outgrew its painted part");
    (instructions, 4 * (PAINTED_WORDS - untouched))
}
