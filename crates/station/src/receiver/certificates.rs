//! The certificates around a receiver: learning them, finding a message's signer, and evicting.

use alloc::{sync::Arc, vec::Vec};

use postroad_wire::{Certificate, HashAlgorithm, HashedId3, HashedId8, Signer, Time64};

use super::neighbours::Neighbours;
use super::rules::Rules;
use crate::job::Checked;
use crate::key::Key;
use crate::recent::RecentIds;
use crate::rejection::Rejection;
use crate::signing;
use crate::time::Instant;
use crate::trust::{Chain, Grant, Halt, Handle, Identity, Link, LinkCheck, Source, TrustStore};

/// Every certificate in the store that was only heard has an entry in `neighbours`, and goes with it.
#[derive(Debug)]
pub(super) struct Certificates {
    trust: TrustStore,
    pub neighbours: Neighbours,
    /// Those dropped for lack of room, and whether each had been attested.
    evicted: RecentIds<bool>,
}

/// A certificate that a message may have been signed under.
pub(super) struct Candidate {
    pub handle: Handle,
    /// Further certificates have the same HashedId8.
    pub has_rivals: bool,
    /// It came with this message, and was not known before.
    pub is_new: bool,
}

impl Certificates {
    pub fn new(trust: TrustStore, rules: &Rules) -> Self {
        Self {
            trust,
            neighbours: Neighbours::new(rules),
            evicted: RecentIds::new(rules.policy.max_signers.saturating_mul(2)),
        }
    }

    pub fn trust(&self) -> &TrustStore {
        &self.trust
    }

    pub fn adopt(&mut self, trust: &TrustStore) -> Result<(), Rejection> {
        self.trust.adopt(trust)
    }

    /// Learns the certificates that `signer` carries, and passes over `failed` candidates. `parsed` is
    /// the first of them, if the caller has it.
    pub fn find_signer(
        &mut self,
        signer: &Signer<'_>,
        parsed: Option<&Arc<Identity>>,
        failed: usize,
        now: Instant,
    ) -> Result<Candidate, Rejection> {
        match *signer {
            Signer::Digest(id) => {
                let mut candidates = self.candidates(id).skip(failed);
                Ok(Candidate {
                    handle: candidates.next().ok_or(Rejection::UnknownSigner(id))?,
                    has_rivals: candidates.next().is_some(),
                    is_new: false,
                })
            }
            Signer::Certificates(chain) => {
                let (handle, is_new) = match parsed {
                    Some(identity) => self.learn_parsed(identity, now),
                    None => self.learn(chain.first(), now)?,
                };
                let mut subject = handle;
                for encoded in chain.iter().skip(1) {
                    let (issuer, _) = self.learn(encoded, now)?;
                    // IEEE 1609.2, 6.3.24, SignerIdentifier.
                    let named = self.identity(subject)?.certificate.issuer().digest();
                    if named != Some(self.identity(issuer)?.id) {
                        return Err(Rejection::Invalid(
                            "a certificate in the signer's chain is not the issuer of the one before it",
                        ));
                    }
                    subject = issuer;
                }
                Ok(Candidate {
                    handle,
                    has_rivals: false,
                    is_new,
                })
            }
            Signer::SelfSigned => Err(Rejection::Unsupported(
                "the message names no certificate as its signer",
            )),
        }
    }

    /// Finds a certificate by its bytes or adds it, and says whether it is new.
    pub fn learn(&mut self, encoded: &[u8], now: Instant) -> Result<(Handle, bool), Rejection> {
        let cache = &self.trust.cache;
        // Most are sent in canonical form under SHA-256, and so are found without being parsed.
        let hash = signing::hash(HashAlgorithm::Sha256, &[encoded]);
        let fingerprint = (*hash).try_into().ok();
        if let Some(handle) = fingerprint.and_then(|it| cache.find(HashedId8::from_hash(&hash), it))
        {
            self.neighbours.touch_if_unproven(handle, now);
            return Ok((handle, false));
        }
        let identity = Arc::new(Identity::new(Certificate::decode(encoded)?));
        Ok(self.learn_parsed(&identity, now))
    }

