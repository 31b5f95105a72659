//! When a cut-over becomes possible, and what it costs to have it sooner.

use postroad_plan::{Basis, Plan, Year};

use super::answer::short_percent;
use crate::number::{counted, fixed};
use crate::{Axis, Band, Cell, LineChart, Page, Series, Table};

pub(super) fn write(page: &mut Page, plan: &Plan) {
    let fleet = &plan.settings.fleet;
    let timeline = &plan.timeline;
    page.section("Timeline");
    if plan.recommendation.basis == Basis::NothingFits {
        page.warning("No suite fits, so there is nothing to cut over to. This is the timeline that one would have.");
    }
    page.paragraph(format_args!(
        "At the cut-over, receivers begin to require the new protection. Until then it protects nobody, and from then on it shuts out \
         every vehicle that is not upgraded. Here new vehicles are upgraded from {}, {} of the older ones are updated in the field over {}, \
         and a vehicle lasts {}. Each figure is for 1 January.",
        fleet.start_year,
        short_percent(fleet.updatable_share),
        counted(fleet.update_years, "year"),
        counted(fleet.vehicle_lifetime_years, "year"),
    ));
    let cut_over = timeline.earliest_cut_over_year;
    let mut chart = LineChart::new(
        "The fleet, year by year",
        Axis::years("Year").reference(
            cut_over.into(),
            format_args!("earliest cut-over: {cut_over}"),
        ),
        Axis::percent("Share of the fleet")
            .including(1.0)
            .reference(
                fleet.tolerated_loss,
                format_args!("tolerated loss: {}", short_percent(fleet.tolerated_loss)),
            ),
    );
    let curve = |name, share: fn(&Year) -> f64| {
        Series::new(
            name,
            timeline.years.iter().map(|it| (it.year.into(), share(it))),
        )
    };
    chart
        .series(curve("Upgraded", |it| 1.0 - it.shut_out).colour(2))
        .series(
            curve("Of which sold upgraded", |it| it.sold_upgraded)
                .colour(2)
                .dashed(),
        )
        .series(curve("Shut out by a cut-over", |it| it.shut_out).colour(5));
    page.chart(&chart)
        .folded("Whom a cut-over would shut out", years(plan).to_html());

    if !timeline.exposure.is_empty() {
        page.subheading("If a quantum computer comes")
            .table(&exposure(plan))
            .note("These dates are cases to look at. Nobody knows the true one.");
    }
    page.subheading("Published deadlines")
        .table(&deadlines(plan))
        .note("None of them is about vehicles in particular, and a later edition may have other dates.");
}

fn years(plan: &Plan) -> Table {
    let mut table = Table::new([
        "Year",
        "Vehicles",
        "Sold\nupgraded",
        "Updated in\nthe field",
        "Awaiting\nan update",
        "Cannot be\nupdated",
        "Vehicles\nshut out",
    ]);
    for it in &plan.timeline.years {
        let shares = [
            it.sold_upgraded,
            it.updated,
            it.awaiting_update,
            it.not_updatable,
        ];
        let first = [Cell::text(it.year), Cell::number(it.vehicles, 0)].into_iter();
        let shares = shares.map(|share| Cell::percent(share, 1));
        table.row(
            first
                .chain(shares)
                .chain([Cell::number(it.shut_out * it.vehicles, 0)]),
        );
    }
    table
}

fn exposure(plan: &Plan) -> Table {
    let mut table = Table::new([
        "ECDSA is\nbroken from",
        "Years until the\nearliest cut-over",
        "A cut-over at once\nwould shut out",
    ]);
    for it in &plan.timeline.exposure {
        let years = Cell::shown_as(it.years.into(), fixed(it.years.into(), 0));
        table.row([
            Cell::text(it.quantum_year),
            years,
            shut_out(it.shut_out, plan),
        ]);
    }
    table
}

fn deadlines(plan: &Plan) -> Table {
    let mut table = Table::new([
        "By the\nend of",
        "Deadline",
        "A cut-over then\nwould shut out",
        "Source",
    ]);
    for it in &plan.timeline.deadlines {
        table.row([
            Cell::text(it.year),
            Cell::text(it.says),
            shut_out(it.shut_out, plan),
            Cell::text(it.source),
        ]);
    }
    table
}

fn shut_out(share: f64, plan: &Plan) -> Cell {
    let is_tolerated = plan.settings.fleet.tolerates(share);
    Cell::percent(share, 1).band(if is_tolerated { Band::Good } else { Band::Bad })
}
