//! Numbers, as a sentence puts them.

use core::{fmt, time::Duration};

/// The pieces that came, and those needed.
pub(super) struct Incomplete(pub usize, pub usize);

impl fmt::Display for Incomplete {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(pieces, needed) if pieces < needed => {
                write!(f, "only {pieces} of the {needed} pieces of a split message arrived")
            }
            _ => f.write_str("the pieces of a split message do not make a whole one: some are damaged or missing"),
        }
    }
}

/// A duration in its largest unit, to a tenth: "1 day", "2.5 s".
pub(super) struct Span(pub Duration);

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [(u128, &str, &str); 7] = [
            (31_556_952_000_000, "year", "years"),
            (86_400_000_000, "day", "days"),
            (3_600_000_000, "hour", "hours"),
            (60_000_000, "min", "min"),
            (1_000_000, "s", "s"),
            (1_000, "ms", "ms"),
            (1, "µs", "µs"),
        ];
        let micros = self.0.as_micros();
        let (unit, one, many) = UNITS
            .into_iter()
            .find(|(unit, ..)| micros >= *unit)
            .unwrap_or(UNITS[4]);
        match (micros * 10 + unit / 2) / unit {
            10 => write!(f, "1 {one}"),
            tenths if tenths % 10 == 0 => write!(f, "{} {many}", tenths / 10),
            tenths => write!(f, "{}.{} {many}", tenths / 10, tenths % 10),
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn spans_take_their_largest_unit() {
        for (micros, text) in [
            (0, "0 s"),
            (220_000, "220 ms"),
            (2_450_000, "2.5 s"),
            (7_200_000_000, "2 hours"),
        ] {
            assert_eq!(Span(Duration::from_micros(micros)).to_string(), text);
        }
    }
}
