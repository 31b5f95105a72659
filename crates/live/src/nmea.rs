//! Positions from NMEA 0183: a receiver's device, a pipe, or a log played back at its own pace.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::Duration;

use postroad_files::FileError;
use postroad_wire::Location;

use crate::{Fix, Positions, latest_fix};

/// The standard allows 82.
const MAX_SENTENCE: u64 = 1024;
/// Hours of a receiver's sentences. A log with no fix so far in is something else.
const MAX_BYTES_BEFORE_FIX: u64 = 16 << 20;
/// After each overlong line in the input, so that endless noise does not take a whole core.
const NOISE_PAUSE: Duration = Duration::from_millis(10);
/// A longer gap in a log is skipped.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const METRES_PER_SECOND_PER_KNOT: f64 = 1852.0 / 3600.0;

/// Reads RMC and GGA sentences on a thread of its own. `-` is standard input.
pub fn follow_nmea(path: &Path) -> Result<Positions, FileError> {
    let is_log = path.is_file();
    let open = || postroad_files::open(path);
    if is_log
        && sentences(open()?.take(MAX_BYTES_BEFORE_FIX), Duration::ZERO)
            .next()
            .is_none()
    {
        let limit_mib = MAX_BYTES_BEFORE_FIX >> 20;
        let problem = format!(
            "no RMC or GGA sentence with a fix and a right checksum in its first {limit_mib} MiB"
        );
        return Err(FileError::new(path, problem));
    }
    let input = open()?;
    let (writer, positions) = latest_fix::channel();
    let follow = move || {
        let mut previous: Option<Sentence> = None;
        for mut sentence in sentences(input, NOISE_PAUSE) {
            if let Some(previous) = previous {
                let gap = Duration::from_secs_f64(
                    (sentence.time_s - previous.time_s).rem_euclid(86_400.0),
                );
                if is_log && gap < LONGEST_PAUSE {
                    std::thread::sleep(gap);
                }
                // A GGA has no motion, and usually follows an RMC for the same instant.
                if gap.is_zero() && sentence.fix.speed_mps.is_none() {
                    sentence.fix.speed_mps = previous.fix.speed_mps;
                    sentence.fix.heading_degrees = previous.fix.heading_degrees;
                }
            }
            if !writer.is_read() {
                return;
            }
            writer.write(sentence.fix);
            previous = Some(sentence);
        }
    };
    let started = std::thread::Builder::new().spawn(follow);
    started.map_err(|error| FileError::reading(path, &error))?;
    Ok(positions)
}

