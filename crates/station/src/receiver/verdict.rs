//! From a checked signature to a verdict: chain, required protection, waiting and delivery.

use alloc::{boxed::Box, sync::Arc, vec::Vec};

use super::Receiver;
use super::admission::Stop;
use super::clock::LONGEST_WAIT;
use super::messages::{Arrival, CoSignature, Message, Serial, Stage};
use super::neighbours::Rank;
use super::queues::{Claim, Purpose};
use crate::event::{Delivery, Event, SignatureState};
use crate::job::Checked;
use crate::rejection::{Holder, Inconsistency, Occasion, Rejection};
use crate::suite::Protection;
use crate::time::microseconds;
use crate::trust::{Chain, Cutover, Halt, Handle, LinkCheck, check_validity, signature_protection};

impl Receiver {
    /// Takes the answer for a message's own signature.
    pub(super) fn signature_checked(&mut self, serial: Serial, result: Checked) {
        let Some(mut message) = self.messages.take(serial) else {
            return;
        };
        let verdict = match core::mem::replace(&mut message.stage, Stage::Chain) {
            Stage::Signature { verdict } => verdict.map(|rejection| *rejection),
            _ => None,
        };
        let retry = message.retry.take();
        let (failure, signature) = match (result, verdict.is_some(), retry) {
            (Checked::Valid, false, _) => return self.evaluate(message),
            (Checked::Invalid, _, Some(retry)) => {
                self.release(&message);
                self.receive_message(
                    &retry.frame,
                    Arrival {
                        tried: retry.arrival.tried + 1,
                        ..retry.arrival
                    },
                );
                return;
            }
            (Checked::Valid, ..) => (None, SignatureState::Valid),
            (Checked::Invalid, ..) => (
                Some(Rejection::BadSignature {
                    signer: message.signer_id,
                }),
                SignatureState::Invalid,
            ),
            (Checked::Unsupported, ..) => (
                Some(Rejection::Unsupported(
                    "this receiver cannot verify the signature's algorithm",
                )),
                SignatureState::Unchecked,
            ),
            (Checked::Shed, ..) => (None, SignatureState::Unchecked),
        };
        self.reject(
            &message,
            verdict.or(failure).unwrap_or(Rejection::Overloaded),
            signature,
        );
    }

    /// Takes a message whose signature has verified as far as it can go now. It is called again
    /// whenever something that the message waits for has happened.
    pub(super) fn evaluate(&mut self, mut message: Box<Message>) {
        let chain = match self.chain_of(message.signer) {
            Ok(chain) => chain,
            Err(Halt::Waiting) => return self.messages.park(message, None),
            Err(Halt::Rejected(rejection)) => {
                self.note_missing_issuer(&rejection);
                let rejection = blame_expired_issuer(rejection, &message);
                return self.give_up(&message, rejection);
            }
        };
        if matches!(message.stage, Stage::Chain) {
            match self.check_with_chain(&message, &chain) {
                Ok(()) => message.stage = Stage::Evidence,
                Err(Stop::Rejected(rejection)) => return self.give_up(&message, rejection),
                Err(Stop::Merged) => {
                    self.events.push(Event::Merged { tag: message.tag });
                    return self.release(&message);
                }
            }
        }

        let is_busy = self.gather_evidence(&mut message, &chain);
        let co_signed = chain
            .post_quantum_key()
            .is_some_and(|key| message.co_signature == CoSignature::Valid(*key.id()));
        let protection = signature_protection(&chain, co_signed);
        let best = match chain.attestable() {
            _ if self.policy.legacy => protection,
            Some(_) => Protection::PqMessage,
            None => chain.protection(),
        };
        let required = self.required(&message, &chain);
        match message.stage {
            Stage::Delivered { .. } => self.upgrade(&mut message, protection),
            _ if protection >= required => {
                self.deliver(&mut message, &chain, protection, protection < best)
            }
            _ => {}
        }

        let mut deadline = message
            .since
            .saturating_add(microseconds(self.policy.total_wait).min(LONGEST_WAIT));
        let can_improve = match message.stage {
            Stage::Delivered { .. } => protection < best,
            _ => {
                deadline = deadline.min(
                    message
                        .latest_piece
                        .saturating_add(microseconds(self.policy.piece_wait)),
                );
                required <= best
            }
        };
        match can_improve {
            // The executor's answer will wake it, so its speed cannot change the verdict.
            true if is_busy => self.messages.park(message, None),
            true if self.clock.now() <= deadline => self
                .messages
                .park(message, Some(deadline.saturating_add(1))),
            _ => self.stop_waiting(&message),
        }
    }

    pub(super) fn wake(&mut self, serials: Vec<Serial>) {
        for serial in serials {
            if let Some(message) = self.messages.take(serial) {
                self.evaluate(message);
            }
        }
    }

    /// Wakes the messages whose chains may hold a certificate.
    pub(super) fn wake_below(&mut self, handle: Handle) {
        let is_ticket = self
            .trust
            .table
            .get(handle)
            .is_some_and(|node| !node.identity.is_authority());
        self.wake(self.messages.parked(is_ticket.then_some(handle)));
    }

