//! Integers and polynomials modulo q.
//!
//! Coefficients are `i32` and are reduced only where they could overflow, so each function states its ranges.

pub(super) const Q: i32 = 8_380_417;
/// q⁻¹ modulo 2³².
pub(super) const Q_INVERSE: i32 = 58_728_449;

/// 256 coefficients. After the forward transform, their order is the path's own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(C, align(64))]
pub(super) struct Polynomial(pub(super) [i32; 256]);

impl Polynomial {
    pub(super) const ZERO: Self = Self([0; 256]);
}

/// A constant factor, with the quotient that Barrett's multiplication needs.
#[derive(Clone, Copy)]
pub(super) struct Factor {
    /// Between −q/2 and q/2.
    pub(super) value: i32,
    /// The even number nearest to `value` · 2³² / q. NEON's doubling product takes half of it.
    pub(super) quotient: i32,
}

impl Factor {
    const fn new(value: i64) -> Self {
        let q = Q as i64;
        let value = (value + q / 2).rem_euclid(q) - q / 2;
        Self {
            value: value as i32,
            quotient: 2 * ((value << 31) + q / 2).div_euclid(q) as i32,
        }
    }

    /// The product with any `a`, between −q/2 and 3q/2.
    #[inline(always)]
    pub(super) fn times(self, a: i32) -> i32 {
        let estimate = ((i64::from(a) * i64::from(self.quotient)) >> 32) as i32;
        a.wrapping_mul(self.value)
            .wrapping_sub(estimate.wrapping_mul(Q))
    }
}

/// Entry `blocks + b` is the root of unity for block `b` of the layer that has `blocks` blocks.
pub(super) static FORWARD_ROOTS: [Factor; 256] = roots(false);
pub(super) static INVERSE_ROOTS: [Factor; 256] = roots(true);

/// 2³² / 256: undoes the Montgomery reduction of the products and the growth of the inverse transform.
pub(super) const SCALE: Factor = Factor::new(1 << 24);
/// [`SCALE`] times the root of the inverse transform's last layer.
pub(super) const SCALED_LAST_ROOT: Factor = Factor::new((INVERSE_ROOTS[1].value as i64) << 24);

const fn roots(inverse: bool) -> [Factor; 256] {
    const ROOT_OF_ORDER_512: i64 = 1753;
    let mut powers = [1; 512];
    let mut index = 1;
    while index < 512 {
        powers[index] = powers[index - 1] * ROOT_OF_ORDER_512 % Q as i64;
        index += 1;
    }
    let mut roots = [Factor::new(1); 256];
    index = 1;
    while index < 256 {
        let exponent = (index as u8).reverse_bits() as usize;
        roots[index] = Factor::new(powers[if inverse { 512 - exponent } else { exponent }]);
        index += 1;
    }
    roots
}

/// `a` / 2³² modulo q, at most |a| / 2³² + q/2 in size.
#[inline(always)]
pub(super) fn montgomery_reduce(a: i64) -> i32 {
    let multiple = (a as i32).wrapping_mul(Q_INVERSE);
    ((a - i64::from(multiple) * i64::from(Q)) >> 32) as i32
}

/// Brings |a| < 2³⁰ below 3q/4 in size.
#[inline(always)]
pub(super) fn reduce(a: i32) -> i32 {
    a - ((a + (1 << 22)) >> 23) * Q
}

/// Brings −q ≤ a < 2q into 0..q.
#[inline(always)]
pub(super) fn canonical(a: i32) -> i32 {
    let a = a as u32;
    let a = a.min(a.wrapping_add(Q as u32));
    a.min(a.wrapping_sub(Q as u32)) as i32
}
