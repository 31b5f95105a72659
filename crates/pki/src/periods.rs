//! The periods (`i`) into which the US credential system divides time.

use std::time::Duration;

use postroad_wire::{Time64, ValidityPeriod};

use crate::BACKDATING;

/// Periods of one length, counted from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Periods {
    pub start: Time64,
    /// In whole seconds, and at least one.
    pub length: Duration,
}

impl Periods {
    /// `None` before the first, and after the last that a certificate can name.
    pub fn at(&self, time: Time64) -> Option<u16> {
        if time < self.start {
            return None;
        }
        let number = time.since(self.start).as_secs() / self.length.as_secs();
        u16::try_from(number).ok()
    }

    pub fn start_of(&self, period: u16) -> Time64 {
        self.start + self.length.saturating_mul(period.into())
    }

    /// A period's tickets start a little early, for slow clocks, and end with it. So every ticket that is valid is
    /// of the present period or a later one, and a list of the present period reaches it.
    pub fn validity(&self, period: u16) -> ValidityPeriod {
        let overlap = BACKDATING.min(Duration::from_secs(self.length.as_secs() / 10));
        ValidityPeriod {
            start: (self.start_of(period) - overlap).to_time32(),
            duration: postroad_wire::Duration::at_most(self.length.saturating_add(overlap)),
        }
    }

    /// How a request names `count` periods from `first` on.
    pub fn span(&self, first: u16, count: u16) -> ValidityPeriod {
        ValidityPeriod {
            start: self.start_of(first).to_time32(),
            duration: postroad_wire::Duration::at_most(self.length.saturating_mul(count.into())),
        }
    }
}
