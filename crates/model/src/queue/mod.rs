//! Signing or verifying as a queue: Poisson arrivals, first come first served, identical cores.
//!
//! Means are exact for one core (M/M/1, M/G/1) and for exponential service (M/M/c). For M/G/c they are
//! Kimura's interpolation between M/M/c and Cosmetatos's M/D/c.

use std::num::NonZeroU32;

mod tail;

use tail::{Service, WaitingTail};

/// Cores that serve one queue. Times are in seconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Queue {
    mean_service_s: f64,
    /// The variance of the service time over its squared mean: 0 if constant, 1 if exponential.
    variability: f64,
    /// The distribution that percentiles are taken from.
    service: Service,
    cores: NonZeroU32,
}

/// Work arrives at least as fast as it is done, so the queue grows without end and has no averages.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Overload {
    /// Offered load over capacity: 1 or more.
    pub utilisation: f64,
}

/// A stable queue's averages.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Steady {
    pub utilisation: f64,
    /// Waiting plus service.
    pub response_s: f64,
    /// Packets that wait, without those in service.
    pub queue_length: f64,
}

impl Queue {
    /// M/M/1: service times taken as exponential, which needs only their mean.
    pub fn exponential(mean_service_s: f64) -> Self {
        Self::general(mean_service_s, mean_service_s * mean_service_s)
    }

    /// M/G/1, from the mean and variance of the service time.
    pub fn general(mean_service_s: f64, variance_s2: f64) -> Self {
        let variability = variance_s2 / (mean_service_s * mean_service_s);
        Self {
            mean_service_s,
            variability,
            service: Service::new(variability, 0.0),
            cores: NonZeroU32::MIN,
        }
    }

    /// Sharpens percentiles with the service time's own 99th. Mean and variance alone understate most tails.
    #[must_use]
    pub fn with_service_p99(self, p99_s: f64) -> Self {
        Self {
            service: Service::with_p99(self.variability, p99_s / self.mean_service_s),
            ..self
        }
    }

    #[must_use]
    pub fn with_cores(self, cores: NonZeroU32) -> Self {
        Self { cores, ..self }
    }

    /// The arrival rate at which overload begins.
    pub fn capacity_per_s(&self) -> f64 {
        self.core_count() / self.mean_service_s
    }

    pub fn steady(&self, arrivals_per_s: f64) -> Result<Steady, Overload> {
        let utilisation = self.utilisation(arrivals_per_s)?;
        let exponential_wait_s =
            self.waiting_probability(utilisation) / (self.capacity_per_s() - arrivals_per_s);
        let wait_s = exponential_wait_s * self.wait_over_exponential(utilisation);
        Ok(Steady {
            utilisation,
            response_s: wait_s + self.mean_service_s,
            queue_length: arrivals_per_s * wait_s,
        })
    }

    /// The response time that `share` of all packets stay within, such as 0.99.
    ///
    /// Service times are taken as a fixed part and a gamma distributed rest, fitted to what is known of them.
    pub fn response_quantile_s(&self, arrivals_per_s: f64, share: f64) -> Result<f64, Overload> {
        let (service, waiting) = (self.service.times(), self.waiting_tail(arrivals_per_s)?);
        let too_short = |time: f64| service.late_share(&waiting, time) > 1.0 - share;
        let mut enough = 1.0_f64;
        while enough.is_finite() && too_short(enough) {
            enough *= 2.0;
        }
        Ok(last_where(enough, too_short) * self.mean_service_s)
    }

    /// The highest arrival rate at which `share` of all packets are done within the deadline.
    pub fn most_arrivals_per_s(&self, deadline_s: f64, share: f64) -> f64 {
        let service = self.service.times();
        last_where(self.capacity_per_s(), |arrivals_per_s| {
            self.waiting_tail(arrivals_per_s).is_ok_and(|waiting| {
                service.late_share(&waiting, deadline_s / self.mean_service_s) <= 1.0 - share
            })
        })
    }

    fn core_count(&self) -> f64 {
        f64::from(self.cores.get())
    }

    fn utilisation(&self, arrivals_per_s: f64) -> Result<f64, Overload> {
        let utilisation = arrivals_per_s / self.capacity_per_s();
        // A rate that equals the capacity can round to just below it.
        if utilisation < 1.0 - 1e-12 {
            Ok(utilisation)
        } else {
            Err(Overload { utilisation })
        }
    }

    /// Erlang's C formula, through the recursion for his B formula, which cannot overflow.
    fn waiting_probability(&self, utilisation: f64) -> f64 {
        let offered = utilisation * self.core_count();
        let blocking = (1..=self.cores.get())
            .fold(1.0, |b, core| offered * b / (f64::from(core) + offered * b));
        blocking / (1.0 - utilisation * (1.0 - blocking))
    }

    /// The mean wait over that of M/M/c. For one core this is Pollaczek and Khinchine's (1 + variability) / 2.
    fn wait_over_exponential(&self, utilisation: f64) -> f64 {
        let cores = self.core_count();
        let cosmetatos = (1.0 - utilisation) * (cores - 1.0) * ((4.0 + 5.0 * cores).sqrt() - 2.0)
            / (16.0 * utilisation.max(1e-9) * cores);
        let constant = (1.0 + cosmetatos) / 2.0;
        (1.0 + self.variability) / (self.variability * (2.0 - constant.recip()) + constant.recip())
    }

    fn waiting_tail(&self, arrivals_per_s: f64) -> Result<WaitingTail, Overload> {
        let utilisation = self.utilisation(arrivals_per_s)?;
        let probability = self.waiting_probability(utilisation);
        Ok(WaitingTail::new(
            utilisation,
            self.service,
            self.core_count(),
            probability,
        ))
    }
}

/// By bisection, the greatest value below `limit` up to which `holds` is true; zero if there is none.
fn last_where(limit: f64, holds: impl Fn(f64) -> bool) -> f64 {
    let (mut low, mut high) = (0.0_f64, limit);
    for _ in 0..48 {
        let middle = low.midpoint(high);
        if holds(middle) {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}
