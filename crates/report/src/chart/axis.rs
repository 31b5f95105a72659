use crate::{Cell, number};

/// What an axis measures, and how. Its range follows the data and the reference lines.
#[derive(Debug, Clone)]
pub struct Axis {
    pub(super) title: String,
    pub(super) references: Vec<(f64, String)>,
    kind: Kind,
    included: Vec<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Linear,
    Percent,
    Log,
}

impl Axis {
    /// A linear axis that includes zero.
    pub fn linear(title: impl ToString) -> Self {
        Self {
            title: title.to_string(),
            references: Vec::new(),
            kind: Kind::Linear,
            included: vec![0.0],
        }
    }

    /// A linear axis that covers its values alone.
    pub fn years(title: impl ToString) -> Self {
        Self {
            included: Vec::new(),
            ..Self::linear(title)
        }
    }

    /// A linear axis that shows ratios as percentages.
    pub fn percent(title: impl ToString) -> Self {
        Self {
            kind: Kind::Percent,
            ..Self::linear(title)
        }
    }

    /// A logarithmic axis. Values that are not positive are not drawn.
    pub fn log(title: impl ToString) -> Self {
        Self {
            kind: Kind::Log,
            ..Self::linear(title)
        }
    }

    /// Extends the range to `value`, whatever the data.
    pub fn including(mut self, value: f64) -> Self {
        self.included.push(value);
        self
    }

    /// Draws a dashed line across the chart at `value`: a limit or a budget.
    pub fn reference(mut self, value: f64, label: impl ToString) -> Self {
        if self.can_show(value) {
            self.references.push((value, label.to_string()));
        }
        self.including(value)
    }

    pub(super) fn can_show(&self, value: f64) -> bool {
        value.is_finite() && (self.kind != Kind::Log || value > 0.0)
    }

    pub(super) fn format(&self, value: f64) -> String {
        match self.kind {
            Kind::Percent => number::short(value * 100.0) + "%",
            Kind::Linear | Kind::Log => number::short(value),
        }
    }

    pub(super) fn cell(&self, value: f64) -> Cell {
        Cell::shown_as(value, self.format(value))
    }

    /// Fits the axis to `values`, and lays it from `start` to `end` in the drawing.
    pub(super) fn scale(&self, values: impl Iterator<Item = f64>, start: f64, end: f64) -> Scale {
        let values = values
            .chain(self.included.iter().copied())
            .filter(|&value| self.can_show(value));
        let range = values
            .map(|value| (value, value))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (least, most) = range.unwrap_or((1.0, 1.0));
        let is_log = self.kind == Kind::Log;
        let ticks = if is_log {
            log_ticks(least, most)
        } else {
            linear_ticks(least, most)
        };
        Scale {
            ticks,
            is_log,
            start,
            end,
        }
    }
}

pub(super) struct Scale {
    /// At least two, ascending; the first and last are the ends of the axis.
    pub ticks: Vec<f64>,
    is_log: bool,
    start: f64,
    end: f64,
}

impl Scale {
    /// Where `value` is drawn; beyond the range, at its end.
    pub fn position(&self, value: f64) -> f64 {
        let least = self.ticks[0];
        let most = self.ticks[self.ticks.len() - 1];
        let warp = |value: f64| if self.is_log { value.log10() } else { value };
        let share = (warp(value.max(least).min(most)) - warp(least)) / (warp(most) - warp(least));
        self.start + share * (self.end - self.start)
    }
}

fn linear_ticks(least: f64, most: f64) -> Vec<f64> {
    // Keeps rounding noise in a sum of shares from adding a tick beyond 100%.
    const SLACK: f64 = 1e-6;
    let least = least.max(-1e300);
    let most = most.min(1e300);
    let most = if most - least > 1e-12 {
        most
    } else {
        least + 1.0
    };
    let rough = (most - least) / 7.0;
    let decade = 10f64.powf(rough.log10().floor());
    let step = decade
        * [1.0, 2.0, 5.0]
            .into_iter()
            .find(|m| m * decade >= rough)
            .unwrap_or(10.0);
    let first = (least / step + SLACK).floor() as i32;
    let last = (most / step - SLACK).ceil() as i32;
    (first..=last)
        .map(|index| f64::from(index) * step)
        .collect()
}

fn log_ticks(least: f64, most: f64) -> Vec<f64> {
    let first = least.log10().floor().clamp(-300.0, 290.0) as i32;
    let last = (most.log10().ceil().min(290.0) as i32).max(first + 1);
    let stride = (last - first + 9) / 10;
    let exponents = (first..last + stride).step_by(stride as usize);
    exponents.map(|exponent| 10f64.powi(exponent)).collect()
}
