//! Post-quantum evidence. This alone answers which protection a message has, and what it waits for.
//!
//! Each kind of evidence is one file that implements [`Kind`], and one line in
//! [`Evidence::of_all_kinds`]. A kind keeps its own state, and the stages know none of them.

mod attestation;
mod co_signature;
mod delayed_key;

use alloc::{boxed::Box, vec, vec::Vec};
use core::fmt::Debug;
use core::panic::{RefUnwindSafe, UnwindSafe};

use postroad_wire::Time64;
use postroad_wire::trailer::{Piece, Trailer};

pub(super) use delayed_key::TAGS_COST;

use super::context::{Arrival, Context, Serial};
use super::stages::Message;
use crate::delayed_keys::KeySchedule;
use crate::event::MessageEvidence;
use crate::job::{Checked, JobId};
use crate::rejection::Gap;
use crate::suite::Protection;
use crate::time::Instant;
use crate::trust::{Chain, Handle, signature_protection};

/// With no kinds at all, by default.
#[derive(Debug, Default)]
pub(super) struct Evidence {
    kinds: Vec<Box<dyn Kind>>,
}

/// Where a message stands, by one kind of evidence or by all.
pub(super) struct Assessment {
    /// What has been verified.
    pub protection: Protection,
    /// Set if that is `pq-message`.
    pub evidence: Option<MessageEvidence>,
    /// What further evidence could raise that to.
    pub best: Protection,
    pub waiting: Waiting,
    /// Until when a delayed key may come, which even a delivered message waits for.
    pub key_due_until: Instant,
}

impl Assessment {
    /// The message itself is protected.
    fn proven(evidence: MessageEvidence) -> Self {
        Self {
            protection: Protection::PqMessage,
            evidence: Some(evidence),
            ..Self::pending(Waiting::Pieces { until: 0 })
        }
    }

    /// This kind has verified nothing yet, and may still protect the message.
    fn pending(waiting: Waiting) -> Self {
        Self {
            protection: Protection::Classical,
            evidence: None,
            best: Protection::PqMessage,
            waiting,
            key_due_until: 0,
        }
    }
}

/// A fresh message under a known ticket, as one frame has brought it. Nothing has verified yet.
#[derive(Clone, Copy, Debug)]
pub(super) struct HeardMessage {
    /// `None` if it was not admitted, as when it is a copy.
    pub serial: Option<Serial>,
    pub signer: Handle,
    pub id: [u8; 32],
    pub generated: Time64,
    pub schedule: KeySchedule,
}

/// Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Waiting {
    /// More must be heard, and is worth waiting for until then.
    Pieces { until: Instant },
    /// Evidence is being verified, or has just changed the chain. Its kind will wake the message.
    Executor,
}

/// When a kind has news for a message, it puts that message on the work queue.
trait Kind: Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    /// Gets every piece that is not part of a message, and passes over those of other kinds.
    fn hear(&mut self, piece: &Piece<'_>, tag: u64, context: &mut Context);

    /// Gets each trailer before its pieces, for evidence that counts only beside its message.
    fn hear_frame(
        &mut self,
        _message: Option<&HeardMessage>,
        _trailer: Trailer<'_>,
        _arrival: &Arrival,
        _context: &mut Context,
    ) {
    }

    /// Starts to verify what is at hand for a valid message, and claims the pieces that it lacks.
    /// `None` if this kind has nothing to add.
    fn assess(
        &mut self,
        message: &Message,
        chain: &Chain,
        context: &mut Context,
    ) -> Option<Assessment>;

    /// Gets the answer to every job of any kind of evidence, and passes over those of others.
    fn checked(&mut self, _job: JobId, _result: Checked, _context: &mut Context) {}

    /// What is wrong with the evidence that came, if this kind is what the message lacks.
    fn fault(&self, message: &Message, chain: &Chain, context: &Context) -> Option<Gap>;

    fn forget_message(&mut self, _message: &Message, _context: &mut Context) {}

    fn forget_certificate(&mut self, _certificate: Handle) {}
}

impl Evidence {
    pub fn of_all_kinds() -> Self {
        Self {
            kinds: vec![
                Box::<attestation::Attestations>::default(),
                Box::<co_signature::CoSignatures>::default(),
                Box::<delayed_key::DelayedKeys>::default(),
            ],
        }
    }

    pub fn hear(&mut self, piece: &Piece<'_>, tag: u64, context: &mut Context) {
        for kind in &mut self.kinds {
            kind.hear(piece, tag, context);
        }
    }

    pub fn hear_frame(
        &mut self,
        message: Option<&HeardMessage>,
        trailer: Trailer<'_>,
        arrival: &Arrival,
        context: &mut Context,
    ) {
        for kind in &mut self.kinds {
            kind.hear_frame(message, trailer, arrival, context);
        }
    }

    pub fn assess(
        &mut self,
        message: &Message,
        chain: &Chain,
        context: &mut Context,
    ) -> Assessment {
        let protection = signature_protection(chain);
        let waits = &context.rules.waits;
        let until = message.arrived.saturating_add(waits.least.min(waits.total));
        let mut all = Assessment {
            protection,
            evidence: (protection == Protection::PqMessage).then_some(MessageEvidence::Signature),
            best: protection,
            waiting: Waiting::Pieces { until },
            key_due_until: 0,
        };
        for kind in &mut self.kinds {
            if let Some(one) = kind.assess(message, chain, context) {
                all.protection = all.protection.max(one.protection);
                all.evidence = all.evidence.max(one.evidence);
                all.key_due_until = all.key_due_until.max(one.key_due_until);
                all.best = all.best.max(one.best);
                all.waiting = all.waiting.max(one.waiting);
            }
        }
        all
    }

    pub fn checked(&mut self, job: JobId, result: Checked, context: &mut Context) {
        for kind in &mut self.kinds {
            kind.checked(job, result, context);
        }
    }

    /// Why a message has no more protection than it has.
    pub fn gap(&self, message: &Message, chain: &Chain, context: &Context) -> Gap {
        let mut kinds = self.kinds.iter();
        let fault = kinds.find_map(|kind| kind.fault(message, chain, context));
        let gap = fault.or(chain.gap()).unwrap_or(Gap::NoCoSignature);
        match (gap, message.unknown_trailer) {
            (Gap::NoAttestation(_) | Gap::NoCoSignature, Some(version)) => {
                Gap::UnknownTrailer(version)
            }
            _ => gap,
        }
    }

    pub fn forget_message(&mut self, message: &Message, context: &mut Context) {
        for kind in &mut self.kinds {
            kind.forget_message(message, context);
        }
    }

    pub fn forget_certificate(&mut self, certificate: Handle) {
        for kind in &mut self.kinds {
            kind.forget_certificate(certificate);
        }
    }
}
