//! How the fleet turns over, year by year.
//!
//! Each year's sales stay on the road for exactly the vehicle lifetime. Every figure is for 1 January, so it counts the
//! vehicles that were sold in the years before.

use serde::Serialize;

use crate::{Deadline, Fleet, deadlines};

/// So that a share that equals the tolerated one is not refused for its last bit.
const ROUNDING: f64 = 1e-9;

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Timeline {
    /// From the start until the last vehicle from before it has left the road.
    pub years: Vec<Year>,
    /// The first year on whose first day a cut-over shuts out no more than is tolerated.
    pub earliest_cut_over_year: u32,
    pub exposure: Vec<Exposure>,
    pub deadlines: Vec<Deadline>,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct Year {
    pub year: u32,
    pub vehicles: f64,
    /// These four are shares of `vehicles`, and add up to one.
    pub sold_upgraded: f64,
    pub updated: f64,
    pub awaiting_update: f64,
    pub not_updatable: f64,
    /// The last two together: whom a cut-over would shut out.
    pub shut_out: f64,
}

/// What follows if ECDSA can be broken from the first day of a year on.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct Exposure {
    pub quantum_year: u32,
    /// From then until the earliest cut-over. Receivers accept forgeries meanwhile, as they still accept ECDSA alone.
    pub years: u32,
    /// Whom a cut-over on that day would shut out.
    pub shut_out: f64,
}

impl Timeline {
    pub fn of(fleet: &Fleet) -> Self {
        let last = fleet.start_year + fleet.vehicle_lifetime_years;
        let years = Vec::from_iter((fleet.start_year..=last).map(|year| Year::of(fleet, year)));
        // A cut-over needs upgraded receivers, so it comes a year after the start at the earliest.
        let tolerable = years[1..].iter().find(|it| fleet.tolerates(it.shut_out));
        let earliest_cut_over_year = tolerable.map_or(last, |it| it.year);
        let mut quantum_years = fleet.quantum_years.clone();
        quantum_years.sort_unstable();
        quantum_years.dedup();
        let exposure = |quantum_year| Exposure {
            quantum_year,
            years: earliest_cut_over_year.saturating_sub(quantum_year),
            shut_out: Year::of(fleet, quantum_year).shut_out,
        };
        Self {
            years,
            earliest_cut_over_year,
            exposure: quantum_years.into_iter().map(exposure).collect(),
            deadlines: deadlines::all(|year| Year::of(fleet, year).shut_out),
        }
    }

    pub fn at_cut_over(&self) -> &Year {
        &self.years[(self.earliest_cut_over_year - self.years[0].year) as usize]
    }
}

impl Fleet {
    pub fn tolerates(&self, shut_out: f64) -> bool {
        shut_out <= self.tolerated_loss + ROUNDING
    }
}

impl Year {
    fn of(fleet: &Fleet, year: u32) -> Self {
        let sales = |sold: u32| {
            fleet.sales * (1.0 + fleet.sales_growth).powi(sold as i32 - fleet.start_year as i32)
        };
        let oldest = year
            .saturating_sub(fleet.vehicle_lifetime_years)
            .max(fleet.first_sales_year);
        // Not `sum`, which gives -0.0 for an empty range.
        let vehicles = (oldest..year).map(sales).fold(0.0, |sum, more| sum + more);
        let earlier = (oldest..year.min(fleet.start_year))
            .map(sales)
            .fold(0.0, |sum, more| sum + more);
        // Before the first sale, nothing is upgraded either.
        let earlier_share = if vehicles > 0.0 {
            earlier / vehicles
        } else {
            1.0
        };
        let elapsed = f64::from(year.saturating_sub(fleet.start_year));
        let rolled_out = (elapsed / f64::from(fleet.update_years)).min(1.0);
        let updatable = earlier_share * fleet.updatable_share;
        let awaiting_update = updatable * (1.0 - rolled_out);
        let not_updatable = earlier_share - updatable;
        Self {
            year,
            vehicles,
            sold_upgraded: 1.0 - earlier_share,
            updated: updatable * rolled_out,
            awaiting_update,
            not_updatable,
            shut_out: awaiting_update + not_updatable,
        }
    }
}
