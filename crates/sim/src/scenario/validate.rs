//! Refuses impossible settings, by name, before anything runs.

use std::fmt::Display;
use std::ops::RangeInclusive;

use postroad_station::Suite;

use super::{Layout, Scenario, Traffic};

const MAX_VEHICLES: usize = 100_000;
/// Pairs of vehicles within range of each other. More would take tens of gigabytes.
const MAX_PAIRS: f64 = 2e7;
/// A sweep repeats these in each of its runs.
const LONGEST_NAME: usize = 255;
const LONGEST_PATH_BYTES: usize = 4096;
const MOST_SUITES: usize = 64;
const MOST_CLOCK_LAGS: usize = 32;
const CLOCK_LAG_MS: RangeInclusive<f64> = -60_000.0..=60_000.0;
const MOST_BLOCKS: usize = 200;
const BODY_BYTES: RangeInclusive<usize> = 0..=60_000;
const RATE_HZ: RangeInclusive<f64> = 0.1..=100.0;
const DAY_S: f64 = 86_400.0;
const POWER_DBM: RangeInclusive<f64> = -150.0..=60.0;
const SHARE: RangeInclusive<f64> = 0.0..=1.0;
const DISTANCE_M: RangeInclusive<f64> = 1.0..=10_000.0;

/// A setting that cannot be simulated.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{key} {problem}")]
pub struct SettingError {
    /// As a scenario file has it, such as `road.length_m`.
    pub key: &'static str,
    /// Continues a sentence that starts with the key.
    pub problem: String,
}

impl SettingError {
    pub(crate) fn new(key: &'static str, problem: impl Into<String>) -> Self {
        Self {
            key,
            problem: problem.into(),
        }
    }
}

/// Checks `scenario.field` against a range, and names the field if it is outside.
macro_rules! ranges {
    ($scenario:expr; $($first:ident $(.$rest:ident)*: $range:expr,)+) => {
        $(within(
            concat!(stringify!($first) $(, ".", stringify!($rest))*),
            $scenario.$first$(.$rest)*,
            $range,
        )?;)+
    };
}

impl Scenario {
    /// Checks every setting. Simulating does this too.
    pub fn validate(&self) -> Result<(), SettingError> {
        self.validate_ranges()?;
        if !self.for_radio.is_empty() {
            self.validate_for_radio()?;
            return self.for_its_radio()?.validate();
        }
        self.validate_combinations()?;
        self.validate_crowding()?;
        self.parsed_suites()?;
        let framing = crate::radio::technology(self)?.framing();
        let demands = crate::traffic::Demands::new(self, None);
        crate::fleet::FrameLimit::new(self, framing, &demands).map(drop)
    }

    /// The checks that do not depend on the layout's defaults.
    pub(crate) fn validate_ranges(&self) -> Result<(), SettingError> {
        if self.format != Self::FORMAT {
            let problem = format!(
                "is {}, but this version of Postroad reads format {}",
                self.format,
                Self::FORMAT
            );
            return Err(SettingError::new("format", problem));
        }
        self.validate_names()?;
        self.validate_traffic()?;
        self.validate_messages()?;
        self.validate_radio()?;
        self.validate_fleet()?;
        self.validate_measures()
    }

    /// In the order given, each once.
    pub(crate) fn parsed_suites(&self) -> Result<Vec<Suite>, SettingError> {
        let mut suites = Vec::new();
        for name in &self.suites {
            let suite = name.parse().map_err(|error| {
                SettingError::new("suites", format!("has a wrong name: {error}"))
            })?;
            if !suites.contains(&suite) {
                suites.push(suite);
            }
        }
        Ok(suites)
    }

    fn validate_names(&self) -> Result<(), SettingError> {
        let refuse = |key, problem: String| Err(SettingError::new(key, problem));
        if self.name.chars().count() > LONGEST_NAME {
            return refuse("name", format!("is longer than {LONGEST_NAME} characters"));
        }
        if self.suites.len() > MOST_SUITES {
            return refuse("suites", format!("has more than {MOST_SUITES} entries"));
        }
        let too_long = format!("is longer than {LONGEST_PATH_BYTES} bytes");
        for (key, path) in self.clone().files_mut() {
            let Some(path) = path.to_str() else {
                let problem = "is not a UTF-8 path, so the results could not name it: rename it";
                return refuse(key, problem.into());
            };
            if path.len() > LONGEST_PATH_BYTES {
                return refuse(key, too_long);
            }
        }
        if self.device.as_ref().map_or(0, String::len) > LONGEST_PATH_BYTES {
            return refuse("device", too_long);
        }
        Ok(())
    }

