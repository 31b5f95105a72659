//! A sweep's table, and its figures against the axis that matters most.

use postroad_files::{FileError, OutputSet};
use postroad_sim::results::Verdict;
use postroad_sim::sweep::{Collected, Row, plain};

use crate::folder::add_report;
use crate::simulate::{flat_table, verdict_band};
use crate::{Axis, BarChart, Cell, LineChart, Page, Series, Table, number};

/// More panels than this would bury the page; the table still has every run.
const MOST_PANELS: usize = 12;

const ENFORCED_LATENCY: &str = "enforced_latency_ms_p95";
/// Shown for raw frames only, which have no protection to wait for.
const LATENCY: &str = "latency_ms_p95";

struct Figure {
    column: &'static str,
    heading: &'static str,
    title: &'static str,
    is_ratio: bool,
}

const fn figure(
    column: &'static str,
    heading: &'static str,
    title: &'static str,
    is_ratio: bool,
) -> Figure {
    Figure {
        column,
        heading,
        title,
        is_ratio,
    }
}

const FIGURES: [Figure; 9] = [
    figure("delivery_ratio", "Delivered", "Delivery", true),
    figure(
        "enforced_in_time_ratio",
        "Enforced,\nin time",
        "Delivery in time with the protection required",
        true,
    ),
    figure(
        "enforced_mixed_fleet_between_upgraded_in_time_ratio",
        "Enforced among\nupgraded, in time",
        "The same between upgraded vehicles",
        true,
    ),
    figure(
        "airtime_ratio",
        "Airtime\nratio",
        "Airtime for each message",
        false,
    ),
    figure("channel_busy_ratio", "Channel\nbusy", "Channel load", true),
    figure(
        ENFORCED_LATENCY,
        "Latency to\nprotection, p95 (ms)",
        "Latency to protection",
        false,
    ),
    figure(LATENCY, "Latency\np95 (ms)", "Latency", false),
    figure(
        "time_to_pq_near_ms_p95",
        "Time to PQ when\nnear, p95 (ms)",
        "Time to protection",
        false,
    ),
    figure("capacity_vehicles", "Most\nvehicles", "Capacity", false),
];

/// Adds the report, and a row per run with every figure. Returns the text of `results.json`.
pub fn add_files(sweep: &Collected, files: &mut OutputSet) -> Result<String, FileError> {
    add_report(
        files,
        html(sweep),
        flat_table(&sweep.results),
        sweep,
        sweep.format,
    )
}

/// The main figures, as means over seeds, and the worst verdict of any seed.
pub fn summary_table(sweep: &Collected) -> Table {
    let axes = axes_but_seed(sweep);
    let figures = figures(sweep);
    let mut table = Table::new(
        axes.iter()
            .copied()
            .chain(figures.iter().map(|figure| figure.heading))
            .chain(["Verdict"]),
    );
    for rows in groups(&sweep.results.iter().collect::<Vec<_>>(), &axes) {
        let place = axes.iter().map(|&axis| Cell::text(value(rows[0], axis)));
        table.row(
            place
                .chain(figures.iter().map(|figure| {
                    let mean = figure.over(&rows).mean;
                    if figure.is_ratio {
                        Cell::percent(mean, 1)
                    } else {
                        Cell::shown_as(mean, number::short(mean))
                    }
                }))
                .chain([verdict(&rows)]),
        );
    }
    table
}

/// What the suites with batches or delayed keys do not give.
pub fn caveats(sweep: &Collected) -> Vec<String> {
    let suites = sweep
        .results
        .iter()
        .filter_map(|row| row.get("suite")?.as_str());
    crate::caveats::of_all(suites)
}

/// There is none if a seed has none, unless another shows that the suite does not fit.
fn verdict(rows: &[&Row]) -> Cell {
    let of_row = |row: &&Row| serde_json::from_value::<Verdict>(row.get("verdict")?.clone()).ok();
    let worst = rows.iter().filter_map(of_row).max();
    let is_known = rows.iter().all(|row| of_row(row).is_some());
    let is_settled = rows.iter().all(|row| value(row, "settled") == "true");
    let caveat = if is_settled { "" } else { " (not settled)" };
    match worst {
        Some(verdict) if is_known || verdict == Verdict::DoesNotFit => {
            Cell::text(format_args!("{}{caveat}", verdict.label())).band(verdict_band(verdict))
        }
        _ => Cell::missing_as(format_args!("{}{caveat}", number::MISSING)),
    }
}

