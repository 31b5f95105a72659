//! How long a contact must last before Falcon's cheap messages repay its dear key.

use postroad_wire::Algorithm;
use serde::Serialize;

use super::{Cost, Row, WAVE_LIMIT, published};

const MESSAGES_PER_S: f64 = 10.0;
/// Falcon and the ML-DSA set nearest to it in strength.
const PAIRS: [(Algorithm, Algorithm); 2] = [
    (Algorithm::Falcon512, Algorithm::MlDsa44),
    (Algorithm::Falcon1024, Algorithm::MlDsa87),
];

/// For one sender and one receiver, with a new key for the contact, in frames of 2000 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct BreakEven {
    pub falcon: &'static str,
    pub ml_dsa: &'static str,
    pub basis: Basis,
    /// Falcon costs less in all contacts longer than this. `None` if each message costs it more.
    pub contact_s: Option<f64>,
}

/// What is counted as cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// Processor time in Kim and Seo's tables 4 and 5.
    Published,
    /// Processor time on this host.
    Processor,
    /// That and airtime, which together make up the delay.
    ProcessorAndAirtime,
}

pub(super) fn all(rows: &[Row]) -> Vec<BreakEven> {
    let costs = |basis, algorithm: Algorithm| {
        if basis == Basis::Published {
            let row = published()
                .into_iter()
                .find(|row| row.algorithm == algorithm.name())?;
            return Some((
                row.first_contact_wave_ms,
                row.steady_send_ms + row.steady_receive_ms,
            ));
        }
        let row = rows
            .iter()
            .find(|row| row.algorithm == algorithm.name() && row.frame_limit_bytes == WAVE_LIMIT)?;
        let total = |cost: Cost| {
            cost.processor_ms()
                + if basis == Basis::Processor {
                    0.0
                } else {
                    cost.airtime_ms
                }
        };
        Some((total(row.first_contact), total(row.steady)))
    };
    let bases = [
        Basis::Published,
        Basis::Processor,
        Basis::ProcessorAndAirtime,
    ];
    let cases = PAIRS
        .into_iter()
        .flat_map(|pair| bases.map(|basis| (pair, basis)));
    let break_even = |((falcon, ml_dsa), basis): ((Algorithm, Algorithm), Basis)| {
        let contact_s = contact_s(costs(basis, falcon)?, costs(basis, ml_dsa)?);
        Some(BreakEven {
            falcon: falcon.name(),
            ml_dsa: ml_dsa.name(),
            basis,
            contact_s,
        })
    };
    cases.filter_map(break_even).collect()
}

/// From the costs of a first and of a later message.
fn contact_s(falcon: (f64, f64), ml_dsa: (f64, f64)) -> Option<f64> {
    let debt = falcon.0 - ml_dsa.0;
    let saving = ml_dsa.1 - falcon.1;
    (saving > 0.0).then(|| debt.max(0.0) / saving / MESSAGES_PER_S)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_published_figures_break_even_after_13_and_16_messages() {
        // (12.7 - 2.4) / (2.0 - 1.2) and (33.3 - 4.5) / (3.9 - 2.1).
        let messages = all(&[])
            .into_iter()
            .map(|row| (row.contact_s.unwrap() * MESSAGES_PER_S).round());
        assert_eq!(messages.collect::<Vec<_>>(), [13.0, 16.0]);
    }

    #[test]
    fn dearer_messages_never_repay_and_a_cheaper_start_needs_no_repaying() {
        assert_eq!(contact_s((5.0, 2.0), (1.0, 1.0)), None);
        assert_eq!(contact_s((1.0, 1.0), (5.0, 2.0)), Some(0.0));
    }
}
