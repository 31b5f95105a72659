//! Following a certificate up to a root.
//!
//! A walk checks no signature. It says which ones it needs, and is repeated once they are known.

use alloc::{boxed::Box, sync::Arc, vec::Vec};

use postroad_crypto::hash::sha256;
use postroad_wire::{HashedId8, MAX_CHAIN_LEN};

use super::anchors::Basis;
use super::cache::Cache;
use super::chain::{Chain, Cutover};
use super::configuration::Configuration;
use super::identity::Identity;
use super::links::LinkCheck;
use super::{consistency, validity};
use crate::key::Key;
use crate::rejection::{Flaw, Gap, Inconsistency, Rejection};
use crate::slots::Handle;

/// Why a walk gave no chain.
#[derive(Debug)]
pub(crate) enum Halt {
    /// A signature on this certificate is being checked.
    Waiting(Handle),
    Rejected(Rejection),
}

impl From<Rejection> for Halt {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(rejection)
    }
}

pub(crate) struct Walker<'a> {
    configuration: &'a Configuration,
    pub(super) cache: &'a mut Cache,
    pub(super) checks: Vec<LinkCheck>,
}

impl<'a> Walker<'a> {
    pub(super) fn new(configuration: &'a Configuration, cache: &'a mut Cache) -> Self {
        Self {
            configuration,
            cache,
            checks: Vec::new(),
        }
    }

    pub fn walk(&mut self, handle: Handle) -> Result<Arc<Chain>, Halt> {
        self.walk_from(handle, 1)
    }

    /// The signatures that the walks so far need checked.
    pub fn into_checks(self) -> Vec<LinkCheck> {
        self.checks
    }

    fn walk_from(&mut self, handle: Handle, depth: usize) -> Result<Arc<Chain>, Halt> {
        if let Some(result) = self.cache.walked(handle) {
            return result
                .clone()
                .map_err(|rejection| Halt::Rejected(*rejection));
        }
        let identity = self.cache.identity(handle)?;
        let result = match identity.certificate.issuer().digest() {
            None => self.walk_root(handle, &identity),
            Some(_) if depth >= MAX_CHAIN_LEN => Err(Rejection::ChainTooLong(identity.id).into()),
            Some(issuer) => self.walk_issuers(handle, &identity, issuer, depth),
        };
        let result = result.and_then(|chain| self.check_revocation(chain));
        match &result {
            Ok(chain) => self.cache.remember_walk(handle, Ok(chain.clone())),
            Err(Halt::Rejected(
                rejection @ (Rejection::Inconsistent { .. }
                | Rejection::InvalidCertificate { .. }
                | Rejection::Revoked { .. }),
            )) => {
                let lasting = Err(Box::new(rejection.clone()));
                self.cache.remember_walk(handle, lasting);
            }
            Err(_) => {}
        }
        result
    }

    fn check_revocation(&mut self, mut chain: Chain) -> Result<Arc<Chain>, Halt> {
        let expansions = self.cache.expansions_for(chain.handle);
        match self.configuration.revocations.find(&chain, expansions) {
            Some(revocation) if revocation.is_final => {
                return Err(Halt::Rejected(revocation.into()));
            }
            Some(revocation) if chain.gap.is_some() => {
                chain.revoked_unless_protected = Some(revocation);
            }
            _ => {}
        }
        Ok(Arc::new(chain))
    }

