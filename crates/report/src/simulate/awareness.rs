//! How long a vehicle goes without news of a neighbour.

use postroad_sim::Results;

use super::summary::time;
use crate::number::short;
use crate::{Cell, Page, Table};

/// With each suite's protection required. Empty for raw frames.
pub fn awareness_table(results: &Results) -> Table {
    let mut table = Table::new([
        "Suite, enforced",
        "Sends\nevery",
        "Gap,\nmedian",
        "Gap,\np95",
        "Gap,\np99",
        "Age,\nmedian",
        "Age,\np95",
        "Age,\np99",
    ]);
    for result in &results.results {
        let Some(enforced) = &result.enforced else {
            continue;
        };
        let gap = enforced.gap_ms;
        let age = enforced.protected_age_ms;
        let has_pairs = enforced.judged().delivery_ratio.is_some();
        let ages = [age.p50, age.p95, age.p99].map(|ms| match ms {
            None if has_pairs => Cell::missing_as("none yet"),
            _ => time(ms),
        });
        let times = [result.mean_interval_ms, gap.p50, gap.p95, gap.p99].map(time);
        table.row(
            [Cell::text(&result.suite)]
                .into_iter()
                .chain(times)
                .chain(ages),
        );
    }
    table
}

pub(super) fn write(page: &mut Page, results: &Results) {
    let table = awareness_table(results);
    if table.is_empty() {
        return;
    }
    page.section("Gaps and age");
    page.paragraph(format_args!(
        "Between neighbours within {} m, with each suite's protection required. A gap is the time between two \
         messages that a vehicle accepts from one neighbour. The age is that of the newest protected message that an \
         upgraded vehicle has from an upgraded neighbour in its sight, taken at every moment.",
        short(results.scenario.measure.delivery_range_m)
    ));
    page.table(&table).note(
        "“None yet” is a percentile that falls among the moments at which no protected message had come from the \
         neighbour at all, as when its frames always collide, or it has just come round a corner. Such neighbours have no gaps either.",
    );
}
