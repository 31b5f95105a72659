//! The roots of unity that the tuned transforms multiply by.

use crate::ring::{Degree, Q, inverse, power};

#[derive(Clone, Copy)]
pub(super) enum Direction {
    /// Includes the twist by powers of gamma, which so costs nothing.
    Forward,
    /// Leaves the result to be multiplied by [`untwist`].
    Backward,
}

/// The factor of the butterfly that joins `position` and `position + distance`.
pub(super) const fn twiddle(
    degree: Degree,
    direction: Direction,
    distance: usize,
    position: usize,
) -> u32 {
    let step = degree.n() / (2 * distance);
    let offset = position % distance;
    match direction {
        Direction::Forward => power(degree.gamma(), step * (2 * offset + 1)),
        Direction::Backward => power(degree.gamma(), 2 * degree.n() - step * 2 * offset),
    }
}

/// The powers of 1/gamma, each divided by n.
pub(super) fn untwist(degree: Degree) -> &'static [u16] {
    const fn table<const N: usize>(degree: Degree) -> [u16; N] {
        let step = inverse(degree.gamma());
        let mut table = [inverse(N as u32) as u16; N];
        let mut index = 1;
        while index < N {
            table[index] = (table[index - 1] as u32 * step % Q) as u16;
            index += 1;
        }
        table
    }
    match degree {
        Degree::N512 => &const { table::<512>(Degree::N512) },
        Degree::N1024 => &const { table::<1024>(Degree::N1024) },
    }
}

/// Picks among the four results of `$table::<N>(degree, direction)`, all made at compile time.
macro_rules! select_table {
    ($table:ident, $degree:expr, $direction:expr, coefficients_per_entry = $width:expr) => {
        match ($degree, $direction) {
            (Degree::N512, Direction::Forward) => {
                &const { $table::<{ 512 / $width }>(Degree::N512, Direction::Forward) }
            }
            (Degree::N512, Direction::Backward) => {
                &const { $table::<{ 512 / $width }>(Degree::N512, Direction::Backward) }
            }
            (Degree::N1024, Direction::Forward) => {
                &const { $table::<{ 1024 / $width }>(Degree::N1024, Direction::Forward) }
            }
            (Degree::N1024, Direction::Backward) => {
                &const { $table::<{ 1024 / $width }>(Degree::N1024, Direction::Backward) }
            }
        }
    };
}
pub(super) use select_table;
