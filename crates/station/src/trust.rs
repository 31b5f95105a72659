//! Whom a station trusts: local roots, what they vouch for, and what they have revoked.

mod attestation;
mod chain;
mod consistency;
mod identity;
mod links;
mod lists;
mod load;
mod revocation;
mod table;
mod walk;

use alloc::{collections::BTreeMap, sync::Arc, vec::Vec};

use postroad_wire::attestation::Attestation;
use postroad_wire::{Certificate, HashedId8, Time64};

pub(crate) use attestation::Grant;
pub use chain::Chain;
pub(crate) use chain::Cutover;
pub(crate) use identity::{Fingerprint, Identity, check_validity};
pub(crate) use links::LinkCheck;
pub use load::{Finding, Material};
pub(crate) use table::{Link, Origin};
pub(crate) use walk::Halt;

use crate::executor::verify_once;
use crate::job::Checked;
use crate::key::Key;
use crate::rejection::{Gap, Occasion, Rejection};
pub(crate) use crate::slots::Handle;
use crate::suite::Protection;

/// Certificates, attestations and lists from local configuration.
///
/// Only self-signed certificates are anchors. All else must validate, and otherwise grants
/// nothing. A store checks signatures as it is filled, and is cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct TrustStore {
    pub(crate) table: table::Table,
    revocations: revocation::Revocations,
    marks: lists::Marks,
    /// Kept apart from the table, so that evicting an authority does not lift its demand.
    cutovers: BTreeMap<Fingerprint, Cutover>,
}

impl TrustStore {
    /// Trusts nobody.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a certificate, as an anchor if it is self-signed. One that does not validate is kept
    /// all the same, since its issuer may follow.
    pub fn add_certificate(&mut self, certificate: Certificate) -> Result<Arc<Chain>, Rejection> {
        let handle = self.configure(certificate);
        self.settle(handle)
    }

    /// Adds the attestation of a certificate that is in the store, after its issuer's.
    pub fn add_attestation(&mut self, attestation: &Attestation) -> Result<Arc<Chain>, Rejection> {
        let subject = attestation.claims().subject;
        let candidates: Vec<Handle> = self.table.candidates(subject).collect();
        let outcomes = candidates
            .into_iter()
            .map(|handle| self.attest(handle, attestation));
        outcomes
            .reduce(Result::or)
            .unwrap_or(Err(Rejection::UnknownSigner(subject)))
    }

    /// Validates a stranger's certificate at a time, with the attestation that came with it. The
    /// store stays as it is, and a self-signed certificate does not become an anchor.
    pub fn validate(
        &self,
        certificate: &Certificate,
        attestation: Option<&Attestation>,
        now: Time64,
    ) -> Result<Arc<Chain>, Rejection> {
        let mut scratch = self.clone();
        let handle = scratch.remember(certificate.clone());
        let chain = match attestation.filter(|_| !certificate.is_self_signed()) {
            Some(attestation) => scratch.attest(handle, attestation)?,
            None => scratch.settle(handle)?,
        };
        chain.identity.check_validity(now, Occasion::Check)?;
        Ok(chain)
    }

    /// The chain of a certificate in the store, whatever the time.
    pub fn chain(&mut self, id: HashedId8) -> Result<Arc<Chain>, Rejection> {
        let candidates: Vec<Handle> = self.table.candidates(id).collect();
        let outcomes = candidates.into_iter().map(|handle| self.settle(handle));
        outcomes
            .reduce(Result::or)
            .unwrap_or(Err(Rejection::UnknownSigner(id)))
    }

    /// Makes a certificate known as a possible issuer or signer, and trusts it no more for that.
    pub fn learn(&mut self, certificate: Certificate) {
        self.remember(certificate);
    }

    /// Whether there is any root or list manager to trust.
    pub fn has_anchor(&self) -> bool {
        self.table
            .iter()
            .any(|(_, node)| node.origin > Origin::Local)
    }

