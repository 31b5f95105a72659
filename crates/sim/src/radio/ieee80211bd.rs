//! IEEE 802.11bd under ITS-G5's upper layers. Not validated: no outside reference is known to us.

use postroad_model::airtime::OfdmMode;

use super::csma::Phy;
use super::its_g5::ItsG5;
use crate::scenario::{Scenario, SettingError};

/// What LDPC gains over the convolutional code of the same rate: an assumption.
const LDPC_GAIN_DB: f64 = 2.0;
/// Midambles track the channel, so long frames suffer less than on 802.11p (WiLabV2Xsim).
const LONG_FRAME_PENALTY_DB: f64 = 2.7;

pub(super) fn configure(scenario: &Scenario) -> Result<ItsG5, SettingError> {
    let mode = OfdmMode::ieee80211bd(scenario.wifi.bd_mcs)
        .ok_or_else(|| SettingError::new("wifi.bd_mcs", "must be from 0 to 8"))?;
    let phy = Phy {
        mode,
        coding_gain_db: LDPC_GAIN_DB,
        long_frame_penalty_db: LONG_FRAME_PENALTY_DB,
    };
    Ok(ItsG5::with_phy(scenario, phy))
}