    fn learn_parsed(&mut self, identity: &Arc<Identity>, now: Instant) -> (Handle, bool) {
        let cache = &mut self.trust.cache;
        if let Some(handle) = cache.find(identity.id, &identity.fingerprint) {
            self.neighbours.touch_if_unproven(handle, now);
            return (handle, false);
        }
        let handle = cache.insert(identity.clone(), Source::Heard);
        self.neighbours.get_or_add(handle, identity, now);
        (handle, true)
    }

    pub fn candidates(&self, id: HashedId8) -> impl Iterator<Item = Handle> {
        self.trust.cache.candidates(id)
    }

    pub fn authorities(&self, id: HashedId3) -> Vec<Handle> {
        self.trust.cache.authorities(id).collect()
    }

    pub fn identity(&self, handle: Handle) -> Result<Arc<Identity>, Rejection> {
        self.trust.cache.identity(handle)
    }

    /// The key to try a signature under, whether or not the certificate is trusted.
    pub fn key_of(&mut self, handle: Handle) -> Result<Arc<Key>, Rejection> {
        self.trust.cache.key_of(handle)
    }

    /// A fresh message has verified under this certificate, so its linkage value is worth looking up.
    pub fn start_checking_linkage(&mut self, handle: Handle) {
        self.trust.cache.start_checking_linkage(handle);
    }

    pub fn expand_slice(&mut self) {
        self.trust.expand_slice();
    }

    /// With the signatures that must be checked before the walk can go further.
    pub fn walk(&mut self, handle: Handle) -> (Result<Arc<Chain>, Halt>, Vec<LinkCheck>) {
        let mut walker = self.trust.walker();
        let result = walker.walk(handle);
        (result, walker.into_checks())
    }

    /// The chain, if an earlier walk that still holds found one.
    pub fn known_chain(&self, handle: Handle) -> Option<&Arc<Chain>> {
        self.trust.cache.known_chain(handle)
    }

    pub fn record_link(&mut self, subject: Handle, link: Link, result: Checked) {
        self.trust.cache.record(subject, link, result);
    }

    pub fn forget_link(&mut self, subject: Handle, link: Link) {
        self.trust.cache.forget_link(subject, link);
    }

    pub fn grant(&mut self, grant: Grant) {
        self.neighbours.charge(grant.subject, grant.memory());
        self.trust.cache.grant(grant);
    }

    /// True also of a certificate that is not known yet.
    pub fn lacks_attestation(&self, id: HashedId8) -> bool {
        let mut candidates = self.candidates(id).peekable();
        candidates.peek().is_none()
            || candidates.any(|handle| {
                self.known_chain(handle)
                    .is_none_or(|chain| chain.attestable().is_some())
            })
    }

    /// True also of a certificate that is not known yet.
    pub fn lacks_commitment(&self, id: HashedId8) -> bool {
        let mut candidates = self.candidates(id).peekable();
        candidates.peek().is_none()
            || candidates.any(|handle| {
                let chain = self.known_chain(handle);
                chain.is_none_or(|chain| chain.commitment.is_none())
            })
    }

    pub fn was_evicted(&self, id: HashedId8) -> bool {
        self.evicted.get(id).is_some()
    }

    pub fn was_evicted_with_attestation(&self, id: HashedId8) -> bool {
        self.evicted.get(id) == Some(&true)
    }

    /// Drops one certificate, as long as the table is over its caps.
    pub fn evict_excess(&mut self) -> Option<Handle> {
        let handle = self.neighbours.evict_excess()?;
        let node = self.trust.cache.get(handle);
        let facts = node.map(|node| (node.id, node.is_attested()));
        if let (true, Some((id, was_attested))) = (self.trust.cache.remove_if_heard(handle), facts)
        {
            self.evicted.insert(id, was_attested);
        }
        Some(handle)
    }

    /// Drops stale replay records, and the certificates that have fallen silent.
    pub fn expire(&mut self, now: Instant, time: Time64) -> Vec<Handle> {
        let silent = self.neighbours.expire(now, time);
        for handle in &silent {
            self.trust.cache.remove_if_heard(*handle);
        }
        silent
    }
}
