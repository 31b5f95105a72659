//! When a certificate of the sender's chain, and its attestation, go out.

use postroad_wire::HashedId8;
use postroad_wire::attestation::Attestation;

use super::rounds::{Demand, Rounds};
use crate::hints::Offer;
use crate::time::{Instant, MILLISECOND, SECOND, is_due};

/// The least time between two answers with the ticket, and between two with an authority's
/// certificate, which every neighbour can supply.
const TICKET_ANSWER_GAP: u64 = 200 * MILLISECOND;
const AUTHORITY_ANSWER_GAP: u64 = SECOND;

#[derive(Debug)]
pub(super) struct Supply {
    pub id: HashedId8,
    pub rounds: Option<Rounds>,
    certificate_wanted: bool,
    certificate_sent: Option<Instant>,
}

impl Supply {
    pub fn new(id: HashedId8, attestation: Option<&Attestation>) -> Self {
        let rounds =
            attestation.map(|attestation| Rounds::new(id.0, attestation.as_bytes().to_vec()));
        Self {
            id,
            rounds,
            certificate_wanted: false,
            certificate_sent: None,
        }
    }

    pub fn hear(&mut self, offer: &Offer) {
        self.certificate_wanted |= offer.certificate_wanted;
        // Whoever lacks the certificate lacks its attestation too.
        if offer.certificate_wanted || offer.attestation_wanted {
            self.demand(Demand::Request);
        }
    }

    pub fn demand(&mut self, demand: Demand) {
        self.rounds
            .iter_mut()
            .for_each(|rounds| rounds.raise_demand(demand));
    }

    pub fn is_ticket_due(&self, interval: u64, now: Instant) -> bool {
        let interval = if self.certificate_wanted {
            interval.min(TICKET_ANSWER_GAP)
        } else {
            interval
        };
        is_due(self.certificate_sent, interval, now)
    }

    pub fn is_authority_due(&self, now: Instant) -> bool {
        self.certificate_wanted && is_due(self.certificate_sent, AUTHORITY_ANSWER_GAP, now)
    }

    pub fn certificate_sent(&mut self, now: Instant) {
        (self.certificate_wanted, self.certificate_sent) = (false, Some(now));
    }
}
