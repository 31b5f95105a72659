//! IEEE 1609.2 time: TAI since 2004-01-01 00:00:00 UTC.

mod text;

pub use text::ParseTimeError;

use crate::coer::{Reader, Result, Writer};
use core::{ops, time::Duration};

const MICROS: u64 = 1_000_000;
const EPOCH_UNIX_S: i64 = 1_072_915_200;
/// The Unix time just after each leap second since 2004: 2006-01, 2009-01, 2012-07, 2015-07, 2017-01.
const AFTER_LEAP_UNIX_S: [i64; 5] = [
    1_136_073_600,
    1_230_768_000,
    1_341_100_800,
    1_435_708_800,
    1_483_228_800,
];

/// A time in microseconds since 2004-01-01 00:00:00 UTC, counting leap seconds (TAI).
///
/// Adding or subtracting a [`Duration`] saturates and never panics, since times come from the air.
/// It is parsed from and displayed as ISO 8601, such as `2026-12-01T12:00:00Z`. Conversions know
/// the five leap seconds up to 2017.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time64(pub u64);

/// A time in whole seconds, on the scale of [`Time64`]. It ends in February 2140.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time32(pub u32);

impl Time64 {
    /// The latest time, at which arithmetic saturates.
    pub const MAX: Self = Self(u64::MAX);

    /// From microseconds since 1970, as system clocks count. Times before 2004 become its first instant.
    pub fn from_unix_micros(unix_us: i64) -> Self {
        let unix_s = unix_us.div_euclid(MICROS as i64);
        let leaps = AFTER_LEAP_UNIX_S
            .iter()
            .filter(|&&after| unix_s >= after)
            .count() as i64;
        let micros = unix_us.saturating_sub((EPOCH_UNIX_S - leaps) * MICROS as i64);
        Self(micros.max(0) as u64)
    }

    /// From seconds since 1970. Times before 2004 become its first instant.
    pub fn from_unix_seconds(unix_s: i64) -> Self {
        Self::from_unix_micros(unix_s.saturating_mul(MICROS as i64))
    }

    /// Microseconds since 1970, saturating. A leap second repeats the second before it.
    pub fn to_unix_micros(self) -> i64 {
        let whole = self.to_unix_seconds().saturating_mul(MICROS as i64);
        whole.saturating_add((self.0 % MICROS) as i64)
    }

    /// Whole seconds since 1970. A leap second repeats the second before it.
    pub fn to_unix_seconds(self) -> i64 {
        self.unix_second().0
    }

    /// The Unix second, and whether this is a leap second that follows it.
    fn unix_second(self) -> (i64, bool) {
        let mut unix_s = (self.0 / MICROS) as i64 + EPOCH_UNIX_S;
        for after in AFTER_LEAP_UNIX_S {
            if unix_s == after {
                return (after - 1, true);
            }
            unix_s -= i64::from(unix_s > after);
        }
        (unix_s, false)
    }

    /// Rounds down to a second, and saturates in 2140.
    pub fn to_time32(self) -> Time32 {
        Time32(u32::try_from(self.0 / MICROS).unwrap_or(u32::MAX))
    }

    /// The time that has passed since `earlier`, or zero if that is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0))
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.u64(self.0);
    }
}

impl Time32 {
    /// From seconds since 1970, saturating in 2004 and 2140.
    pub fn from_unix_seconds(unix_s: i64) -> Self {
        Time64::from_unix_seconds(unix_s).to_time32()
    }

    /// Seconds since 1970. A leap second repeats the second before it.
    pub fn to_unix_seconds(self) -> i64 {
        self.to_time64().to_unix_seconds()
    }

    /// The start of this second.
    pub const fn to_time64(self) -> Time64 {
        Time64(self.0 as u64 * MICROS)
    }

    #[inline]
    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        reader.u32("Time32").map(Self)
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.u32(self.0);
    }
}

impl From<Time32> for Time64 {
    fn from(time: Time32) -> Self {
        time.to_time64()
    }
}

#[inline]
fn micros(duration: Duration) -> u64 {
    u64::try_from(duration.as_micros()).unwrap_or(u64::MAX)
}

impl ops::Add<Duration> for Time64 {
    type Output = Self;

    #[inline]
    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(micros(duration)))
    }
}

impl ops::Sub<Duration> for Time64 {
    type Output = Self;

    #[inline]
    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(micros(duration)))
    }
}
