//! One station's receiver: the power around it, and the one frame that it is locked on to.

use super::phy::{ErrorModel, Exposure};
use crate::radio::linear;
use crate::random::Random;
use crate::results::Cause;
use crate::scenario::Scenario;
use crate::time::Nanos;

/// What all receivers have in common. Powers are in milliwatts.
pub(super) struct Sensitivity {
    pub errors: ErrorModel,
    noise: f64,
    lock_power: f64,
    lock_sinr: f64,
    busy_power: f64,
}

impl Sensitivity {
    pub(super) fn new(scenario: &Scenario, errors: ErrorModel) -> Self {
        let noise = linear(scenario.channel.noise_dbm);
        let lock_sinr = linear(scenario.wifi.lock_sinr_db);
        Self {
            errors,
            noise,
            lock_power: linear(scenario.wifi.lock_dbm).max(noise * lock_sinr),
            lock_sinr,
            busy_power: linear(scenario.wifi.busy_dbm),
        }
    }

    /// Whether a receiver would lock on to this on a quiet channel.
    pub(super) fn is_audible(&self, power: f64) -> bool {
        power >= self.lock_power
    }
}

#[derive(Clone, Default)]
pub(super) struct Antenna {
    power: f64,
    signals: u32,
    pub is_sending: bool,
    lock: Option<Lock>,
}

#[derive(Clone, Copy)]
struct Lock {
    sender: usize,
    power: f64,
    exposure: Exposure,
    /// Gathered up to `since`, part by part as the interference changes.
    hazard: f64,
    since: Nanos,
}

impl Antenna {
    #[inline]
    pub(super) fn add_signal(&mut self, power: f64, common: &Sensitivity, now: Nanos) {
        self.gather(common, now);
        self.signals += 1;
        self.power += power;
    }

    #[inline]
    pub(super) fn remove_signal(&mut self, power: f64, common: &Sensitivity, now: Nanos) {
        self.gather(common, now);
        self.signals -= 1;
        // Rounding errors must not pile up into a signal.
        self.power = if self.signals == 0 {
            0.0
        } else {
            self.power - power
        };
    }

    /// Tries to lock on to an audible frame. Once locked, a stronger frame does not take over.
    pub(super) fn detect(
        &mut self,
        (sender, power, exposure): (usize, f64, Exposure),
        common: &Sensitivity,
        now: Nanos,
    ) -> Result<(), Cause> {
        if self.is_sending {
            return Err(Cause::HalfDuplex);
        }
        if self.lock.is_some() || power < common.lock_sinr * (common.noise + self.power - power) {
            return Err(Cause::Collision);
        }
        self.lock = Some(Lock {
            sender,
            power,
            exposure,
            hazard: 0.0,
            since: now,
        });
        Ok(())
    }

    /// The outcome of `sender`'s frame, which has just been removed, if it was locked on to.
    #[inline]
    pub(super) fn finish(
        &mut self,
        sender: usize,
        common: &Sensitivity,
        random: &mut Random,
    ) -> Option<Result<(), Cause>> {
        let lock = self.lock.take_if(|lock| lock.sender == sender)?;
        let draw = random.unit();
        if lock.hazard == 0.0 || draw < (-lock.hazard).exp() {
            return Some(Ok(()));
        }
        // The same draw tells whether the frame would have survived alone.
        let alone = common
            .errors
            .hazard(&lock.exposure, lock.power / common.noise, 0, lock.since);
        Some(Err(if draw < (-alone).exp() {
            Cause::Collision
        } else {
            Cause::WeakSignal
        }))
    }

    #[inline]
    pub(super) fn is_busy(&self, common: &Sensitivity) -> bool {
        self.is_sending || self.lock.is_some() || self.power > common.busy_power
    }

    #[inline]
    fn gather(&mut self, common: &Sensitivity, now: Nanos) {
        if let Some(lock) = &mut self.lock {
            let sinr = lock.power / (common.noise + (self.power - lock.power).max(0.0));
            lock.hazard += common.errors.hazard(&lock.exposure, sinr, lock.since, now);
            lock.since = now;
        }
    }
}
