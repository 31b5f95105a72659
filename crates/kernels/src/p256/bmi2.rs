//! Field products with BMI2's `mulx` and ADX's two carry chains, which the compiler cannot interleave by itself.

#![allow(unsafe_code)]

use core::arch::asm;
use core::arch::x86_64::{_MM_HINT_T0, _addcarry_u64, _mm_prefetch, _subborrow_u64};

use super::field::{FieldArithmetic, P};
use super::limbs::{self, Carries, Limbs};

/// Only `on_path!` names this type, for a path that has found BMI2 and ADX.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bmi2;

// Newer compilers count these two intrinsics as safe.
#[allow(unused_unsafe)]
impl Carries for Bmi2 {
    #[inline(always)]
    fn add_with_carry(a: u64, b: u64, carry: bool) -> (u64, bool) {
        let mut sum = 0;
        // SAFETY: every x86-64 processor has `adc`.
        let carry = unsafe { _addcarry_u64(carry.into(), a, b, &mut sum) };
        (sum, carry != 0)
    }

    #[inline(always)]
    fn sub_with_borrow(a: u64, b: u64, borrow: bool) -> (u64, bool) {
        let mut difference = 0;
        // SAFETY: every x86-64 processor has `sbb`.
        let borrow = unsafe { _subborrow_u64(borrow.into(), a, b, &mut difference) };
        (difference, borrow != 0)
    }
}

impl FieldArithmetic for Bmi2 {
    #[inline(always)]
    fn prefetch(a: &Limbs) {
        // SAFETY: every x86-64 processor has the instruction, which changes nothing that a program can see.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(a.as_ptr().cast()) }
    }

    #[inline(always)]
    fn multiply(a: &Limbs, b: &Limbs) -> Limbs {
        let (w0, sum) = add_row([0; 4], a, b[0]);
        let (w1, sum) = add_row(sum, a, b[1]);
        let (w2, sum) = add_row(sum, a, b[2]);
        let (w3, high) = add_row(sum, a, b[3]);
        montgomery_reduce([w0, w1, w2, w3], &high)
    }

    #[inline(always)]
    fn square(a: &Limbs) -> Limbs {
        let (w0, w1, w2, w3, w4, w5, w6, w7);
        // SAFETY: the processor has the instructions (see `Bmi2`), and the only memory read is the 32 bytes of `a`.
        unsafe {
            asm!(
                // The six products of different limbs.
                "mov rdx, [{a}]",
                "mulx {w2}, {w1}, [{a} + 8]",
                "mulx {w3}, {low}, [{a} + 16]",
                "mulx {w4}, {high}, [{a} + 24]",
                "add {w2}, {low}",
                "adc {w3}, {high}",
                "mov rdx, [{a} + 24]",
                "mulx {w5}, {low}, [{a} + 8]",
                "mulx {w6}, {high}, [{a} + 16]",
                "adc {w4}, {low}",
                "adc {w5}, {high}",
                "adc {w6}, 0",
                "mov rdx, [{a} + 8]",
                "mulx {high}, {low}, [{a} + 16]",
                "add {w3}, {low}",
                "adc {w4}, {high}",
                "adc {w5}, 0",
                "adc {w6}, 0",
                // One chain doubles them while the other adds the squares.
                "xor {w7:e}, {w7:e}",
                "mov rdx, [{a}]",
                "mulx {high}, {w0}, rdx",
                "adcx {w1}, {w1}",
                "adox {w1}, {high}",
                "mov rdx, [{a} + 8]",
                "mulx {high}, {low}, rdx",
                "adcx {w2}, {w2}",
                "adox {w2}, {low}",
                "adcx {w3}, {w3}",
                "adox {w3}, {high}",
                "mov rdx, [{a} + 16]",
                "mulx {high}, {low}, rdx",
                "adcx {w4}, {w4}",
                "adox {w4}, {low}",
                "adcx {w5}, {w5}",
                "adox {w5}, {high}",
                "mov rdx, [{a} + 24]",
                "mulx {high}, {low}, rdx",
                "adcx {w6}, {w6}",
                "adox {w6}, {low}",
                "adcx {w7}, {w7}",
                "adox {w7}, {high}",
                a = in(reg) a,
                w0 = out(reg) w0, w1 = out(reg) w1, w2 = out(reg) w2, w3 = out(reg) w3,
                w4 = out(reg) w4, w5 = out(reg) w5, w6 = out(reg) w6, w7 = out(reg) w7,
                low = out(reg) _, high = out(reg) _, out("rdx") _,
                options(pure, readonly, nostack),
            );
        }
        montgomery_reduce([w0, w1, w2, w3], &[w4, w5, w6, w7])
    }
}

/// `sum + a · factor`, as its lowest limb and the four above.
#[inline(always)]
fn add_row(sum: Limbs, a: &Limbs, factor: u64) -> (u64, Limbs) {
    let [mut s0, mut s1, mut s2, mut s3] = sum;
    let s4;
    // SAFETY: the processor has the instructions (see `Bmi2`), and the only memory read is the 32 bytes of `a`.
    unsafe {
        asm!(
            "xor {s4:e}, {s4:e}",
            "mulx {high}, {low}, [{a}]",
            "adcx {s0}, {low}",
            "adox {s1}, {high}",
            "mulx {high}, {low}, [{a} + 8]",
            "adcx {s1}, {low}",
            "adox {s2}, {high}",
            "mulx {high}, {low}, [{a} + 16]",
            "adcx {s2}, {low}",
            "adox {s3}, {high}",
            "mulx {high}, {low}, [{a} + 24]",
            "adcx {s3}, {low}",
            "adox {s4}, {high}",
            "adc {s4}, 0",
            a = in(reg) a,
            s0 = inout(reg) s0, s1 = inout(reg) s1, s2 = inout(reg) s2, s3 = inout(reg) s3,
            s4 = out(reg) s4,
            low = out(reg) _, high = out(reg) _, in("rdx") factor,
            options(pure, readonly, nostack),
        );
    }
    (s0, [s1, s2, s3, s4])
}

/// Divides a product by 2²⁵⁶ modulo p, in the same steps as the portable path.
#[inline(always)]
fn montgomery_reduce(low: Limbs, high: &Limbs) -> Limbs {
    let low = drop_limb(drop_limb(drop_limb(drop_limb(low))));
    let (sum, carry) = limbs::add::<Bmi2>(&low, high);
    limbs::reduce_once::<Bmi2>(&sum, carry, &P)
}

/// Adds p times the lowest limb, and divides by 2⁶⁴.
#[inline(always)]
fn drop_limb([lowest, mut l1, mut l2, mut l3]: Limbs) -> Limbs {
    let l4;
    // SAFETY: the processor has the instructions (see `Bmi2`), and they touch no memory.
    unsafe {
        asm!(
            "mulx {l4}, {low}, {top}",
            "mov {shifted}, rdx",
            "shl {shifted}, 32",
            "shr rdx, 32",
            "add {l1}, {shifted}",
            "adc {l2}, rdx",
            "adc {l3}, {low}",
            "adc {l4}, 0",
            top = in(reg) P[3],
            l1 = inout(reg) l1, l2 = inout(reg) l2, l3 = inout(reg) l3, l4 = out(reg) l4,
            low = out(reg) _, shifted = out(reg) _, inout("rdx") lowest => _,
            options(pure, nomem, nostack),
        );
    }
    [l1, l2, l3, l4]
}
