//! The share of packets that are late. Times here are in units of the mean service time.
//!
//! The waiting time has the exponential tail of Cramér and Lundberg. While all cores are busy they act as
//! one that is so many times faster. Both steps are exact for exponential service.

use super::last_where;

/// A service time of mean 1: a fixed part, and a gamma distributed rest.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Service {
    fixed: f64,
    /// The gamma distribution's parameters.
    shape: f64,
    scale: f64,
}

impl Service {
    /// At shapes below about this, more skew lowers the 99th percentile again.
    const MOST_SKEWED_SHAPE: f64 = 0.1;

    pub(super) fn new(variance: f64, fixed: f64) -> Self {
        // Keeps the parameters finite. Below the lower end, service is as good as constant.
        let scale = variance.clamp(1e-6, 1e3) / (1.0 - fixed);
        Self {
            fixed,
            shape: (1.0 - fixed) / scale,
            scale,
        }
    }

    /// With the fixed part that brings the 99th percentile nearest to `p99`: a larger one skews the rest.
    pub(super) fn with_p99(variance: f64, p99: f64) -> Self {
        let largest = (1.0 - (variance * Self::MOST_SKEWED_SHAPE).sqrt()).clamp(0.0, 0.999);
        let is_too_even = |fixed| Self::new(variance, fixed).times().share_above(p99) < 0.01;
        Self::new(variance, last_where(largest, is_too_even))
    }

    pub(super) fn times(self) -> ServiceTimes {
        const POINTS: u32 = 1500;
        // Points are evenly spaced in the logarithm of the rest, where the density is smooth for every shape.
        let log_density = |log_time: f64| self.shape * (log_time - log_time.exp_m1());
        let reach = |sign: f64| {
            sign * last_where(16.0 / self.shape + 16.0, |u| log_density(sign * u) > -12.0)
        };
        let (first, last) = (reach(-1.0), reach(1.0));
        let mut points: Vec<_> = (0..=POINTS)
            .map(|index| first + (last - first) * f64::from(index) / f64::from(POINTS))
            .map(|log_time| {
                (
                    self.fixed + (1.0 - self.fixed) * log_time.exp(),
                    log_density(log_time).exp(),
                )
            })
            .collect();
        let total: f64 = points.iter().map(|(_, weight)| weight).sum();
        for (_, weight) in &mut points {
            *weight /= total;
        }
        ServiceTimes(points)
    }

    /// Of the moment generating function, for `at` below `1 / scale`.
    fn log_moment(self, at: f64) -> f64 {
        at * self.fixed - self.shape * (-at * self.scale).ln_1p()
    }

    fn log_moment_slope(self, at: f64) -> f64 {
        self.fixed + (1.0 - self.fixed) / (1.0 - at * self.scale)
    }
}

/// A distribution as times with their probabilities.
pub(super) struct ServiceTimes(Vec<(f64, f64)>);

impl ServiceTimes {
    /// The share of packets whose waiting and service together exceed `deadline`.
    pub(super) fn late_share(&self, waiting: &WaitingTail, deadline: f64) -> f64 {
        let late = |&(service, probability): &(f64, f64)| {
            probability * waiting.longer_than(deadline - service)
        };
        self.0.iter().map(late).sum()
    }

    fn share_above(&self, time: f64) -> f64 {
        self.0
            .iter()
            .filter(|(service, _)| *service > time)
            .map(|(_, probability)| probability)
            .sum()
    }
}

pub(super) struct WaitingTail {
    /// That a packet waits at all.
    probability: f64,
    /// Of those that wait, `weight * exp(-decay * t)` wait longer than `t`.
    weight: f64,
    decay: f64,
}

impl WaitingTail {
    pub(super) fn new(utilisation: f64, service: Service, cores: f64, probability: f64) -> Self {
        let load = utilisation.max(1e-12);
        // The decay solves load * (M(decay) - 1) = decay, with M the moment generating function of service.
        let is_below_root = |decay| load * service.log_moment(decay).exp_m1() < decay;
        let decay = last_where(service.scale.recip().min(64.0), is_below_root);
        let slope = (load + decay) * service.log_moment_slope(decay);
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
