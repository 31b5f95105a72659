//! What a station's receiver tells its sender.

use alloc::vec::Vec;

use postroad_wire::{HashedId3, HashedId8};

/// Something that the receiver lacks, and that a neighbour could send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    Certificate(HashedId8),
    Attestation(HashedId8),
}

/// Collected between two messages of the sender. Lists keep the order heard, never that of ids.
#[derive(Debug, Default)]
pub(crate) struct Hints {
    pub new_neighbour: bool,
    pub needs: Vec<Need>,
    /// The certificates that the sender can supply. Empty in a station that only listens.
    pub offers: Vec<Offer>,
}

/// What neighbours have asked of one of the sender's certificates, and not yet been given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Offer {
    pub id: HashedId8,
    pub certificate_wanted: bool,
    pub attestation_wanted: bool,
    /// Another station has sent the attestation.
    pub attestation_heard: bool,
}

impl Hints {
    /// More than a few messages' worth of requests would be stale before their turn.
    const MAX_NEEDS: usize = 64;

    pub fn offering(ids: impl Iterator<Item = HashedId8>) -> Self {
        let offer = |id| Offer {
            id,
            certificate_wanted: false,
            attestation_wanted: false,
            attestation_heard: false,
        };
        Self {
            offers: ids.map(offer).collect(),
            ..Self::default()
        }
    }

    pub fn need(&mut self, need: Need) {
        if !self.offers.is_empty()
            && self.needs.len() < Self::MAX_NEEDS
            && !self.needs.contains(&need)
        {
            self.needs.push(need);
        }
    }

    pub fn offer(&mut self, id: impl Into<HashedId3>) -> Option<&mut Offer> {
        let id = id.into();
        self.offers
            .iter_mut()
            .find(|offer| HashedId3::from(offer.id) == id)
    }

    pub fn exact_offer(&mut self, id: HashedId8) -> Option<&mut Offer> {
        self.offers.iter_mut().find(|offer| offer.id == id)
    }
}
