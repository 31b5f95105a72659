//! The constants of Keccak-f[1600] and SHAKE, by FIPS 202. Lane (x, y) has the index x + 5y.

pub(super) const SHAKE128_RATE_LANES: usize = 21;
pub(super) const SHAKE256_RATE_LANES: usize = 17;
/// SHAKE's suffix and the first bit of padding: the byte after the input.
pub(super) const SHAKE_SUFFIX: u64 = 0x1f;
/// The last bit of padding, in the last lane of the rate.
pub(super) const PADDING_END: u64 = 1 << 63;

/// How far rho rotates each lane to the left.
pub(super) const RHO: [u32; 25] = {
    let mut offsets = [0; 25];
    let (mut x, mut y, mut step) = (1, 0, 1);
    while step <= 24 {
        offsets[x + 5 * y] = step * (step + 1) / 2 % 64;
        (x, y, step) = (y, (2 * x + 3 * y) % 5, step + 1);
    }
    offsets
};

pub(super) const ROUND_CONSTANTS: [u64; 24] = {
    let mut constants = [0; 24];
    let (mut register, mut step) = (1u8, 0);
    while step < 7 * 24 {
        constants[step / 7] |= ((register & 1) as u64) << ((1 << (step % 7)) - 1);
        register = (register << 1) ^ ((register >> 7) * 0x71);
        step += 1;
    }
    constants
};

/// The lane that pi moves to (x, y).
pub(super) const fn pi_source(x: usize, y: usize) -> usize {
    (x + 3 * y) % 5 + 5 * x
}

/// An array of `$body` for `$index` from 0 to 4, unrolled whatever the optimiser thinks of it.
macro_rules! five {
    ($index:ident => $body:expr) => {
        five!($index => $body; 0 1 2 3 4)
    };
    ($index:ident => $body:expr; $($value:literal)*) => {
        [$({ let $index: usize = $value; $body }),*]
    };
}
pub(super) use five;
