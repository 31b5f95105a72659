//! Attestations: an issuer's post-quantum word on a certificate, sent in rounds of pieces.
//!
//! That word is a signature or, for a ticket in a sealed batch, a path to a root in a batch list.

use alloc::{collections::BTreeMap, sync::Arc, vec::Vec};

use postroad_wire::attestation::Attestation;
use postroad_wire::batch::BatchPath;
use postroad_wire::trailer::{ObjectKind, Piece};
use postroad_wire::{DecodeError, HashedId8};

use super::{Assessment, Kind, Waiting};
use crate::event::Event;
use crate::hints::Need;
use crate::job::{Checked, JobId};
use crate::key::Key;
use crate::receiver::context::{Context, Work};
use crate::receiver::jobs::{Claim, Purpose};
use crate::receiver::stages::Message;
use crate::rejection::Gap;
use crate::slots::Slots;
use crate::split::{Budget, Progress};
use crate::suite::Protection;
use crate::time::Instant;
use crate::trust::{Chain, Grant, Handle};

/// In the order in which they are tried: the cheapest, and then the one that says the most.
const KINDS: [ObjectKind; 3] = [
    ObjectKind::BatchPath,
    ObjectKind::CommittedAttestation,
    ObjectKind::Attestation,
];

#[derive(Debug, Default)]
pub(super) struct Attestations {
    /// The certificates whose attestation a valid message has lacked.
    searches: Slots<Search>,
    /// What to record if each job succeeds.
    checking: BTreeMap<JobId, Grant>,
}

#[derive(Debug)]
struct Search {
    since: Instant,
    is_checking: bool,
    /// What was wrong with the objects so far.
    fault: Option<Gap>,
    /// A path has named a batch that is in no list, so only a signed attestation will help.
    lacks_batch: bool,
}

/// What an object turned out to be worth.
enum Verified {
    Granted(Grant),
    AtExecutor,
    Nothing(Option<Gap>),
}

impl Kind for Attestations {
    fn hear(&mut self, piece: &Piece<'_>, tag: u64, context: &mut Context) {
        let kind = piece.object.kind;
        if !KINDS.contains(&kind) {
            return;
        }
        let id = HashedId8(piece.object.subject);
        if kind == ObjectKind::Attestation {
            context.hints.hear_attestation(id);
        }
        let may_add_commitment = kind != ObjectKind::Attestation && context.wants_commitment(id);
        if !may_add_commitment && !context.certificates.lacks_attestation(id) {
            return;
        }
        let candidates = context.certificates.candidates(id);
        let wanting: Vec<Handle> = candidates
            .filter(|it| self.searches.get(*it).is_some())
            .collect();
        let budget = match wanting.is_empty() {
            true => Budget::Unclaimed,
            false => Budget::Wanted,
        };
        if context.pool.add(piece, budget, tag, context.clock.now()) == Progress::Complete {
            for certificate in wanting {
                self.revisit(certificate, context);
            }
        }
    }

    fn assess(
        &mut self,
        message: &Message,
        chain: &Chain,
        context: &mut Context,
    ) -> Option<Assessment> {
        let waiting = match self.search(chain, context)? {
            Waiting::Pieces { until } => {
                let longest = message
                    .arrived
                    .saturating_add(context.rules.waits.attestation);
                Waiting::Pieces {
                    until: until.min(longest),
                }
            }
            Waiting::Executor => Waiting::Executor,
        };
        // Only the attestation will tell whether the ticket has post-quantum or delayed keys.
        Some(Assessment::pending(waiting))
    }

    fn checked(&mut self, job: JobId, result: Checked, context: &mut Context) {
        let Some(grant) = self.checking.remove(&job) else {
            return;
        };
        let certificate = grant.subject;
        if result == Checked::Valid {
            self.searches.remove(certificate);
            context.certificates.grant(grant);
        } else if let Some(search) = self.searches.get_mut(certificate) {
            search.is_checking = false;
            if let (Checked::Invalid, Ok(subject)) =
                (result, context.certificates.identity(certificate))
            {
                search.note(Gap::BadAttestation(subject.holder()));
            }
        }
        self.revisit(certificate, context);
    }

