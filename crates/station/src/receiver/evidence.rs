//! Post-quantum evidence: turning rebuilt attestations and co-signatures into protection.

use alloc::{boxed::Box, sync::Arc};

use postroad_wire::attestation::Attestation;
use postroad_wire::trailer::ObjectKind;

use super::Receiver;
use super::messages::{CoSignature, Message, Serial};
use super::queues::{Claim, Purpose};
use crate::event::Event;
use crate::hints::Need;
use crate::job::Checked;
use crate::key::{Key, KeyId};
use crate::rejection::Gap;
use crate::signing;
use crate::trust::{Chain, Grant, Handle};

impl Receiver {
    /// Opens the slots for what a valid message lacks, and starts to verify what they hold. Says
    /// whether an executor is at work on any of it.
    pub(super) fn gather_evidence(&mut self, message: &mut Message, chain: &Chain) -> bool {
        if self.policy.legacy {
            return false;
        }
        let Some((highest, _)) = chain.attestable() else {
            self.announce(chain);
            let key = chain
                .post_quantum_key
                .as_ref()
                .filter(|key| *key.id() != message.key);
            return key.is_some_and(|key| self.pursue_co_signature(message, chain, key));
        };
        let lacking = chain
            .links()
            .take_while(|link| link.handle != highest.handle)
            .chain([highest]);
        let slots = lacking.map(|link| (ObjectKind::Attestation, link.id().0));
        for (kind, subject) in slots.chain([(ObjectKind::CoSignature, message.subject())]) {
            self.pool.want(kind, subject);
            message.latest_piece = message
                .latest_piece
                .max(self.pool.latest(kind, subject).unwrap_or(0));
        }
        self.pursue_attestation(chain)
    }

    fn pursue_co_signature(
        &mut self,
        message: &mut Message,
        chain: &Chain,
        key: &Arc<Key>,
    ) -> bool {
        match message.co_signature {
            CoSignature::Checking => return true,
            CoSignature::Valid(_) => return false,
            CoSignature::Missing | CoSignature::Failed => {}
        }
        let (kind, subject) = (ObjectKind::CoSignature, message.subject());
        message.latest_piece = message
            .latest_piece
            .max(self.pool.latest(kind, subject).unwrap_or(0));
        let Some(object) = self.pool.take(kind, subject) else {
            self.pool.want(kind, subject);
            self.jobs.absorb(self.pool.stream(kind, subject, key));
            return false;
        };
        let input = signing::co_signature_input(
            key.algorithm(),
            &chain.identity.binding,
            &message.tbs_data,
        );
        let claim = Claim {
            key: key.clone(),
            input,
            signature: object.bytes,
            stream: object.stream,
        };
        self.jobs
            .verify(Purpose::CoSignature(message.serial, *key.id()), claim, true);
        message.co_signature = CoSignature::Checking;
        true
    }

    pub(super) fn co_signature_checked(&mut self, serial: Serial, key: KeyId, result: Checked) {
        let Some(mut message) = self.messages.take(serial) else {
            return;
        };
        message.co_signature = match result {
            Checked::Valid => CoSignature::Valid(key),
            Checked::Invalid => CoSignature::Failed,
            Checked::Unsupported | Checked::Shed => CoSignature::Missing,
        };
        self.evaluate(message);
    }

    /// Works on the highest attestation that a verified chain lacks. A root's is never among them,
    /// so none from the air can count.
    fn pursue_attestation(&mut self, chain: &Chain) -> bool {
        let Some((subject, key)) = chain.attestable() else {
            return false;
        };
        for link in chain.links().take_while(|link| link.gap.is_some()) {
            self.neighbours
                .meet(link.handle, &self.trust, self.clock.now())
                .attestation
                .wanted = true;
            self.hints.need(Need::Attestation(link.id()));
        }
        let pursuit = &mut self
            .neighbours
            .meet(subject.handle, &self.trust, self.clock.now())
            .attestation;
        while !pursuit.checking
            && let Some(object) = self.pool.take(ObjectKind::Attestation, subject.id().0)
        {
            let attestation = match Attestation::decode(&object.bytes) {
                Err(error) if error.is_unsupported() => {
                    pursuit.unknown = Some(error);
                    continue;
                }
                decoded => decoded.ok(),
            };
            let grant = attestation
                .as_ref()
                .and_then(|attestation| Grant::new(attestation, subject, key));
            let Some((attestation, (grant, input))) = attestation.zip(grant) else {
                pursuit.failed = true;
                continue;
            };
            let signature = attestation.signature().as_bytes().to_vec();
            let claim = Claim {
                key: key.clone(),
                input,
                signature,
                stream: None,
            };
            self.jobs
                .verify(Purpose::Attestation(Box::new(grant)), claim, true);
            pursuit.checking = true;
        }
        pursuit.checking
    }

    pub(super) fn attestation_checked(&mut self, grant: Grant, result: Checked) {
        let handle = grant.subject;
        let Some(neighbour) = self.neighbours.get_mut(handle) else {
            return;
        };
        neighbour.attestation.checking = false;
        neighbour.attestation.failed |= result == Checked::Invalid;
        if result == Checked::Valid {
            neighbour.attestation.wanted = false;
            self.neighbours.charge(handle, grant.memory());
            self.trust.grant(grant);
        }
        self.revisit(handle);
    }

    /// Follows up news of a certificate's attestation, whether or not a message is waiting for it.
    pub(super) fn revisit(&mut self, handle: Handle) {
        if let Ok(chain) = self.chain_of(handle) {
            self.pursue_attestation(&chain);
            self.announce(&chain);
        }
        self.wake_below(handle);
    }

    fn announce(&mut self, chain: &Chain) {
        if chain.gap.is_some() || chain.identity.is_authority() {
            return;
        }
        let protection = chain.protection();
        if let Some(neighbour) = self
            .neighbours
            .get_mut(chain.handle)
            .filter(|known| known.announced < protection)
        {
            neighbour.announced = protection;
            self.events.push(Event::TicketProtected {
                signer: chain.id(),
                protection,
            });
        }
    }

    /// Why a message has no more protection than it has.
    pub(super) fn gap(&self, message: &Message, chain: &Chain) -> Gap {
        let is_bad = |subject: &Chain| {
            self.neighbours
                .get(subject.handle)
                .is_some_and(|neighbour| neighbour.attestation.failed)
                || self
                    .pool
                    .has_failed(ObjectKind::Attestation, subject.id().0)
        };
        let unless_unread = |missing| message.unknown_trailer.map_or(missing, Gap::UnknownTrailer);
        match chain.gap() {
            Some(Gap::NoAttestation(holder))
                if chain
                    .attestable()
                    .is_some_and(|(subject, _)| is_bad(subject)) =>
            {
                Gap::BadAttestation(holder)
            }
            Some(missing @ Gap::NoAttestation(_)) => chain
                .attestable()
                .and_then(|(subject, _)| self.neighbours.get(subject.handle)?.attestation.unknown)
                .map_or(unless_unread(missing), Gap::UnknownAttestation),
            Some(gap) => gap,
            None if message.co_signature == CoSignature::Failed
                || self
                    .pool
                    .has_failed(ObjectKind::CoSignature, message.subject()) =>
            {
                Gap::BadCoSignature
            }
            None => unless_unread(Gap::NoCoSignature),
        }
    }
}
