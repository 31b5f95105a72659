//! The user's constraints and every assumption: the content of a plan's TOML file.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use postroad_files::{FileError, parse_versioned_toml, read_document};
use postroad_model::device::Device;
use postroad_pki::settings::{Lifetime, SettingError, Spelt};
use postroad_sim::scenario::{Radio, Schedule, by_name};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
/// A cut-over is a date in an attestation, and those end in 2140.
const YEARS: RangeInclusive<f64> = 2004.0..=2090.0;
const MOST_QUANTUM_YEARS: usize = 12;
/// The simulator refuses a longer one.
pub(crate) const LONGEST_LATENCY_BUDGET_MS: f64 = 2000.0;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    format: u32,
    /// These three come from the captures by default, or else are the region's usual ones.
    pub region: Option<Region>,
    pub radio: Option<Radio>,
    pub ticket_lifetime: Option<Spelt<Lifetime>>,
    /// A built-in profile's name, or a profile's file.
    pub device: String,
    #[serde(with = "by_name")]
    pub schedule: Schedule,
    pub seed: u64,
    pub constraints: Constraints,
    pub fleet: Fleet,
    pub roads: Roads,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Region {
    Eu,
    Us,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Constraints {
    /// Only signature algorithms that NIST has standardised.
    pub approved_only: bool,
    /// From making a message until a receiver has it with its protection.
    pub latency_budget_ms: f64,
    pub post_quantum_signing: bool,
    pub trusted_clocks: bool,
    pub online: bool,
    /// How long an attacker needs to break one ECDSA key.
    pub break_time: Spelt<Lifetime>,
}

/// What the timeline assumes.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Fleet {
    /// From its first day every new vehicle is upgraded, and updates in the field begin.
    pub start_year: u32,
    /// When the first vehicle with V2X was sold.
    pub first_sales_year: u32,
    /// Vehicles sold in the start year.
    pub sales: f64,
    /// From each year to the next, before the start year and after it.
    pub sales_growth: f64,
    pub vehicle_lifetime_years: u32,
    /// Of the vehicles sold before the start year.
    pub updatable_share: f64,
    /// Those updates are spread evenly over this time.
    pub update_years: u32,
    /// The share of the fleet that a cut-over may shut out.
    pub tolerated_loss: f64,
    /// From when ECDSA might be broken. Each is a case to look at, and none a forecast.
    pub quantum_years: Vec<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Roads {
    /// Each vehicle sends about this many messages while a run is counted.
    pub messages: u32,
    pub light: Road,
    pub usual: Road,
    pub jammed: Road,
}

/// A motorway with three lanes each way, on which every vehicle is upgraded.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Road {
    pub vehicles: usize,
    pub length_m: f64,
    pub speed_kmh: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            format: FORMAT,
            region: None,
            radio: None,
            ticket_lifetime: None,
            device: "rpi4".into(),
            schedule: Schedule::Adaptive,
            seed: 1,
            constraints: Constraints::default(),
            fleet: Fleet::default(),
            roads: Roads::default(),
        }
    }
}

impl Default for Constraints {
    fn default() -> Self {
        Self {
            approved_only: false,
            latency_budget_ms: 100.0,
            post_quantum_signing: true,
            trusted_clocks: true,
            online: true,
            break_time: "1h".parse().expect("this is a length of time"),
        }
    }
}

impl Default for Fleet {
    fn default() -> Self {
        Self {
            start_year: 2028,
            first_sales_year: 2020,
            sales: 1e6,
            sales_growth: 0.0,
            vehicle_lifetime_years: 15,
            updatable_share: 0.6,
            update_years: 3,
            tolerated_loss: 0.1,
            quantum_years: vec![2030, 2035, 2040],
        }
    }
}

impl Default for Roads {
    fn default() -> Self {
        let road = |vehicles, length_m, speed_kmh| Road {
            vehicles,
            length_m,
            speed_kmh,
        };
        Self {
            messages: 30,
            light: road(20, 1000.0, 120.0),
            usual: road(50, 1000.0, 100.0),
            jammed: road(120, 400.0, 15.0),
        }
    }
}

impl Settings {
    /// A profile's path is relative to the file.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let mut settings: Self = parse_versioned_toml(path, &read_document(path)?, FORMAT)?;
        settings.check().map_err(|error| error.in_file(path))?;
        if !Device::is_built_in(&settings.device) {
            settings.device = path.with_file_name(&settings.device).display().to_string();
        }
        Ok(settings)
    }

    /// Fails for a seed that TOML's integers cannot hold, which [`check`](Self::check) refuses.
    pub fn to_toml(&self) -> Result<String, toml::ser::Error> {
        toml::to_string(self)
    }

    pub fn check(&self) -> Result<(), SettingError> {
        let Self { fleet, roads, .. } = self;
        let start = f64::from(fleet.start_year);
        within("seed", self.seed as f64, 0.0..=1e18)?;
        within(
            "constraints.latency_budget_ms",
            self.constraints.latency_budget_ms,
            1.0..=LONGEST_LATENCY_BUDGET_MS,
        )?;
        within("fleet.start_year", start, YEARS)?;
        within(
            "fleet.first_sales_year",
            fleet.first_sales_year.into(),
            *YEARS.start()..=start,
        )?;
        within("fleet.sales", fleet.sales, 1.0..=1e9)?;
        within("fleet.sales_growth", fleet.sales_growth, -0.5..=1.0)?;
        within(
            "fleet.vehicle_lifetime_years",
            fleet.vehicle_lifetime_years.into(),
            1.0..=40.0,
        )?;
        within("fleet.updatable_share", fleet.updatable_share, 0.0..=1.0)?;
        within("fleet.update_years", fleet.update_years.into(), 1.0..=40.0)?;
        within("fleet.tolerated_loss", fleet.tolerated_loss, 0.0..=1.0)?;
        if fleet.quantum_years.len() > MOST_QUANTUM_YEARS {
            return Err(SettingError {
                key: "fleet.quantum_years".into(),
                problem: format!("give at most {MOST_QUANTUM_YEARS}"),
            });
        }
        for &year in &fleet.quantum_years {
            within("fleet.quantum_years", year.into(), YEARS)?;
        }
        within("roads.messages", roads.messages.into(), 5.0..=10_000.0)?;
        for (name, road) in [
            ("light", roads.light),
            ("usual", roads.usual),
            ("jammed", roads.jammed),
        ] {
            within(
                &format!("roads.{name}.vehicles"),
                road.vehicles as f64,
                2.0..=2000.0,
            )?;
            within(
                &format!("roads.{name}.length_m"),
                road.length_m,
                10.0..=100_000.0,
            )?;
            within(
                &format!("roads.{name}.speed_kmh"),
                road.speed_kmh,
                0.0..=250.0,
            )?;
        }
        Ok(())
    }
}

fn within(key: &str, value: f64, range: RangeInclusive<f64>) -> Result<(), SettingError> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(SettingError {
        key: key.into(),
        problem: format!(
            "give a number from {} to {}, not {value}",
            range.start(),
            range.end()
        ),
    })
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Eu => "eu",
            Self::Us => "us",
        })
    }
}

impl FromStr for Region {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_ascii_lowercase().as_str() {
            "eu" => Ok(Self::Eu),
            "us" => Ok(Self::Us),
            _ => Err(format!("unknown region {text:?}: use eu or us")),
        }
    }
}

impl TryFrom<String> for Region {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Region> for String {
    fn from(region: Region) -> Self {
        region.to_string()
    }
}
