//! Tables of service rates, transmission times, queues and neighbours.

use std::collections::BTreeSet;

use postroad_assess::{Assessment, Curve};
use postroad_model::device::{Operation, Timing};
use postroad_model::transmission::RADIOS;

use crate::{Band, Cell, Table};

/// Lonc's table V and Chen's table II: a column for each operation and message size in the profile.
pub(super) fn service_rates(assessment: &Assessment) -> Table {
    let speed = &assessment.requirements.speed;
    let timings = &assessment.device.results;
    let column = |timing: &Timing| (timing.operation, timing.message_bytes);
    let columns: BTreeSet<_> = timings.iter().map(column).collect();
    let headings = columns.iter().map(|(operation, bytes)| match bytes {
        Some(bytes) => format!("{operation}\n{bytes} bytes"),
        None => operation.to_string(),
    });
    let rate = |timing: &Timing| {
        let band = match timing.per_s() {
            rate if rate < speed.verify_per_s => Band::Bad,
            rate if rate < speed.verify_wanted_per_s => Band::Poor,
            _ => Band::Good,
        };
        Cell::from(timing.per_s()).band((timing.operation == Operation::Verify).then_some(band))
    };
    let mut table = Table::new(["Algorithm".to_owned()].into_iter().chain(headings));
    for finding in &assessment.results {
        let own: Vec<_> = timings
            .iter()
            .filter(|timing| timing.algorithm == finding.candidate.algorithm)
            .collect();
        let cells = columns.iter().map(|wanted| {
            own.iter()
                .copied()
                .find(|timing| column(timing) == *wanted)
                .map(rate)
                .into()
        });
        if !own.is_empty() {
            table.row(
                [Cell::text(finding.candidate.name)]
                    .into_iter()
                    .chain(cells),
            );
        }
    }
    table
}

pub(super) fn transmission(assessment: &Assessment) -> Table {
    let radios = RADIOS.map(|radio| format!("{}\n{} Mbit/s (ms)", radio.name, radio.mbit_per_s));
    let mut table = Table::new(
        ["Algorithm", "Bytes"]
            .map(String::from)
            .into_iter()
            .chain(radios),
    );
    for times in assessment
        .transmission
        .chunk_by(|a, b| a.algorithm == b.algorithm)
    {
        let first = [Cell::text(times[0].algorithm), times[0].bytes.into()];
        table.row(
            first
                .into_iter()
                .chain(times.iter().map(|time| time.ms.into())),
        );
    }
    table
}

pub(super) fn transmission_in_full(assessment: &Assessment) -> Table {
    let mut table = Table::new(["algorithm", "radio", "bytes", "ms"]);
    for time in &assessment.transmission {
        table.row([
            Cell::text(time.algorithm),
            Cell::text(time.radio),
            time.bytes.into(),
            time.ms.into(),
        ]);
    }
    table
}

fn or_overload(value: Option<f64>) -> Cell {
    value.map_or(Cell::text("overload").band(Band::Bad), Cell::from)
}

pub(super) fn at_highest_rate(assessment: &Assessment) -> Table {
    let mut table = Table::new([
        "Algorithm",
        "Operation",
        "Model",
        "Arrivals\n(/s)",
        "Utilisation",
        "Response\n(ms)",
        "Packets\nwaiting",
    ]);
    for curve in &assessment.queues {
        let Some(point) = curve.points.last() else {
            continue;
        };
        table.row([
            Cell::text(curve.algorithm),
            Cell::text(curve.operation),
            Cell::text(&curve.model),
            Cell::shown_as(
                point.arrivals_per_s,
                crate::number::short(point.arrivals_per_s),
            ),
            Cell::percent(point.utilisation, 1),
            or_overload(point.response_ms),
            point
                .queue_length
                .map_or(or_overload(None), |length| Cell::number(length, 4)),
        ]);
    }
    table
}

pub(super) fn points(curves: &[Curve]) -> Table {
    let mut table = Table::new([
        "algorithm",
        "operation",
        "model",
        "service_per_s",
        "arrivals_per_s",
        "utilisation",
        "overload",
        "response_ms",
        "queue_length",
    ]);
    for curve in curves {
        for point in &curve.points {
            table.row([
                Cell::text(curve.algorithm),
                Cell::text(curve.operation),
                Cell::text(&curve.model),
                curve.service_per_s.into(),
                point.arrivals_per_s.into(),
                point.utilisation.into(),
                Cell::text(point.overload),
                point.response_ms.into(),
                point.queue_length.into(),
            ]);
        }
    }
    table
}

pub(super) fn neighbours(assessment: &Assessment) -> Table {
    let speed = &assessment.requirements.speed;
    let core_counts: BTreeSet<_> = assessment
        .neighbours
        .iter()
        .map(|capacity| capacity.cores)
        .collect();
    let mut headings = vec!["Algorithm".to_owned(), "Model".to_owned()];
    headings.extend(core_counts.iter().map(|&count| super::cores(count)));
    headings.push(format!(
        "p99 at {} a second\non {} (ms)",
        speed.verify_per_s,
        super::cores(speed.cores.get())
    ));
    let mut table = Table::new(headings);
    for capacities in assessment
        .neighbours
        .chunk_by(|a, b| a.algorithm == b.algorithm)
    {
        let required = capacities
            .iter()
            .find(|capacity| capacity.cores == speed.cores.get());
        let service = capacities[0]
            .model
            .trim_end_matches(|c: char| c.is_ascii_digit());
        let mut row = vec![
            Cell::text(capacities[0].algorithm),
            format!("{service}c").into(),
        ];
        row.extend(capacities.iter().map(|capacity| capacity.neighbours.into()));
        row.extend(required.map(|capacity| or_overload(capacity.p99_at_required_rate_ms)));
        table.row(row);
    }
    table
}

pub(super) fn neighbours_in_full(assessment: &Assessment) -> Table {
    let mut table = Table::new([
        "algorithm",
        "model",
        "cores",
        "neighbours",
        "messages_per_s",
        "p99_at_required_rate_ms",
    ]);
    for capacity in &assessment.neighbours {
        table.row([
            Cell::text(capacity.algorithm),
            Cell::text(&capacity.model),
            capacity.cores.into(),
            capacity.neighbours.into(),
            capacity.messages_per_s.into(),
            or_overload(capacity.p99_at_required_rate_ms),
        ]);
    }
    table
}