    fn walk_root(&mut self, handle: Handle, root: &Arc<Identity>) -> Result<Chain, Halt> {
        let basis = self.configuration.anchors.basis(&root.fingerprint);
        let (Some(basis), Some(key)) = (basis, &root.key) else {
            return Err(Rejection::UntrustedRoot(root.id).into());
        };
        self.require_signature(handle, root, root, key)?;
        // IEEE 1609.2, 6.4.7, IssuerIdentifier: `self` names the hash under which it verifies.
        if root.certificate.issuer().hash() != key.algorithm().hash() {
            return Err(invalid(root, Flaw::Hash));
        }
        validity::check(root.certificate.tbs()).map_err(|flaw| invalid(root, flaw))?;
        let gap = match (basis, &root.inline_key) {
            (Basis::Ecdsa, _) => Some(Gap::ClassicallyListed(root.id)),
            // Local configuration is what authenticates the key, so it need not have signed.
            (_, Some(key)) if root.certificate.tbs().alt_signature.is_some() => {
                let is_valid = self.has_inline_signature(handle, root, root, key)?;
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
    ) -> Result<Chain, Halt> {
        let mut first_failure = None;
        for candidate in self.cache.candidates(issuer).collect::<Vec<_>>() {
            let issuer = self.walk_from(candidate, depth + 1);
            match issuer.and_then(|issuer| self.extend(issuer, handle, subject)) {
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
    ) -> Result<Chain, Halt> {
        if issuer.links().count() >= MAX_CHAIN_LEN {
            return Err(Rejection::ChainTooLong(subject.id).into());
        }
        let key = match &subject.key {
            Some(key) => {
                self.require_signature(handle, subject, &issuer.identity, &issuer.key)?;
                key.clone()
            }
            None => self
                .cache
                .reconstruct(handle, subject, &issuer.identity, &issuer.key)?,
        };
        let tbs = subject.certificate.tbs();
        validity::check(tbs).map_err(|flaw| invalid(subject, flaw))?;
        // No signature covers this field: a second value would give a revoked certificate a new name.
        let consistency = match subject.certificate.issuer().hash() == issuer.key.algorithm().hash()
        {
            true => consistency::check(tbs, &issuer),
            false => Err((issuer.id(), Inconsistency::Hash)),
        };
        consistency.map_err(|(issuer, what)| Rejection::Inconsistent {
            certificate: subject.id,
            issuer,
            what,
        })?;

        let gap = match &issuer.post_quantum_key {
            None => issuer.gap(),
            Some(_) if issuer.key.algorithm().is_post_quantum() => None,
            Some(_) if self.cache.attested(handle, Some(&issuer)).is_some() => None,
            Some(_) if subject.certificate.tbs().alt_signature.is_none() => {
                Some(Gap::NoAttestation(subject.holder()))
            }
            Some(key) => {
                let is_valid = self.has_inline_signature(handle, subject, &issuer.identity, key)?;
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
        // Below a gap, anyone who breaks ECDSA could have supplied these keys and claims.
        let mut attested = None;
        let mut post_quantum_key = None;
        if gap.is_none() {
            attested = self.cache.attested(handle, issuer.as_deref());
            let main_key = key.algorithm().is_post_quantum().then_some(&key);
            post_quantum_key = main_key
                .or(identity.inline_key.as_ref())
                .or(attested.and_then(|attested| attested.key.as_ref()));
        }
        let inherited = issuer
            .as_ref()
            .map_or(Cutover::NEVER, |issuer| issuer.cutover);
        let lineage = match &issuer {
            Some(issuer) => sha256(&[&issuer.lineage, identity.certificate.canonical_tbs()]),
            None => identity.fingerprint,
        };
        let listed = self.configuration.cutovers.get(&lineage).copied();
        let cutover = listed.unwrap_or_else(|| self.cache.cutover(&lineage));
        Chain {
            handle,
            identity: identity.clone(),
            post_quantum_key: post_quantum_key.cloned(),
            kem_key: attested.and_then(|attested| attested.kem_key.clone()),
            commitment: attested.and_then(|attested| attested.commitment),
            cutover: inherited.strictest(cutover),
            lineage,
            revoked_unless_protected: issuer.as_ref().and_then(|it| it.revoked_unless_protected),
            key,
            issuer,
            gap,
        }
    }
}

fn invalid(identity: &Identity, flaw: Flaw) -> Halt {
    Halt::Rejected(Rejection::InvalidCertificate {
        certificate: identity.id,
        flaw,
    })
}
