//! Values that are wiped when dropped, and comparison and choice without branches.

use core::fmt;
use core::hint::black_box;
use core::ops::{Deref, DerefMut};

use crate::parameters::Seed;

pub const SHARED_SECRET_LEN: usize = 32;

/// The agreed key, wiped when dropped.
pub struct SharedSecret(pub(crate) Wiped<u8, SHARED_SECRET_LEN>);

impl SharedSecret {
    pub fn as_bytes(&self) -> &[u8; SHARED_SECRET_LEN] {
        &self.0
    }
}

impl fmt::Debug for SharedSecret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("SharedSecret(..)")
    }
}

/// An array that is cleared when dropped. `Zeroizing` would spend one volatile store on each element.
#[repr(align(4))]
pub(crate) struct Wiped<T: Copy + Default, const N: usize>([T; N]);

impl<T: Copy + Default, const N: usize> Wiped<T, N> {
    #[inline(always)]
    pub(crate) fn zero() -> Self {
        Self([T::default(); N])
    }
}

impl<T: Copy + Default, const N: usize> Drop for Wiped<T, N> {
    fn drop(&mut self) {
        self.0.fill(T::default());
        zeroize::optimization_barrier(&self.0);
    }
}

impl<T: Copy + Default, const N: usize> Deref for Wiped<T, N> {
    type Target = [T; N];

    fn deref(&self) -> &[T; N] {
        &self.0
    }
}

impl<T: Copy + Default, const N: usize> DerefMut for Wiped<T, N> {
    fn deref_mut(&mut self) -> &mut [T; N] {
        &mut self.0
    }
}

/// Overwrites `target` with `replacement` unless `left` equals `right`.
pub(crate) fn replace_if_different(
    target: &mut [u8],
    replacement: &Seed,
    left: &[u8],
    right: &[u8],
) {
    let difference = left
        .iter()
        .zip(right)
        .fold(0, |bits, (a, b)| bits | (a ^ b));
    // Hidden from the optimiser, which would otherwise see a condition and might branch on it.
    let mask = black_box((black_box(u32::from(difference)).wrapping_neg() >> 8) as u8);
    for (byte, other) in target.iter_mut().zip(replacement) {
        *byte ^= mask & (*byte ^ other);
    }
}
