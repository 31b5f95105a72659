//! The ring Z_q[x] / (x^n + 1): its constants and arithmetic modulo q.

pub(crate) const Q: u32 = 12289;
pub(crate) const MAX_DEGREE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Degree {
    N512,
    N1024,
}

impl Degree {
    pub(crate) const fn n(self) -> usize {
        match self {
            Self::N512 => 512,
            Self::N1024 => 1024,
        }
    }

    /// Bytes of a polynomial at 14 bits a coefficient.
    pub(crate) const fn packed_len(self) -> usize {
        self.n() * 14 / 8
    }

    /// Bytes of a polynomial at 3 bits a coefficient.
    pub(crate) const fn compressed_len(self) -> usize {
        self.n() * 3 / 8
    }

    /// The specification's primitive 2n-th root of unity.
    pub(crate) const fn gamma(self) -> u32 {
        match self {
            Self::N512 => 10968,
            Self::N1024 => 7,
        }
    }
}

/// `value / q` for values below 2^31, without the division instruction, whose time depends on its input.
#[inline(always)]
pub(crate) const fn divide_by_q(value: u32) -> u32 {
    const RECIPROCAL: u64 = (1u64 << 45).div_ceil(Q as u64);
    ((value as u64 * RECIPROCAL) >> 45) as u32
}

/// `value % q` for values below 2^31.
#[inline(always)]
pub(crate) const fn modulo_q(value: u32) -> u16 {
    value.wrapping_sub(divide_by_q(value).wrapping_mul(Q)) as u16
}

/// Not constant-time: for tables only.
pub(crate) const fn power(mut base: u32, mut exponent: usize) -> u32 {
    let mut result = 1;
    while exponent > 0 {
        if exponent % 2 == 1 {
            result = result * base % Q;
        }
        base = base * base % Q;
        exponent /= 2;
    }
    result
}

pub(crate) const fn inverse(value: u32) -> u32 {
    power(value, Q as usize - 2)
}

/// 1/q modulo 2^32, by Newton's iteration.
pub(crate) const Q_INVERSE: u32 = {
    let mut inverse = Q;
    while inverse.wrapping_mul(Q) != 1 {
        inverse = inverse.wrapping_mul(2u32.wrapping_sub(inverse.wrapping_mul(Q)));
    }
    inverse
};

/// `index` with its log2(n) bits in reverse order.
pub(crate) const fn bit_reversed(index: usize, n: usize) -> usize {
    ((index as u32).reverse_bits() >> (32 - n.trailing_zeros())) as usize
}
