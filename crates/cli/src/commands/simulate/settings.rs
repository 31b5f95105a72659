//! The flags that change a scenario. Each stands for one key of a scenario file.

use std::path::PathBuf;

use postroad_sim::Scenario;
use postroad_sim::scenario::{
    Protection, Radio, RawFrames, Schedule, SettingError, Split, Switch, TraceUnits, Traffic,
};
use postroad_sim::scenario_file::{ScenarioFile, parse_value, with_setting};
use postroad_station::Suite;

use crate::outcome::Error;

#[derive(Debug, clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Settings {
    /// The road and its traffic: highway, junction, platoon, city, line, nr-reference, bench, mixed-fleet, forgers, or a TOML file
    #[arg(long, value_name = "NAME|FILE", default_value = "highway")]
    scenario: PathBuf,
    /// A suite to simulate: classical, or MODE:ALGORITHM with any options, such as hybrid:falcon-512 or tesla:falcon-512+batch; may be repeated [default: the scenario's]
    #[arg(long, value_delimiter = ',')]
    suite: Vec<Suite>,
    /// Any setting of a scenario file, such as road.speed_kmh=60 or rate_hz=5; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// Take movement from a SUMO FCD export (gzip too), or a table of positions such as V2Verifier's, or a folder of tables
    #[arg(long, value_name = "FILE|DIR", help_heading = "Traffic")]
    trace: Option<PathBuf>,
    /// Which columns of a table to take, by name or number, as in x=east,y=north,time=clock:ms,id=car; also lat, lon and frame [default: by the header's names]
    #[arg(long, value_name = "ROLE=COLUMN,...", help_heading = "Traffic")]
    trace_columns: Option<String>,
    /// What the trace's coordinates are: auto, metres or degrees [default: auto]
    #[arg(long, value_name = "UNITS", help_heading = "Traffic")]
    trace_units: Option<TraceUnits>,
    /// The time between the lines of a table that has no times [default: 0.1]
    #[arg(long, value_name = "SECONDS", help_heading = "Traffic")]
    trace_step: Option<f64>,
    /// Where in the trace to begin, on its own clock [default: at its first vehicle]
    #[arg(long, value_name = "SECONDS", help_heading = "Traffic")]
    trace_start: Option<f64>,
    /// SUMO polygons (gzip too): the buildings that stand between vehicles
    #[arg(long, value_name = "FILE", help_heading = "Traffic")]
    buildings: Option<PathBuf>,
    /// The trace's SUMO network, whose streets the road view draws
    #[arg(long, value_name = "FILE", help_heading = "Traffic")]
    net: Option<PathBuf>,
    /// How many vehicles [default: 50, or all of a trace]
    #[arg(long, value_name = "N", help_heading = "Traffic")]
    vehicles: Option<usize>,
    /// Simulated time [default: 10]
    #[arg(long, value_name = "SECONDS", help_heading = "Traffic")]
    duration: Option<f64>,
    /// Simulated time before anything is counted [default: until the channel has settled and tickets are known; 0 on a trace or with --pcap]
    #[arg(long, value_name = "SECONDS", help_heading = "Traffic")]
    warm_up: Option<f64>,
    /// The length of a built-in road [default: 2000]
    #[arg(long, value_name = "METRES", help_heading = "Traffic")]
    length: Option<f64>,

    /// What vehicles send: at a fixed rate, European CAMs, US BSMs, or as in a capture [default: periodic]
    #[arg(long, value_name = "periodic|cam|bsm|FILE", help_heading = "Messages")]
    traffic: Option<Traffic>,
    /// The size of each periodic message's or BSM's body [default: 100]
    #[arg(long, value_name = "BYTES", help_heading = "Messages")]
    payload: Option<usize>,
    /// Stations beside the road that send signal phases [default: 0]
    #[arg(long, value_name = "N", help_heading = "Messages")]
    roadside_units: Option<usize>,
    /// Hazards that each vehicle reports in an hour, each with a series of DENMs [default: 0]
    #[arg(long, value_name = "PER_HOUR", help_heading = "Messages")]
    denm_rate: Option<f64>,
    /// The share of vehicles that also send collective perception messages, from 0 to 1
    #[arg(long, value_name = "P", help_heading = "Messages")]
    perception_share: Option<f64>,
    /// A message that is accepted later than this is not in time [default: 100]
    #[arg(long, value_name = "MS", help_heading = "Messages")]
    latency_budget: Option<f64>,

    /// The radio: its-g5, dsrc, 802.11bd, lte-v2x or nr-v2x [default: its-g5]
    #[arg(long, help_heading = "Radio")]
    radio: Option<Radio>,
    /// The most bytes of secured message and trailer in a frame [default: the radio's]
    #[arg(long, value_name = "BYTES", help_heading = "Radio")]
    mtu: Option<usize>,
    /// Whether senders keep to their share of the channel [default: on]
    #[arg(long, value_name = "on|off", help_heading = "Radio")]
    congestion_control: Option<Switch>,
    /// An independent loss per frame and receiver, from 0 to 1
    #[arg(long, value_name = "P", help_heading = "Radio")]
    loss: Option<f64>,
    /// Send unsigned frames in place of messages, such as 2x1400, to check a radio model
    #[arg(
        long,
        value_name = "COUNTxBYTES",
        conflicts_with = "suite",
        help_heading = "Radio"
    )]
    raw_frames: Option<RawFrames>,

    /// How large objects are cut into frames: plain, structured or coded [default: coded]
    #[arg(long, help_heading = "Protocol")]
    split: Option<Split>,
    /// When attestations are sent: continuous, periodic or adaptive [default: periodic]
    #[arg(long, help_heading = "Protocol")]
    schedule: Option<Schedule>,
    /// Extra coded pieces of each per-message signature, as a share of those needed [default: 0]
    #[arg(long, value_name = "SHARE", help_heading = "Protocol")]
    redundancy: Option<f64>,
    /// Put the whole message in every frame, as Kim and Seo do
    #[arg(long, help_heading = "Protocol")]
    repeat_message: bool,
    /// The least protection that receivers accept: classical, pq-certificate or pq-message; verdicts always assume the suite's own
    #[arg(long, value_name = "LEVEL", help_heading = "Protocol")]
    require: Option<Protection>,
    /// The time between a vehicle's pseudonym changes [default: never]
    #[arg(long, value_name = "SECONDS", help_heading = "Protocol")]
    pseudonym_change: Option<f64>,
    /// Under tesla: how far receivers assume that their clocks may be behind any sender's [default: 5]
    #[arg(long, value_name = "MS", help_heading = "Protocol")]
    clock_bound: Option<f64>,

    /// The share of vehicles that are classical and know nothing of trailers, from 0 to 1
    #[arg(long, value_name = "P", help_heading = "Fleet")]
    legacy_share: Option<f64>,
    /// The share of upgraded vehicles that lack the batch list of +batch, from 0 to 1 [default: 0]
    #[arg(long, value_name = "P", help_heading = "Fleet")]
    stale_share: Option<f64>,
    /// How far upgraded receivers' clocks really are behind the senders'; below 0, ahead [default: 0]
    #[arg(long, value_name = "MS", help_heading = "Fleet")]
    clock_lag: Option<f64>,
    /// The share of vehicles that can break ECDSA keys, from 0 to 1
    #[arg(long, value_name = "P", help_heading = "Fleet")]
    forger_share: Option<f64>,
    /// The vehicles' processor: a built-in profile, or one from `bench algorithms` [default: epyc-zen3]
    #[arg(long, value_name = "NAME|FILE", help_heading = "Fleet")]
    device: Option<String>,
    /// Each vehicle's cores for signing, verifying and hashing [default: 2]
    #[arg(long, value_name = "N", help_heading = "Fleet")]
    cores: Option<usize>,

    /// Also search for the most vehicles with which each suite meets the goal
    #[arg(long, help_heading = "Capacity search")]
    capacity: bool,
    /// The least share of nearby messages delivered with the suite's protection [default: 0.8]
    #[arg(long, value_name = "P", help_heading = "Capacity search")]
    min_delivery: Option<f64>,
    /// The greatest 95th percentile of latency to that protection [default: 100]
    #[arg(long, value_name = "MS", help_heading = "Capacity search")]
    max_latency: Option<f64>,
    /// The greatest channel busy ratio [default: 0.68]
    #[arg(long, value_name = "P", help_heading = "Capacity search")]
    max_busy: Option<f64>,
    /// Where the search stops [default: 1000]
    #[arg(long, value_name = "N", help_heading = "Capacity search")]
    max_vehicles: Option<usize>,

    /// The same seed gives the same results [default: 1]
    #[arg(long, value_name = "N", help_heading = "Runs")]
    seed: Option<u64>,
    /// Repetitions with successive seeds; two or more give confidence intervals [default: 1]
    #[arg(long, value_name = "N", help_heading = "Runs")]
    runs: Option<usize>,
    /// Worker threads, on which no result depends; fewer are used if memory is short [default: one per core]
    #[arg(long, value_name = "N", help_heading = "Runs")]
    threads: Option<usize>,
}

