//! TOML and JSON documents, and the values that flags take.

use std::fmt::{Debug, Display};
use std::str::FromStr;
use std::sync::LazyLock;

use postroad_assess::{ArrivalRates, Basis, Requirements};
use postroad_model::device::Device;
use postroad_pki::settings::{Area, Lifetime, Permission, Position, Settings};
use postroad_sim::scenario::RawFrames;
use postroad_sim::scenario_file::{self, ScenarioFile};
use postroad_sim::sweep::{self, Store};
use postroad_sim::{Control, Scenario};
use postroad_station::Suite;

use crate::input::{Input, Reader, dispatch, explained, seed};
use crate::samples::at;
use crate::scratch::{Files, Scratch, kept_sample};

const READERS: [Reader; 11] = [
    scenario,
    setting,
    sweep_file,
    sweep_json,
    saved_run,
    device,
    requirements,
    pki_settings,
    value,
    plan_settings,
    vehicle_description,
];
const SCENARIOS: [&str; 4] = [
    include_str!("../../scenarios/highway.toml"),
    include_str!("../../scenarios/junction.toml"),
    include_str!("../../scenarios/platoon.toml"),
    include_str!("../../scenarios/forgers.toml"),
];
const RUN_KEY: &str = "00000000000000000000000000000000";
const SWEEP: &str = "format = 1\nscenario = 'line'\n[settings]\nduration = 3\nroad.lanes = 2\n\
    [grid]\nsuites = ['classical', 'hybrid:falcon-512']\ndensities = [10]\nseeds = [1]\n";