/// Every fix in a log, without its pauses. For the fuzzer.
#[doc(hidden)]
pub fn nmea_fixes(log: &[u8]) -> impl Iterator<Item = Fix> {
    sentences(log, Duration::ZERO).map(|sentence| sentence.fix)
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Sentence {
    /// Of the day.
    time_s: f64,
    fix: Fix,
}

fn sentences(input: impl Read, noise_pause: Duration) -> impl Iterator<Item = Sentence> {
    let mut input = BufReader::new(postroad_files::utf8_reader(input));
    let lines = std::iter::from_fn(move || {
        let mut line = Vec::new();
        let len = input
            .by_ref()
            .take(MAX_SENTENCE)
            .read_until(b'\n', &mut line)
            .ok()?;
        if len as u64 == MAX_SENTENCE {
            std::thread::sleep(noise_pause);
        }
        (len > 0).then_some(line)
    });
    lines.filter_map(|line| parse(str::from_utf8(&line).ok()?))
}

/// `None` for other sentences, damaged ones, and those without a fix.
fn parse(line: &str) -> Option<Sentence> {
    let (_, sentence) = line.trim_end().split_once('$')?;
    let (body, checksum) = sentence
        .split_once('*')
        .map_or((sentence, None), |(body, rest)| (body, Some(rest)));
    if let Some(checksum) = checksum {
        let stated = u8::from_str_radix(checksum.get(..2)?, 16).ok()?;
        (body.bytes().fold(0, |sum, byte| sum ^ byte) == stated).then_some(())?;
    }
    let number = |text: &str| {
        text.parse::<f64>()
            .ok()
            .filter(|value| (0.0..1e6).contains(value))
    };
    let fields: Vec<&str> = body.split(',').collect();
    let (time, place, speed_knots, heading_degrees) = match (fields[0].get(2..)?, &fields[1..]) {
        ("RMC", [time, "A", place @ ..]) if place.len() >= 6 => {
            (time, place, number(place[4]), number(place[5]))
        }
        ("GGA", [time, place @ ..]) if place.len() >= 5 && number(place[4])? > 0.0 => {
            (time, place, None, None)
        }
        _ => return None,
    };
    // Degrees and minutes run together, as do hours, minutes and seconds.
    let angle = |value: &str, side: &str, [positive, negative]: [&str; 2], limit: f64| {
        let value = number(value).filter(|value| value % 100.0 < 60.0)?;
        let degrees = Some((value / 100.0).floor() + value % 100.0 / 60.0)
            .filter(|degrees| *degrees <= limit)?;
        (side == positive)
            .then_some(degrees)
            .or((side == negative).then_some(-degrees))
    };
    let location = Location::from_degrees(
        angle(place[0], place[1], ["N", "S"], 90.0)?,
        angle(place[2], place[3], ["E", "W"], 180.0)?,
    );
    let time = number(time)?;
    let time_s =
        (time / 1e4).floor() * 3600.0 + (time / 100.0 % 100.0).floor() * 60.0 + time % 100.0;
    let speed_mps = speed_knots.map(|knots| knots * METRES_PER_SECOND_PER_KNOT);
    Some(Sentence {
        time_s,
        fix: Fix::new(location, speed_mps, heading_degrees),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_checksum(body: &str) -> String {
        format!(
            "${body}*{:02X}\r\n",
            body.bytes().fold(0, |sum, byte| sum ^ byte)
        )
    }

    #[test]
    fn rmc_and_gga_give_position_and_motion() {
        let rmc = parse(&with_checksum(
            "GNRMC,010203.50,A,3330.00,S,07045.00,W,36.0,270.5,011226,,,A",
        ))
        .unwrap();
        assert_eq!(
            (rmc.time_s, rmc.fix.location),
            (3723.5, Location::from_degrees(-33.5, -70.75))
        );
        assert_eq!(
            (
                rmc.fix.speed_mps.map(|speed| (speed * 100.0).round()),
                rmc.fix.heading_degrees
            ),
            (Some(1852.0), Some(270.5))
        );
        let gga = parse("$GPGGA,120000,4806.00,N,01130.00,E,1,08,0.9,520.0,M,47.0,M,,").unwrap();
        assert_eq!(
            (gga.fix.location, gga.fix.speed_mps),
            (Location::from_degrees(48.1, 11.5), None)
        );
    }

    #[test]
    fn a_log_reads_the_same_in_utf_16_and_amid_binary_noise() {
        let log = with_checksum("GPRMC,120000,A,4806.00,N,01130.00,E,0,0,011226,,").repeat(2);
        let marked = format!("\u{feff}{log}");
        let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let noisy = [b"\xb5\x62\x01\xe2", log.as_bytes()].concat();
        for saved in [marked.as_bytes(), &utf16, &noisy] {
            let places: Vec<_> = nmea_fixes(saved).map(|fix| fix.location).collect();
            assert_eq!(places, [Location::from_degrees(48.1, 11.5); 2]);
        }
    }

    #[test]
    fn sentences_without_a_sound_fix_are_passed_over() {
        let good = with_checksum("GPRMC,120000,A,4806.00,N,01130.00,E,0,0,011226,,");
        assert_eq!(parse(&good.replace("4806", "4807")), None);
        for body in [
            "GPRMC,120000,V,4806.00,N,01130.00,E,0,0,011226,,",
            "GPGGA,120000,4806.00,N,01130.00,E,0,00,,,M,,M,,",
            "GPRMC,120000,A,9106.00,N,01130.00,E,0,0,011226,,",
            "GPRMC,NaN,A,4806.00,N,01130.00,E,0,0,011226,,",
            "GPGSV,1,1,00",
            "é",
        ] {
            assert_eq!(parse(&with_checksum(body)), None, "{body}");
        }
        assert!(
            (0..good.len())
                .filter_map(|len| parse(&good[..len]))
                .all(|cut| cut.fix.location == parse(&good).unwrap().fix.location)
        );
    }
}
