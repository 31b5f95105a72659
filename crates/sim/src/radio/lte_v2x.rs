//! LTE-V2X mode 4 (3GPP Release 14): 1 ms subframes, and selection by sensing and ranking.

use super::sidelink::{Air, Carrier, Sidelink};
use crate::scenario::{Scenario, SettingError};
use crate::time::MILLISECOND;

/// SAE J3161's scheme for large messages.
const DEFAULT_MCS: u8 = 11;
const CONTROL_BLOCKS: usize = 2;
/// Nine of a subframe's symbols carry data.
const ELEMENTS_PER_BLOCK: f64 = 12.0 * 9.0;

/// Transport block bits on 50 resource blocks, by MCS (TS 36.213). Other widths scale from these.
const BITS_ON_50_BLOCKS: [usize; 21] = [
    1384, 1800, 2216, 2856, 3624, 4392, 5160, 6200, 6968, 7992, 8760, 8760, 9912, 11448, 12960,
    14112, 15264, 16416, 18336, 19848, 21384,
];
/// (MCS, resource blocks, bytes) where the standard's exact size is at hand.
const EXACT_BYTES: [(u8, usize, usize); 12] = [
    (7, 18, 277),
    (7, 27, 421),
    (7, 36, 549),
    (7, 48, 749),
    (7, 96, 1479),
    (11, 18, 389),
    (11, 27, 597),
    (11, 36, 775),
    (11, 48, 1063),
    (11, 96, 2124),
    (20, 48, 2577),
    (20, 96, 5072),
];

pub(super) fn configure(scenario: &Scenario) -> Result<Sidelink, SettingError> {
    let settings = &scenario.sidelink;
    let is_reference = scenario.is_sidelink_reference();
    let blocks = match settings
        .bandwidth_mhz
        .unwrap_or(if is_reference { 10 } else { 20 })
    {
        10 => 50,
        20 => 100,
        other => {
            let problem = format!("is {other}: lte-v2x has 10 or 20");
            return Err(SettingError::new("sidelink.bandwidth_mhz", problem));
        }
    };
    let air = Air {
        slot: MILLISECOND,
        blocks,
        block_khz: 180.0,
        default_subchannels: if is_reference { 4 } else { blocks / 10 },
        default_mcs: DEFAULT_MCS,
        highest_mcs: BITS_ON_50_BLOCKS.len() as u8 - 1,
        ranks_by_energy: true,
        carrier,
    };
    Sidelink::new(scenario, &air)
}

fn carrier(mcs: u8, blocks: usize) -> Option<Carrier> {
    let data_blocks = blocks
        .checked_sub(CONTROL_BLOCKS)
        .filter(|&n| suits_the_transform(n))?;
    let bits = BITS_ON_50_BLOCKS[usize::from(mcs)];
    let exact = EXACT_BYTES
        .iter()
        .find(|row| (row.0, row.1) == (mcs, data_blocks));
    Some(Carrier {
        bytes: exact.map_or(bits * data_blocks / 50 / 8, |row| row.2),
        data_blocks,
        bits_per_element: bits as f64 / 50.0 / ELEMENTS_PER_BLOCK,
    })
}

/// SC-FDMA needs a product of twos, threes and fives.
fn suits_the_transform(mut blocks: usize) -> bool {
    for factor in [2, 3, 5] {
        while blocks > 1 && blocks.is_multiple_of(factor) {
            blocks /= factor;
        }
    }
    blocks == 1
}
