//! One row of a profile, and its checks.

use std::fmt;

use postroad_crypto::Algorithm;
use serde::{Deserialize, Deserializer, Serialize, de};

/// Something that an algorithm does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", try_from = "String")]
pub enum Operation {
    Keygen,
    Sign,
    Verify,
    Encapsulate,
    Decapsulate,
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Keygen => "keygen",
            Self::Sign => "sign",
            Self::Verify => "verify",
            Self::Encapsulate => "encapsulate",
            Self::Decapsulate => "decapsulate",
        }
    }

    fn applies_to(self, algorithm: Algorithm) -> bool {
        match self {
            Self::Keygen => true,
            Self::Sign | Self::Verify => matches!(algorithm, Algorithm::Signature(_)),
            Self::Encapsulate | Self::Decapsulate => matches!(algorithm, Algorithm::Kem(_)),
        }
    }
}

/// Ignores case and surrounding spaces.
impl TryFrom<String> for Operation {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let all = [
            Self::Keygen,
            Self::Sign,
            Self::Verify,
            Self::Encapsulate,
            Self::Decapsulate,
        ];
        let named = |operation: &Self| operation.name().eq_ignore_ascii_case(text.trim());
        let wrong = || {
            format!(
                "unknown operation {text:?}; choose from: {}",
                all.map(Self::name).join(", ")
            )
        };
        all.into_iter().find(named).ok_or_else(wrong)
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// How long one operation takes on one core.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Row", into = "Row")]
#[non_exhaustive]
pub struct Timing {
    pub algorithm: Algorithm,
    pub operation: Operation,
    pub message_bytes: Option<usize>,
    /// Positive and finite.
    pub mean_us: f64,
    pub spread: Spread,
}

/// What is known of the times beyond their mean. Papers give none of it.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Spread {
    pub median_us: Option<f64>,
    pub p99_us: Option<f64>,
    pub variance_us2: Option<f64>,
    pub samples: Option<u64>,
}

impl Timing {
    /// Summarises measured times. `None` without any.
    pub fn from_samples(
        algorithm: Algorithm,
        operation: Operation,
        message_bytes: Option<usize>,
        samples_us: &mut [f64],
    ) -> Option<Self> {
        samples_us.sort_by(f64::total_cmp);
        let count = samples_us.len();
        let last = count.checked_sub(1)?;
        let mean = samples_us.iter().sum::<f64>() / count as f64;
        let squares: f64 = samples_us
            .iter()
            .map(|sample| (sample - mean).powi(2))
            .sum();
        let to_ns = |us: f64| (us * 1e3).round() / 1e3;
        // A coarse clock can read zero, which no profile may hold.
        let time = |us: f64| to_ns(us).max(SHORTEST_US);
        Some(Self {
            algorithm,
            operation,
            message_bytes,
            mean_us: time(mean),
            spread: Spread {
                median_us: Some(time(samples_us[last / 2].midpoint(samples_us[count / 2]))),
                p99_us: Some(time(samples_us[(count * 99).div_ceil(100) - 1])),
                variance_us2: (last > 0).then(|| to_ns(squares / last as f64)),
                samples: Some(count as u64),
            },
        })
    }

    /// The service rate of one core.
    pub fn per_s(&self) -> f64 {
        1e6 / self.mean_us
    }
}

/// A nanosecond to a day: beyond these a figure is a slip of the pen, and formulas overflow.
const SHORTEST_US: f64 = 1e-3;
const LONGEST_US: f64 = 864e8;

/// A timing as files hold it. One of `mean_us`, `per_s` and `median_us` is enough.
#[derive(Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a row with algorithm, operation and a time"
)]
struct Row {
    #[serde(serialize_with = "write_name", deserialize_with = "read_name")]
    algorithm: Algorithm,
    operation: Operation,
    #[serde(skip_serializing_if = "Option::is_none")]
    message_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    median_us: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    p99_us: Option<f64>,
    mean_us: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    variance_us2: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    per_s: Option<f64>,
}

impl Row {
    fn check(&self) -> Result<(), String> {
        if !self.operation.applies_to(self.algorithm) {
            return Err(format!(
                "operation: {} does not {}",
                self.algorithm, self.operation
            ));
        }
        let times = SHORTEST_US..=LONGEST_US;
        let fields = [
            (
                "mean_us",
                self.mean_us,
                times.clone(),
                "a positive time in microseconds, at most a day",
            ),
            (
                "median_us",
                self.median_us,
                times.clone(),
                "a positive time in microseconds, at most a day",
            ),
            (
                "p99_us",
                self.p99_us,
                times,
                "a positive time in microseconds, at most a day",
            ),
            (
                "per_s",
                self.per_s,
                1e6 / LONGEST_US..=1e6 / SHORTEST_US,
                "a positive rate, at most 1e9 a second",
            ),
            (
                "variance_us2",
                self.variance_us2,
                0.0..=LONGEST_US.powi(2),
                "a variance in square microseconds",
            ),
        ];
        for (field, value, range, wanted) in fields {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                return Err(format!("{field}: {value:?} is not {wanted}"));
            }
        }
        match *self {
            Self {
                mean_us: Some(_),
                per_s: Some(_),
                ..
            } => Err("per_s: give this or mean_us, not both".to_owned()),
            Self {
                median_us: Some(median),
                p99_us: Some(p99),
                ..
            } if p99 < median => Err(format!("p99_us: {p99} is less than median_us, {median}")),
            Self {
                samples: Some(0), ..
            } => Err("samples: must be at least 1".to_owned()),
            _ => Ok(()),
        }
    }
}

impl TryFrom<Row> for Timing {
    type Error = String;

    fn try_from(row: Row) -> Result<Self, String> {
        row.check()?;
        let mean_us = row
            .mean_us
            .or(row.per_s.map(|rate| 1e6 / rate))
            .or(row.median_us);
        Ok(Self {
            algorithm: row.algorithm,
            operation: row.operation,
            message_bytes: row.message_bytes,
            mean_us: mean_us.ok_or("no time: give mean_us, per_s or median_us")?,
            spread: Spread {
                median_us: row.median_us,
                p99_us: row.p99_us,
                variance_us2: row.variance_us2,
                samples: row.samples,
            },
        })
    }
}

impl From<Timing> for Row {
    fn from(timing: Timing) -> Self {
        Self {
            algorithm: timing.algorithm,
            operation: timing.operation,
            message_bytes: timing.message_bytes,
            median_us: timing.spread.median_us,
            p99_us: timing.spread.p99_us,
            mean_us: Some(timing.mean_us),
            variance_us2: timing.spread.variance_us2,
            samples: timing.spread.samples,
            per_s: None,
        }
    }
}

fn write_name<S: serde::Serializer>(
    algorithm: &Algorithm,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(algorithm.name())
}

fn read_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Algorithm, D::Error> {
    String::deserialize(deserializer)?
        .parse()
        .map_err(de::Error::custom)
}
