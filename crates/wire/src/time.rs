//! IEEE 1609.2 time: TAI since 2004-01-01 00:00:00 UTC.

use crate::coer::{Reader, Result, Writer};
use core::{fmt, ops, str::FromStr, time::Duration};

const MICROS: u64 = 1_000_000;
const DAY_S: i64 = 86_400;
const EPOCH_UNIX_S: i64 = 1_072_915_200;
/// The Unix time just after each leap second since 2004: 2006-01, 2009-01, 2012-07, 2015-07, 2017-01.
const AFTER_LEAP_UNIX_S: [i64; 5] = [
    1_136_073_600,
    1_230_768_000,
    1_341_100_800,
    1_435_708_800,
    1_483_228_800,
];

/// Microseconds. Arithmetic saturates, since times come from the air.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time64(pub u64);

/// Seconds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time32(pub u32);

impl Time64 {
    pub const MAX: Self = Self(u64::MAX);

    /// Times before 2004 become its first instant.
    pub fn from_unix_micros(unix_us: i64) -> Self {
        let unix_s = unix_us.div_euclid(MICROS as i64);
        let leaps = AFTER_LEAP_UNIX_S
            .iter()
            .filter(|&&after| unix_s >= after)
            .count() as i64;
        let micros = unix_us.saturating_sub((EPOCH_UNIX_S - leaps) * MICROS as i64);
        Self(micros.max(0) as u64)
    }

    pub fn from_unix_seconds(unix_s: i64) -> Self {
        Self::from_unix_micros(unix_s.saturating_mul(MICROS as i64))
    }

    /// A leap second repeats the second before it.
    pub fn to_unix_micros(self) -> i64 {
        let whole = self.to_unix_seconds().saturating_mul(MICROS as i64);
        whole.saturating_add((self.0 % MICROS) as i64)
    }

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

    /// Rounds down to a second.
    pub fn to_time32(self) -> Time32 {
        Time32(u32::try_from(self.0 / MICROS).unwrap_or(u32::MAX))
    }

    /// Zero if `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0))
    }

    #[inline]
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        reader.u64("Time64").map(Self)
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.u64(self.0);
    }
}

impl Time32 {
    pub fn from_unix_seconds(unix_s: i64) -> Self {
        Time64::from_unix_seconds(unix_s).to_time32()
    }

    pub fn to_unix_seconds(self) -> i64 {
        self.to_time64().to_unix_seconds()
    }

    pub const fn to_time64(self) -> Time64 {
        Time64(self.0 as u64 * MICROS)
    }

    #[inline]
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        reader.u32("Time32").map(Self)
    }

    pub fn write(&self, writer: &mut Writer) {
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

/// ISO 8601 in UTC, with a fraction only where there is one.
impl fmt::Display for Time64 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unix_s, leap) = self.unix_second();
        let (year, month, day) = date_of(unix_s / DAY_S);
        let (hour, minute) = (unix_s % DAY_S / 3600, unix_s % 3600 / 60);
        let second = unix_s % 60 + i64::from(leap);
        write!(
            f,
            "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}"
        )?;
        match self.0 % MICROS {
            0 => f.write_str("Z"),
            fraction if fraction % 1000 == 0 => write!(f, ".{:03}Z", fraction / 1000),
            fraction => write!(f, ".{fraction:06}Z"),
        }
    }
}

impl fmt::Display for Time32 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_time64().fmt(f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParseTimeError {
    Syntax,
    NoSuchTime,
    Before2004,
}

impl fmt::Display for ParseTimeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Syntax => "expected a time such as 2026-12-01T12:00:00Z, or a date",
            Self::NoSuchTime => "the calendar has no such date or time of day",
            Self::Before2004 => "IEEE 1609.2 time starts on 2004-01-01",
        })
    }
}

impl core::error::Error for ParseTimeError {}

type Parsed<T> = core::result::Result<T, ParseTimeError>;

/// A date, then optionally `T` or a space, `hh:mm[:ss[.fraction]]` and a zone. No zone means UTC.
impl FromStr for Time64 {
    type Err = ParseTimeError;

