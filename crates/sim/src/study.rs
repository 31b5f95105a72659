//! A whole simulation: every suite, run and policy, spread over the host's cores.

mod capacity;
mod judgement;
mod notes;
mod plan;
mod summary;
mod validity;
mod workers;

use std::io::Write;
use std::sync::Mutex;

use postroad_capture::PcapngWriter;
use postroad_host::memory::Allowance;
use postroad_model::device::Device;
use postroad_station::Suite;

use self::plan::Plan;
use self::workers::{Job, Workers};
use crate::control::Control;
use crate::engine::{self, Observer, Setup};
use crate::error::Error;
use crate::fleet::{Blueprint, Costs, DEFAULT_DEVICE, FrameLimit, RawFleet, run_secured};
use crate::forecast::Forecast;
use crate::ledger::Tally;
use crate::mobility::Source;
use crate::radio::{self, Technology};
use crate::results::{Evidence, Results};
use crate::scenario::{Layout, Protection, RawFrames, Scenario, SettingError, Traffic};
use crate::time::{self, Nanos, SECOND};
use crate::traffic::Demands;

/// The version of the results' JSON.
const RESULTS_FORMAT: u32 = 1;
/// The share of the progress bar that the main runs get when a capacity search follows.
const BEFORE_SEARCH: f64 = 0.1;
/// The seconds by which a run that has not settled is begun earlier, at each further attempt.
const LEAD_INS_S: [u64; 4] = [2, 6, 15, 40];
/// Two rounds of tickets and attestations.
const TICKET_EXCHANGE_TIME: Nanos = 2 * SECOND;
/// A message's delayed key comes with later ones. If all fell silent at the end of the counted time, each
/// vehicle's last message would seem to wait a whole second.
const KEY_FOLLOW_UP: Nanos = SECOND / 2;

/// Runs a scenario under each of its suites.
pub fn simulate(scenario: &Scenario, mut control: Control<'_>) -> Result<Results, Error> {
    scenario.validate()?;
    let scenario = &scenario.for_its_radio()?;
    let study = Study::new(scenario, &control)?;
    let capture = control
        .pcap
        .take()
        .map(|output| study.start_capture(output))
        .transpose()?;
    let workers = Workers::new(&study, &control, capture.as_ref());

    let plan = Plan::new(&study, capture.is_some());
    let share = if scenario.capacity.is_some() {
        BEFORE_SEARCH
    } else {
        1.0
    };
    let tallies = workers.run(&plan.jobs, study.threads, 0.0..share)?;
    let mut results = plan.results(&study, &tallies);
    drop(tallies);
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
        trust_files = blueprint.trust_files();
    }
    let mut settings = scenario.clone();
    settings.threads = None;
    settings.sidelink.keep_probability = Some(scenario.keep_probability());
    Ok(Results {
        format: RESULTS_FORMAT,
        notes: notes::on_scenario(&study, &results),
        results,
        scenario: settings,
        trust_files,
    })
}

/// Finds what [`simulate`] would refuse in the settings or the device profile, without running.
pub fn check(scenario: &Scenario) -> Result<(), Error> {
    scenario.validate()?;
    costs(scenario).map(drop)
}

/// The memory by which [`simulate`] decides whether a scenario fits, on one thread.
pub fn memory_estimate_bytes(scenario: &Scenario) -> Result<u64, Error> {
    scenario.validate()?;
    let scenario = scenario.for_its_radio()?;
    Ok(Forecast::new(&scenario, &Source::load(&scenario)?).bytes())
}

/// Reads the device's profile only once, since it may come from a pipe. Raw frames have no suites.
/// `classical` is added at the end if it is missing, as the baseline.
fn costs(scenario: &Scenario) -> Result<Vec<(Suite, Costs)>, Error> {
    if scenario.raw_frames.is_some() {
        return Ok(Vec::new());
    }
    let name = scenario.device.as_deref().unwrap_or(DEFAULT_DEVICE);
    let device = Device::load(name).map_err(Error::Device)?;
    let of_suite = |suite| Ok((suite, Costs::new(scenario, suite, &device)?));
    let mut suites = scenario.parsed_suites()?;
    if !suites.contains(&Suite::CLASSICAL) {
        suites.push(Suite::CLASSICAL);
    }
    suites.into_iter().map(of_suite).collect()
}

/// The least warm-up of a run that finds its own. On a real road, neighbours learn each other's tickets
/// while still far apart. At the start of a run all are strangers, which would count against a suite
/// whose evidence takes time to arrive.
pub(crate) fn least_warm_up(scenario: &Scenario, best: Option<Protection>) -> Nanos {
    let is_quick = best <= Some(Protection::Classical) && scenario.traffic == Traffic::Periodic;
    // The bench is there to show first contact.
    match is_quick || scenario.road.layout == Layout::Bench {
        true => 0,
        false => TICKET_EXCHANGE_TIME.min(time::from_seconds(scenario.duration)),
    }
}

type Capture<'a> = Mutex<PcapngWriter<&'a mut (dyn Write + Send)>>;

