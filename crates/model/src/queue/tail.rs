//! The share of packets that are late. Times here are in units of the mean service time.
//!
//! The waiting time has the exponential tail of Cramér and Lundberg. While all cores are busy they act as
//! one that is so many times faster. Both steps are exact for exponential service.

use super::last_where;

/// Keeps the gamma distribution's parameters finite. Below the lower end, service is as good as constant.
fn bounded(variability: f64) -> f64 {
    variability.clamp(1e-6, 1e3)
}

pub(super) struct WaitingTail {
    /// That a packet waits at all.
    probability: f64,
    /// Of those that wait, `weight * exp(-decay * t)` wait longer than `t`.
    weight: f64,
    decay: f64,
}

impl WaitingTail {
    pub(super) fn new(utilisation: f64, variability: f64, cores: f64, probability: f64) -> Self {
        let (load, scale) = (utilisation.max(1e-12), bounded(variability));
        // The decay solves load * (M(decay) - 1) = decay, with M the moment generating function of service.
        let m_minus_1 = |decay: f64| (-(-decay * scale).ln_1p() / scale).exp_m1();
        let decay = last_where(scale.recip().min(64.0), |decay| {
            load * m_minus_1(decay) < decay
        });
        let slope = (load + decay) / (1.0 - decay * scale);
        Self {
            probability,
            weight: ((1.0 - load) / (slope - 1.0) / load).abs(),
            decay: decay * cores,
        }
    }

    fn longer_than(&self, time: f64) -> f64 {
        if time < 0.0 {
            return 1.0;
        }
        self.probability * (self.weight * (-self.decay * time).exp()).min(1.0)
    }
}

/// A gamma distribution of mean 1, as points with their probabilities.
pub(super) struct ServiceTimes(Vec<(f64, f64)>);

impl ServiceTimes {
    const POINTS: u32 = 1500;

    pub(super) fn new(variability: f64) -> Self {
        // Points are evenly spaced in log time, where the density is smooth for every shape.
        let shape = bounded(variability).recip();
        let log_density = |log_time: f64| shape * (log_time - log_time.exp_m1());
        let reach =
            |sign: f64| sign * last_where(16.0 / shape + 16.0, |u| log_density(sign * u) > -12.0);
        let (first, last) = (reach(-1.0), reach(1.0));
        let mut points: Vec<_> = (0..=Self::POINTS)
            .map(|index| first + (last - first) * f64::from(index) / f64::from(Self::POINTS))
            .map(|log_time| (log_time.exp(), log_density(log_time).exp()))
            .collect();
        let total: f64 = points.iter().map(|(_, weight)| weight).sum();
        for (_, weight) in &mut points {
            *weight /= total;
        }
        Self(points)
    }

    /// The share of packets whose waiting and service together exceed `deadline`.
    pub(super) fn late_share(&self, waiting: &WaitingTail, deadline: f64) -> f64 {
        let late = |&(service, probability): &(f64, f64)| {
            probability * waiting.longer_than(deadline - service)
        };
        self.0.iter().map(late).sum()
    }
}
