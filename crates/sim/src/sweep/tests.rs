use std::fs;
use std::path::Path;

use serde_json::json;

use super::*;

const SWEEP: &str = r#"scenario = "bench"
[settings]
duration = 0.5
vehicles = 3
[grid]
seeds = [1, 2]
suites = ["classical", "Partial:Dilithium2"]
loss = [0.0, 0.5]
"#;

fn plan_in(folder: &Path, text: &str) -> Result<Plan, FileError> {
    Sweep::from_toml(&folder.join("study.toml"), text)?.plan()
}

fn plan(text: &str) -> Result<Plan, FileError> {
    plan_in(Path::new(""), text)
}

fn run(plan: &Plan, store: &Store, threads: usize) -> usize {
    let pending = store.pending(plan).unwrap();
    let runs = LocalRuns::new(&pending, Some(threads), None).unwrap();
    runs.run(store, &|_| {}).unwrap();
    pending.len()
}

#[test]
fn a_plan_has_every_combination_with_seeds_changing_fastest() {
    let plan = plan(SWEEP).unwrap();
    assert_eq!((plan.name.as_str(), plan.cells.len()), ("study", 8));
    assert_eq!(plan.axes, ["loss", "suite", "seed"]);
    assert_eq!(
        plan.cells[6].describe(),
        "loss = 0.5, suite = partial:ml-dsa-44, seed = 1"
    );
    let scenario = &plan.cells[7].scenario;
    assert_eq!(
        (scenario.loss, scenario.seed, scenario.duration),
        (0.5, 2, 0.5)
    );
}

#[test]
fn density_follows_the_length_of_the_roads() {
    let plan = plan("[grid]\nsuites = 'classical'\ndensities = [10]\nscenarios = ['highway', 'junction']\nroad.length_m = [500, 3000]").unwrap();
    let vehicles: Vec<_> = plan
        .cells
        .iter()
        .map(|cell| cell.scenario.vehicle_count())
        .collect();
    assert_eq!(vehicles, [5, 10, 30, 60]);
}

#[test]
fn faults_are_found_before_any_run_and_have_their_lines() {
    for (old, new, line, phrase) in [
        ("0.5]", "\n1.5]", 9, "loss is 1.5"),
        ("Partial:", "partly:", 7, "suites"),
        ("loss =", "los =", 8, "unknown field `los`"),
        ("vehicles = 3", "vehicles = 0", 4, "vehicles is 0"),
        ("duration", "time", 3, "unknown field `time`"),
        ("bench", "beach", 1, "highway"),
        ("[1, 2]", "[]", 6, "empty"),
        ("scenario =", "format = 2\nscenario =", 1, "format 2"),
    ] {
        let error = plan(&SWEEP.replace(old, new)).unwrap_err();
        assert!(
            error.line == Some(line) && error.message.contains(phrase),
            "{error}"
        );
    }
}

#[test]
fn a_sweep_resumes_and_its_table_does_not_depend_on_how_it_ran() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path().join("local"));
    let half = plan(&SWEEP.replace("[1, 2]", "[2]")).unwrap();
    let whole = plan(SWEEP).unwrap();
    assert_eq!(run(&half, &store, 1), 4);
    assert!(matches!(
        collect(&whole, &store),
        Err(SweepError::Unfinished {
            missing: 4,
            planned: 8
        })
    ));
    fs::write(
        folder
            .path()
            .join(format!("local/{}.json", half.cells[0].key)),
        "{\"form",
    )
    .unwrap();
    assert_eq!([run(&whole, &store, 3), run(&whole, &store, 3)], [5, 0]);
    let local = collect(&whole, &store).unwrap();
    let lost = |row: usize| local.results[row]["lost_random_loss"].as_u64().unwrap();
    assert!(lost(0) == 0 && lost(4) > 0);

    let sweep = json!({
        "name": "study", "scenario": "bench", "settings": {"duration": 0.5, "vehicles": 3},
        "grid": {"loss": [0.0, 0.5], "suites": ["classical", "partial:ml-dsa-44"], "seeds": [1, 2]},
    });
    let planned = json::plan(&sweep.to_string()).unwrap();
    let remote = folder.path().join("remote");
    for cell in json::pending(&planned, &remote).unwrap().iter().rev() {
        json::save(&json::run_cell(cell, None).unwrap(), &remote).unwrap();
    }
    assert_eq!(
        collect(
            &serde_json::from_str(&planned).unwrap(),
            &Store::new(remote)
        )
        .unwrap(),
        local
    );
}

#[test]
fn an_edited_trace_is_run_again_and_a_moved_one_is_not() {
    let [here, there] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let cell = |folder: &Path, trace| {
        fs::write(folder.join("t.csv"), trace).unwrap();
        plan_in(folder, "settings.trace = 't.csv'\n[grid]")
            .unwrap()
            .cells
            .remove(0)
    };
    let first = cell(here.path(), "0,0\n1,0");
    assert_eq!(cell(there.path(), "0,0\n1,0").key, first.key);
    assert_ne!(cell(here.path(), "0,0\n2,0").key, first.key);
    assert!(matches!(
        run_cell(&first, None),
        Err(SweepError::Changed { .. })
    ));
}

#[test]
fn an_edited_profile_is_run_again_whatever_its_name() {
    let folder = tempfile::tempdir().unwrap();
    let key = |mean_us| {
        let row = json!({"algorithm": "ecdsa-p256", "operation": "verify", "mean_us": mean_us});
        fs::write(
            folder.path().join("unit"),
            json!({"results": [row]}).to_string(),
        )
        .unwrap();
        let plan = plan_in(
            folder.path(),
            "settings.device = 'unit'\ngrid.suites = 'classical'",
        );
        plan.unwrap().cells.remove(0).key
    };
    assert_ne!(key(100), key(200));
}

#[test]
fn a_key_cannot_lead_out_of_the_store() {
    assert!(Store::new("runs").load("../elsewhere").is_err());
}
