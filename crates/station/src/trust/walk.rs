//! Following a certificate up to a root.
//!
//! A walk checks no signature. It says which ones it needs, and is repeated once they are known.

use alloc::{boxed::Box, sync::Arc, vec::Vec};

use postroad_wire::{HashedId8, MAX_CHAIN_LEN};

use super::chain::{Chain, Cutover};
use super::identity::Identity;
use super::links::LinkCheck;
use super::table::Origin;
use super::{TrustStore, consistency};
use crate::key::Key;
use crate::rejection::{Gap, Inconsistency, Rejection};
use crate::slots::Handle;

/// Why a walk gave no chain.
#[derive(Debug)]
pub(crate) enum Halt {
    /// Signatures are being checked.
    Waiting,
    Rejected(Rejection),
}

impl From<Rejection> for Halt {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(rejection)
    }
}

impl TrustStore {
    pub(crate) fn walk(
        &mut self,
        handle: Handle,
        checks: &mut Vec<LinkCheck>,
    ) -> Result<Arc<Chain>, Halt> {
        self.walk_from(handle, 1, checks)
    }

    /// The chain, if an earlier walk that still holds found one.
    pub(crate) fn known_chain(&self, handle: Handle) -> Option<&Arc<Chain>> {
        let (epoch, result) = self.table.get(handle)?.walked.as_ref()?;
        result.as_ref().ok().filter(|_| *epoch == self.table.epoch)
    }

    fn walk_from(
        &mut self,
        handle: Handle,
        depth: usize,
        checks: &mut Vec<LinkCheck>,
    ) -> Result<Arc<Chain>, Halt> {
        let node = self.table.get(handle).ok_or(Rejection::Overloaded)?;
        if let Some((_, result)) = node
            .walked
            .as_ref()
            .filter(|(epoch, _)| *epoch == self.table.epoch)
        {
            return result
                .clone()
                .map_err(|rejection| Halt::Rejected(*rejection));
        }
        let (identity, origin) = (node.identity.clone(), node.origin);
        let result = match identity.certificate.issuer().digest() {
            None => self.walk_root(handle, &identity, origin, checks),
            Some(_) if depth >= MAX_CHAIN_LEN => Err(Rejection::ChainTooLong(identity.id).into()),
            Some(issuer) => self.walk_issuers(handle, &identity, issuer, depth, checks),
        };
        let result = result
            .and_then(|chain| Ok(self.revocations.check(&chain).map(|()| Arc::new(chain))?));
        let lasting = match &result {
            Ok(chain) => Ok(chain.clone()),
            Err(Halt::Rejected(
                rejection @ (Rejection::Inconsistent { .. } | Rejection::Revoked { .. }),
            )) => Err(Box::new(rejection.clone())),
            Err(_) => return result,
        };
        let epoch = self.table.epoch;
        if let Some(node) = self.table.get_mut(handle) {
            node.walked = Some((epoch, lasting));
        }
        result
    }

    fn walk_root(
        &mut self,
        handle: Handle,
        root: &Arc<Identity>,
        origin: Origin,
        checks: &mut Vec<LinkCheck>,
    ) -> Result<Chain, Halt> {
        let (Origin::Anchor | Origin::Listed { .. }, Some(key)) = (origin, &root.key) else {
            return Err(Rejection::UntrustedRoot(root.id).into());
        };
        self.require_signature(handle, root, root, key, checks)?;
        let gap = match (origin, &root.inline_key) {
            (
                Origin::Listed {
                    post_quantum: false,
                    ..
                },
                _,
            ) => Some(Gap::ClassicallyListed(root.id)),
            // Local configuration is what authenticates the key, so it need not have signed.
            (_, Some(key)) if root.certificate.tbs().alt_signature.is_some() => {
                let is_valid = self.has_inline_signature(handle, root, root, key, checks)?;
                (!is_valid).then_some(Gap::BadInlineSignature(root.holder()))
            }
            _ => None,
        };
        let mut chain = self.link(handle, root, key.clone(), None, gap);
        if chain.gap.is_none() && chain.post_quantum_key.is_none() {
            chain.gap = Some(Gap::NoKey(root.holder()));
        }
        Ok(chain)
    }