    fn fault(&self, _: &Message, chain: &Chain, context: &Context) -> Option<Gap> {
        let (subject, _) = wanted(chain, context)?;
        if !matches!(chain.gap, None | Some(Gap::NoAttestation(_))) {
            return None;
        }
        let search = self.searches.get(subject.handle)?;
        let is_garbled = |kind: &ObjectKind| context.pool.has_failed(*kind, subject.id().0);
        match KINDS.iter().any(is_garbled) {
            true => Some(Gap::BadAttestation(subject.identity.holder())),
            false => search.fault,
        }
    }

    fn forget_certificate(&mut self, certificate: Handle) {
        self.searches.remove(certificate);
    }
}

impl Attestations {
    /// Follows up news of a certificate's attestation, whether or not a message is waiting for it.
    fn revisit(&mut self, certificate: Handle, context: &mut Context) {
        if let Ok(chain) = context.chain(certificate) {
            self.search(&chain, context);
        }
        context.work.push_back(Work::WakeWaitingFor(certificate));
    }

    /// Claims and asks for every attestation that a verified chain lacks, and works on the highest.
    /// A root's is never among them, so none from the air can count. `None` if none could help.
    fn search(&mut self, chain: &Chain, context: &mut Context) -> Option<Waiting> {
        announce(chain, context);
        let (highest, key) = wanted(chain, context)?;
        let mut until = 0;
        for link in chain.links() {
            until = until.max(self.claim(link, context));
            if link.handle == highest.handle {
                break;
            }
        }
        let waiting = match self.verify(highest, key, context)? {
            true => Waiting::Executor,
            false => Waiting::Pieces { until },
        };
        for link in chain.links() {
            if let Some(search) = self.searches.get(link.handle) {
                let kind = search.kind_to_request(link, context);
                context.hints.need(Need::Object(kind, link.id()));
            }
            if link.handle == highest.handle {
                break;
            }
        }
        Some(waiting)
    }

    /// Keeps the pieces about one certificate, and says until when more are worth waiting for.
    fn claim(&mut self, subject: &Chain, context: &mut Context) -> Instant {
        let search = self.searches.get_or_insert_with(subject.handle, || Search {
            since: context.clock.now(),
            is_checking: false,
            fault: None,
            lacks_batch: false,
        });
        // The first piece is awaited once, since a sender of today's has none to send.
        let waits = &context.rules.waits;
        let mut until = search.since.saturating_add(waits.first_attestation_piece);
        for kind in KINDS {
            context.pool.claim(kind, subject.id().0, Budget::Wanted);
            if let Some(latest) = context.pool.latest(kind, subject.id().0) {
                until = until.max(latest.saturating_add(waits.next_attestation_piece));
            }
        }
        until
    }

    /// Says whether an attestation of that certificate is at an executor or has just been granted.
    /// Either way its messages will be woken.
    fn verify(&mut self, subject: &Chain, key: &Arc<Key>, context: &mut Context) -> Option<bool> {
        let handle = subject.handle;
        let id = subject.id();
        let search = self.searches.get_mut(handle)?;
        for kind in KINDS {
            while !search.is_checking
                && let Some(object) = context.pool.take(kind, id.0)
            {
                let verified = match kind {
                    ObjectKind::BatchPath => check_path(&object.bytes, subject, key, context),
                    _ => submit(&object.bytes, subject, key, &mut self.checking, context),
                };
                match verified {
                    Verified::Granted(grant) => {
                        self.searches.remove(handle);
                        context.certificates.grant(grant);
                        self.revisit(handle, context);
                        return Some(true);
                    }
                    Verified::AtExecutor => search.is_checking = true,
                    Verified::Nothing(fault) => fault.into_iter().for_each(|it| search.note(it)),
                }
            }
        }
        Some(search.is_checking)
    }
}

