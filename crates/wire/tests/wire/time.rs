use crate::strategies::config;
use postroad_wire::{Duration, ParseTimeError, Time32, Time64, ValidityPeriod};
use proptest::prelude::*;

fn time(text: &str) -> Time64 {
    text.parse().unwrap()
}

#[test]
fn leap_seconds_are_counted() {
    assert_eq!(time("2004-01-01"), Time64(0));
    // As Wireshark shows it.
    assert_eq!(Time32(441_849_600).to_string(), "2017-12-31T23:59:55Z");
    assert_eq!(
        time("2026-12-01T12:00:00Z").to_unix_seconds(),
        1_796_126_400
    );
    for (day, next) in [
        ("2005-12-31", "2006-01-01"),
        ("2008-12-31", "2009-01-01"),
        ("2012-06-30", "2012-07-01"),
        ("2015-06-30", "2015-07-01"),
        ("2016-12-31", "2017-01-01"),
    ] {
        let texts = [
            format!("{day}T23:59:59Z"),
            format!("{day}T23:59:60Z"),
            format!("{next}T00:00:00Z"),
        ];
        let times = texts.each_ref().map(|text| time(text));
        assert_eq!(times.map(|time| time.since(times[0]).as_secs()), [0, 1, 2]);
        assert_eq!(times.map(|time| time.to_string()), texts);
    }
}

#[test]
fn times_are_read_as_people_write_them() {
    for text in [
        "2026-12-01 12:00",
        "2026-12-01t12:00:00.000z",
        "2026-12-01T13:30:00+01:30",
        "2026-12-01 07:00:00 -0500",
        " 2026-12-01 12:00:00 UTC ",
    ] {
        assert_eq!(time(text), time("2026-12-01T12:00:00Z"), "{text}");
    }
    for (text, error) in [
        ("01/12/2026", ParseTimeError::Syntax),
        ("2026-12-01T12:00+é", ParseTimeError::Syntax),
        ("2026-02-29", ParseTimeError::NoSuchTime),
        ("2026-13-01", ParseTimeError::NoSuchTime),
        ("2026-12-01T23:59:60Z", ParseTimeError::NoSuchTime),
        ("2003-12-31", ParseTimeError::Before2004),
    ] {
        assert_eq!(text.parse::<Time64>(), Err(error), "{text}");
    }
}

#[test]
fn validity_ends_where_the_next_period_starts() {
    let week = Duration::at_most(std::time::Duration::from_secs(7 * 86_400));
    assert_eq!(week, Duration::Hours(168));
    let period = ValidityPeriod {
        start: time("2026-12-01").to_time32(),
        duration: week,
    };
    assert!(
        period.contains(time("2026-12-01")) && period.contains(time("2026-12-07T23:59:59.999999"))
    );
    assert!(!period.contains(time("2026-12-08")));
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn text_and_unix_time_convert_back(micros in 0..7_000_000_000_000_000u64) {
        prop_assert_eq!(time(&Time64(micros).to_string()), Time64(micros));
        prop_assert_eq!(Time64::from_unix_micros(Time64(micros).to_unix_micros()), Time64(micros));
    }

    #[test]
    fn any_time_can_be_shown(micros in any::<u64>()) {
        prop_assert!(Time64(micros).to_string().ends_with('Z'));
        prop_assert!(Time64(micros).to_unix_micros() > 0);
    }
}
