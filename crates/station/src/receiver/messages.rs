//! Messages in progress: being verified, waiting for evidence, or delivered and able to rise.

use alloc::{boxed::Box, collections::BTreeMap, collections::BTreeSet, vec::Vec};
use core::ops::Range;

use postroad_wire::trailer::Subject;
use postroad_wire::{HashedId8, Location, Psid, Time64};

use super::freshness::Lifetime;
use super::policy::Reception;
use crate::event::{PayloadKind, Refusal, SignatureState};
use crate::job::StreamId;
use crate::key::KeyId;
use crate::rejection::Rejection;
use crate::split::prefix;
use crate::suite::Protection;
use crate::time::Instant;
use crate::trust::Handle;

/// Counts messages in the order of arrival.
pub(super) type Serial = u64;

#[derive(Debug)]
pub(super) struct Message {
    pub serial: Serial,
    pub tag: u64,
    pub signer: Handle,
    pub signer_id: HashedId8,
    /// The key under which its signature is checked.
    pub key: KeyId,
    pub id: [u8; 32],
    /// Canonical.
    pub tbs_data: Vec<u8>,
    pub payload: (PayloadKind, Range<usize>),
    pub psid: Psid,
    pub generation_time: Option<Time64>,
    pub lifetime: Lifetime,
    pub position: Option<Location>,
    /// The time by which it is judged.
    pub received: Time64,
    /// The pieces of its co-signature that came with it or its copies, a bit each.
    pub pieces: u32,
    /// The version of its trailer, if this release cannot read that.
    pub unknown_trailer: Option<u8>,
    pub stage: Stage,
    pub co_signature: CoSignature,
    /// When it arrived or, once delivered, when that was.
    pub since: Instant,
    pub latest_piece: Instant,
    /// Set when other certificates share its signer's HashedId8.
    pub retry: Option<Box<Retry>>,
    pub timer: Option<Instant>,
    /// The memory that it keeps in use.
    pub charged: usize,
}

#[derive(Debug)]
pub(super) enum Stage {
    /// An executor has the signature. A forensic receiver may know the verdict already.
    Signature {
        verdict: Option<Box<Rejection>>,
    },
    Chain,
    /// Valid, the first of its copies, and below the required protection.
    Evidence,
    /// `event` numbers its `Accepted` event.
    Delivered {
        protection: Protection,
        event: u64,
        may_rise: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CoSignature {
    Missing,
    Checking,
    Failed,
    Valid(KeyId),
}

/// What it takes to try a message under the next candidate for its signer.
#[derive(Debug)]
pub(super) struct Retry {
    pub frame: Vec<u8>,
    pub arrival: Arrival,
}

/// How a whole message came in.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub reception: Reception,
    pub now: Time64,
    /// The half-finished verification of its own signature.
    pub stream: Option<StreamId>,
    /// Candidates for its signer that have failed.
    pub tried: usize,
}

impl Message {
    pub fn subject(&self) -> Subject {
        prefix(&self.id)
    }

    pub fn refusal(&self, rejection: Rejection, signature: SignatureState) -> Refusal {
        let (signer, psid) = (Some(self.signer_id), Some(self.psid));
        Refusal {
            tag: self.tag,
            rejection,
            signature,
            signer,
            psid,
            generation_time: self.generation_time,
        }
    }
}

/// A message is taken out to be worked on, and then either put back or released.
#[derive(Debug, Default)]
pub(super) struct Messages {
    entries: BTreeMap<Serial, Box<Message>>,
    by_signer: BTreeSet<(Handle, Serial)>,
    /// Only of messages that are known to be valid: these are the slots for co-signatures.
    by_subject: BTreeMap<Subject, Serial>,
    timers: BTreeSet<(Instant, Serial)>,
    serials: Serial,
    bytes: usize,
}

impl Messages {
    pub fn next_serial(&mut self) -> Serial {
        self.serials += 1;
        self.serials
    }

    pub fn admit(&mut self, message: Box<Message>) {
        self.bytes += message.charged;
        self.entries.insert(message.serial, message);
    }

    pub fn take(&mut self, serial: Serial) -> Option<Box<Message>> {
        self.entries.remove(&serial)
    }

    /// Puts back a message whose signature has verified, to be looked at again by `timer`.
    pub fn park(&mut self, mut message: Box<Message>, timer: Option<Instant>) {
        if message.timer != timer {
            self.cancel_timer(&message);
            self.timers.extend(timer.map(|at| (at, message.serial)));
            message.timer = timer;
        }
        self.by_signer.insert((message.signer, message.serial));
        if !matches!(message.stage, Stage::Chain) {
            self.by_subject.insert(message.subject(), message.serial);
        }
        self.entries.insert(message.serial, message);
    }

    pub fn release(&mut self, message: &Message) {
        self.bytes -= message.charged;
        self.cancel_timer(message);
        self.by_signer.remove(&(message.signer, message.serial));
        if self.by_subject.get(&message.subject()) == Some(&message.serial) {
            self.by_subject.remove(&message.subject());
        }
    }

    pub fn get_mut(&mut self, serial: Serial) -> Option<&mut Message> {
        self.entries.get_mut(&serial).map(|message| &mut **message)
    }

    pub fn with_subject(&mut self, subject: Subject) -> Option<&mut Message> {
        self.get_mut(*self.by_subject.get(&subject)?)
    }

    /// The parked messages of one signer, or of all, oldest first.
    pub fn parked(&self, signer: Option<Handle>) -> Vec<Serial> {
        let mut serials: Vec<Serial> = match signer {
            Some(signer) => self
                .by_signer
                .range((signer, 0)..=(signer, Serial::MAX))
                .map(|entry| entry.1)
                .collect(),
            None => self.by_signer.iter().map(|entry| entry.1).collect(),
        };
        serials.sort_unstable();
        serials
    }

    pub fn next_timer(&self) -> Option<(Instant, Serial)> {
        self.timers.first().copied()
    }

    pub fn take_oldest(&mut self) -> Option<Box<Message>> {
        self.entries.pop_first().map(|(_, message)| message)
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn memory(&self) -> usize {
        self.bytes
    }

    fn cancel_timer(&mut self, message: &Message) {
        if let Some(at) = message.timer {
            self.timers.remove(&(at, message.serial));
        }
    }
}
