//! The report in HTML.

use std::time::Duration;

use postroad_audit::migrate::{Load, Summary};

use super::{answer, check_command, remarks, subfolder, table};
use crate::number::counted;
use crate::{Axis, BarChart, LineChart, Page, Series};

/// More points than this would make the page heavy and show no more.
const MOST_POINTS: usize = 600;

pub fn page(summaries: &[Summary], capture: &str, key_margin: Duration) -> String {
    let first = &summaries[0];
    let suites = Vec::from_iter(summaries.iter().map(|summary| summary.suite.to_string()));
    let mut page = Page::new(
        "Migration",
        format!("{capture} under {}, on {}", suites.join(", "), first.radio),
    );
    page.section("The answer");
    for sentence in answer(summaries) {
        page.paragraph(sentence);
    }
    page.table(&table(summaries)).list(remarks(summaries));

    let mut load = LineChart::new(
        "Airtime of the captured senders",
        Axis::linear("seconds into the capture"),
        Axis::percent("share of time on the air"),
    );
    load.series(Series::new("before", peaks(first, Load::before)));
    for summary in summaries {
        load.series(Series::new(summary.suite, peaks(summary, Load::after)));
    }
    page.section("Channel load").chart(&load).note(format!(
        "Only the captured frames count, on {} ({}), without collisions or congestion control. \
         To see a full road, run postroad simulate.",
        first.radio,
        first.radio.settings()
    ));

    page.section("Where the bytes go")
        .chart(&bytes_chart(summaries));

    page.section("Check it").paragraph(format!(
        "A new capture keeps payloads, timing, senders and pseudonym changes, under {} of a test PKI.",
        counted(first.tickets, "ticket")
    ));
    for summary in summaries {
        page.code(check_command(
            summary.suite,
            key_margin,
            &subfolder(summary.suite, summaries.len()),
        ));
    }
    page.finish()
}

fn bytes_chart(summaries: &[Summary]) -> BarChart {
    let purposes = |summary: &Summary| {
        let after = summary.bytes_after;
        [
            ("payload", after.payload),
            ("security headers", after.security_headers),
            ("tickets", after.certificates),
            ("signatures", after.signatures),
            ("co-signatures", after.co_signatures),
            ("attestations and paths", after.attestations),
            ("tags and delayed keys", after.delayed_keys),
            ("framing", after.framing),
        ]
    };
    let first = &summaries[0];
    let per_message = |bytes: u64| bytes as f64 / (first.after.messages + first.duplicates) as f64;
    let axis =
        Axis::linear("bytes on the air").reference(per_message(first.before.bytes), "before");
    let mut chart = BarChart::stacked(
        "An average message",
        axis,
        purposes(first).map(|(name, _)| name),
    );
    for summary in summaries {
        chart.row(
            summary.suite,
            purposes(summary).map(|(_, bytes)| per_message(bytes)),
        );
    }
    chart
}

/// The busiest second of each stretch of the capture.
fn peaks(summary: &Summary, side: fn(&Load) -> f64) -> Vec<(f64, f64)> {
    let seconds: Vec<_> = summary.load.iter().collect();
    let stretches = seconds.chunks(seconds.len().div_ceil(MOST_POINTS).max(1));
    let peak = |stretch: &[(&u64, &Load)]| {
        stretch
            .iter()
            .map(|(_, load)| side(load))
            .fold(0.0, f64::max)
    };
    stretches
        .map(|stretch| ((stretch[0].0 - seconds[0].0) as f64, peak(stretch)))
        .collect()
}
