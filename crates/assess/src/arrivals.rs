//! A range of arrival rates, written `FIRST:LAST` or `FIRST:LAST:STEP`.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Evenly spaced rates, in packets a second.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ArrivalRates {
    first: f64,
    last: f64,
    step: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BadArrivalRates {
    #[error("write one rate, FIRST:LAST or FIRST:LAST:STEP, such as 100:5000:100")]
    Form,
    #[error(
        "rates are from 0 to 1e9 a second, the last not below the first, and a step is above 0"
    )]
    Range,
    #[error(
        "that is more than {} steps: use a larger one",
        ArrivalRates::MOST_STEPS
    )]
    TooMany,
}

impl ArrivalRates {
    pub const CHEN: Self = Self {
        first: 1.0,
        last: 14.0,
        step: 1.0,
    };

    const MOST_STEPS: f64 = 1000.0;
    const USUAL_STEPS: f64 = 50.0;

    pub fn rates(self) -> impl Iterator<Item = f64> {
        // The allowance keeps the last rate where decimal steps do not add up exactly.
        let steps = ((self.last - self.first) / self.step + 1e-9) as u32;
        (0..=steps).map(move |step| (self.first + self.step * f64::from(step)).min(self.last))
    }
}

impl FromStr for ArrivalRates {
    type Err = BadArrivalRates;

    fn from_str(text: &str) -> Result<Self, BadArrivalRates> {
        let numbers: Result<Vec<f64>, _> =
            text.split(':').map(|part| part.trim().parse()).collect();
        let (first, last, step) = match numbers.as_deref() {
            Ok(&[only]) => (only, only, 1.0),
            Ok(&[first, last])
                if (last - first).fract() == 0.0 && last - first <= Self::USUAL_STEPS =>
            {
                (first, last, 1.0)
            }
            Ok(&[first, last]) => (first, last, (last - first) / Self::USUAL_STEPS),
            Ok(&[first, last, step]) => (first, last, step),
            _ => return Err(BadArrivalRates::Form),
        };
        if !((0.0..=last).contains(&first) && last <= 1e9 && step > 0.0 && step.is_finite()) {
            return Err(BadArrivalRates::Range);
        }
        if (last - first) / step > Self::MOST_STEPS {
            return Err(BadArrivalRates::TooMany);
        }
        Ok(Self { first, last, step })
    }
}

impl TryFrom<String> for ArrivalRates {
    type Error = BadArrivalRates;

    fn try_from(text: String) -> Result<Self, BadArrivalRates> {
        text.parse()
    }
}

impl From<ArrivalRates> for String {
    fn from(ArrivalRates { first, last, step }: ArrivalRates) -> Self {
        format!("{first}:{last}:{step}")
    }
}
