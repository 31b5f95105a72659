//! What a migration costs on the user's own capture.

use std::path::Path;

use postroad_audit::migrate::{CAPTURE_FILE, Load, Summary, Traffic};
use postroad_files::FileError;
use postroad_station::{Mode, Protection};

use crate::number::counted;
pub use crate::trust_folder::add_trust_files;
use crate::trust_folder::{TRUST_FOLDER, refuse_foreign};
use crate::{Axis, BarChart, Cell, LineChart, Page, Series, Table, number};

/// More points than this would make the page heavy and show no more.
const MOST_POINTS: usize = 600;

/// The result in one sentence.
pub fn answer(summary: &Summary) -> String {
    let (before, after) = (&summary.before, &summary.after);
    format!(
        "Under {}, {} {} times the airtime, in {} {}.",
        summary.suite,
        if after.messages == 1 {
            "this message takes".into()
        } else {
            format!("these {} messages take", after.messages)
        },
        number::fixed(after.airtime_s / before.airtime_s, 2),
        counted(after.frames, "frame"),
        if before.frames == after.frames {
            "as before".into()
        } else {
            format!("instead of {}", before.frames)
        },
    )
}

pub fn table(summary: &Summary) -> Table {
    let mut table = Table::new(["", "before", "after", "ratio"]);
    let mut row = |name: &str, value: fn(&Traffic) -> f64, cell: fn(f64) -> Cell| {
        let (before, after) = (value(&summary.before), value(&summary.after));
        let ratio = Cell::shown_as(
            after / before,
            format!("{}×", number::fixed(after / before, 2)),
        );
        table.row([name.into(), cell(before), cell(after), ratio]);
    };
    let count = |value| Cell::number(value, 0);
    row("messages", |traffic| traffic.messages as f64, count);
    row("frames", |traffic| traffic.frames as f64, count);
    row("bytes", |traffic| traffic.bytes as f64, count);
    row(
        "airtime (ms)",
        |traffic| traffic.airtime_s * 1e3,
        |value| Cell::number(value, 1),
    );
    row(
        "peak channel load",
        |traffic| traffic.peak_channel_load,
        |value| Cell::percent(value, 2),
    );
    table
}

/// What the figures leave out, and what the suite is worth.
pub fn remarks(summary: &Summary) -> Vec<String> {
    let suite = summary.suite;
    let mut remarks = vec![match suite.protection() {
        Protection::Classical => "There is no protection against a quantum computer.".into(),
        Protection::PqCertificate => {
            "Where receivers require pq-certificate, whoever can break ECDSA cannot invent tickets, \
            but can forge a real ticket's messages by breaking its key before it expires."
                .into()
        }
        Protection::PqMessage => {
            "Where receivers require pq-message, whoever can break ECDSA cannot forge messages.".into()
        }
    }];
    if suite.mode() != Mode::Classical {
        remarks.push(match suite.is_compatible() {
            true => "Today's receivers can still verify the ECDSA signatures.".into(),
            false => "Today's receivers cannot verify these messages.".into(),
        });
    }
    let counts = [
        (
            summary.messages_before_protection,
            "message",
            "came before the ticket's attestation was complete, and may be refused where the protection is required",
        ),
        (
            summary.unsigned_messages,
            "message",
            "had no signature before, which is part of the growth",
        ),
        (summary.duplicates, "duplicate", "left out on both sides"),
        (
            summary.unusable_frames,
            "V2X frame",
            "passed over: damaged, encrypted, a list, or without a known application's payload",
        ),
        (
            summary.other_frames,
            "frame",
            "of other traffic passed over",
        ),
    ];
    let occurring = counts.into_iter().filter(|(count, ..)| *count > 0);
    remarks
        .extend(occurring.map(|(count, noun, what)| format!("{} {what}.", counted(count, noun))));
    if summary.had_implicit_tickets {
        remarks.push(
            "Implicit tickets became explicit ones, which carry a signature of 66 bytes.".into(),
        );
    }
    remarks
}

pub fn page(summary: &Summary, capture: &str) -> String {
    let mut page = Page::new("Migration", format!("{capture} under {}", summary.suite));
    page.section("The answer")
        .paragraph(answer(summary))
        .table(&table(summary))
        .list(remarks(summary));

    let mut load = LineChart::new(
        "Airtime of the captured senders",
        Axis::linear("seconds into the capture"),
        Axis::percent("share of time on the air"),
    );
    load.series(Series::new("before", peaks(summary, Load::before)));
    load.series(Series::new(summary.suite, peaks(summary, Load::after)));
    page.section("Channel load").chart(&load).note(
        "Only the captured frames count, at 6 Mbit/s on 802.11p, without collisions or congestion control. \
         To see a full road, run postroad simulate.",
    );

    let after = summary.bytes_after;
    let purposes = [
        ("payload", after.payload),
        ("security headers", after.security_headers),
        ("tickets", after.certificates),
        ("signatures", after.signatures),
        ("co-signatures", after.co_signatures),
        ("attestations", after.attestations),
        ("framing", after.framing),
    ];
    let per_message = |bytes: u64| bytes as f64 / summary.after.messages as f64;
    let axis =
        Axis::linear("bytes on the air").reference(per_message(summary.before.bytes), "before");
    let mut bytes = BarChart::stacked("An average message", axis, purposes.map(|(name, _)| name));
    bytes.row(summary.suite, purposes.map(|(_, bytes)| per_message(bytes)));
    page.section("Where the bytes go").chart(&bytes);

    page.section("Check it")
        .paragraph(format!(
            "The new capture keeps payloads, timing, senders and pseudonym changes, under {} of a test PKI.",
            counted(summary.tickets, "ticket")
        ))
        .code(check_command(summary, Path::new("")));
    page.finish()
}

/// The command that verifies the migration in `folder` at the suite's protection.
pub fn check_command(summary: &Summary, folder: &Path) -> String {
    format!(
        "postroad verify {} --trust {} --require {}",
        folder.join(CAPTURE_FILE).display(),
        folder.join(TRUST_FOLDER).display(),
        summary.suite.protection()
    )
}

/// Refuses a folder whose `trust` no migration wrote.
pub fn check_trust_folder(folder: &Path) -> Result<(), FileError> {
    let problem =
        "these trust files are not a migration's, and would be replaced; choose another --out";
    refuse_foreign(folder, CAPTURE_FILE, problem)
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
