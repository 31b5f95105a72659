//! Times as text, and the calendar behind that.

use super::{AFTER_LEAP_UNIX_S, EPOCH_UNIX_S, MICROS, Time32, Time64};
use core::{fmt, str::FromStr};

const DAY_S: i64 = 86_400;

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

/// Why a text is not a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParseTimeError {
    /// It does not have the form of ISO 8601.
    Syntax,
    /// It names a day, hour or leap second that does not exist.
    NoSuchTime,
    /// It lies before IEEE 1609.2 time begins.
    Before2004,
    /// It lies after the last [`Time32`].
    TooLate,
}

impl fmt::Display for ParseTimeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Syntax => "expected a time such as 2026-12-01T12:00:00Z, or a date",
            Self::NoSuchTime => "the calendar has no such date or time of day",
            Self::Before2004 => "IEEE 1609.2 time starts on 2004-01-01",
            Self::TooLate => "the times of certificates end on 2140-02-07",
        })
    }
}

impl core::error::Error for ParseTimeError {}

type Parsed<T> = Result<T, ParseTimeError>;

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

/// As for [`Time64`], dropping any fraction.
impl FromStr for Time32 {
    type Err = ParseTimeError;

    fn from_str(text: &str) -> Parsed<Self> {
        let seconds = text.parse::<Time64>()?.0 / MICROS;
        u32::try_from(seconds)
            .map(Self)
            .map_err(|_| ParseTimeError::TooLate)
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