    fn walk_issuers(
        &mut self,
        handle: Handle,
        subject: &Arc<Identity>,
        issuer: HashedId8,
        depth: usize,
        checks: &mut Vec<LinkCheck>,
    ) -> Result<Chain, Halt> {
        let mut first_failure = None;
        for candidate in self.table.candidates(issuer).collect::<Vec<_>>() {
            let issuer = self.walk_from(candidate, depth + 1, checks);
            match issuer.and_then(|issuer| self.extend(issuer, handle, subject, checks)) {
                Err(Halt::Rejected(rejection)) => first_failure = first_failure.or(Some(rejection)),
                found_or_waiting => return found_or_waiting,
            }
        }
        Err(first_failure
            .unwrap_or(Rejection::UnknownIssuer {
                certificate: subject.id,
                issuer,
            })
            .into())
    }

    /// Adds a certificate below a verified issuer.
    fn extend(
        &mut self,
        issuer: Arc<Chain>,
        handle: Handle,
        subject: &Arc<Identity>,
        checks: &mut Vec<LinkCheck>,
    ) -> Result<Chain, Halt> {
        if issuer.links().count() >= MAX_CHAIN_LEN {
            return Err(Rejection::ChainTooLong(subject.id).into());
        }
        let key = match &subject.key {
            Some(key) => {
                self.require_signature(handle, subject, &issuer.identity, &issuer.key, checks)?;
                key.clone()
            }
            None => self.reconstruct(handle, subject, &issuer.identity, &issuer.key)?,
        };
        // No signature covers this field: a second value would give a revoked certificate a new name.
        let names_hash = subject.certificate.issuer().hash() == issuer.key.algorithm().hash();
        names_hash
            .then_some(())
            .ok_or(Inconsistency::Hash)
            .and_then(|()| consistency::check(subject.certificate.tbs(), &issuer))
            .map_err(|what| Rejection::Inconsistent {
                certificate: subject.id,
                issuer: issuer.id(),
                what,
            })?;

        let gap = match &issuer.post_quantum_key {
            None => issuer.gap(),
            Some(_) if issuer.key.algorithm().is_post_quantum() => None,
            Some(_) if self.attested(handle, Some(&issuer)).is_some() => None,
            Some(_) if subject.certificate.tbs().alt_signature.is_none() => {
                Some(Gap::NoAttestation(subject.holder()))
            }
            Some(key) => {
                let is_valid =
                    self.has_inline_signature(handle, subject, &issuer.identity, key, checks)?;
                (!is_valid).then_some(Gap::BadInlineSignature(subject.holder()))
            }
        };
        Ok(self.link(handle, subject, key, Some(issuer), gap))
    }

    fn link(
        &self,
        handle: Handle,
        identity: &Arc<Identity>,
        key: Arc<Key>,
        issuer: Option<Arc<Chain>>,
        gap: Option<Gap>,
    ) -> Chain {
        let attested = self
            .attested(handle, issuer.as_deref())
            .filter(|_| gap.is_none());
        let main_key = Some(&key).filter(|key| key.algorithm().is_post_quantum());
        let post_quantum_key = main_key
            .or(identity.inline_key.as_ref())
            .or(attested.and_then(|attested| attested.key.as_ref()));
        let inherited = issuer
            .as_ref()
            .map_or(Cutover::NEVER, |issuer| issuer.cutover);
        let own = self
            .cutovers
            .get(&identity.fingerprint)
            .copied()
            .unwrap_or(Cutover::NEVER);
        Chain {
            handle,
            identity: identity.clone(),
            post_quantum_key: post_quantum_key.filter(|_| gap.is_none()).cloned(),
            kem_key: attested.and_then(|attested| attested.kem_key.clone()),
            cutover: inherited.strictest(own),
            key,
            issuer,
            gap,
        }
    }
}
