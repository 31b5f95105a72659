//! What a [`Receiver`](crate::Receiver) tells its application.

use alloc::{sync::Arc, vec::Vec};

use postroad_wire::{HashedId8, Location, Psid, Ssp, Time64};

use crate::rejection::Rejection;
use crate::suite::Protection;
use crate::trust::Chain;

/// News of a message, named by the tag of its first frame, or of a ticket.
///
/// Each message ends in exactly one of `Accepted`, `Rejected` and `Merged`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A message passed every check.
    Accepted(Delivery),
    /// An accepted message's protection rose.
    Upgraded {
        /// The message.
        tag: u64,
        /// Its ticket.
        signer: HashedId8,
        /// Its protection now.
        protection: Protection,
    },
    /// The last event of a message that was accepted with [`Delivery::may_rise`].
    Settled {
        /// The message.
        tag: u64,
    },
    /// A message was not accepted.
    Rejected(Refusal),
    /// The frame repeated a message to bring more of its co-signature, and is no message of its own.
    Merged {
        /// The frame.
        tag: u64,
    },
    /// A neighbour's ticket was found to have post-quantum protection.
    TicketProtected {
        /// The ticket.
        signer: HashedId8,
        /// The best that its messages can reach.
        protection: Protection,
    },
}

/// A verified payload, and how it was verified. Only a receiver makes one.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub(crate) tag: u64,
    pub(crate) payload: Vec<u8>,
    pub(crate) payload_kind: PayloadKind,
    pub(crate) psid: Psid,
    pub(crate) generated: Time64,
    pub(crate) position: Option<Location>,
    pub(crate) chain: Arc<Chain>,
    pub(crate) protection: Protection,
    pub(crate) may_rise: bool,
}

impl Delivery {
    /// The tag that came with the message's first frame.
    pub fn tag(&self) -> u64 {
        self.tag
    }

    /// What was signed.
    pub fn payload(&self) -> &[u8] {
        &self.payload
    }

    /// What was signed, without a copy.
    pub fn into_payload(self) -> Vec<u8> {
        self.payload
    }

    /// What the payload's bytes are.
    pub fn payload_kind(&self) -> PayloadKind {
        self.payload_kind
    }

    /// What the message is worth against someone who can break ECDSA.
    pub fn protection(&self) -> Protection {
        self.protection
    }

    /// Whether an `Upgraded` event may follow. If so, a `Settled` one does, within a second.
    pub fn may_rise(&self) -> bool {
        self.may_rise
    }

    /// The application.
    pub fn psid(&self) -> Psid {
        self.psid
    }

    /// The ticket's permissions within the application, which only the application can compare
    /// with the payload.
    pub fn ssp(&self) -> Option<&[u8]> {
        self.chain
            .identity
            .permission(self.psid)
            .ok()?
            .ssp
            .as_ref()
            .map(Ssp::as_bytes)
    }

    /// The sender's time.
    pub fn generation_time(&self) -> Time64 {
        self.generated
    }

    /// The position that was checked against the ticket's region. If there is none, the
    /// application must check the one in the payload.
    pub fn position(&self) -> Option<Location> {
        self.position
    }

    /// The ticket's id.
    pub fn signer(&self) -> HashedId8 {
        self.chain.id()
    }

    /// The ticket's encoding.
    pub fn ticket(&self) -> &[u8] {
        self.chain.certificate().as_bytes()
    }
}

/// What a signed message holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PayloadKind {
    /// The application's bytes.
    Data,
    /// Another secured message, which is not verified by this one.
    Secured,
    /// The hash of data sent some other way, or nothing.
    External,
}

/// A message that was not accepted, and as much as is known about it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The tag that came with the message's first frame.
    pub tag: u64,
    /// The first check that failed.
    pub rejection: Rejection,
    /// The state of the message's own standard signature.
    pub signature: SignatureState,
    /// The ticket that the message names.
    pub signer: Option<HashedId8>,
    /// The application that it names.
    pub psid: Option<Psid>,
    /// The time that it names.
    pub generation_time: Option<Time64>,
}

impl Refusal {
    pub(crate) fn new(tag: u64, rejection: Rejection) -> Self {
        let signature = SignatureState::Unchecked;
        Self {
            tag,
            rejection,
            signature,
            signer: None,
            psid: None,
            generation_time: None,
        }
    }
}

/// Whether a signature verifies, apart from whether its signer is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignatureState {
    /// It does.
    Valid,
    /// It does not.
    Invalid,
    /// The key is unknown, or an earlier check failed.
    Unchecked,
}

impl SignatureState {
    /// The name in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Valid => "valid",
            Self::Invalid => "invalid",
            Self::Unchecked => "unchecked",
        }
    }
}
