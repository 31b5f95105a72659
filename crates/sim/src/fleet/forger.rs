//! What a forger can make of a real ticket: everything on the air, and its ECDSA key.

use postroad_station::{Certified, Credentials};

use super::secured::Pseudonym;
use crate::time::Nanos;

/// A real ticket that a forger is breaking or has broken.
pub(super) struct Theft {
    pseudonym: Pseudonym,
    broken_at: Nanos,
    had_last_turn: bool,
}

impl Theft {
    pub(super) fn new(pseudonym: Pseudonym, broken_at: Nanos) -> Self {
        Self {
            pseudonym,
            broken_at,
            had_last_turn: false,
        }
    }

    /// Once its key is broken, the stolen ticket signs every other message, and the minted one the rest.
    pub(super) fn take_turn(&mut self, now: Nanos) -> Option<&mut Pseudonym> {
        self.had_last_turn = now >= self.broken_at && !self.had_last_turn;
        self.had_last_turn.then_some(&mut self.pseudonym)
    }
}

/// `None` if the ticket's own key is post-quantum.
pub(super) fn steal(real: &Credentials) -> Option<Credentials> {
    // Without the co-signing key, an attestation that announces one is better withheld.
    let attestation = real
        .attestation()
        .filter(|_| real.co_signing_key().is_none())
        .cloned();
    let ticket = Certified {
        certificate: real.ticket().clone(),
        attestation,
    };
    let key = Some(real.key()).filter(|key| key.algorithm().is_ecdsa())?;
    Credentials::new(ticket, key.clone(), None, real.authorities().to_vec()).ok()
}
