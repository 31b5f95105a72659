//! How old the newest message is that each receiver has from each neighbour.

use super::by_vehicle::ByVehicle;
use crate::time::{MILLISECOND, Nanos};

/// That age is sampled this often. Senders have phases of their own, so this favours no age.
pub(super) const SAMPLE_INTERVAL: Nanos = 100 * MILLISECOND;

/// A receiver and a sender.
type Pair = (usize, usize);

pub(super) struct Awareness {
    /// For each receiver, by sender.
    latest: Vec<ByVehicle<Latest>>,
}

#[derive(Default)]
struct Latest {
    accepted_at: Option<Nanos>,
    /// When the newest message that has the suite's protection was made.
    protected_made_at: Option<Nanos>,
}

impl Awareness {
    pub(super) fn new(vehicles: usize) -> Self {
        Self {
            latest: (0..vehicles).map(|_| ByVehicle::default()).collect(),
        }
    }

    /// Returns the time of the acceptance before.
    pub(super) fn accept(&mut self, pair: Pair, now: Nanos) -> Option<Nanos> {
        self.entry(pair).accepted_at.replace(now)
    }

    pub(super) fn protect(&mut self, pair: Pair, made_at: Nanos) {
        let newest = &mut self.entry(pair).protected_made_at;
        *newest = Some(made_at).max(*newest);
    }

    pub(super) fn newest_protected(&self, (receiver, sender): Pair) -> Option<Nanos> {
        self.latest[receiver].get(sender)?.protected_made_at
    }

    /// For a receiver that has left the road.
    pub(super) fn forget(&mut self, receiver: usize) {
        self.latest[receiver] = ByVehicle::default();
    }

    fn entry(&mut self, (receiver, sender): Pair) -> &mut Latest {
        self.latest[receiver].entry(sender)
    }
}
