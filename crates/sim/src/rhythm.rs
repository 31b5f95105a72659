//! When each vehicle has its turn to send: once in every interval, at a phase of its own.

use crate::random::Random;
use crate::scenario::Scenario;
use crate::time::{self, Nanos};

/// The ns-3 reference is a mean over runs with different phases. In its set-up the phases are drawn
/// anew after this many messages, so that a single long run tends to the same mean.
const REFERENCE_PHASE_MESSAGES: u64 = 5;

pub(crate) struct Rhythm {
    interval: Nanos,
    redraws_phases: bool,
    random: Random,
}

impl Rhythm {
    pub(crate) fn new(scenario: &Scenario, seed: u64) -> Self {
        Self {
            interval: time::from_seconds(1.0 / scenario.rate_hz),
            redraws_phases: scenario.is_wifi_reference(),
            random: Random::new(seed, "phases"),
        }
    }

    pub(crate) fn first_turn(&mut self) -> Nanos {
        self.random.below(self.interval)
    }

    pub(crate) fn next_turn(&mut self, turn: Nanos) -> Nanos {
        let next_interval = turn / self.interval + 1;
        if self.redraws_phases && next_interval.is_multiple_of(REFERENCE_PHASE_MESSAGES) {
            next_interval * self.interval + self.random.below(self.interval)
        } else {
            turn + self.interval
        }
    }
}
