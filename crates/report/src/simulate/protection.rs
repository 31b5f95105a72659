//! How long a new neighbour stays without post-quantum protection.

use postroad_sim::Results;
use postroad_sim::results::TimeToPqPoint;

use super::summary::time_to_protection;
use super::{is_post_quantum, share};
use crate::number::{percent, short};
use crate::{Axis, Cell, LineChart, Page, Series, Table};

pub(super) fn write(page: &mut Page, results: &Results) {
    let near = format!("within {} m", short(results.scenario.measure.near_m));
    let mut chart = LineChart::new(
        "Neighbours with post-quantum protection, against time since first heard",
        Axis::log("Time (ms)"),
        Axis::percent("Pairs of ticket and receiver").including(1.0),
    );
    let mut table = Table::new([
        "Suite",
        "Since first heard:\nmedian",
        "p95",
        &format!("Since first {near}:\nmedian"),
        "p95",
    ]);
    for (index, result) in results
        .results
        .iter()
        .enumerate()
        .filter(|(_, result)| is_post_quantum(result))
    {
        let points = |ratio: fn(&TimeToPqPoint) -> f64| {
            result
                .time_to_pq_curve
                .iter()
                .map(move |point| (point.ms, ratio(point)))
        };
        chart.series(Series::new(&result.suite, points(|point| point.heard_ratio)).colour(index));
        let since_near = Series::new(
            format!("since first {near}"),
            points(|point| point.near_ratio),
        );
        chart.series(since_near.beside(&result.suite).colour(index));
        let (heard, near) = (result.time_to_pq_ms, result.time_to_pq_near_ms);
        let times =
            [heard.p50, heard.p95, near.p50, near.p95].map(|ms| time_to_protection(result, ms));
        table.row([Cell::text(&result.suite)].into_iter().chain(times));
    }
    if table.is_empty() {
        return;
    }
    page.section("Time to protection");
    page.paragraph(
        "A new neighbour is only classically protected until its whole post-quantum evidence has arrived. Vehicles \
         first hear each other at the edge of radio range, where most frames are lost, so what counts for safety \
         is whether they are protected by the time they are near.",
    );
    page.chart(&chart).table(&table);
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
