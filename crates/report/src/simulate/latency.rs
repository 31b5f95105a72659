//! How long a message takes, in which stages, and against which budgets.

use postroad_sim::results::{LatencyBudget, LatencyShares, Percentiles};
use postroad_sim::{Results, SuiteResult};

use super::summary::time;
use super::{is_post_quantum, or_gap};
use crate::number::short;
use crate::{Axis, Band, BarChart, Cell, Page, Table};

const STAGES: [&str; 6] = [
    "Signing",
    "Channel access",
    "Airtime",
    "Reassembly",
    "Waiting for a core",
    "Verifying",
];

/// The latency until acceptance, or until a suite's post-quantum protection.
struct Line<'a> {
    name: String,
    result: &'a SuiteResult,
    percentiles: Percentiles,
    shares: LatencyShares,
    met: fn(&LatencyBudget) -> Option<f64>,
}

fn lines(result: &SuiteResult) -> Vec<Line<'_>> {
    let mut lines = vec![Line {
        name: result.suite.clone(),
        result,
        percentiles: result.latency_ms,
        shares: result.latency_shares_ms,
        met: |budget| budget.met_ratio,
    }];
    if is_post_quantum(result) && result.protected_latency_ms != result.latency_ms {
        lines.push(Line {
            name: format!("{}, to PQ", result.suite),
            result,
            percentiles: result.protected_latency_ms,
            shares: result.protected_latency_shares_ms,
            met: |budget| budget.protected_met_ratio,
        });
    }
    lines
}

fn stages(line: &Line) -> [f64; 6] {
    let shares = line.shares;
    let stages = [
        shares.signing,
        shares.access,
        shares.airtime,
        shares.reassembly,
        shares.waiting,
        shares.verifying,
    ];
    if line.percentiles.p50.is_some() {
        stages
    } else {
        [f64::NAN; 6]
    }
}

pub(super) fn write(page: &mut Page, results: &Results) {
    let lines: Vec<Line> = results.results.iter().flat_map(lines).collect();
    let budgets = results
        .results
        .first()
        .map_or(&[][..], |result| &result.latency_budgets);
    page.section("Latency");
    page.paragraph(
        "From making a message until a receiver accepts it. Rows marked “to PQ” run until the message has its \
         suite's post-quantum protection, which may wait for further frames.",
    );
    page.chart(&stage_chart(&lines, budgets))
        .table(&budget_table(&lines, budgets));
    let purposes: Vec<_> = budgets
        .iter()
        .map(|budget| format!("{} ms, {}", short(budget.budget_ms), budget.purpose))
        .collect();
    page.note(format_args!(
        "Budgets are those of Kim and Seo's table 2: {}. Shares are of the messages that got there; ✓ marks 99% or more, ~ 95%.",
        purposes.join("; ")
    ));
}

fn stage_chart(lines: &[Line], budgets: &[LatencyBudget]) -> BarChart {
    // Budgets far above every bar would flatten them, and those far below would crowd the axis.
    let longest = lines
        .iter()
        .map(|line| stages(line).iter().sum())
        .fold(0.0, f64::max);
    let all = || budgets.iter().map(|budget| budget.budget_ms);
    let next = all()
        .filter(|&ms| ms >= longest)
        .reduce(f64::min)
        .unwrap_or(longest);
    let shown = all().filter(|ms| (next / 12.0..=next).contains(ms));
    let axis = shown.fold(Axis::linear("Mean latency (ms)"), |axis, ms| {
        axis.reference(ms, format_args!("{} ms", short(ms)))
    });
    let mut chart = BarChart::stacked("Where the time goes, against the budgets", axis, STAGES);
    for line in lines {
        chart.row(&line.name, stages(line));
    }
    chart
}

fn budget_table(lines: &[Line], budgets: &[LatencyBudget]) -> Table {
    let within = budgets
        .iter()
        .map(|budget| format!("Within\n{} ms", short(budget.budget_ms)));
    let headings = ["Suite", "Median", "p95", "p99"]
        .map(String::from)
        .into_iter()
        .chain(within);
    let mut table = Table::new(headings.chain(["Processor\nload".to_owned()]));
    for line in lines {
        let times = [
            line.percentiles.p50,
            line.percentiles.p95,
            line.percentiles.p99,
        ]
        .map(time);
        let met = line
            .result
            .latency_budgets
            .iter()
            .map(line.met)
            .map(|ratio| Cell::percent(or_gap(ratio), 1).band(ratio.map(band)));
        let cells = [Cell::text(&line.name)].into_iter().chain(times).chain(met);
        table.row(cells.chain([Cell::percent(line.result.processor_load, 1)]));
    }
    table
}

fn band(met_ratio: f64) -> Band {
    match met_ratio {
        0.99.. => Band::Good,
        0.95.. => Band::Fair,
        _ => Band::Bad,
    }
}
