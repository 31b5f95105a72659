//! Settings of the channel and the radios. `docs/radio.md` says where each default comes from.

use serde::{Deserialize, Serialize};

use super::{AccessCategory, Fading, PathLoss};

/// Propagation, which all radios share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Channel {
    /// No fading, collisions or waiting for others: every frame reaches every vehicle.
    pub ideal: bool,
    pub tx_power_dbm: f64,
    /// Over 10 MHz, the receiver's noise figure included.
    pub noise_dbm: f64,
    /// Weaker signals are not even interference.
    pub ignore_below_dbm: f64,
    /// `log-distance`; `winner-b1` for a sidelink on `line`.
    pub path_loss: Option<PathLoss>,
    /// `log-distance`: the loss at one metre.
    pub reference_loss_db: f64,
    /// `log-distance`: the exponent.
    pub exponent: f64,
    /// `winner-b1`: the height of the antennas.
    pub antenna_height_m: f64,
    /// `nakagami`; `log-normal` for a sidelink on `line`.
    pub fading: Option<Fading>,
    pub nakagami_m: f64,
    /// `log-normal`: the standard deviation.
    pub shadowing_db: f64,
    /// Extra loss where a building is in the way.
    pub obstruction_db: f64,
    /// Long 802.11 frames need a better signal, as the channel changes while they last.
    pub fast_fading: bool,
}

impl Default for Channel {
    fn default() -> Self {
        Self {
            ideal: false,
            tx_power_dbm: 23.0,
            noise_dbm: -95.0,
            ignore_below_dbm: -104.0,
            path_loss: None,
            reference_loss_db: 47.86,
            exponent: 2.3,
            antenna_height_m: 1.5,
            fading: None,
            nakagami_m: 3.0,
            shadowing_db: 3.0,
            obstruction_db: 15.0,
            fast_fading: false,
        }
    }
}

/// The 802.11 radios: `its-g5`, `dsrc` and `802.11bd`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Wifi {
    /// 802.11p: 3, 4.5, 6, 9, 12, 18, 24 or 27.
    pub rate_mbps: f64,
    /// 802.11bd: the modulation and coding scheme, 0 to 8.
    pub bd_mcs: u8,
    pub access_category: AccessCategory,
    /// A receiver locks on to a frame at least this strong ...
    pub lock_dbm: f64,
    /// ... and at least this far above noise and interference.
    pub lock_sinr_db: f64,
    /// The channel is busy while the total power is above this.
    pub busy_dbm: f64,
    /// A frame that has waited this long for the channel is dropped.
    pub queue_lifetime_ms: f64,
}

impl Default for Wifi {
    fn default() -> Self {
        Self {
            rate_mbps: 6.0,
            bd_mcs: 1,
            access_category: AccessCategory::BestEffort,
            lock_dbm: -85.0,
            lock_sinr_db: 4.0,
            busy_dbm: -85.0,
            queue_lifetime_ms: 100.0,
        }
    }
}

/// ETSI's congestion control (TS 102 687, adaptive), for `its-g5` and `802.11bd`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Etsi {
    pub max_frame_ms: f64,
    pub min_gap_ms: f64,
    pub min_duty: f64,
    pub max_duty: f64,
    pub target_busy_ratio: f64,
    pub alpha: f64,
    pub beta: f64,
    pub max_step_up: f64,
    pub max_step_down: f64,
}

impl Default for Etsi {
    fn default() -> Self {
        Self {
            max_frame_ms: 4.0,
            min_gap_ms: 25.0,
            min_duty: 0.0006,
            max_duty: 0.03,
            target_busy_ratio: 0.68,
            alpha: 0.016,
            beta: 0.0012,
            max_step_up: 0.0005,
            max_step_down: 0.00025,
        }
    }
}

/// The 3GPP radios: `lte-v2x` and `nr-v2x`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Sidelink {
    /// 20; 10 for `lte-v2x` on `line`.
    pub bandwidth_mhz: Option<u32>,
    /// By default of ten resource blocks each; 4 for `lte-v2x` on `line`.
    pub subchannels: Option<usize>,
    /// The modulation and coding scheme: 11 for LTE and 16 for NR. On `line`, the lowest that
    /// fits a raw frame into one sub-channel.
    pub mcs: Option<u8>,
    /// The chance of keeping a reservation when its counter runs out, 0 to 0.8.
    pub keep_probability: f64,
    /// Others' reservations heard above this are avoided.
    pub sensing_threshold_dbm: f64,
    /// The threshold rises in 3 dB steps until this share of the resources is left.
    pub candidate_share: f64,
    /// Occupancy limits at busy ratios below 0.30, below 0.65, and above.
    pub occupancy_limits: [f64; 3],
}

impl Default for Sidelink {
    fn default() -> Self {
        Self {
            bandwidth_mhz: None,
            subchannels: None,
            mcs: None,
            keep_probability: 0.0,
            sensing_threshold_dbm: -90.5,
            candidate_share: 0.2,
            occupancy_limits: [0.08, 0.03, 0.015],
        }
    }
}
