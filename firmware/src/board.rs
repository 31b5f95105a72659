//! All that depends on the processor and the board: the timer, the stack pointer and faults.

use core::arch::asm;

use cortex_m_rt::{ExceptionFrame, exception};

// Timer 0 of the MPS2 board, which counts down at 25 MHz.
const TIMER_CONTROL: *mut u32 = 0x4000_0000 as _;
const TIMER_VALUE: *mut u32 = 0x4000_0004 as _;
const TIMER_RELOAD: *mut u32 = 0x4000_0008 as _;

/// Under `-icount shift=0` QEMU lets one nanosecond pass for each instruction.
const INSTRUCTIONS_PER_TICK: u32 = 40;

/// Starts counting instructions. The runner finds this function by name in the trace.
#[inline(never)]
pub fn start_counting() {
    // SAFETY: these are the timer's registers, and nothing else uses the timer.
    unsafe {
        TIMER_RELOAD.write_volatile(u32::MAX);
        TIMER_VALUE.write_volatile(u32::MAX);
        TIMER_CONTROL.write_volatile(1);
    }
}

/// Instructions since [`start_counting`]. The runner finds this function by name in the trace.
#[inline(never)]
pub fn stop_counting() -> u64 {
    // SAFETY: as in `start_counting`.
    let remaining = unsafe { TIMER_VALUE.read_volatile() };
    u64::from(u32::MAX - remaining) * u64::from(INSTRUCTIONS_PER_TICK)
}

#[inline(always)]
pub fn stack_pointer() -> *mut u32 {
    let pointer;
    // SAFETY: only reads a register.
    unsafe { asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}

/// Ends the run, where the default handler would spin for ever.
#[exception]
unsafe fn HardFault(frame: &ExceptionFrame) -> ! {
    panic!("hard fault at {:#010x}", frame.pc())
}
