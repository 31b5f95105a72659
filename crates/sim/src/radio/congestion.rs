//! Congestion control: whether a vehicle may send its next message.
//!
//! The question is asked before signing, as a real facilities layer does, so a skipped message uses
//! up neither the certificate's turn nor a piece of an attestation.

use crate::time::Nanos;
use crate::world::World;

pub(crate) trait Congestion {
    /// Asked once for every message. `busy_time` is the medium's total for this vehicle.
    fn admits(&mut self, vehicle: usize, now: Nanos, busy_time: Nanos, world: &World) -> bool;

    /// Tells what an admitted message takes.
    fn charge(&mut self, _vehicle: usize, _frames: usize, _airtime: Nanos) {}
}

pub(super) struct Unlimited;

impl Congestion for Unlimited {
    fn admits(&mut self, _: usize, _: Nanos, _: Nanos, _: &World) -> bool {
        true
    }
}

/// Holds a sender to a share of some resource, skipping evenly and never in bursts.
#[derive(Clone, Default)]
pub(super) struct Budget {
    credit: f64,
    /// The next message is not signed yet, so the last one stands in for it.
    last_cost: f64,
}

impl Budget {
    /// Adds one message interval's `allowance`, and says whether a message can be paid for.
    pub(super) fn admits(&mut self, allowance: f64) -> bool {
        // Enough is saved for an occasional larger message, but not for a burst.
        let ceiling = self.last_cost + 2.0 * allowance;
        self.credit = (self.credit + allowance).min(ceiling);
        self.credit >= self.last_cost
    }

    pub(super) fn charge(&mut self, cost: f64) {
        self.credit -= cost;
        self.last_cost = cost;
    }
}

/// Turns a running total of busy time into the busy ratio since it was last read.
#[derive(Clone, Default)]
pub(super) struct BusyMeter {
    last: Option<(Nanos, Nanos)>,
}

impl BusyMeter {
    /// `None` until `period` has passed since the last reading.
    pub(super) fn read(&mut self, now: Nanos, busy_time: Nanos, period: Nanos) -> Option<f64> {
        let (then, busy_then) = *self.last.get_or_insert((now, busy_time));
        (now - then >= period).then(|| {
            self.last = Some((now, busy_time));
            (busy_time - busy_then) as f64 / (now - then) as f64
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(costs: impl Fn(usize) -> f64) -> usize {
        let mut budget = Budget::default();
        (0..100)
            .filter(|&turn| {
                budget
                    .admits(3.0)
                    .then(|| budget.charge(costs(turn)))
                    .is_some()
            })
            .count()
    }

    #[test]
    fn a_sender_over_its_budget_skips_in_proportion() {
        assert_eq!(admitted(|_| 4.0), 75);
        assert_eq!(admitted(|_| 30.0), 10);
    }

    #[test]
    fn a_sender_within_its_budget_on_average_skips_nothing() {
        assert_eq!(admitted(|_| 3.0), 100);
        assert_eq!(admitted(|turn| if turn % 10 == 5 { 3.5 } else { 1.4 }), 100);
    }
}
