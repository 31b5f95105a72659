//! Kim and Seo's experiment on this host, beside their tables.

use postroad_assess::split_bench::{ADVANCED_LIMIT, Basis, Report, Row, WAVE_LIMIT};
use serde::Serialize;

use crate::{Axis, Cell, LineChart, Page, Series, Table, number};

/// How long pairs of vehicles stay within range of each other in one simulated scenario.
#[derive(Clone, Debug, Serialize)]
pub struct Contact {
    pub scenario: &'static str,
    pub range_m: f64,
    pub simulated_s: f64,
    pub contacts: u64,
    /// By the start or end of the run, so that their true length is greater.
    pub cut_off: u64,
    pub p50_s: Option<f64>,
    pub p95_s: Option<f64>,
}

#[cfg(feature = "sim")]
impl Contact {
    /// From a simulation on a built-in layout.
    pub fn of(results: &postroad_sim::Results) -> Option<Self> {
        let scenario = &results.scenario;
        let contacts = &results.results.first()?.contacts;
        Some(Self {
            scenario: scenario.road.layout.name(),
            range_m: scenario.measure.delivery_range_m,
            simulated_s: scenario.duration,
            contacts: contacts.count,
            cut_off: contacts.cut_off,
            p50_s: contacts.duration_s.p50,
            p95_s: contacts.duration_s.p95,
        })
    }
}

/// Each table with its title.
pub fn tables(report: &Report, contacts: &[Contact]) -> Vec<(&'static str, Table)> {
    let tables = [
        ("Measured on this host", measured(report)),
        (
            "Beside Kim and Seo's tables 3 to 5 (Jetson AGX Xavier), in ms",
            beside_published(report),
        ),
        (
            "Contact length beyond which Falcon costs less than ML-DSA",
            break_even(report),
        ),
        (
            "How long vehicles stay in contact",
            contact_lengths(contacts),
        ),
    ];
    tables
        .into_iter()
        .filter(|(_, table)| !table.is_empty())
        .collect()
}

pub fn method(report: &Report) -> String {
    format!(
        "{} senders, {} messages each after the first, one receiver, {} split, blocks in random order. First contact is \
         key generation, a message with its ticket, and verifying both. Times are processor time; airtime is that of \
         802.11p at 6 Mbit/s. Contacts are at ten messages a second.",
        report.senders, report.messages_per_sender, report.split
    )
}

pub fn page(report: &Report, contacts: &[Contact]) -> String {
    let mut page = Page::new(
        "Splitting large signatures",
        "Kim and Seo's experiment on this host",
    );
    page.note(method(report));
    for (title, table) in tables(report, contacts) {
        page.section(title).table(&table);
    }
    let mut chart = LineChart::new(
        "Processor time and airtime of a contact, in frames of 2000 bytes",
        Axis::log("contact length (s)"),
        Axis::log("ms in all"),
    );
    for row in report
        .results
        .iter()
        .filter(|row| row.frame_limit_bytes == WAVE_LIMIT)
    {
        let [first, later] =
            [row.first_contact, row.steady].map(|cost| cost.processor_ms() + cost.airtime_ms);
        let lengths = [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0];
        chart.series(Series::new(
            row.algorithm,
            lengths.map(|seconds| (seconds, first + seconds * 10.0 * later)),
        ));
    }
    page.section("The cost of a contact").chart(&chart);
    page.finish()
}

fn measured(report: &Report) -> Table {
    let threads = format!("signed/s\n{} threads", report.threads);
    let headings = [
        "algorithm",
        "frame\nlimit",
        "first\ncontact ms",
        "frames",
        "send\nms",
        "receive\nms",
        "airtime\nms",
        "signed/s\n1 thread",
    ];
    let mut table = Table::new(headings.into_iter().chain([&threads[..]]));
    for row in &report.results {
        table.row([
            row.algorithm.into(),
            row.frame_limit_bytes.into(),
            Cell::number(row.first_contact.processor_ms(), 3),
            Cell::number(row.steady.frames, 0),
            Cell::number(row.steady.send_ms, 3),
            Cell::number(row.steady.receive_ms, 3),
            Cell::number(row.steady.airtime_ms, 2),
            Cell::number(row.signed_per_s_one_thread, 0),
            Cell::number(row.signed_per_s_threads, 0),
        ]);
    }
    table
}

fn beside_published(report: &Report) -> Table {
    let mut table = Table::new([
        "algorithm",
        "first contact\n12,000 B",
        "table 3",
        "first contact\n2000 B",
        "table 4",
        "send",
        "table 5",
        "receive",
        "table 5",
    ]);
    for theirs in &report.published {
        let rows = report
            .results
            .iter()
            .filter(|row| row.algorithm == theirs.algorithm);
        let ours = |limit, value: fn(&Row) -> f64| {
            Cell::from(
                rows.clone()
                    .find(|row| row.frame_limit_bytes == limit)
                    .map(|row| Cell::number(value(row), 3)),
            )
        };
        if rows.clone().next().is_some() {
            table.row([
                theirs.algorithm.into(),
                ours(ADVANCED_LIMIT, |row| row.first_contact.processor_ms()),
                Cell::number(theirs.first_contact_cv2x_ms, 1),
                ours(WAVE_LIMIT, |row| row.first_contact.processor_ms()),
                Cell::number(theirs.first_contact_wave_ms, 1),
                ours(WAVE_LIMIT, |row| row.steady.send_ms),
                Cell::number(theirs.steady_send_ms, 1),
                ours(WAVE_LIMIT, |row| row.steady.receive_ms),
                Cell::number(theirs.steady_receive_ms, 1),
            ]);
        }
    }
    table
}

fn break_even(report: &Report) -> Table {
    let mut table = Table::new(["pair", "counting", "contact"]);
    for row in &report.break_even {
        let basis = match row.basis {
            Basis::Published => "processor time, as published",
            Basis::Processor => "processor time, here",
            Basis::ProcessorAndAirtime => "processor time and airtime, here",
        };
        let contact = match row.contact_s {
            None => "never".into(),
            Some(0.0) => "any".into(),
            Some(seconds) => format!("{} s", number::rounded(seconds)),
        };
        table.row([
            format!("{} and {}", row.falcon, row.ml_dsa),
            basis.into(),
            contact,
        ]);
    }
    table
}

fn contact_lengths(contacts: &[Contact]) -> Table {
    let mut table = Table::new([
        "scenario",
        "within\nm",
        "simulated\ns",
        "contacts",
        "cut off by\nthe run",
        "median\ns",
        "p95\ns",
    ]);
    for row in contacts {
        let seconds = |value: Option<f64>| Cell::from(value.map(|value| Cell::number(value, 1)));
        table.row([
            row.scenario.into(),
            Cell::number(row.range_m, 0),
            Cell::number(row.simulated_s, 0),
            row.contacts.into(),
            row.cut_off.into(),
            seconds(row.p50_s),
            seconds(row.p95_s),
        ]);
    }
    table
}
