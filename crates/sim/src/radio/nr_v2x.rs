//! NR-V2X mode 2 (3GPP Release 16) at 30 kHz. Not validated: no outside reference is known to us.
//!
//! Unlike LTE it has half-millisecond slots and picks at random among all resources not excluded.

use super::sidelink::{Air, Carrier, Sidelink};
use crate::scenario::{Scenario, SettingError};
use crate::time::MILLISECOND;

const DEFAULT_MCS: u8 = 16;
/// What control, pilots, gain settling and the guard leave of 168: an estimate.
const ELEMENTS_PER_BLOCK: f64 = 112.0;

/// By MCS (TS 38.214, table 5.1.3.1-1).
const BITS_PER_ELEMENT: [f64; 29] = [
    0.2344, 0.3066, 0.3770, 0.4902, 0.6016, 0.7402, 0.8770, 1.0273, 1.1758, 1.3262, 1.3281, 1.4766,
    1.6953, 1.9141, 2.1602, 2.4063, 2.5703, 2.5664, 2.7305, 3.0293, 3.3223, 3.6094, 3.9023, 4.2129,
    4.5234, 4.8164, 5.1152, 5.3320, 5.5547,
];

pub(super) fn configure(scenario: &Scenario) -> Result<Sidelink, SettingError> {
    let blocks = match scenario.sidelink.bandwidth_mhz.unwrap_or(20) {
        10 => 24,
        20 => 51,
        30 => 78,
        40 => 106,
        other => {
            let problem = format!("is {other}: nr-v2x has 10, 20, 30 or 40");
            return Err(SettingError::new("sidelink.bandwidth_mhz", problem));
        }
    };
    let air = Air {
        slot: MILLISECOND / 2,
        blocks,
        block_khz: 360.0,
        default_subchannels: blocks / 10,
        default_mcs: DEFAULT_MCS,
        highest_mcs: BITS_PER_ELEMENT.len() as u8 - 1,
        ranks_by_energy: false,
        carrier,
    };
    Sidelink::new(scenario, &air)
}

fn carrier(mcs: u8, blocks: usize) -> Option<Carrier> {
    let bits_per_element = BITS_PER_ELEMENT[usize::from(mcs)];
    Some(Carrier {
        bytes: (blocks as f64 * ELEMENTS_PER_BLOCK * bits_per_element / 8.0) as usize,
        data_blocks: blocks,
        bits_per_element,
    })
}
