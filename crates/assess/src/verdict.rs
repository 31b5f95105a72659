//! Requirements, one by one, and the verdict that follows from them.

use serde::Serialize;

/// Ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Fits,
    FitsWithLimits,
    Fails,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fits => "fits",
            Self::FitsWithLimits => "fits-with-limits",
            Self::Fails => "fails",
        }
    }
}

/// How one requirement stands. Ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Met,
    /// The profile has no figure for it.
    Unknown,
    /// Missed, but the algorithm is usable without it.
    Limit,
    Fails,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Met => "met",
            Self::Unknown => "unknown",
            Self::Limit => "limit",
            Self::Fails => "fails",
        }
    }

    fn best_verdict(self) -> Verdict {
        match self {
            Self::Met => Verdict::Fits,
            Self::Unknown | Self::Limit => Verdict::FitsWithLimits,
            Self::Fails => Verdict::Fails,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Unit {
    Bytes,
    Ms,
    PerS,
    Percent,
    Level,
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bytes => "bytes",
            Self::Ms => "ms",
            Self::PerS => "per-s",
            Self::Percent => "percent",
            Self::Level => "level",
        }
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Bytes => " bytes",
            Self::Ms => " ms",
            Self::PerS => " a second",
            Self::Percent => "%",
            Self::Level => "",
        }
    }
}

/// One requirement against one figure.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// A fixed name, such as `ticket-partial` or `message-480`.
    pub requirement: String,
    pub status: Status,
    pub value: Option<f64>,
    pub limit: f64,
    /// How far the value is on the right side of the limit; negative on the wrong one.
    pub margin: Option<f64>,
    pub unit: Unit,
    /// All of this in words.
    pub text: String,
}

/// A requirement that awaits its figure.
pub(crate) struct Rule<'a> {
    pub requirement: &'a str,
    /// What the figure is of, to start a sentence.
    pub subject: &'a str,
    pub unit: Unit,
    /// What it means to miss it.
    pub missed: Status,
}

impl Rule<'_> {
    pub fn at_most(&self, limit: f64, value: Option<f64>) -> Check {
        self.check(
            limit,
            value,
            value.map(|value| limit - value),
            ["under", "over"],
            "limit",
        )
    }

    pub fn at_least(&self, limit: f64, value: Option<f64>) -> Check {
        let name = if self.missed == Status::Fails {
            "minimum"
        } else {
            "target"
        };
        self.check(
            limit,
            value,
            value.map(|value| value - limit),
            ["over", "under"],
            name,
        )
    }

    fn check(
        &self,
        limit: f64,
        value: Option<f64>,
        margin: Option<f64>,
        [right, wrong]: [&str; 2],
        name: &str,
    ) -> Check {
        // A rate that was stored as a time must still meet a limit that it equals.
        let margin = margin.map(|margin| {
            if margin.abs() < 1e-9 * limit {
                0.0
            } else {
                margin
            }
        });
        let subject = self.subject;
        let unit = self.unit.suffix();
        let (status, text) = match value.zip(margin) {
            None => (
                Status::Unknown,
                format!("{subject}: unknown, as the device profile has no figure"),
            ),
            Some((value, margin)) => {
                let (status, side) = if margin >= 0.0 {
                    (Status::Met, right)
                } else {
                    (self.missed, wrong)
                };
                let [value, by, limit] = [value, margin.abs(), limit].map(readable);
                (
                    status,
                    format!("{subject}: {value}{unit}, {by} {side} the {name} of {limit}"),
                )
            }
        };
        Check {
            requirement: self.requirement.to_owned(),
            status,
            value,
            limit,
            margin,
            unit: self.unit,
            text,
        }
    }
}

/// Four significant digits, but whole numbers in full.
fn readable(value: f64) -> String {
    let decimals = if value > 0.0 {
        (3.0 - value.log10().floor()).clamp(0.0, 9.0)
    } else {
        0.0
    };
    let scale = 10_f64.powf(decimals);
    ((value * scale).round() / scale).to_string()
}

/// A verdict with all that led to it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Judgement {
    pub verdict: Verdict,
    /// The text of each check that is not met, worst first.
    pub reasons: Vec<String>,
    pub checks: Vec<Check>,
}

impl Judgement {
    pub(crate) fn new(checks: Vec<Check>) -> Self {
        let verdicts = checks.iter().map(|check| check.status.best_verdict());
        let mut judgement = Self {
            verdict: verdicts.max().unwrap_or(Verdict::Fits),
            reasons: Vec::new(),
            checks,
        };
        judgement.reasons = judgement
            .unmet()
            .iter()
            .map(|check| check.text.clone())
            .collect();
        judgement
    }

    /// The checks that are not met, worst first.
    pub fn unmet(&self) -> Vec<&Check> {
        let mut unmet: Vec<_> = self
            .checks
            .iter()
            .filter(|check| check.status != Status::Met)
            .collect();
        unmet.sort_by_key(|check| std::cmp::Reverse(check.status));
        unmet
    }

    pub fn check(&self, requirement: &str) -> Option<&Check> {
        self.checks
            .iter()
            .find(|check| check.requirement == requirement)
    }
}
