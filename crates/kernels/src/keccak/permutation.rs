//! Keccak-f\[1600\] (FIPS 202), written once for one state or for several side by side.

/// One 64-bit word of each state. Word `x + 5 * y` is the standard's lane (x, y).
pub(super) trait Word: Copy {
    fn splat(value: u64) -> Self;
    fn xor(self, other: Self) -> Self;
    /// `!self & other`.
    fn and_not(self, other: Self) -> Self;
    /// Rotates left. `RIGHT` is `64 - LEFT`, which a constant argument cannot yet compute.
    fn rotate<const LEFT: i32, const RIGHT: i32>(self) -> Self;
}

impl Word for u64 {
    #[inline(always)]
    fn splat(value: u64) -> Self {
        value
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        !self & other
    }

    #[inline(always)]
    fn rotate<const LEFT: i32, const RIGHT: i32>(self) -> Self {
        self.rotate_left(LEFT as u32)
    }
}

/// The output of the standard's shift register, two rounds to an entry.
const ROUND_CONSTANTS: [[u64; 2]; 12] = {
    let mut constants = [[0; 2]; 12];
    let mut register = 1u8;
    let mut step = 0;
    while step < 24 * 7 {
        let round = step / 7;
        constants[round / 2][round % 2] |= ((register & 1) as u64) << ((1 << (step % 7)) - 1);
        register = (register << 1) ^ ((register >> 7) * 0x71);
        step += 1;
    }
    constants
};

#[inline(always)]
pub(super) fn permute<W: Word>(state: &mut [W; 25]) {
    let mut other = [W::splat(0); 25];
    for [first, second] in ROUND_CONSTANTS {
        round(state, &mut other, first);
        round(&other, state, second);
    }
}

#[inline(always)]
fn round<W: Word>(from: &[W; 25], to: &mut [W; 25], constant: u64) {
    let mut parity = [from[0]; 5];
    for x in 0..5 {
        let upper = from[x].xor(from[x + 5]).xor(from[x + 10]);
        parity[x] = upper.xor(from[x + 15]).xor(from[x + 20]);
    }
    let mut theta = parity;
    for x in 0..5 {
        theta[x] = parity[(x + 4) % 5].xor(parity[(x + 1) % 5].rotate::<1, 63>());
    }

    // Rho and pi gather five words into a row, and chi mixes it.
    macro_rules! row {
        ($y:literal: $($word:literal << $left:literal),+) => {
            let row = [$(from[$word].xor(theta[$word % 5]).rotate::<$left, { 64 - $left }>()),+];
            for x in 0..5 {
                to[5 * $y + x] = row[x].xor(row[(x + 1) % 5].and_not(row[(x + 2) % 5]));
            }
        };
    }
    row!(0: 0 << 0, 6 << 44, 12 << 43, 18 << 21, 24 << 14);
    to[0] = to[0].xor(W::splat(constant));
    row!(1: 3 << 28, 9 << 20, 10 << 3, 16 << 45, 22 << 61);
    row!(2: 1 << 1, 7 << 6, 13 << 25, 19 << 8, 20 << 18);
    row!(3: 4 << 27, 5 << 36, 11 << 10, 17 << 15, 23 << 56);
    row!(4: 2 << 62, 8 << 55, 14 << 39, 15 << 41, 21 << 2);
}