    fn validate_traffic(&self) -> Result<(), SettingError> {
        ranges! { self;
            vehicles: 1..=MAX_VEHICLES,
            duration: 0.1..=DAY_S,
            warm_up: 0.0..=DAY_S,
            rate_hz: RATE_HZ,
            payload: BODY_BYTES,
            mtu: 100..=65_000,
            runs: 1..=10_000,
            threads: 1..=1024,
            road.length_m: 1.0..=10_000_000.0,
            road.lanes: 1..=16,
            road.lane_width_m: 1.0..=20.0,
            road.speed_kmh: 0.0..=500.0,
            road.speed_spread_kmh: 0.0..=250.0,
            road.gap_m: 1.0..=1000.0,
            road.platoon_size: 1..=1000,
            road.arrival_interval_s: 0.0..=DAY_S,
            road.trace_step_s: 0.001..=3600.0,
            road.trace_start_s: 0.0..=1e12,
            road.block_m: 20.0..=10_000.0,
        }
        match self.raw_frames {
            Some(raw) if !(1..=64).contains(&raw.count) || !(1..=65_000).contains(&raw.bytes) => {
                let problem = format!("is {raw}: use 1 to 64 frames of 1 to 65000 bytes");
                Err(SettingError::new("raw_frames", problem))
            }
            None if self.suites.is_empty() => Err(SettingError::new(
                "suites",
                "is empty: name at least one, such as \"classical\"",
            )),
            _ => Ok(()),
        }
    }

    fn validate_messages(&self) -> Result<(), SettingError> {
        ranges! { self;
            messages.cam_bytes: 0..=10_000,
            messages.cam_path_points: 0..=40,
            messages.bsm_ticket_bytes: 50..=1000,
            messages.roadside_units: 0..=1000,
            messages.roadside_bytes: BODY_BYTES,
            messages.roadside_rate_hz: RATE_HZ,
            messages.denm_events_per_hour: 0.0..=3600.0,
            messages.denm_bytes: BODY_BYTES,
            messages.denm_rate_hz: RATE_HZ,
            messages.denm_duration_s: 0.0..=600.0,
            messages.perception_share: SHARE,
            messages.perception_bytes: BODY_BYTES,
            messages.perception_rate_hz: RATE_HZ,
        }
        Ok(())
    }

    /// Settings that would otherwise be ignored in silence.
    fn validate_combinations(&self) -> Result<(), SettingError> {
        let refuse = |key, problem: &str| Err(SettingError::new(key, problem));
        let road = &self.road;
        let is_city = road.layout == Layout::City && self.trace.is_none();
        if self.raw_frames.is_some() && self.traffic != Traffic::Periodic {
            return refuse("traffic", "must be periodic, since raw frames are sent");
        }
        if self.trace.is_none() && road.trace_start_s.is_some() {
            return refuse("road.trace_start_s", "needs a trace");
        }
        if self.trace.is_none() && self.net.is_some() {
            return refuse("net", "needs a trace, since a built-in road has its own");
        }
        if is_city && road.blocks() > MOST_BLOCKS {
            let problem = format!("gives the city more than {MOST_BLOCKS} blocks a side");
            return refuse("road.length_m", &problem);
        }
        Ok(())
    }

    fn validate_radio(&self) -> Result<(), SettingError> {
        ranges! { self;
            loss: SHARE,
            channel.tx_power_dbm: -30.0..=50.0,
            channel.noise_dbm: POWER_DBM,
            channel.ignore_below_dbm: POWER_DBM,
            channel.reference_loss_db: 0.0..=150.0,
            channel.exponent: 1.0..=8.0,
            channel.antenna_height_m: 0.1..=50.0,
            channel.nakagami_m: 0.5..=100.0,
            channel.shadowing_db: 0.0..=20.0,
            channel.obstruction_db: 0.0..=200.0,
            channel.antenna_gain_db: -20.0..=20.0,
            channel.lasting_shadowing_db: 0.0..=20.0,
            channel.decorrelation_m: 0.1..=10_000.0,
            channel.wall_db: 0.0..=200.0,
            channel.inside_db_per_m: 0.0..=20.0,
            wifi.bd_mcs: 0..=8,
            wifi.lock_dbm: POWER_DBM,
            wifi.lock_sinr_db: -20.0..=60.0,
            wifi.busy_dbm: POWER_DBM,
            wifi.queue_lifetime_ms: 1.0..=1000.0,
            etsi.max_frame_ms: 0.1..=1000.0,
            etsi.min_gap_ms: 0.0..=1000.0,
            etsi.max_duty: 0.0001..=1.0,
            etsi.min_duty: 0.0001..=self.etsi.max_duty,
            etsi.target_busy_ratio: SHARE,
            etsi.alpha: SHARE,
            etsi.beta: SHARE,
            etsi.max_step_up: SHARE,
            etsi.max_step_down: SHARE,
            sidelink.keep_probability: 0.0..=0.8,
            sidelink.sensing_threshold_dbm: POWER_DBM,
            sidelink.candidate_share: 0.01..=1.0,
            sidelink.retransmissions: 0..=1,
            sidelink.sinr_threshold_db: -20.0..=60.0,
            sidelink.control_sinr_threshold_db: -20.0..=60.0,
            sidelink.rsrp_threshold_dbm: POWER_DBM,
        }
        self.sidelink
            .occupancy_limits
            .iter()
            .try_for_each(|&limit| within("sidelink.occupancy_limits", limit, SHARE))
    }

