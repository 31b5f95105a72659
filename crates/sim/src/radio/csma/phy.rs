//! The chance that an OFDM frame survives: NIST's model (Miller 2003; Pei and Henderson 2010).
//!
//! Uncoded bit errors follow from the modulation, and a union bound over the convolutional code's
//! distance spectrum gives the errors that are left after decoding.

use postroad_model::airtime::OfdmMode;

use crate::radio::linear;
use crate::scenario::{Scenario, SettingError};
use crate::time::{MICROSECOND, Nanos};

/// In fast fading, what 1500 bytes need over 100 bytes on 802.11p (WiLabV2Xsim).
const LONG_FRAME_PENALTY_DB: f64 = 8.6;
const SHORT_FRAME_BYTES: f64 = 100.0;
const LONG_FRAME_BYTES: f64 = 1500.0;

const TABLE_FROM_DB: f64 = -5.0;
const TABLE_STEP_DB: f64 = 0.02;
/// Bit errors rarer than this are left out of the table.
const NEGLIGIBLE: f64 = 1e-12;

/// An 802.11 physical layer.
#[derive(Clone, Copy)]
pub(in crate::radio) struct Phy {
    pub mode: OfdmMode,
    pub coding_gain_db: f64,
    pub long_frame_penalty_db: f64,
}

impl Phy {
    pub(in crate::radio) fn ieee80211p(scenario: &Scenario) -> Result<Self, SettingError> {
        let rate = scenario.wifi.rate_mbps;
        let mode = OfdmMode::ieee80211p(rate).ok_or_else(|| {
            let problem = format!("is {rate}: use one of 3, 4.5, 6, 9, 12, 18, 24, 27");
            SettingError::new("wifi.rate_mbps", problem)
        })?;
        Ok(Self {
            mode,
            coding_gain_db: 0.0,
            long_frame_penalty_db: LONG_FRAME_PENALTY_DB,
        })
    }

    pub(in crate::radio) fn airtime(&self, bytes: usize) -> Nanos {
        self.mode.airtime_us(bytes) * MICROSECOND
    }
}

pub(super) struct ErrorModel {
    phy: Phy,
    fast_fading: bool,
    /// -ln(chance that a bit is right), by SINR.
    table: Vec<f64>,
    /// The SINR at which the table ends.
    flawless: f64,
}

/// How exposed one frame is to errors.
#[derive(Clone, Copy)]
pub(super) struct Exposure {
    /// Multiplies the SINR.
    gain: f64,
    bits_per_nanosecond: f64,
    /// The preamble before this carries no data.
    data_from: Nanos,
}

impl ErrorModel {
    pub(super) fn new(phy: Phy, fast_fading: bool) -> Self {
        let sinr = |step: usize| linear(TABLE_FROM_DB + step as f64 * TABLE_STEP_DB);
        let table: Vec<f64> = (0..)
            .map(|step| bit_error_rate(phy.mode, sinr(step)))
            .take_while(|&rate| rate > NEGLIGIBLE)
            .map(|rate| -(-rate.min(0.5)).ln_1p())
            .collect();
        Self {
            phy,
            fast_fading,
            flawless: sinr(table.len()),
            table,
        }
    }

    pub(super) fn exposure(&self, bytes: usize, start: Nanos) -> Exposure {
        let preamble = self.phy.mode.preamble_us() * MICROSECOND;
        let mut counted_bytes = bytes as f64;
        let mut gain_db = self.phy.coding_gain_db;
        if self.fast_fading && counted_bytes > SHORT_FRAME_BYTES {
            // The published penalty is the whole effect of length, so it replaces counting bits.
            let growth =
                (counted_bytes / SHORT_FRAME_BYTES).log(LONG_FRAME_BYTES / SHORT_FRAME_BYTES);
            gain_db -= self.phy.long_frame_penalty_db * growth;
            counted_bytes = SHORT_FRAME_BYTES;
        }
        Exposure {
            gain: linear(gain_db),
            bits_per_nanosecond: 8.0 * counted_bytes / (self.phy.airtime(bytes) - preamble) as f64,
            data_from: start + preamble,
        }
    }

    /// -ln(chance that the part of a frame between two times survives at one SINR). Parts add up.
    #[inline]
    pub(super) fn hazard(&self, exposure: &Exposure, sinr: f64, from: Nanos, to: Nanos) -> f64 {
        let sinr = sinr * exposure.gain;
        if sinr >= self.flawless {
            return 0.0;
        }
        let step = (10.0 * sinr.log10() - TABLE_FROM_DB) / TABLE_STEP_DB + 0.5;
        let per_bit = self.table.get(step as usize).copied().unwrap_or(0.0);
        per_bit
            * exposure.bits_per_nanosecond
            * to.saturating_sub(from.max(exposure.data_from)) as f64
    }
}

fn bit_error_rate(mode: OfdmMode, sinr: f64) -> f64 {
    let uncoded = match mode.bits_per_subcarrier() {
        1 => 0.5 * libm::erfc(sinr.sqrt()),
        bits => {
            let side = f64::from(1u32 << (bits / 2));
            let argument = (1.5 * sinr / (side * side - 1.0)).sqrt();
            (side - 1.0) / (side * side.log2()) * libm::erfc(argument)
        }
    };
    // The free distance, the step between distances, and the bit errors at each.
    let (free, step, weights): (i32, i32, &[u64]) = match mode.code_rate() {
        (1, 2) => (
            10,
            2,
            &[
                36, 211, 1404, 11633, 77433, 502690, 3322763, 21292910, 134365911,
            ],
        ),
        (2, 3) => (
            6,
            1,
            &[
                3, 70, 285, 1276, 6160, 27128, 117019, 498860, 2103891, 8784123,
            ],
        ),
        (3, 4) => (
            5,
            1,
            &[
                42, 201, 1492, 10469, 62935, 379644, 2253373, 13073811, 75152755, 428005675,
            ],
        ),
        _ => (
            4,
            1,
            &[
                92,
                528,
                8694,
                79453,
                792114,
                7375573,
                67884974,
                610875423,
                5427275376,
                47664215639,
            ],
        ),
    };
    let bhattacharyya = (4.0 * uncoded * (1.0 - uncoded)).sqrt();
    let bound: f64 = (0..)
        .zip(weights)
        .map(|(index, &weight)| weight as f64 * bhattacharyya.powi(free + step * index))
        .sum();
    bound / (2.0 * f64::from(mode.code_rate().0))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The SINR in dB at which a tenth of the frames are lost.
    fn threshold_db(fast_fading: bool, bytes: usize) -> f64 {
        let phy = Phy::ieee80211p(&Scenario::default()).unwrap();
        let model = ErrorModel::new(phy, fast_fading);
        let exposure = model.exposure(bytes, 0);
        (0..3000)
            .map(|step| f64::from(step) / 100.0)
            .find(|&db| (-model.hazard(&exposure, linear(db), 0, phy.airtime(bytes))).exp() > 0.9)
            .unwrap()
    }

    #[test]
    fn length_costs_little_on_a_steady_channel_and_much_in_fast_fading() {
        let steady = threshold_db(false, 1500) - threshold_db(false, 100);
        assert!((0.5..1.2).contains(&steady), "{steady}");
        let fading = threshold_db(true, 1500) - threshold_db(true, 100);
        assert!((fading - 8.6).abs() < 0.05, "{fading}");
    }
}
