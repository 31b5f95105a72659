//! Device profiles: how long each operation takes on one machine.

use std::collections::BTreeMap;
use std::path::Path;

use postroad_crypto::{Algorithm, SignatureAlgorithm};
use postroad_files::{FileError, parse_json, parse_versioned_json, read_document};
use serde::{Deserialize, Serialize};

mod timing;

pub use timing::{Operation, Spread, Timing};

/// The newest profile format that this build reads, and the one that it writes.
const FORMAT: u32 = 1;
const MOST_ROWS: usize = 2000;
/// The name is repeated in every result.
pub const LONGEST_NAME: usize = 255;

macro_rules! built_in {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../devices/", $name, ".json")))),*]
    };
}

const BUILT_IN: [(&str, &str); 9] = built_in![
    "rpi3",
    "rpi4",
    "j1900",
    "r7-5700g",
    "jetson-xavier",
    "i7-10510u",
    "i7-10510u-java",
    "i7-10510u-python",
    "epyc-zen3"
];

/// A machine and its times. This is the document that `bench algorithms` writes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a device profile")]
#[non_exhaustive]
pub struct Device {
    #[serde(default = "current_format")]
    format: u32,
    /// The file's name, where the profile gives none.
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub origin: Origin,
    /// The publication, or the program that measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cores: Option<u32>,
    /// Operating system and architecture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// What the times were read from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<String>,
    /// Versions by library name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub libraries: BTreeMap<String, String>,
    /// What a reader of the figures should know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub results: Vec<Timing>,
}

/// Where a profile's figures come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Origin {
    /// By `bench algorithms`.
    Measured,
    /// In a paper.
    Published,
    /// By whoever wrote the file, from a data sheet for instance.
    #[default]
    Entered,
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Self::Measured => "measured",
            Self::Published => "published",
            Self::Entered => "entered",
        }
    }
}

impl Device {
    /// A profile without figures.
    pub fn new(name: impl Into<String>, origin: Origin) -> Self {
        Self {
            format: FORMAT,
            name: name.into(),
            origin,
            source: None,
            cpu: None,
            cores: None,
            system: None,
            clock: None,
            libraries: BTreeMap::new(),
            notes: Vec::new(),
            results: Vec::new(),
        }
    }

    /// A built-in profile by its name, or else a profile's file.
    pub fn load(name_or_path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = name_or_path.as_ref();
        if let Some(device) = path.to_str().and_then(Self::built_in) {
            return Ok(device);
        }
        Self::read(path).map_err(|error| match error.io_kind {
            Some(std::io::ErrorKind::NotFound) => FileError::new(
                path,
                format!(
                    "no such file or built-in device; choose from {}, or make a profile with `postroad bench algorithms --out FILE`",
                    Self::built_in_names().collect::<Vec<_>>().join(", ")
                ),
            ),
            _ => error,
        })
    }

    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    pub fn is_built_in(name: &str) -> bool {
        Self::built_in_names().any(|known| known.eq_ignore_ascii_case(name))
    }

    /// One of the papers' devices, or `epyc-zen3`, which is measured. Case is ignored.
    pub fn built_in(name: &str) -> Option<Self> {
        let (name, text) = BUILT_IN
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Some(parse_json(name, text).expect("tests read every built-in profile"))
    }

    fn read(path: &Path) -> Result<Self, FileError> {
        let mut device: Self = parse_versioned_json(path, &read_document(path)?, FORMAT)?;
        device
            .check()
            .map_err(|problem| FileError::new(path, problem))?;
        if device.name.trim().is_empty() {
            device.name = path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
        }
        Ok(device)
    }

    fn check(&self) -> Result<(), String> {
        if self.cores == Some(0) {
            return Err("cores: must be at least 1".to_owned());
        }
        if self.results.is_empty() {
            return Err("results: the profile has no figures".to_owned());
        }
        if self.results.len() > MOST_ROWS {
            return Err(format!("results: more than {MOST_ROWS} rows"));
        }
        if self.name.chars().count() > LONGEST_NAME {
            return Err(format!("name: longer than {LONGEST_NAME} characters"));
        }
        let mut seen = BTreeMap::new();
        for (index, timing) in self.results.iter().enumerate() {
            let key = (timing.algorithm, timing.operation, timing.message_bytes);
            if let Some(earlier) = seen.insert(key, index) {
                return Err(format!(
                    "results[{index}]: repeats results[{earlier}] ({} {}); remove one, or give each its own message_bytes",
                    timing.algorithm, timing.operation
                ));
            }
        }
        Ok(())
    }

    /// The figure taken at the message size nearest to `message_bytes`.
    pub fn timing(
        &self,
        algorithm: impl Into<Algorithm>,
        operation: Operation,
        message_bytes: usize,
    ) -> Option<&Timing> {
        self.timings(algorithm.into(), operation)
            .min_by_key(|timing| {
                timing
                    .message_bytes
                    .map_or(usize::MAX, |bytes| bytes.abs_diff(message_bytes))
            })
    }

    /// The figure at the message size that takes longest.
    pub fn slowest(
        &self,
        algorithm: impl Into<Algorithm>,
        operation: Operation,
    ) -> Option<&Timing> {
        self.timings(algorithm.into(), operation)
            .max_by(|a, b| a.mean_us.total_cmp(&b.mean_us))
    }

    /// The mean time to sign a message of about `message_bytes`, if the profile has one.
    pub fn sign_us(&self, algorithm: SignatureAlgorithm, message_bytes: usize) -> Option<f64> {
        Some(
            self.timing(algorithm, Operation::Sign, message_bytes)?
                .mean_us,
        )
    }

    /// The mean time to verify a message of about `message_bytes`, if the profile has one.
    pub fn verify_us(&self, algorithm: SignatureAlgorithm, message_bytes: usize) -> Option<f64> {
        Some(
            self.timing(algorithm, Operation::Verify, message_bytes)?
                .mean_us,
        )
    }

    fn timings(&self, algorithm: Algorithm, operation: Operation) -> impl Iterator<Item = &Timing> {
        self.results
            .iter()
            .filter(move |timing| timing.algorithm == algorithm && timing.operation == operation)
    }
}

fn current_format() -> u32 {
    FORMAT
}
