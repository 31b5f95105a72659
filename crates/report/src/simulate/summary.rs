//! A row per suite: the main figures for people, and all figures for programs.

use postroad_sim::sweep::{Row, flat_row};
use postroad_sim::{Results, SuiteResult};
use serde_json::Value;

use super::{baseline, duration, is_post_quantum, margin, or_gap, share};
use crate::number::{fixed, percent, short};
use crate::{Cell, Table};

/// The main figures.
pub fn summary_table(results: &Results) -> Table {
    let delivered = format!(
        "Delivered\nin {} m",
        short(results.scenario.measure.delivery_range_m)
    );
    let time_to_pq = format!(
        "Time to PQ\nat {} m, p95",
        short(results.scenario.measure.near_m)
    );
    let mut table = Table::new([
        "Suite",
        &delivered,
        "With PQ\nprotection",
        "Channel\nbusy",
        "Airtime\nratio",
        "Bytes per\nmessage",
        "Latency\np95",
        &time_to_pq,
    ]);
    for result in &results.results {
        let airtime = baseline(results).map(|today| result.airtime_s / today.airtime_s);
        let post_quantum = |cell: Cell| {
            if is_post_quantum(result) {
                cell
            } else {
                Cell::missing()
            }
        };
        table.row([
            Cell::text(&result.suite),
            ratio(result, "delivery_ratio", result.delivery_ratio),
            post_quantum(ratio(result, "protected_ratio", result.protected_ratio)),
            ratio(
                result,
                "channel_busy_ratio",
                Some(result.channel_busy_ratio),
            ),
            airtime
                .map(|times| Cell::shown_as(times, fixed(times, 2) + "×"))
                .into(),
            Cell::number(share(result.bytes_sent, messages_on_air(result)), 0),
            time(result.latency_ms.p95),
            post_quantum(time_to_protection(result, result.time_to_pq_near_ms.p95)),
        ]);
    }
    table
}

/// Every single figure, under the names that the JSON document has.
pub(super) fn tidy_table(results: &Results) -> Table {
    flat_table(&results.results.iter().map(flat_row).collect::<Vec<_>>())
}

pub(crate) fn flat_table(rows: &[Row]) -> Table {
    let mut columns: Vec<&String> = Vec::new();
    for column in rows.iter().flat_map(Row::keys) {
        if !columns.contains(&column) {
            columns.push(column);
        }
    }
    let cell = |value: Option<&Value>| match value {
        None | Some(Value::Null) => Cell::missing(),
        Some(Value::String(text)) => Cell::text(text),
        Some(Value::Number(number)) => number
            .as_u64()
            .map_or_else(|| or_gap(number.as_f64()).into(), Cell::from),
        Some(other) => Cell::text(other),
    };
    let mut table = Table::new(&columns);
    for row in rows {
        table.row(columns.iter().map(|&column| cell(row.get(column))));
    }
    table
}

pub(super) fn messages_on_air(result: &SuiteResult) -> u64 {
    result.messages_sent - result.messages_skipped - result.messages_unsigned
}

pub(super) fn time(ms: Option<f64>) -> Cell {
    ms.map(|ms| Cell::shown_as(ms, duration(ms))).into()
}

/// A percentile that may fall among the pairs that never reached protection.
pub(super) fn time_to_protection(result: &SuiteResult, ms: Option<f64>) -> Cell {
    match ms {
        None if result.accepted.total() > 0 => Cell::missing_as("not reached"),
        _ => time(ms),
    }
}

fn ratio(result: &SuiteResult, figure: &str, value: Option<f64>) -> Cell {
    let value = or_gap(value);
    let spread = margin(result, figure).map(|margin| format!(" ±{}", fixed(margin * 100.0, 1)));
    Cell::shown_as(value, percent(value, 1) + &spread.unwrap_or_default())
}
