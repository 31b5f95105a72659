//! When a CAM is due, and how large it is (ETSI EN 302 637-2 §6.1.3).

use crate::mobility::VehicleState;
use crate::random::Random;
use crate::scenario::Messages;
use crate::time::{self, MILLISECOND, Nanos, SECOND};

/// T_CheckCamGen and T_GenCamMin.
pub(super) const CHECK_INTERVAL: Nanos = 100 * MILLISECOND;
/// T_GenCamMax.
const LONGEST_INTERVAL: Nanos = SECOND;
/// N_GenCam: the last triggered interval holds for so many more CAMs.
const REPEATS: u8 = 3;
const MOVED_M: f64 = 4.0;
const TURNED_DEGREES: f64 = 4.0;
const SPEED_CHANGE_MPS: f64 = 0.5;

const LOW_FREQUENCY_INTERVAL: Nanos = 500 * MILLISECOND;
/// The low-frequency container's role, lights and count of points; and one point with its time.
const LOW_FREQUENCY_BITS: u64 = 19;
const PATH_POINT_BITS: u64 = 69;

/// One vehicle's cooperative awareness service.
#[derive(Clone, Default)]
pub(super) struct CamService {
    last: Option<(Nanos, VehicleState)>,
    /// T_GenCam.
    interval: Nanos,
    repeats_left: u8,
    next_low_frequency: Nanos,
}

/// Between the CAMs of a vehicle that drives straight on at a steady speed.
pub(super) fn interval_at(speed_mps: f64) -> Nanos {
    let checks = (MOVED_M / (speed_mps * time::seconds(CHECK_INTERVAL))).floor() + 1.0;
    (checks.min((LONGEST_INTERVAL / CHECK_INTERVAL) as f64) as u64).max(1) * CHECK_INTERVAL
}

impl CamService {
    /// Called every [`CHECK_INTERVAL`]. Gives the size of the CAM, if one is due.
    pub(super) fn check(
        &mut self,
        state: VehicleState,
        now: Nanos,
        settings: &Messages,
        random: &mut Random,
    ) -> Option<usize> {
        match self.last {
            None => {
                if !self.is_first_due(state, random) {
                    return None;
                }
            }
            Some((then, before)) if has_changed(before, state) => {
                self.interval = (now - then).min(LONGEST_INTERVAL);
                self.repeats_left = REPEATS;
            }
            Some((then, _)) if now - then >= self.interval => {
                self.repeats_left = self.repeats_left.saturating_sub(1);
                if self.repeats_left == 0 {
                    self.interval = LONGEST_INTERVAL;
                }
            }
            Some(_) => return None,
        }
        self.last = Some((now, state));
        if now < self.next_low_frequency {
            return Some(settings.cam_bytes);
        }
        self.next_low_frequency = now + LOW_FREQUENCY_INTERVAL;
        let points = random.below(settings.cam_path_points + 1);
        let bits = LOW_FREQUENCY_BITS + points * PATH_POINT_BITS;
        Some(settings.cam_bytes + bits.div_ceil(8) as usize)
    }

    /// A vehicle has been sending since before the run, so its first CAM comes at any check of its
    /// interval. Says whether this is that check.
    fn is_first_due(&mut self, state: VehicleState, random: &mut Random) -> bool {
        if self.interval == 0 {
            self.interval = LONGEST_INTERVAL;
            self.repeats_left = random.below(interval_at(state.speed_mps) / CHECK_INTERVAL) as u8;
        }
        let is_due = self.repeats_left == 0;
        self.repeats_left = self.repeats_left.saturating_sub(1);
        is_due
    }
}

fn has_changed(before: VehicleState, now: VehicleState) -> bool {
    let turned = (now.heading_degrees - before.heading_degrees + 180.0).rem_euclid(360.0) - 180.0;
    libm::hypot(now.x_m - before.x_m, now.y_m - before.y_m) > MOVED_M
        || turned.abs() > TURNED_DEGREES
        || (now.speed_mps - before.speed_mps).abs() > SPEED_CHANGE_MPS
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time since the CAM before, in checks, and the size of each CAM after the first.
    fn cams(state: impl Fn(f64) -> (f64, f64, f64)) -> Vec<(u64, usize)> {
        let mut service = CamService::default();
        let mut random = Random::new(1, "test");
        let sent: Vec<_> = (0..80)
            .filter_map(|check| {
                let (x_m, speed_mps, heading_degrees) = state(check as f64 / 10.0);
                let state = VehicleState {
                    x_m,
                    y_m: 0.0,
                    speed_mps,
                    heading_degrees,
                };
                let now = check * CHECK_INTERVAL;
                let size = service.check(state, now, &Messages::default(), &mut random);
                Some((check, size?))
            })
            .collect();
        let since_last = |pair: &[(u64, usize)]| (pair[1].0 - pair[0].0, pair[1].1);
        sent.windows(2).map(since_last).collect()
    }

    #[test]
    fn each_trigger_gives_its_interval() {
        let steady = |cams: Vec<(u64, usize)>, checks| cams.iter().all(|cam| cam.0 == checks);
        assert!(steady(cams(|_| (0.0, 0.0, 0.0)), 10));
        assert!(steady(cams(|t| (30.0 * t, 30.0, 90.0)), 2));
        assert!(steady(cams(|t| (9.0 * t, 9.0, 90.0)), 5));
        assert!(steady(cams(|t| (0.0, 0.0, (340.0 + 15.0 * t) % 360.0)), 3));
        assert!(steady(cams(|t| (0.0, 1.4 * t, 0.0)), 4));
    }

    #[test]
    fn a_vehicle_that_stops_keeps_its_interval_for_three_cams() {
        let sent = cams(|t| (45.0 * t.min(2.0), 45.0, 90.0));
        let intervals: Vec<_> = sent.iter().map(|cam| cam.0).collect();
        assert_eq!(intervals[..23], [1; 23]);
        assert!(intervals[23..].iter().all(|&checks| checks == 10));
    }

    #[test]
    fn the_path_history_comes_at_most_every_half_second() {
        let sent = cams(|t| (30.0 * t, 30.0, 90.0));
        let is_large: Vec<_> = sent.iter().take(6).map(|cam| cam.1 > 65).collect();
        assert_eq!(is_large, [false, false, true, false, false, true]);
        assert!(sent.iter().all(|cam| cam.1 <= 65 + 201));
    }
}