pub fn run(input: &[u8]) -> bool {
    dispatch(&READERS, input)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::from(SCENARIOS.map(|text| seed(&[0], text)));
    let mut small = ScenarioFile::load("bench").unwrap().scenario;
    small.vehicles = Some(2);
    small.duration = 0.5;
    small.suites = vec!["classical".into()];
    let results = postroad_sim::simulate(&small, Control::default()).unwrap();
    let finished = serde_json::json!({
        "format": 1, "key": RUN_KEY, "scenario": small, "result": results.results[0], "notes": [],
    });
    let device = serde_json::to_string(&Device::built_in("rpi4").unwrap()).unwrap();
    seeds.extend([
        seed(&[0], scenario_file::to_toml(&small).unwrap()),
        seed(&[1], "road.lanes=3"),
        seed(&[1], "suites=['pure:ml-dsa-44']"),
        seed(&[2], SWEEP),
        seed(&[3], r#"{"format":1,"settings":{"duration":1},"grid":{"vehicles":[2,3],"suites":"classical"}}"#),
        seed(&[4], finished.to_string()),
        seed(&[5], device),
        seed(&[6], Requirements::TEMPLATE),
        seed(&[7], include_str!("../../docs/pki.toml")),
        seed(&[9], include_str!("../../crates/plan/tests/samples/plan-1.toml")),
        seed(&[10], include_str!("../../crates/pki-service/tests/samples/format-1-us/car/vehicle.toml")),
    ]);
    let values = [
        "hybrid:ml-dsa-44",
        "ml-kem-768",
        "circle:48.1,11.6,500",
        "country:276",
        "48.1,11.6",
        "3d",
        "cam:010000",
        "2026-12-01T12:00:00Z",
        "http://[::1]:8941/pki",
        "10,20",
        "pkcs11:token=road;model=a%20b?module-path=/m.so",
    ];
    seeds.extend(values.map(|text| seed(&[8], text)));
    seeds
}

/// A document names other files. The fuzzer must not wander through the machine's.
fn confined(text: &str) -> Option<&str> {
    let leads_out = ["/", "\\", "..", "'-'", "\"-\""]
        .iter()
        .any(|it| text.contains(it));
    (!leads_out).then_some(text)
}

fn scenario(input: &mut Input<'_>) -> Option<()> {
    let scratch = Scratch::new("a.toml", input.rest());
    check_scenario(&explained(ScenarioFile::load(&scratch.path))?.scenario)
}

/// `--set KEY=VALUE`.
fn setting(input: &mut Input<'_>) -> Option<()> {
    let (key, value) = input.text()?.split_once('=')?;
    let value = scenario_file::parse_value(value);
    let scenario = explained(scenario_file::with_setting(
        &Scenario::default(),
        key,
        value,
    ))?;
    explained(scenario.validate())?;
    check_scenario(&scenario)
}

/// What is valid reads back as it is written, and its vehicles are somewhere.
fn check_scenario(scenario: &Scenario) -> Option<()> {
    // Paths are read relative to their file, so they would not come back the same.
    let mut scenario = scenario.clone();
    scenario.trace = None;
    scenario.device = None;
    let written = scenario_file::to_toml(&scenario).unwrap();
    scenario.validate().ok()?;
    let again = ScenarioFile::load(&Scratch::new("a.toml", &written).path).unwrap();
    assert_eq!(scenario_file::to_toml(&again.scenario).unwrap(), written);
    crate::streams::check_movement(&scenario)
}

fn sweep_file(input: &mut Input<'_>) -> Option<()> {
    let scratch = Scratch::new("a.toml", confined(input.text()?)?);
    check_plan(&explained(sweep::json::plan_file(&scratch.path))?)
}

fn sweep_json(input: &mut Input<'_>) -> Option<()> {
    check_plan(&explained(sweep::json::plan(confined(input.text()?)?))?)
}

/// Workers get the plan as JSON, and must find the same valid cells in it.
fn check_plan(written: &str) -> Option<()> {
    let plan: sweep::Plan = serde_json::from_str(written).unwrap();
    assert_eq!(serde_json::to_string(&plan).unwrap(), written);
    plan.cells
        .iter()
        .for_each(|cell| cell.scenario.validate().unwrap());
    Some(())
}

fn saved_run(input: &mut Input<'_>) -> Option<()> {
    let scratch = Scratch::new(&format!("{RUN_KEY}.json"), input.rest());
    let finished = explained(Store::new(scratch.folder.path()).load(RUN_KEY))??;
    assert_eq!(finished.key, RUN_KEY);
    assert!(!sweep::flat_row(&finished.result).is_empty());
    Some(())
}

fn device(input: &mut Input<'_>) -> Option<()> {
    let scratch = Scratch::new("device.json", input.rest());
    let device = explained(Device::load(&scratch.path))?;
    let written = scratch.add("device.json", serde_json::to_string(&device).unwrap());
    assert_eq!(Device::load(written).unwrap(), device);
    for algorithm in postroad_crypto::SignatureAlgorithm::ALL {
        let times = [
            device.sign_us(*algorithm, 100),
            device.verify_us(*algorithm, 100),
        ];
        assert!(
            times.iter().flatten().all(|us| us.is_finite() && *us > 0.0),
            "{times:?}"
        );
    }
    assess(device, Requirements::default());
    Some(())
}

fn requirements(input: &mut Input<'_>) -> Option<()> {
    let requirements = explained(Requirements::load(
        &Scratch::new("a.toml", input.rest()).path,
    ))?;
    assess(Device::built_in("rpi4")?, requirements)
}

fn assess(device: Device, requirements: Requirements) -> Option<()> {
    let only = ["falcon-512".parse().unwrap()];
    let assessment = explained(postroad_assess::assess(
        device,
        requirements,
        Basis::Published,
        &only,
    ))?;
    serde_json::to_string(&assessment).unwrap();
    Some(())
}

fn pki_settings(input: &mut Input<'_>) -> Option<()> {
    let scratch = Scratch::new("pki.toml", input.rest());
    let settings = explained(Settings::read(&scratch.path))?;
    let written = settings.to_toml();
    assert_eq!(
        Settings::read(&scratch.add("pki.toml", &written))
            .unwrap()
            .to_toml(),
        written
    );
    let issuer = &crate::samples::PKIS[0].authorisation.certificate;
    explained(settings.ticket_profile(issuer, at(0)));
    explained(settings.credential_profile(issuer, at(0)));
    Some(())
}

/// A vehicle that opens can say what it would ask for.
fn vehicle_description(input: &mut Input<'_>) -> Option<()> {
    static TRUST: LazyLock<Files> = LazyLock::new(|| {
        let mut files = kept_sample("pki-service", "format-1-classical/ann");
        files.retain(|(name, _)| name.starts_with("trust"));
        files
    });
    let scratch = Scratch::with_files(&TRUST);
    scratch.add("vehicle.toml", input.rest());
    let vehicle = explained(postroad_pki_service::Vehicle::open(&scratch.path, None))?;
    explained(vehicle.attributes(vehicle.settings(), true, at(0)));
    vehicle.usual_attributes();
    assert_ne!(vehicle.usual_us_count(), Some(0));
    Some(())
}

/// Settings that are valid give a timeline of shares, and can be written again.
fn plan_settings(input: &mut Input<'_>) -> Option<()> {
    let scratch = Scratch::new("plan.toml", input.rest());
    let settings = explained(postroad_plan::Settings::read(&scratch.path))?;
    settings.to_toml().unwrap();
    let timeline = postroad_plan::Timeline::of(&settings.fleet);
    assert!(settings.fleet.tolerates(timeline.at_cut_over().shut_out));
    assert!(
        timeline
            .years
            .iter()
            .all(|it| (0.0..=1.000_001).contains(&it.shut_out))
    );
    Some(())
}

fn value(input: &mut Input<'_>) -> Option<()> {
    fn reads<T: FromStr<Err: Display>>(text: &str) -> bool {
        explained(text.parse::<T>()).is_some()
    }
    fn reads_back<T: FromStr<Err: Display> + Display + Debug + PartialEq>(text: &str) -> bool {
        let value = explained(text.parse::<T>());
        value
            .inspect(|it| assert_eq!(it.to_string().parse().ok().as_ref(), Some(it)))
            .is_some()
    }
    let text = input.text()?;
    let accepted = [
        reads_back::<Suite>(text),
        reads_back::<postroad_crypto::Algorithm>(text),
        reads_back::<postroad_tls::Time>(text),
        reads_back::<RawFrames>(text),
        reads_back::<postroad_token::TokenUri>(text),
        reads::<Area>(text),
        reads::<Position>(text),
        reads::<Lifetime>(text),
        reads::<Permission>(text),
        reads::<ArrivalRates>(text),
        reads::<postroad_tls::net::Address>(text),
        explained(postroad_pki_service::Endpoint::new(text, None)).is_some(),
    ];
    assert!(!postroad_files::inert(text).contains(char::is_control));
    accepted.contains(&true).then_some(())
}