    /// Walks the chain, and asks the executor for the signatures that it still needs.
    pub(super) fn chain_of(&mut self, handle: Handle) -> Result<Arc<Chain>, Halt> {
        let mut checks = Vec::new();
        let result = self.trust.walk(handle, &mut checks);
        for LinkCheck {
            subject,
            link,
            key,
            input,
            signature,
        } in checks
        {
            self.jobs.verify(
                Purpose::Link(subject, link),
                Claim {
                    key,
                    input,
                    signature,
                    stream: None,
                },
                true,
            );
        }
        result
    }

    /// The checks that are made once, when signature and chain are both known to be good.
    fn check_with_chain(&mut self, message: &Message, chain: &Chain) -> Result<(), Stop> {
        // An implicit ticket's key depends on which issuer the chain goes through.
        if *chain.key().id() != message.key {
            return Err(Rejection::BadSignature {
                signer: message.signer_id,
            }
            .into());
        }
        if let Some((owner, region)) = chain
            .region()
            .filter(|(owner, _)| *owner != message.signer_id)
        {
            self.check_region(message, owner, region)?;
        }
        // A copy may have been delivered while an executor had this one.
        self.check_replay(message)?;

        let now = self.clock.now();
        if self.neighbours.promote(message.signer, Rank::Verified, now) {
            self.hints.new_neighbour = true;
            for authority in chain.links().skip(1) {
                self.neighbours.meet(authority.handle, &self.trust, now);
                self.neighbours
                    .promote(authority.handle, Rank::Authority, now);
            }
        }
        Ok(())
    }

    fn required(&self, message: &Message, chain: &Chain) -> Protection {
        let own = self
            .policy
            .required_from
            .map_or(Cutover::NEVER, Cutover::from);
        let authorities = if self.policy.legacy {
            Cutover::NEVER
        } else {
            chain.cutover
        };
        self.policy
            .require
            .max(own.strictest(authorities).at(message.received))
    }

    fn deliver(
        &mut self,
        message: &mut Message,
        chain: &Arc<Chain>,
        protection: Protection,
        may_rise: bool,
    ) {
        self.neighbours.record_delivery(
            message.signer,
            &message.id,
            message.lifetime,
            message.pieces,
        );
        let (payload_kind, place) = message.payload.clone();
        let event = self.events.push(Event::Accepted(Delivery {
            tag: message.tag,
            payload: message.tbs_data[place].to_vec(),
            payload_kind,
            psid: message.psid,
            generated: message.lifetime.generated,
            position: message.position,
            chain: chain.clone(),
            protection,
            may_rise,
        }));
        (message.stage, message.since) = (
            Stage::Delivered {
                protection,
                event,
                may_rise,
            },
            self.clock.now(),
        );
    }

    fn upgrade(&mut self, message: &mut Message, reached: Protection) {
        let Stage::Delivered {
            protection, event, ..
        } = &mut message.stage
        else {
            return;
        };
        if reached <= *protection {
            return;
        }
        *protection = reached;
        match self.events.unread_delivery(*event) {
            Some(delivery) => delivery.protection = reached,
            None => drop(self.events.push(Event::Upgraded {
                tag: message.tag,
                signer: message.signer_id,
                protection: reached,
            })),
        }
    }

    /// Ends a message whose time or room has run out.
    pub(super) fn stop_waiting(&mut self, message: &Message) {
        match (&message.stage, self.trust.known_chain(message.signer)) {
            (Stage::Signature { .. }, _) => {
                self.reject(message, Rejection::Overloaded, SignatureState::Unchecked)
            }
            (Stage::Evidence, Some(chain)) if message.co_signature != CoSignature::Checking => {
                let (required, gap) = (self.required(message, chain), self.gap(message, chain));
                self.give_up(message, Rejection::Unprotected { required, gap });
            }
            _ => self.give_up(message, Rejection::Overloaded),
        }
    }

    /// Rejects a message with a valid signature. One that was delivered keeps what it has.
    fn give_up(&mut self, message: &Message, rejection: Rejection) {
        let Stage::Delivered {
            event, may_rise, ..
        } = message.stage
        else {
            return self.reject(message, rejection, SignatureState::Valid);
        };
        match self.events.unread_delivery(event) {
            Some(delivery) => delivery.may_rise = false,
            None if may_rise => drop(self.events.push(Event::Settled { tag: message.tag })),
            None => {}
        }
        self.release(message);
    }

    pub(super) fn reject(
        &mut self,
        message: &Message,
        rejection: Rejection,
        signature: SignatureState,
    ) {
        self.events
            .push(Event::Rejected(message.refusal(rejection, signature)));
        self.release(message);
    }

    pub(super) fn release(&mut self, message: &Message) {
        self.messages.release(message);
        if let Some(neighbour) = self.neighbours.get_mut(message.signer) {
            neighbour.messages -= 1;
        }
    }
}

/// A ticket that outlives its issuer is inconsistent, but once the issuer has expired, that is the
/// plainer thing to say.
fn blame_expired_issuer(rejection: Rejection, message: &Message) -> Rejection {
    let Rejection::Inconsistent {
        issuer,
        what: Inconsistency::Validity {
            issuer: validity, ..
        },
        ..
    } = rejection
    else {
        return rejection;
    };
    let at = message.lifetime.generated;
    check_validity(Holder::Authority(issuer), validity, at, Occasion::Message)
        .err()
        .unwrap_or(rejection)
}