    /// Takes on another store's configuration, and keeps what was heard and verified. Revocations
    /// and `requiredFrom` dates stay in force.
    pub(crate) fn adopt(&mut self, new: &Self) -> Result<(), Rejection> {
        self.marks.advance_to(&new.marks)?;
        self.revocations.merge(&new.revocations);
        new.cutovers
            .iter()
            .for_each(|(authority, cutover)| self.tighten(*authority, *cutover));
        let anchors = self
            .table
            .iter()
            .filter(|(_, node)| node.origin > Origin::Local);
        for handle in anchors.map(|(handle, _)| handle).collect::<Vec<_>>() {
            self.table.set_origin(handle, Origin::Local);
            self.table
                .get_mut(handle)
                .into_iter()
                .for_each(|node| node.attested = None);
        }
        for (_, configured) in new
            .table
            .iter()
            .filter(|(_, node)| node.origin > Origin::Heard)
        {
            let handle = self
                .table
                .insert(configured.identity.clone(), configured.origin);
            let Some(node) = self.table.get_mut(handle) else {
                continue;
            };
            node.attested = configured.attested.clone().or(node.attested.take());
            let checked = configured
                .links
                .iter()
                .filter(|(_, result)| result.is_some());
            checked.for_each(|(link, result)| node.record(*link, *result));
        }
        self.table.epoch += 1;
        Ok(())
    }

    fn configure(&mut self, certificate: Certificate) -> Handle {
        let origin = if certificate.is_self_signed() {
            Origin::Anchor
        } else {
            Origin::Local
        };
        self.table
            .insert(Arc::new(Identity::new(certificate)), origin)
    }

    fn remember(&mut self, certificate: Certificate) -> Handle {
        self.table
            .insert(Arc::new(Identity::new(certificate)), Origin::Local)
    }

    fn attest(
        &mut self,
        handle: Handle,
        attestation: &Attestation,
    ) -> Result<Arc<Chain>, Rejection> {
        let chain = self.settle(handle)?;
        let unprotected = |gap| Rejection::Unattested(gap);
        let key = match chain.issuer() {
            Some(issuer) => issuer.post_quantum_key.clone().ok_or_else(|| issuer.gap()),
            // A root vouches for itself, with the key in the attestation if it has no other.
            None => {
                let attested = || {
                    attestation
                        .claims()
                        .verification_key
                        .as_ref()
                        .and_then(Key::new)
                };
                chain.post_quantum_key.clone().or_else(attested).ok_or(None)
            }
        };
        let bad = Gap::BadAttestation(chain.identity.holder());
        let key = key.map_err(|gap| unprotected(gap.unwrap_or(bad)))?;
        let (grant, input) = Grant::new(attestation, &chain, &key).ok_or(unprotected(bad))?;
        match verify_once(&key, &input, attestation.signature().as_bytes()) {
            Checked::Valid => self.grant(grant),
            Checked::Unsupported => return Err(Rejection::UnsupportedAlgorithm(key.algorithm())),
            _ => return Err(unprotected(bad)),
        }
        self.settle(handle)
    }

    fn settle(&mut self, handle: Handle) -> Result<Arc<Chain>, Rejection> {
        self.verifying(|store, checks| store.walk(handle, checks))
    }

    /// Repeats a step, checking the signatures that it asks for, until it has an answer.
    fn verifying<T>(
        &mut self,
        step: impl Fn(&mut Self, &mut Vec<LinkCheck>) -> Result<T, Halt>,
    ) -> Result<T, Rejection> {
        loop {
            let mut checks = Vec::new();
            match step(self, &mut checks) {
                Ok(answer) => return Ok(answer),
                Err(Halt::Rejected(rejection)) => return Err(rejection),
                // A copy of a receiver's store would wait for that receiver's executor.
                Err(Halt::Waiting) if checks.is_empty() => self.table.forget_unfinished_checks(),
                Err(Halt::Waiting) => {}
            }
            for LinkCheck {
                subject,
                link,
                key,
                input,
                signature,
            } in checks
            {
                let result = verify_once(&key, &input, &signature);
                self.table
                    .get_mut(subject)
                    .into_iter()
                    .for_each(|node| node.record(link, Some(result)));
            }
        }
    }
}

/// What a signature under a chain's own key is worth, with or without a co-signature.
pub(crate) fn signature_protection(chain: &Chain, co_signed: bool) -> Protection {
    match chain.protection() {
        Protection::PqMessage if !co_signed && !chain.key.algorithm().is_post_quantum() => {
            Protection::PqCertificate
        }
        best => best,
    }
}