impl Search {
    fn note(&mut self, fault: Gap) {
        self.lacks_batch |= matches!(fault, Gap::UnknownBatch(..));
        if fault.is_invalid() || !self.fault.is_some_and(Gap::is_invalid) {
            self.fault = Some(fault);
        }
    }

    /// The smallest object that would help. Any other may cost its sender a round of its own.
    fn kind_to_request(&self, subject: &Chain, context: &Context) -> ObjectKind {
        if subject.identity.is_authority() {
            ObjectKind::Attestation
        } else if !self.lacks_batch && context.certificates.trust().has_batches_for(subject) {
            ObjectKind::BatchPath
        } else if context.sends_tags(subject.handle) {
            ObjectKind::CommittedAttestation
        } else {
            ObjectKind::Attestation
        }
    }
}

/// The highest certificate that lacks an attestation, or else a ticket that sends tags and lacks a
/// commitment. Otherwise replaying its version 1 attestation would pin it at `pq-certificate`.
/// With it comes its issuer's post-quantum key, under which the attestation must verify.
fn wanted<'a>(chain: &'a Chain, context: &Context) -> Option<(&'a Chain, &'a Arc<Key>)> {
    if chain.gap.is_some() {
        return chain.attestable();
    }
    let lacks_commitment = context.rules.policy.clock_bound.is_some()
        && chain.commitment.is_none()
        && context.sends_tags(chain.handle);
    let key = chain.issuer()?.post_quantum_key.as_ref()?;
    lacks_commitment.then_some((chain, key))
}

fn check_path(bytes: &[u8], subject: &Chain, key: &Key, context: &mut Context) -> Verified {
    let path = match BatchPath::decode(bytes) {
        Ok(path) => path,
        Err(error) => return unreadable(error, Gap::BadBatchPath(subject.identity.holder())),
    };
    if subject.gap.is_none() && path.claims.commitment.is_none() {
        return Verified::Nothing(None);
    }
    let trust = context.certificates.trust();
    match trust.check_batch_path(&path, subject, key, &mut context.hash_blocks) {
        Ok(grant) => Verified::Granted(grant),
        Err(fault) => Verified::Nothing(Some(fault)),
    }
}

/// Gives a signed attestation to the executor.
fn submit(
    bytes: &[u8],
    subject: &Chain,
    key: &Arc<Key>,
    checking: &mut BTreeMap<JobId, Grant>,
    context: &mut Context,
) -> Verified {
    let bad = Gap::BadAttestation(subject.identity.holder());
    let attestation = match Attestation::decode(bytes) {
        Ok(attestation) => attestation,
        Err(error) => return unreadable(error, bad),
    };
    if subject.gap.is_none() && attestation.claims().commitment.is_none() {
        return Verified::Nothing(None);
    }
    let Some((grant, input)) = Grant::new(&attestation, subject, key) else {
        return Verified::Nothing(Some(bad));
    };
    let claim = Claim {
        key: key.clone(),
        input,
        signature: attestation.signature().as_bytes().to_vec(),
        stream: None,
    };
    let job = context.jobs.verify(Purpose::Evidence, claim, true);
    checking.insert(job, grant);
    Verified::AtExecutor
}

/// One that a later release might read is not called bad.
fn unreadable(error: DecodeError, bad: Gap) -> Verified {
    Verified::Nothing(Some(match error.is_unsupported() {
        true => Gap::UnknownAttestation(error),
        false => bad,
    }))
}

/// Tells the application that a ticket is protected, once for each level.
fn announce(chain: &Chain, context: &mut Context) {
    if chain.gap.is_some() || chain.identity.is_authority() {
        return;
    }
    let protection = match (chain.commitment, context.rules.policy.clock_bound) {
        (Some(_), Some(_)) => Protection::PqMessage,
        _ => chain.protection(),
    };
    if let Some(neighbour) = context.certificates.neighbours.get_mut(chain.handle)
        && neighbour.announced < protection
    {
        neighbour.announced = protection;
        let signer = chain.id();
        context
            .events
            .push_back(Event::TicketProtected { signer, protection });
    }
}
