use postroad_plan::{Fleet, Timeline};

fn fleet(change: impl FnOnce(&mut Fleet)) -> Fleet {
    let mut fleet = Fleet::default();
    fleet.first_sales_year = 2004;
    fleet.start_year = 2030;
    change(&mut fleet);
    fleet
}

/// With sales that grow by q a year, the vehicles from before the start are a geometric series.
#[test]
fn a_mature_fleet_matches_the_closed_form() {
    for (growth, lifetime, updatable, update_years) in [
        (0.0, 15, 0.6, 3),
        (0.0, 1, 0.0, 1),
        (0.1, 12, 0.25, 5),
        (-0.05, 20, 1.0, 30),
    ] {
        let fleet = fleet(|it| {
            it.sales_growth = growth;
            it.vehicle_lifetime_years = lifetime;
            it.updatable_share = updatable;
            it.update_years = update_years;
        });
        let timeline = Timeline::of(&fleet);
        assert_eq!(timeline.years.len(), lifetime as usize + 1);
        for year in timeline.years {
            let n = f64::from(year.year - 2030);
            let l = f64::from(lifetime);
            let q = 1.0 + growth;
            let earlier = match growth {
                0.0 => (l - n) / l,
                _ => (q.powf(l - n) - 1.0) / (q.powf(l) - 1.0),
            };
            let expected = earlier * (1.0 - updatable * (n / f64::from(update_years)).min(1.0));
            assert!((year.shut_out - expected).abs() < 1e-12, "{year:?}");
            assert!((year.sold_upgraded + year.updated + year.shut_out - 1.0).abs() < 1e-12);
        }
    }
}

#[test]
fn the_cut_over_is_the_first_year_with_a_tolerated_loss() {
    // 0.4 (15 - n) / 15 is at most t from n = 15 - 37.5 t on.
    for (tolerated, years) in [(0.0, 15), (0.08, 12), (0.1, 12), (0.2, 8), (1.0, 1)] {
        let timeline = Timeline::of(&fleet(|it| it.tolerated_loss = tolerated));
        assert_eq!(timeline.earliest_cut_over_year, 2030 + years, "{tolerated}");
    }
}

#[test]
fn exposure_runs_from_each_quantum_year_to_the_cut_over() {
    let timeline = Timeline::of(&fleet(|it| it.quantum_years = vec![2050, 2004, 2035, 2035]));
    let exposure = Vec::from_iter(
        timeline
            .exposure
            .iter()
            .map(|it| (it.quantum_year, it.years)),
    );
    assert_eq!(exposure, [(2004, 38), (2035, 7), (2050, 0)]);
    assert_eq!(timeline.exposure[0].shut_out, 1.0);
    assert_eq!(timeline.exposure[2].shut_out, 0.0);
}

#[test]
fn a_fleet_that_starts_upgraded_shuts_nobody_out() {
    let timeline = Timeline::of(&fleet(|it| it.first_sales_year = 2030));
    assert_eq!(timeline.earliest_cut_over_year, 2031);
    assert_eq!(timeline.at_cut_over().shut_out, 0.0);
}
