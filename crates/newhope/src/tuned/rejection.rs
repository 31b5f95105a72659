//! Rejection sampling of the public polynomial, whose timing may depend on its input.

use crate::ring::Q;

/// Coefficients that come from one SHAKE instance.
pub(super) const BLOCK_LEN: usize = 64;

/// One block of the public polynomial, while it fills.
#[derive(Clone, Copy)]
pub(super) struct UniformBlock {
    /// Has room for a last lane's surplus.
    coefficients: [u16; BLOCK_LEN + 3],
    filled: usize,
}

impl UniformBlock {
    pub(super) const EMPTY: Self = Self {
        coefficients: [0; _],
        filled: 0,
    };

    /// Takes the acceptable candidates of as many lanes of SHAKE128's output as it needs.
    #[inline(always)]
    pub(super) fn fill(&mut self, mut lanes: impl Iterator<Item = u64>) {
        let mut filled = self.filled;
        while filled < BLOCK_LEN
            && let Some(lane) = lanes.next()
        {
            for index in 0..4 {
                let candidate = u32::from((lane >> (16 * index)) as u16);
                // Below 2q is near enough for a factor.
                self.coefficients[filled] = (candidate - (candidate >> 14) * Q) as u16;
                filled += usize::from(candidate < 5 * Q);
            }
        }
        self.filled = filled;
    }

    pub(super) fn is_full(&self) -> bool {
        self.filled >= BLOCK_LEN
    }

    pub(super) fn copy_to(&self, block: &mut [u16; BLOCK_LEN]) {
        block.copy_from_slice(&self.coefficients[..BLOCK_LEN]);
    }
}
