//! How long a new neighbour stays without post-quantum protection.

use postroad_sim::Results;
use postroad_sim::results::TimeToPqPoint;

use super::summary::time_to_protection;
use super::{is_post_quantum, share};
use crate::number::{percent, short};
use crate::{Axis, Cell, LineChart, Page, Series, Table};

pub(super) fn write(page: &mut Page, results: &Results) {
    let near = format!("within {} m", short(results.scenario.measure.near_m));
    let mut table = Table::new([
        "Suite",
        &format!("Once {near},\nmedian"),
        &format!("Once {near},\np95"),
        "Once heard,\nmedian",
        "Once heard,\np95",
    ]);
    for result in results
        .results
        .iter()
        .filter(|result| is_post_quantum(result))
    {
        let heard = result.time_to_pq_ms;
        let near = result.time_to_pq_near_ms;
        let times =
            [near.p50, near.p95, heard.p50, heard.p95].map(|ms| time_to_protection(result, ms));
        table.row([Cell::text(&result.suite)].into_iter().chain(times));
    }
    if table.is_empty() {
        return;
    }
    page.section("Time to protection");
    page.paragraph(
        "A new neighbour has post-quantum protection only once all its evidence has arrived. Vehicles first hear \
         each other at the edge of radio range, where most frames are lost and many never come closer, so what \
         counts for safety is how soon they are protected once they are near.",
    );
    page.chart(&chart(results, &format!("first coming {near}"), |point| {
        point.near_ratio
    }))
    .table(&table);
    page.chart(&chart(results, "first being heard", |point| {
        point.heard_ratio
    }));
    page.note("Pairs that never get there count as slowest; “not reached” is a percentile that falls among them.");
    if let Some((contacts, median_s)) = results
        .results
        .first()
        .and_then(|first| Some((&first.contacts, first.contacts.duration_s.p50?)))
    {
        page.note(format_args!(
            "For comparison, the median pair stays within {} m for {} s. The run's start or end cut off {} of those \
             contacts, which in truth last longer.",
            short(results.scenario.measure.delivery_range_m),
            short(median_s),
            percent(share(contacts.cut_off, contacts.count), 0),
        ));
    }
}

fn chart(results: &Results, since: &str, ratio: fn(&TimeToPqPoint) -> f64) -> LineChart {
    // A logarithmic axis has no zero, so all that is quicker than this is drawn at it.
    const FIRST_MS: f64 = 1.0;
    let mut chart = LineChart::new(
        format_args!("Neighbours protected, against time since {since}"),
        Axis::log("Time (ms)").including(FIRST_MS),
        Axis::percent("Pairs of ticket and receiver").including(1.0),
    );
    for result in results.results.iter().filter(|it| is_post_quantum(it)) {
        let curve = &result.time_to_pq_curve;
        let from = curve
            .iter()
            .rposition(|point| point.ms <= FIRST_MS)
            .unwrap_or(0);
        let points = curve[from..]
            .iter()
            .map(|point| (point.ms.max(FIRST_MS), ratio(point)));
        let end = curve
            .last()
            .map(|last| (result.duration_s * 1000.0, ratio(last)));
        chart.series(Series::new(&result.suite, points.chain(end)).of_suite(&result.suite));
    }
    chart
}
