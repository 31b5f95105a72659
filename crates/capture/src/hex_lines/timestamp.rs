//! The timestamps that loggers put at the start of a line. Most of them would also pass for hex with separators.

use crate::record::LIKELY_SECONDS;
use postroad_wire::Time64;

const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stamp {
    UnixMicroseconds(i64),
    /// A time of day, seconds since some start, or a date that can be read in two ways.
    Incomplete,
}

/// The timestamp that starts `line`, and the rest of the line.
pub fn split(line: &str) -> Option<(Stamp, &str)> {
    let text = line
        .trim_start()
        .trim_start_matches(['"', '\'', '[', '('])
        .trim_start();
    let forms = [year_first, year_last, month_first, time_of_day, number];
    forms.into_iter().find_map(|form| {
        let mut cursor = Cursor(text);
        let stamp = form(&mut cursor)?;
        let rest = cursor.0;
        let ends_field = |c: char| c.is_whitespace() || ",;|])\"'".contains(c);
        let rest = match rest.strip_prefix(':') {
            // In `12:00:00:c0` the colons part bytes.
            Some(after)
                if after.starts_with(ends_field)
                    || text.find(':') == Some(text.len() - rest.len()) =>
            {
                after
            }
            _ if rest.is_empty() || rest.starts_with(ends_field) => rest,
            _ => return None,
        };
        Some((stamp, rest.trim_start_matches(ends_field)))
    })
}

/// `2026-12-01T12:00:00.5+01:00`, with a space or slashes, or `20261201T120000`. No zone means UTC.
fn year_first(cursor: &mut Cursor<'_>) -> Option<Stamp> {
    let year = cursor
        .digits(4)
        .filter(|year| ("1970".."2100").contains(year))?;
    let is_compact = !cursor.skip(&['-', '/']);
    let month = cursor
        .digits(2)
        .filter(|month| ("01"..="12").contains(month))?;
    if !is_compact && !cursor.skip(&['-', '/']) {
        return None;
    }
    let day = cursor.digits(2).filter(|day| ("01"..="31").contains(day))?;
    let date = format!("{year}-{month}-{day}");
    let mut after_date = *cursor;
    after_date.skip(&['T', 't', ' ', '_', '-', ',', ';', '\t']);
    let Some(clock) = after_date.clock(is_compact) else {
        return (!is_compact).then_some(Stamp::Incomplete);
    };
    *cursor = after_date;
    let zone = cursor.zone().unwrap_or("Z");
    Some(stamp(&date, &clock, zone))
}

/// `01-12-2026 12:00:00`, which does not say whether the day or the month comes first.
fn year_last(cursor: &mut Cursor<'_>) -> Option<Stamp> {
    for _ in 0..2 {
        cursor.digits(2).or_else(|| cursor.digits(1))?;
        cursor.require(&['-', '/', '.'])?;
    }
    cursor.digits(4)?;
    cursor.require(&[' '])?;
    cursor.clock(false).map(|_| Stamp::Incomplete)
}

/// Wireshark's `Dec  1, 2026 12:00:00.5 UTC`, or syslog's `Dec  1 12:00:00`.
fn month_first(cursor: &mut Cursor<'_>) -> Option<Stamp> {
    let month = MONTHS.iter().position(|name| cursor.0.starts_with(name))? + 1;
    cursor.0 = cursor.0[3..].trim_start();
    let day = cursor.digits(2).or_else(|| cursor.digits(1))?;
    cursor.skip(&[',']);
    cursor.skip(&[' ']);
    let year = cursor.digits(4);
    cursor.skip(&[' ']);
    let clock = cursor.clock(false)?;
    Some(match (year, cursor.zone()) {
        (Some(year), Some(zone)) => stamp(&format!("{year}-{month:02}-{day:0>2}"), &clock, zone),
        _ => Stamp::Incomplete,
    })
}

fn time_of_day(cursor: &mut Cursor<'_>) -> Option<Stamp> {
    let has_seconds = cursor
        .0
        .bytes()
        .take(6)
        .filter(|&byte| byte == b':')
        .count()
        == 2;
    cursor.clock(false)?;
    has_seconds.then_some(Stamp::Incomplete)
}