/// The scenario that file and flags make together, and where each setting came from.
pub struct Chosen {
    pub scenario: Scenario,
    file: ScenarioFile,
    /// Keys, and the flags that set them.
    flags: Vec<(String, String)>,
}

impl Settings {
    /// The scenario file, then `--set`, then the other flags; checked.
    pub fn choose(&self) -> Result<Chosen, Error> {
        let file = ScenarioFile::load(&self.scenario)?;
        let mut chosen = Chosen {
            scenario: file.scenario.clone(),
            file,
            flags: Vec::new(),
        };
        for setting in &self.set {
            let Some((key, value)) = setting.split_once('=') else {
                return Err(Error::new(format_args!(
                    "--set {setting}: write KEY=VALUE, such as road.speed_kmh=60"
                )));
            };
            let key = key.trim().replace('-', "_");
            chosen.scenario = with_setting(&chosen.scenario, &key, parse_value(value))
                .map_err(|problem| Error::new(format_args!("--set {problem}")))?;
            chosen.flags.push((key.clone(), format!("--set {key}")));
        }
        // The file's settings for the chosen radio come before the other flags.
        chosen.scenario.radio = self.radio.unwrap_or(chosen.scenario.radio);
        chosen.scenario = chosen
            .scenario
            .for_its_radio()
            .map_err(|error| chosen.blame(&error))?;
        self.apply_flags(&mut chosen);
        chosen
            .scenario
            .validate()
            .map_err(|error| chosen.blame(&error))?;
        Ok(chosen)
    }

