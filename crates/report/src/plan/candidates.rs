//! The candidates side by side.

use postroad_plan::{Candidate, Density, Objection, OnRoad, Plan};
use postroad_sim::results::{FaultKind, Verdict};
use postroad_station::Protection;

use crate::number::{fixed, percent, short};
use crate::{Band, Cell, Page, Table};

pub(super) fn write(page: &mut Page, plan: &Plan) {
    page.section("Candidates").paragraph(format_args!(
        "A suite's name gives its mode and its algorithm. Under partial the authority signs each ticket with that algorithm. \
         Under hybrid the vehicle also signs each message with it. Under tesla each message has a short tag whose key follows, \
         and +prompt sends that key sooner. Under +batch one signature serves many tickets."
    ));
    page.table(&table(plan)).note(format_args!(
        "Each road's column is the share of messages that reach a neighbour within 300 m with their protection, within {} ms. \
         A suite strains a road (~) if that is over 5% less than today, and does not fit it (✗) if it is over 20% less, \
         or if the channel or the processor cannot carry it. Its verdict is that of its worst road, which its remark names. \
         Airtime is for each message sent, as a multiple of today's. The thresholds are Postroad's own.",
        short(plan.settings.constraints.latency_budget_ms)
    ));
    for road in &plan.roads {
        let density = road.baseline.density;
        page.folded(
            format_args!("Every figure for the {density} road"),
            on_road(plan, density).to_html(),
        );
    }
}

/// Today's ECDSA first, then those that protect tickets, then those that protect messages.
pub fn table(plan: &Plan) -> Table {
    let has_captures = plan.situation.captured.is_some();
    let headings = ["Suite", "Protects", "Verdict", "Airtime,\nusual road"].into_iter();
    let headings = headings.chain(has_captures.then_some("Airtime,\ncaptures"));
    let mut table = Table::new(headings.chain(["Light", "Usual", "Jammed", "Remark"]));
    let today = ["classical (today)", "nothing", "Baseline"]
        .map(Cell::text)
        .into_iter();
    let ones = std::iter::repeat_n(times(Some(1.0)), 1 + usize::from(has_captures));
    let roads = plan.roads.iter().map(|road| in_time(&road.baseline));
    table.row(today.chain(ones).chain(roads).chain([Cell::text("")]));
    for candidate in &plan.results {
        let protects = match candidate.protection {
            Protection::PqMessage => "messages",
            _ => "tickets",
        };
        let cells = [
            Cell::text(candidate.suite),
            Cell::text(protects),
            verdict(candidate.verdict),
            times(candidate.airtime_ratio()),
        ];
        let captured = has_captures.then(|| times(candidate.capture_airtime_ratio));
        let roads = candidate.roads.iter().map(in_time);
        table.row(
            cells
                .into_iter()
                .chain(captured)
                .chain(roads)
                .chain([Cell::text(remark(candidate, plan))]),
        );
    }
    table
}

fn remark(candidate: &Candidate, plan: &Plan) -> String {
    let objections = candidate.ruled_out.iter().map(|objection| match objection {
        Objection::NotApproved => "not approved",
        Objection::NeedsPostQuantumSigning => "needs post-quantum signing",
        Objection::NeedsTrustedClocks => "needs trusted clocks",
        Objection::NeedsToBeOnline => "needs vehicles online",
    });
    let objections = Vec::from_iter(objections).join(", ");
    if Some(candidate.suite) == plan.recommendation.suite {
        "recommended".into()
    } else if !objections.is_empty() {
        format!("ruled out: {objections}")
    } else {
        fault_of(candidate, plan)
    }
}

