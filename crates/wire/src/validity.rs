//! How long a certificate is valid.

use crate::coer::{Reader, Result, Writer};
use crate::{Time32, Time64};

/// From `start`, up to but not including [`end`](Self::end).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ValidityPeriod {
    pub start: Time32,
    pub duration: Duration,
}

impl ValidityPeriod {
    pub fn end(&self) -> Time64 {
        Time64(
            self.start
                .to_time64()
                .0
                .saturating_add(self.duration.as_micros()),
        )
    }

    pub fn contains(&self, time: Time64) -> bool {
        (self.start.to_time64()..self.end()).contains(&time)
    }

    #[inline]
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let start = Time32::read(reader)?;
        let unit = reader.choice("duration")?;
        let (make, _) = UNITS
            .get(usize::from(unit))
            .ok_or_else(|| reader.impossible("duration"))?;
        Ok(Self {
            start,
            duration: make(reader.u16("duration")?),
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        let (unit, count) = self.duration.parts();
        self.start.write(writer);
        writer.choice(unit);
        writer.u16(count);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Duration {
    Microseconds(u16),
    Milliseconds(u16),
    Seconds(u16),
    Minutes(u16),
    Hours(u16),
    SixtyHours(u16),
    /// Of 31 556 952 seconds each.
    Years(u16),
}

/// A variant, and the microseconds in one of its units.
type Unit = (fn(u16) -> Duration, u64);

const UNITS: [Unit; 7] = [
    (Duration::Microseconds, 1),
    (Duration::Milliseconds, 1_000),
    (Duration::Seconds, 1_000_000),
    (Duration::Minutes, 60_000_000),
    (Duration::Hours, 3_600_000_000),
    (Duration::SixtyHours, 216_000_000_000),
    (Duration::Years, 31_556_952_000_000),
];

impl Duration {
    /// The longest duration that can be encoded and does not exceed `limit`.
    pub fn at_most(limit: core::time::Duration) -> Self {
        let candidates = UNITS.iter().map(|&(make, unit_us)| {
            make(u16::try_from(limit.as_micros() / u128::from(unit_us)).unwrap_or(u16::MAX))
        });
        candidates
            .max_by_key(|duration| duration.as_micros())
            .unwrap_or(Self::Seconds(0))
    }

    pub fn as_micros(self) -> u64 {
        let (unit, count) = self.parts();
        UNITS[usize::from(unit)].1 * u64::from(count)
    }

    fn parts(self) -> (u8, u16) {
        match self {
            Self::Microseconds(count) => (0, count),
            Self::Milliseconds(count) => (1, count),
            Self::Seconds(count) => (2, count),
            Self::Minutes(count) => (3, count),
            Self::Hours(count) => (4, count),
            Self::SixtyHours(count) => (5, count),
            Self::Years(count) => (6, count),
        }
    }
}
