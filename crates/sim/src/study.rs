//! A whole simulation: every suite, run and policy, spread over the host's cores.

mod capacity;

mod notes;
mod summary;
mod workers;

use std::io::Write;
use std::sync::Mutex;

use postroad_capture::PcapngWriter;
use postroad_model::device::Device;
use postroad_model::memory::Allowance;
use postroad_station::Suite;

use self::workers::{Job, Workers};
use crate::control::Control;
use crate::engine::{self, Observer, Setup};
use crate::error::Error;
use crate::fleet::{Blueprint, Costs, DEFAULT_DEVICE, FrameLimit, RawFleet, SecuredFleet};
use crate::forecast::Forecast;
use crate::ledger::Tally;
use crate::mobility::Source;
use crate::radio::{self, Technology};
use crate::results::{Forgery, ForgeryPolicy, Results, SuiteResult};
use crate::scenario::{Level, RawFrames, Scenario, SettingError};
use crate::time;

/// The version of the results' JSON.
const RESULTS_FORMAT: u32 = 1;
/// The share of the progress bar that the main runs get when a capacity search follows.
const BEFORE_SEARCH: f64 = 0.1;

/// Runs a scenario under each of its suites.
pub fn simulate(scenario: &Scenario, mut control: Control<'_>) -> Result<Results, Error> {
    let study = Study::new(scenario, &control)?;
    let capture = control
        .pcap
        .take()
        .map(|output| study.start_capture(output))
        .transpose()?;
    let workers = Workers::new(&study, &control, capture.as_ref());

    let variants = policy_variants(scenario);
    let jobs: Vec<_> = (0..study.loads.len())
        .flat_map(|load| variants.iter().map(move |scenario| (load, scenario)))
        .map(|(load, variant)| Job {
            load,
            scenario: variant,
            is_main: variant == scenario,
        })
        .collect();
    let share = if scenario.capacity.is_some() {
        BEFORE_SEARCH
    } else {
        1.0
    };
    let tallies = workers.run(&jobs, study.threads, 0.0..share)?;
    let mut results: Vec<_> = (study.loads.iter().zip(tallies.chunks(variants.len())))
        .map(|(load, tallies)| study.result(load, &variants, tallies))
        .collect();
    if let Some(goal) = &scenario.capacity {
        capacity::search(&workers, scenario, goal, &mut results, share..1.0)?;
    }

    let mut trust_files = Vec::new();
    if let (Some(capture), Load::Secured(blueprint)) = (capture, &study.loads[0]) {
        let writer = capture
            .into_inner()
            .unwrap_or_else(|poisoned| poisoned.into_inner());
        writer
            .finish()
            .and_then(|output| output.flush())
            .map_err(Error::Capture)?;
        trust_files = blueprint.trust_files.clone();
    }
    Ok(Results {
        format: RESULTS_FORMAT,
        notes: notes::on_scenario(&study, &results[0]),
        results,
        scenario: Scenario {
            threads: None,
            ..scenario.clone()
        },
        trust_files,
    })
}

/// Finds what [`simulate`] would refuse in the settings or the device profile, without running.
pub fn check(scenario: &Scenario) -> Result<(), Error> {
    scenario.validate()?;
    costs(scenario).map(drop)
}

/// Reads the device's profile only once, since it may come from a pipe. Raw frames have no suites.
fn costs(scenario: &Scenario) -> Result<Vec<(Suite, Costs)>, Error> {
    if scenario.raw_frames.is_some() {
        return Ok(Vec::new());
    }
    let name = scenario.device.as_deref().unwrap_or(DEFAULT_DEVICE);
    let device = Device::load(name).map_err(Error::Device)?;
    let of_suite = |suite| Ok((suite, Costs::new(scenario, suite, &device)?));
    scenario
        .parsed_suites()?
        .into_iter()
        .map(of_suite)
        .collect()
}

type Capture<'a> = Mutex<PcapngWriter<&'a mut (dyn Write + Send)>>;

/// What all runs of a simulation share.
struct Study<'a> {
    scenario: &'a Scenario,
    source: Source,
    technology: Box<dyn Technology>,
    limit: FrameLimit,
    loads: Vec<Load>,
    memory: Allowance,
    /// As many as were asked for, and as memory has room for.
    threads: usize,
}

/// What the vehicles send.
enum Load {
    Raw(RawFrames),
    Secured(Box<Blueprint>),
}