    fn from_str(text: &str) -> Parsed<Self> {
        let text = text.trim();
        let (date, clock) = text.split_once(['T', 't', ' ']).unwrap_or((text, "00:00"));
        let (clock, zone_s) = split_zone(clock)?;
        let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
        let mut parts = clock.splitn(3, ':');
        let hour = number(parts.next(), 2)?;
        let minute = number(parts.next(), 2)?;
        let second = number(parts.next().or(Some("00")), 2)?;
        if hour > 23 || minute > 59 || second > 60 {
            return Err(ParseTimeError::NoSuchTime);
        }
        let unix_s = parse_date(date)? * DAY_S + hour * 3600 + minute * 60 + second - zone_s;
        let leap = second == 60;
        if leap && !AFTER_LEAP_UNIX_S.contains(&unix_s) {
            return Err(ParseTimeError::NoSuchTime);
        }
        if unix_s < EPOCH_UNIX_S {
            return Err(ParseTimeError::Before2004);
        }
        let whole = Self::from_unix_seconds(unix_s).0 - u64::from(leap) * MICROS;
        Ok(Self(whole + parse_fraction(fraction)?))
    }
}

impl FromStr for Time32 {
    type Err = ParseTimeError;

    fn from_str(text: &str) -> Parsed<Self> {
        text.parse().map(Time64::to_time32)
    }
}

fn number(digits: Option<&str>, len: usize) -> Parsed<i64> {
    digits
        .filter(|digits| digits.len() == len && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .and_then(|digits| digits.parse().ok())
        .ok_or(ParseTimeError::Syntax)
}

fn parse_date(text: &str) -> Parsed<i64> {
    let mut parts = text.splitn(3, '-');
    let date = (
        number(parts.next(), 4)?,
        number(parts.next(), 2)?,
        number(parts.next(), 2)?,
    );
    let days = days_of(date);
    if date_of(days) == date {
        Ok(days)
    } else {
        Err(ParseTimeError::NoSuchTime)
    }
}

fn parse_fraction(digits: &str) -> Parsed<u64> {
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(ParseTimeError::Syntax);
    }
    let padded = digits.bytes().chain(core::iter::repeat(b'0')).take(6);
    Ok(padded.fold(0, |value, digit| value * 10 + u64::from(digit - b'0')))
}

/// The time of day, and its zone in seconds east of UTC.
fn split_zone(text: &str) -> Parsed<(&str, i64)> {
    let Some(at) = text.find(['+', '-']) else {
        let clock = text
            .strip_suffix(['Z', 'z'])
            .or(text.strip_suffix("UTC"))
            .unwrap_or(text);
        return Ok((clock.trim(), 0));
    };
    let (hours, minutes) = text[at + 1..]
        .split_at_checked(2)
        .ok_or(ParseTimeError::Syntax)?;
    let minutes = if minutes.is_empty() {
        "00"
    } else {
        minutes.trim_start_matches(':')
    };
    let (hours, minutes) = (number(Some(hours), 2)?, number(Some(minutes), 2)?);
    if hours > 23 || minutes > 59 {
        return Err(ParseTimeError::NoSuchTime);
    }
    let sign = if text[at..].starts_with('-') { -1 } else { 1 };
    Ok((text[..at].trim(), sign * (hours * 3600 + minutes * 60)))
}

// Both conversions count in years that start in March, which puts the leap day last, and in eras
// of 400 years (Howard Hinnant's method).
const ERA_DAYS: i64 = 146_097;
const UNIX_EPOCH_DAY: i64 = 719_468;

fn days_of((year, month, day): (i64, i64, i64)) -> i64 {
    let year = year - i64::from(month <= 2);
    let day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - UNIX_EPOCH_DAY
}

fn date_of(unix_days: i64) -> (i64, i64, i64) {
    let days = unix_days + UNIX_EPOCH_DAY;
    let (era, in_era) = (days.div_euclid(ERA_DAYS), days.rem_euclid(ERA_DAYS));
    let year = (in_era - in_era / 1460 + in_era / 36_524 - in_era / 146_096) / 365;
    let day_of_year = in_era - (365 * year + year / 4 - year / 100);
    let from_march = (5 * day_of_year + 2) / 153;
    let month = (from_march + 2) % 12 + 1;
    (
        era * 400 + year + i64::from(month <= 2),
        month,
        day_of_year - (153 * from_march + 2) / 5 + 1,
    )
}