/// The whole report as one HTML file.
fn html(sweep: &Collected) -> String {
    let rows: Vec<&Row> = sweep.results.iter().collect();
    let values = |axis: &str| groups(&rows, &[axis]).len();
    let sizes = sweep
        .axes
        .iter()
        .map(|axis| format!("{axis} ({})", values(axis)));
    let subtitle = format!(
        "{} runs: {}",
        rows.len(),
        sizes.collect::<Vec<_>>().join(" × ")
    );
    let mut page = Page::new(format_args!("Sweep: {}", sweep.name), subtitle);
    page.note(
        "Figures are means over seeds; bands run from the lowest seed to the highest. A gap or a dash is a figure that \
         some seed lacks, such as a percentile among neighbours that were never protected.",
    );
    page.section("Verdicts").table(&summary_table(sweep)).note(
        "A verdict is the worst of any seed, with the suite's protection required, against classical under no policy. \
         results.csv has a row per run, with every figure.",
    );
    for note in &sweep.notes {
        page.note(note);
    }

    let caveats = caveats(sweep);
    if !caveats.is_empty() {
        page.subheading(crate::simulate::CAVEATS_HEADING)
            .list(caveats);
    }

    let mut others = axes_but_seed(sweep);
    others.retain(|&axis| axis != "suite" && values(axis) > 1);
    let is_numeric = |axis: &str| {
        rows.iter()
            .all(|row| row.get(axis).is_some_and(|value| value.is_number()))
    };
    let across = others
        .iter()
        .copied()
        .filter(|&axis| is_numeric(axis))
        .max_by_key(|&axis| values(axis));
    others.retain(|&axis| Some(axis) != across);
    for figure in figures(sweep) {
        page.section(figure.title);
        let Some(across) = across else {
            page.chart(&figure.bars(&rows, &others));
            continue;
        };
        let panels = groups(&rows, &others);
        for panel in panels.iter().take(MOST_PANELS) {
            page.chart(&figure.lines(panel, across, &others));
        }
        if panels.len() > MOST_PANELS {
            page.note(format_args!(
                "The first {MOST_PANELS} of {} combinations. The table has all.",
                panels.len()
            ));
        }
    }
    page.finish()
}

struct Spread {
    mean: f64,
    lowest: f64,
    highest: f64,
}

impl Figure {
    /// All NaN if any row lacks the figure: the mean of the others would flatter.
    fn over(&self, rows: &[&Row]) -> Spread {
        let values: Option<Vec<f64>> = rows
            .iter()
            .map(|row| row.get(self.column)?.as_f64())
            .collect();
        let values = values.unwrap_or_default();
        Spread {
            mean: values.iter().sum::<f64>() / values.len() as f64,
            lowest: values.iter().copied().fold(f64::NAN, f64::min),
            highest: values.iter().copied().fold(f64::NAN, f64::max),
        }
    }

    fn axis(&self) -> Axis {
        let title = self.heading.replace('\n', " ");
        if self.is_ratio {
            Axis::percent(title).including(1.0)
        } else {
            Axis::linear(title)
        }
    }

    fn lines(&self, rows: &[&Row], across: &str, fixed: &[&str]) -> LineChart {
        let title = if fixed.is_empty() {
            "Against ".to_owned() + across
        } else {
            format!("{}: {}", self.title, place(rows[0], fixed))
        };
        let x_title = if across == "density" {
            "Vehicles per km"
        } else {
            across
        };
        let mut chart = LineChart::new(title, Axis::linear(x_title), self.axis());
        for suite in groups(rows, &["suite"]) {
            let point = |rows: &Vec<&Row>| {
                (
                    rows[0][across].as_f64().unwrap_or(f64::NAN),
                    self.over(rows),
                )
            };
            let mut points: Vec<_> = groups(&suite, &[across]).iter().map(point).collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            let series = Series::new(
                value(suite[0], "suite"),
                points.iter().map(|(x, spread)| (*x, spread.mean)),
            );
            chart.series(
                series.of_suite(&value(suite[0], "suite")).band(
                    points
                        .iter()
                        .map(|(x, spread)| (*x, spread.lowest, spread.highest)),
                ),
            );
        }
        chart
    }

    fn bars(&self, rows: &[&Row], categories: &[&str]) -> BarChart {
        let suites: Vec<String> = groups(rows, &["suite"])
            .iter()
            .map(|rows| value(rows[0], "suite"))
            .collect();
        let mut chart = BarChart::grouped(self.title, self.axis(), &suites).coloured_by_suite();
        for category in groups(rows, categories) {
            let of_suite = |suite: &String| {
                category
                    .iter()
                    .copied()
                    .filter(|row| value(row, "suite") == *suite)
                    .collect::<Vec<_>>()
            };
            chart.row(
                place(category[0], categories),
                suites.iter().map(|suite| self.over(&of_suite(suite)).mean),
            );
        }
        chart
    }
}

fn figures(sweep: &Collected) -> Vec<&'static Figure> {
    let has = |column: &str| {
        let mut values = sweep.results.iter().filter_map(|row| row.get(column));
        values.any(|value| value.is_number())
    };
    let is_shown = |figure: &&Figure| {
        has(figure.column) && !(figure.column == LATENCY && has(ENFORCED_LATENCY))
    };
    FIGURES.iter().filter(is_shown).collect()
}

fn axes_but_seed(sweep: &Collected) -> Vec<&str> {
    sweep
        .axes
        .iter()
        .map(String::as_str)
        .filter(|&axis| axis != "seed")
        .collect()
}

fn value(row: &Row, column: &str) -> String {
    row.get(column).map(plain).unwrap_or_default()
}

fn place(row: &Row, axes: &[&str]) -> String {
    axes.iter()
        .map(|&axis| format!("{axis} {}", value(row, axis)))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The rows that agree in `axes`, in order of first appearance.
fn groups<'a>(rows: &[&'a Row], axes: &[&str]) -> Vec<Vec<&'a Row>> {
    let mut numbers = std::collections::HashMap::new();
    let mut groups: Vec<Vec<&Row>> = Vec::new();
    for &row in rows {
        let number = *numbers.entry(place(row, axes)).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(row);
    }
    groups
}