impl<'a> Study<'a> {
    fn new(scenario: &'a Scenario, control: &Control<'_>) -> Result<Self, Error> {
        scenario.validate()?;
        let costs = costs(scenario)?;
        let technology = radio::technology(scenario)?;
        let limit = FrameLimit::new(scenario, technology.framing())?;
        let source = Source::load_unless(scenario, control.cancel)?;
        let (start, end) =
            engine::measured_period(scenario, &*source.for_run(scenario, scenario.seed));
        if end <= start {
            let (end_s, start_s) = (time::seconds(end), time::seconds(start));
            let problem = format!(
                "ends at {end_s} s and measuring starts at {start_s} s: use a longer one, or less warm_up"
            );
            return Err(SettingError::new("trace", problem).into());
        }

        let (memory, forecast) = (
            Allowance::of_this_process(),
            Forecast::new(scenario, &source),
        );
        let threads = forecast.threads(scenario.threads, &memory)?;
        if let Some(tell) = control.forecast {
            tell(forecast.seconds(threads));
        }

        let mut loads = Vec::from_iter(scenario.raw_frames.map(Load::Raw));
        for (suite, costs) in costs {
            let blueprint = Blueprint::new(scenario, suite, costs, limit)?;
            loads.push(Load::Secured(Box::new(blueprint)));
        }
        Ok(Self {
            scenario,
            source,
            technology,
            limit,
            loads,
            memory,
            threads,
        })
    }

    fn start_capture<'w>(&self, output: &'w mut (dyn Write + Send)) -> Result<Capture<'w>, Error> {
        match self.loads[..] {
            [Load::Secured(_)] => PcapngWriter::new(output)
                .map(Mutex::new)
                .map_err(Error::Capture),
            [Load::Raw(_)] => {
                Err(SettingError::new("raw_frames", "have no content to capture").into())
            }
            _ => Err(SettingError::new("suites", "must be a single suite for a capture").into()),
        }
    }

    fn run(&self, job: &Job<'_>, run: usize, observer: &mut dyn Observer) -> Result<Tally, Error> {
        let Job {
            load,
            scenario,
            is_main,
        } = *job;
        let seed = scenario.seed.wrapping_add(run as u64);
        let setup = Setup {
            scenario,
            technology: &*self.technology,
            mobility: self.source.for_run(scenario, seed),
            seed,
            best: self.loads[load].best(),
            records_playback: scenario.measure.playback && is_main && run == 0,
        };
        match &self.loads[load] {
            Load::Raw(frames) => {
                let link_header_bytes = self.limit.framing.link_header_bytes;
                engine::run(
                    &setup,
                    &mut RawFleet::new(*frames, link_header_bytes),
                    observer,
                )
            }
            Load::Secured(blueprint) => {
                let mut fleet =
                    SecuredFleet::new(blueprint, scenario, setup.mobility.as_ref(), seed);
                engine::run(&setup, &mut fleet, observer)
            }
        }
    }

    /// One suite's result, from the runs of each variant.
    fn result(&self, load: &Load, variants: &[Scenario], tallies: &[Vec<Tally>]) -> SuiteResult {
        let scenario = self.scenario;
        let main = variants
            .iter()
            .position(|variant| variant == scenario)
            .unwrap_or(0);
        let mut result = SuiteResult {
            suite: load.name(),
            radio: scenario.radio.to_string(),
            radio_validated: scenario.radio.is_validated(),
            best_protection: load.best(),
            frame_limit_bytes: self.limit.secured_bytes,
            ..summary::summarise(scenario, &tallies[main])
        };
        if let Load::Secured(blueprint) = load {
            result.device = Some(blueprint.costs.device.clone());
            result.forgery = (variants.len() > 1).then(|| Forgery {
                forgers: tallies[main][0].forgers,
                policies: variants
                    .iter()
                    .zip(tallies)
                    .map(|(variant, runs)| policy(variant, runs))
                    .collect(),
            });
        }
        result.notes = notes::on_suite(scenario, load, &result);
        result
    }
}

impl Load {
    fn name(&self) -> String {
        match self {
            Self::Raw(frames) => format!("raw:{frames}"),
            Self::Secured(blueprint) => blueprint.suite.to_string(),
        }
    }

    fn best(&self) -> Option<Level> {
        match self {
            Self::Raw(_) => None,
            Self::Secured(blueprint) => Some(blueprint.suite.protection().into()),
        }
    }
}

/// The scenario itself or, with forgers, one under each policy, which includes its own.
fn policy_variants(scenario: &Scenario) -> Vec<Scenario> {
    if !scenario.has_forgers() {
        return vec![scenario.clone()];
    }
    let requiring = |&level: &Level| {
        let mut variant = scenario.clone();
        variant.security.require = level;
        variant
    };
    Level::ALL.iter().map(requiring).collect()
}

fn policy(variant: &Scenario, runs: &[Tally]) -> ForgeryPolicy {
    let all = summary::merged(runs);
    ForgeryPolicy {
        require: variant.security.require,
        minted_heard: all.minted.heard,
        minted_accepted: all.minted.accepted,
        stolen_heard: all.stolen.heard,
        stolen_accepted: all.stolen.accepted,
        accepted_by_legacy: all.minted.accepted_by_legacy + all.stolen.accepted_by_legacy,
        honest_delivery_ratio: summary::ratio(all.close.accepted, all.close.deliveries),
    }
}
