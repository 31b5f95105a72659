use postroad_plan::{Region, Settings};

fn read(text: &str) -> Result<Settings, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fleet.toml");
    std::fs::write(&path, text).unwrap();
    Settings::read(&path).map_err(|error| error.to_string())
}

#[test]
fn the_stored_sample_opens_whole() {
    let sample = include_str!("../samples/plan-1.toml");
    let settings = read(sample).unwrap();
    assert_eq!(settings.region, Some(Region::Us));
    let table = |text: &str| text.parse::<toml::Table>().unwrap();
    assert_eq!(table(&settings.to_toml().unwrap()), table(sample));
}

#[test]
fn a_wrong_setting_is_named() {
    for (text, phrase) in [
        ("[fleet]\nupdatable_share = 60", "fleet.updatable_share"),
        ("[fleet]\nfirst_sales_year = 2040", "fleet.first_sales_year"),
        ("[fleet]\nsales = nan", "fleet.sales"),
        ("[constraints]\naproved_only = true", "aproved_only"),
        ("[constraints]\nbreak_time = \"soon\"", "break_time"),
        ("region = \"asia\"", "eu or us"),
        ("format = 2", "2"),
    ] {
        let error = read(text).unwrap_err();
        assert!(
            error.contains("fleet.toml") && error.contains(phrase),
            "{error}"
        );
    }
}

#[test]
fn the_latency_budget_ends_where_the_simulators_does() {
    for (ms, is_allowed) in [(2000.0, true), (2001.0, false)] {
        let mut scenario = postroad_sim::Scenario::default();
        scenario.measure.latency_budget_ms = ms;
        assert_eq!(scenario.validate().is_ok(), is_allowed, "{ms}");
        let mut settings = Settings::default();
        settings.constraints.latency_budget_ms = ms;
        assert_eq!(settings.check().is_ok(), is_allowed, "{ms}");
    }
}