/// Seconds with a fraction, or a Unix time in seconds, milliseconds, microseconds or nanoseconds.
fn number(cursor: &mut Cursor<'_>) -> Option<Stamp> {
    let mut groups = cursor.0.split_whitespace().map(str::len);
    let whole = cursor.all_digits()?;
    let fraction = match cursor.skip(&['.']) {
        true => Some(cursor.all_digits()?),
        false => None,
    };
    // Hex in groups of one length, of which the first happens to have no letter.
    if fraction.is_none() && groups.next() == groups.next() && groups.next().is_some() {
        return None;
    }
    if let (10 | 13 | 16 | 19, Some((seconds, rest))) = (whole.len(), whole.split_at_checked(10)) {
        let seconds: i64 = seconds.parse().ok()?;
        let microseconds = rest
            .chars()
            .chain(fraction.unwrap_or("").chars())
            .chain(['0'; 6]);
        let microseconds: i64 = String::from_iter(microseconds.take(6)).parse().ok()?;
        if LIKELY_SECONDS.contains(&seconds) {
            return Some(Stamp::UnixMicroseconds(seconds * 1_000_000 + microseconds));
        }
    }
    fraction.map(|_| Stamp::Incomplete)
}

fn stamp(date: &str, clock: &str, zone: &str) -> Stamp {
    match format!("{date}T{clock}{zone}").parse::<Time64>() {
        Ok(time) => Stamp::UnixMicroseconds(time.to_unix_micros()),
        Err(_) => Stamp::Incomplete,
    }
}

/// The text that is still to be read.
#[derive(Clone, Copy)]
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    /// Takes one of these characters, which must come next.
    fn require(&mut self, one_of: &[char]) -> Option<()> {
        self.0 = self.0.strip_prefix(one_of)?;
        Some(())
    }

    /// Takes one of these characters if it comes next, and says whether it did.
    fn skip(&mut self, one_of: &[char]) -> bool {
        self.require(one_of).is_some()
    }

    fn digits(&mut self, count: usize) -> Option<&'a str> {
        let (digits, rest) = self.0.split_at_checked(count)?;
        digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| {
            self.0 = rest;
            digits
        })
    }

    fn all_digits(&mut self) -> Option<&'a str> {
        self.digits(self.0.bytes().take_while(u8::is_ascii_digit).count().max(1))
    }

    /// Hours, minutes, and perhaps seconds and their fraction, as `hh:mm:ss.f`.
    fn clock(&mut self, is_compact: bool) -> Option<String> {
        let hours = self.digits(2).or_else(|| self.digits(1))?;
        if !is_compact {
            self.require(&[':'])?;
        }
        let minutes = self.digits(2)?;
        let seconds = match is_compact || self.skip(&[':']) {
            true => self.digits(2)?,
            false => "00",
        };
        let mut after = *self;
        let fraction = if after.skip(&['.']) {
            after.all_digits()
        } else if after.skip(&[',']) {
            // Python's logging has milliseconds after a comma. A longer field there is the next column.
            let milliseconds = after.digits(3);
            if after.0.starts_with([' ', ']']) {
                milliseconds
            } else {
                None
            }
        } else {
            None
        };
        if fraction.is_some() {
            *self = after;
        }
        let fraction: String = fraction.unwrap_or("0").chars().take(6).collect();
        let is_time = (hours.len() == 1 || hours < "24") && minutes < "60" && seconds <= "60";
        is_time.then(|| format!("{hours:0>2}:{minutes}:{seconds}.{fraction}"))
    }

    fn zone(&mut self) -> Option<&'a str> {
        for utc in ["Z", "z", " UTC", " GMT"] {
            if let Some(rest) = self.0.strip_prefix(utc) {
                self.0 = rest;
                return Some("Z");
            }
        }
        let start = self.0.strip_prefix(' ').unwrap_or(self.0);
        let mut after = Self(start);
        after.require(&['+', '-'])?;
        after.digits(2)?;
        after.skip(&[':']);
        after.digits(2)?;
        *self = after;
        Some(&start[..start.len() - after.0.len()])
    }
}