/// The gravest thing that keeps a candidate from fitting, in a few words.
fn fault_of(candidate: &Candidate, plan: &Plan) -> String {
    if let Some(check) = candidate.processor_fault() {
        return check.text.clone();
    }
    let Some((road, fault)) = candidate
        .worst_road()
        .and_then(|road| Some((road, road.faults.first()?)))
    else {
        return String::new();
    };
    let share = percent(fault.share, 0);
    let density = road.density;
    let is_late = |ms: &f64| {
        road.fits_but_for_lateness() && *ms > plan.settings.constraints.latency_budget_ms
    };
    match (fault.kind, road.latency_ms.p95.filter(is_late)) {
        (FaultKind::CongestionControl, _) => format!("{share} never sent ({density})"),
        (FaultKind::SlowSigning, _) => format!("{share} never signed"),
        (FaultKind::ChannelLoad, _) => format!("channel {share} busy ({density})"),
        (_, Some(ms)) => format!("late: 95% within {} ms ({density})", fixed(ms, 0)),
        _ => format!("{share} fewer in time ({density})"),
    }
}

fn on_road(plan: &Plan, density: Density) -> Table {
    let mut table = Table::new([
        "Suite",
        "Verdict",
        "Airtime",
        "Delivered",
        "In time",
        "Latency,\nmedian (ms)",
        "Latency,\n95% (ms)",
        "Channel\nbusy",
        "Processor\nload",
        "Settled",
    ]);
    for (suite, road) in rows(plan).filter(|(_, road)| road.density == density) {
        let share = |ratio: Option<f64>| Cell::from(ratio.map(|it| Cell::percent(it, 1)));
        table.row([
            Cell::text(suite),
            verdict(road.verdict),
            times(road.airtime_ratio),
            share(road.delivery_ratio),
            share(road.in_time_ratio),
            road.latency_ms.p50.into(),
            road.latency_ms.p95.into(),
            share(Some(road.channel_busy_ratio)),
            share(Some(road.processor_load)),
            Cell::text(if road.settled { "yes" } else { "no" }),
        ]);
    }
    table
}

/// A row for each suite and road, under the names of the JSON document.
pub(super) fn in_full(plan: &Plan) -> Table {
    let mut table = Table::new([
        "suite",
        "density",
        "verdict",
        "airtime_ratio",
        "delivery_ratio",
        "in_time_ratio",
        "latency_ms_p50",
        "latency_ms_p95",
        "channel_busy_ratio",
        "processor_load",
        "settled",
    ]);
    for (suite, road) in rows(plan) {
        let name = road
            .verdict
            .map(|it| it.label().to_lowercase().replace(' ', "-"));
        table.row([
            Cell::text(suite),
            Cell::text(road.density),
            name.into(),
            road.airtime_ratio.into(),
            road.delivery_ratio.into(),
            road.in_time_ratio.into(),
            road.latency_ms.p50.into(),
            road.latency_ms.p95.into(),
            road.channel_busy_ratio.into(),
            road.processor_load.into(),
            Cell::text(road.settled),
        ]);
    }
    table
}

fn rows(plan: &Plan) -> impl Iterator<Item = (postroad_station::Suite, &OnRoad)> {
    let today = plan
        .roads
        .iter()
        .map(|road| (postroad_station::Suite::CLASSICAL, &road.baseline));
    let others = plan
        .results
        .iter()
        .flat_map(|it| it.roads.iter().map(|road| (it.suite, road)));
    today.chain(others)
}

fn band(verdict: Option<Verdict>) -> Option<Band> {
    verdict.and_then(crate::simulate::verdict_band)
}

fn verdict(verdict: Option<Verdict>) -> Cell {
    Cell::text(verdict.map_or("No verdict", Verdict::label)).band(band(verdict))
}

fn in_time(road: &OnRoad) -> Cell {
    Cell::from(road.in_time_ratio.map(|it| Cell::percent(it, 1))).band(band(road.verdict))
}

fn times(ratio: Option<f64>) -> Cell {
    ratio
        .map(|it| Cell::shown_as(it, format_args!("{}×", fixed(it, 2))))
        .into()
}