    fn apply_flags(
        &self,
        Chosen {
            scenario,
            flags,
            file,
        }: &mut Chosen,
    ) {
        macro_rules! apply {
            ($prefix:literal, $target:ident; $($flag:ident => $first:ident $(.$rest:ident)*,)+) => {$(
                if let Some(value) = self.$flag.clone() {
                    $target.$first$(.$rest)* = value.into();
                    let key = concat!($prefix, stringify!($first) $(, ".", stringify!($rest))*);
                    flags.push((key.to_owned(), format!("--{}", stringify!($flag).replace('_', "-"))));
                }
            )+};
        }
        apply! { "", scenario;
            trace => trace,
            trace_columns => road.trace_columns,
            trace_units => road.trace_units,
            trace_step => road.trace_step_s,
            trace_start => road.trace_start_s,
            buildings => buildings,
            net => net,
            traffic => traffic,
            roadside_units => messages.roadside_units,
            denm_rate => messages.denm_events_per_hour,
            perception_share => messages.perception_share,
            latency_budget => measure.latency_budget_ms,
            vehicles => vehicles,
            duration => duration,
            warm_up => warm_up,
            length => road.length_m,
            payload => payload,
            radio => radio,
            mtu => mtu,
            congestion_control => congestion_control,
            loss => loss,
            raw_frames => raw_frames,
            split => split,
            schedule => schedule,
            redundancy => security.redundancy,
            require => security.require,
            pseudonym_change => security.pseudonym_change_s,
            clock_bound => security.clock_bound_ms,
            clock_lag => security.clock_lag_ms,
            legacy_share => legacy_share,
            stale_share => stale_share,
            forger_share => forgers.share,
            device => device,
            cores => processing.cores,
            seed => seed,
            runs => runs,
            threads => threads,
        }

        scenario.security.repeat_message |= self.repeat_message;
        if !self.suite.is_empty() {
            scenario.suites = self.suite.iter().map(Suite::to_string).collect();
            scenario.raw_frames = None;
            flags.push(("suites".into(), "--suite".into()));
        }
        let has_goal = self
            .min_delivery
            .or(self.max_latency)
            .or(self.max_busy)
            .is_some()
            || self.max_vehicles.is_some();
        if self.capacity || has_goal {
            flags.push(("capacity".into(), "--capacity".into()));
            let goal = scenario.capacity.get_or_insert_default();
            apply! { "capacity.", goal;
                min_delivery => min_delivery,
                max_latency => max_latency_ms,
                max_busy => max_busy_ratio,
                max_vehicles => max_vehicles,
            }
        }
        if let Some(name) = self.trace.as_ref().and_then(|trace| trace.file_name())
            && name != "-"
            && !file.states("name")
        {
            scenario.name = name.to_string_lossy().into_owned();
        }
    }
}

impl Chosen {
    /// The error, with the flag, or the file and line, that gave an impossible setting.
    pub fn explain(&self, error: postroad_sim::Error) -> Error {
        match error {
            postroad_sim::Error::Cancelled => Error::Interrupted,
            postroad_sim::Error::Setting(error) => self.blame(&error),
            postroad_sim::Error::Device(error) if error.line.is_none() => {
                self.blame(&SettingError {
                    key: "device",
                    problem: error.to_string(),
                })
            }
            other => other.into(),
        }
    }

    fn blame(&self, error: &SettingError) -> Error {
        match self.flags.iter().rfind(|(key, _)| key == error.key) {
            Some((_, flag)) => Error::new(format_args!("{flag} {}", error.problem)),
            None if self.file.states(error.key) => self.file.locate(error).into(),
            None => Error::new(error),
        }
    }
}
