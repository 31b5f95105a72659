//! What a forger can make of a real ticket: everything on the air, and its ECDSA key.

mod tags;

use postroad_station::{Certified, Credentials, Supplements};

pub(super) use self::tags::TagForger;
use super::secured::Pseudonym;
use crate::time::Nanos;

/// A real ticket that a forger is breaking or has broken.
pub(super) struct Theft {
    pub pseudonym: Pseudonym,
    /// If the ticket has delayed keys.
    pub tags: Option<TagForger>,
    broken_at: Nanos,
    had_last_turn: bool,
}

impl Theft {
    pub(super) fn new(pseudonym: Pseudonym, tags: Option<TagForger>, broken_at: Nanos) -> Self {
        Self {
            pseudonym,
            tags,
            broken_at,
            had_last_turn: false,
        }
    }

    /// Once its key is broken, the stolen ticket signs every other message, and the minted one the rest.
    pub(super) fn takes_turn(&mut self, now: Nanos) -> bool {
        self.had_last_turn = now >= self.broken_at && !self.had_last_turn;
        self.had_last_turn
    }
}

/// `None` if the ticket's own key is post-quantum.
pub(super) fn steal(real: &Credentials) -> Option<Credentials> {
    // Without the co-signing key, an attestation that announces one is better withheld.
    let attestation = match real.co_signing_key() {
        Some(_) => None,
        None => real.attestation().cloned(),
    };
    let mut supplements = Supplements::default();
    if attestation.is_some() && real.delayed_keys().is_none() {
        supplements.batch_path = real.supplements().batch_path.clone();
    }
    let ticket = Certified {
        certificate: real.ticket().clone(),
        attestation,
    };
    let stolen = with_key_of(real, ticket)?;
    stolen.with_supplements(supplements).ok()
}

/// The same with nothing post-quantum, for a forger who writes the trailers itself.
pub(super) fn steal_bare(real: &Credentials) -> Option<Credentials> {
    let ticket = Certified {
        certificate: real.ticket().clone(),
        attestation: None,
    };
    with_key_of(real, ticket)
}

fn with_key_of(real: &Credentials, ticket: Certified) -> Option<Credentials> {
    let key = Some(real.key()).filter(|key| key.algorithm().is_ecdsa())?;
    Credentials::new(ticket, key.clone(), None, real.authorities().to_vec()).ok()
}