    fn validate_fleet(&self) -> Result<(), SettingError> {
        ranges! { self;
            legacy_share: SHARE,
            stale_share: SHARE,
            forgers.share: SHARE,
            forgers.break_after_s: 0.0..=DAY_S,
            security.certificate_interval_s: 0.0..=3600.0,
            security.answer_interval_s: 0.0..=3600.0,
            security.redundancy: 0.0..=2.5,
            security.required_from_s: 0.0..=DAY_S,
            security.pseudonym_change_s: 0.5..=DAY_S,
            security.clock_bound_ms: 0.0..=1275.0,
            security.clock_lag_ms: CLOCK_LAG_MS,
            security.key_margin_ms: 5.0..=1275.0,
            processing.cores: 1..=256,
            processing.queue: 0..=100_000,
            processing.hash_block_us: 0.0..=1000.0,
        }
        let lags = self.forgers.clock_lags_ms.as_deref().unwrap_or_default();
        if lags.len() > MOST_CLOCK_LAGS {
            let problem = format!("has more than {MOST_CLOCK_LAGS} entries");
            return Err(SettingError::new("forgers.clock_lags_ms", problem));
        }
        for &lag in lags {
            within("forgers.clock_lags_ms", lag, CLOCK_LAG_MS)?;
        }
        if self.legacy_share + self.forgers.share > 1.0 + 1e-9 {
            let problem = "and legacy_share add up to more than 1: lower one of them";
            return Err(SettingError::new("forgers.share", problem));
        }
        Ok(())
    }

    fn validate_crowding(&self) -> Result<(), SettingError> {
        let vehicles = self.vehicle_count() as f64;
        let share_in_range = (2.0 * self.measure.range_m / self.road.length_m).min(1.0);
        if self.trace.is_none() && vehicles * vehicles * share_in_range > MAX_PAIRS {
            let problem = format!(
                "is {vehicles}, too many to simulate on {} m of road: lower it, or raise road.length_m",
                self.road.length_m
            );
            return Err(SettingError::new("vehicles", problem));
        }
        Ok(())
    }

    fn validate_measures(&self) -> Result<(), SettingError> {
        ranges! { self;
            measure.range_m: DISTANCE_M,
            measure.bin_m: self.measure.range_m / 1000.0..=self.measure.range_m,
            measure.delivery_range_m: 1.0..=self.measure.range_m,
            measure.near_m: DISTANCE_M,
            measure.latency_budget_ms: 0.1..=2000.0,
        }
        if let Some([from, to]) = self.measure.zone
            && !(0.0 <= from && from < to && to <= 1.0)
        {
            let problem = "must be two rising shares of the road's length, such as [0.25, 0.75]";
            return Err(SettingError::new("measure.zone", problem));
        }
        let Some(goal) = &self.capacity else {
            return Ok(());
        };
        if self.trace.is_some() {
            let problem = "needs a built-in layout, since a trace fixes the vehicles";
            return Err(SettingError::new("capacity", problem));
        }
        within("capacity.min_delivery", goal.min_delivery, SHARE)?;
        within("capacity.max_latency_ms", goal.max_latency_ms, 0.0..=1e6)?;
        within("capacity.max_busy_ratio", goal.max_busy_ratio, SHARE)?;
        within("capacity.max_vehicles", goal.max_vehicles, 2..=MAX_VEHICLES)
    }
}

fn within<T: PartialOrd + Display>(
    key: &'static str,
    value: impl Into<Option<T>>,
    range: RangeInclusive<T>,
) -> Result<(), SettingError> {
    match value.into() {
        Some(value) if !range.contains(&value) => {
            let (least, most) = range.into_inner();
            let problem = format!("is {value}, but must be from {least} to {most}");
            Err(SettingError::new(key, problem))
        }
        _ => Ok(()),
    }
}