/// What all runs of a simulation share.
struct Study<'a> {
    scenario: &'a Scenario,
    source: Source,
    technology: Box<dyn Technology>,
    limit: FrameLimit,
    loads: Vec<Load>,
    /// How many of the first loads were asked for.
    reported: usize,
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
        let costs = costs(scenario)?;
        let technology = radio::technology(scenario)?;
        let source = Source::load_unless(scenario, control.cancel)?;
        let demands = Demands::new(scenario, source.sample.as_ref());
        let limit = FrameLimit::new(scenario, technology.framing(), &demands)?;
        let (start, end) =
            engine::measured_period(scenario, &*source.for_run(scenario, scenario.seed));
        if let (0, Some(start_s)) = (end, scenario.road.trace_start_s) {
            let problem = format!("is {start_s}, but the trace has ended by then");
            return Err(SettingError::new("road.trace_start_s", problem).into());
        }
        if end <= start {
            let end_s = time::seconds(end);
            let start_s = time::seconds(start);
            let problem = format!(
                "ends at {end_s} s and measuring starts at {start_s} s: use a longer one, or less warm_up"
            );
            return Err(SettingError::new("trace", problem).into());
        }

        let memory = Allowance::of_this_process();
        let forecast = Forecast::new(scenario, &source);
        let threads = forecast.threads(scenario.threads, &memory)?;
        if let Some(tell) = control.forecast {
            tell(forecast.seconds(threads));
        }

        let mut loads = Vec::from_iter(scenario.raw_frames.map(Load::Raw));
        let latest_message = LEAD_INS_S[LEAD_INS_S.len() - 1] * SECOND + end + KEY_FOLLOW_UP;
        for (suite, costs) in costs {
            let blueprint =
                Blueprint::new(scenario, suite, costs, limit, &demands, latest_message)?;
            loads.push(Load::Secured(Box::new(blueprint)));
        }
        Ok(Self {
            scenario,
            source,
            technology,
            limit,
            loads,
            reported: match scenario.raw_frames {
                Some(_) => 1,
                None => scenario.parsed_suites()?.len(),
            },
            memory,
            threads,
        })
    }

    fn start_capture<'w>(&self, output: &'w mut (dyn Write + Send)) -> Result<Capture<'w>, Error> {
        match self.loads[..self.reported] {
            [Load::Secured(_)] => PcapngWriter::new(output)
                .map(Mutex::new)
                .map_err(Error::Capture),
            [Load::Raw(_)] => {
                Err(SettingError::new("raw_frames", "have no content to capture").into())
            }
            _ => Err(SettingError::new("suites", "must be a single suite for a capture").into()),
        }
    }

    /// One run of a job. If it may, it is begun earlier and earlier until it has settled by the time that
    /// counting begins, which is always the same moment on the road.
    fn run(&self, job: &Job, run: usize, observer: &mut dyn Observer) -> Result<Tally, Error> {
        if !job.may_lead_in || job.scenario.trace.is_some() {
            return self.attempt(job, run, 0, false, observer);
        }
        let [earlier @ .., longest] = LEAD_INS_S.map(|seconds| seconds * SECOND);
        let reserving = engine::reservation_time(&job.scenario, &*self.technology);
        let asked = time::from_seconds(job.scenario.warm_up_s());
        let needed = reserving.max(least_warm_up(&job.scenario, self.loads[job.load].best()));
        let least = needed.saturating_sub(asked).next_multiple_of(SECOND);
        let later = earlier.into_iter().filter(|&lead_in| lead_in > least);
        for lead_in in [least].into_iter().chain(later) {
            if lead_in < longest {
                let tally = self.attempt(job, run, lead_in, true, observer)?;
                if tally.is_settled {
                    return Ok(tally);
                }
            }
        }
        self.attempt(job, run, longest, false, observer)
    }

    fn attempt(
        &self,
        job: &Job,
        run: usize,
        lead_in: Nanos,
        stops_unless_settled: bool,
        observer: &mut dyn Observer,
    ) -> Result<Tally, Error> {
        let load = job.load;
        let lead_in_s = time::seconds(lead_in);
        let seed = job.scenario.seed.wrapping_add(run as u64);
        let mobility = self.source.with_lead_in(&job.scenario, seed, lead_in_s);
        // What the scenario times from its start keeps its place on the road.
        let mut scenario = job.scenario.clone();
        scenario.warm_up = Some(scenario.warm_up_s() + lead_in_s);
        scenario.forgers.break_after_s += lead_in_s;
        if let Some(from_s) = &mut scenario.security.required_from_s {
            *from_s += lead_in_s;
        }
        let scenario = &scenario;
        let setup = Setup {
            scenario,
            technology: &*self.technology,
            mobility,
            sample: self.source.sample.as_ref(),
            seed,
            best: self.loads[load].best(),
            records_playback: scenario.measure.playback && job.is_main && run == 0,
            lead_in,
            // A capture ends with the frames that are counted, and with their keys.
            follow_up: match self.loads[load].evidence() {
                Some(Evidence::DelayedKey) if !job.is_captured => KEY_FOLLOW_UP,
                _ => 0,
            },
            stops_unless_settled,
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
            Load::Secured(blueprint) => run_secured(blueprint, &setup, observer),
        }
    }
}

impl Load {
    fn name(&self) -> String {
        match self {
            Self::Raw(frames) => format!("raw:{frames}"),
            Self::Secured(blueprint) => blueprint.suite.to_string(),
        }
    }

    fn evidence(&self) -> Option<Evidence> {
        match self {
            Self::Raw(_) => None,
            Self::Secured(blueprint) => Evidence::of(blueprint.suite),
        }
    }

    fn best(&self) -> Option<Protection> {
        match self {
            Self::Raw(_) => None,
            Self::Secured(blueprint) => Some(blueprint.suite.protection()),
        }
    }
}
