//! Whom a station trusts: local roots, what they vouch for, and what they have revoked.
//!
//! A store has two parts. The [`Configuration`] holds the decisions: anchors, revocations and the
//! newest list of each series. Only local files change it. The [`Cache`] holds certificates, also
//! those heard on the air, and facts about their signatures. A [`Walker`] joins the two into
//! chains, and can only read the configuration.

mod anchors;
mod attestation;
mod batches;
mod bulk;
mod cache;
mod chain;
mod configuration;
mod consistency;
mod identity;
mod links;
mod lists;
mod load;
mod marks;
mod revocation;
mod validity;
mod walk;

use alloc::{sync::Arc, vec::Vec};

use postroad_wire::attestation::Attestation;
use postroad_wire::{Certificate, HashedId8, Time64};

pub(crate) use attestation::Grant;
pub(crate) use cache::{Cache, Link, Source};
pub use chain::Chain;
pub(crate) use chain::Cutover;
use configuration::Configuration;
pub(crate) use identity::{Fingerprint, Identity, check_validity};
pub(crate) use links::LinkCheck;
pub use load::{Finding, Material};
pub(crate) use walk::{Halt, Walker};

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
    configuration: Arc<Configuration>,
    pub(crate) cache: Cache,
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
        self.settle(handle).and_then(proven)
    }

    /// Adds the attestation of a certificate that is in the store, after its issuer's.
    pub fn add_attestation(&mut self, attestation: &Attestation) -> Result<Arc<Chain>, Rejection> {
        let subject = attestation.claims().subject;
        let candidates: Vec<Handle> = self.cache.candidates(subject).collect();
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
        let chain = match attestation {
            Some(attestation) if !certificate.is_self_signed() => {
                scratch.attest(handle, attestation)?
            }
            _ => scratch.settle(handle)?,
        };
        chain.identity.check_validity(now, Occasion::Check)?;
        proven(chain)
    }

    /// As [`validate`](Self::validate), for a certificate whose private key the caller holds. That proves an implicit
    /// one, once the caller has compared the key with the chain's.
    pub fn validate_own(
        &self,
        certificate: &Certificate,
        now: Time64,
    ) -> Result<Arc<Chain>, Rejection> {
        let mut scratch = self.clone();
        let handle = scratch.remember(certificate.clone());
        scratch.cache.start_checking_linkage(handle);
        let chain = scratch.settle(handle)?;
        chain.identity.check_validity(now, Occasion::Check)?;
        Ok(chain)
    }

    /// The chain of a certificate in the store, whatever the time.
    pub fn chain(&mut self, id: HashedId8) -> Result<Arc<Chain>, Rejection> {
        let candidates: Vec<Handle> = self.cache.candidates(id).collect();
        let outcomes = candidates
            .into_iter()
            .map(|handle| self.settle(handle).and_then(proven));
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
        !self.configuration.anchors.is_empty()
    }

    /// How many keys of implicit certificates it has computed. Each costs about one verification, and is no job.
    pub fn reconstructions(&self) -> u64 {
        self.cache.reconstructions
    }

    /// The bytes that the seeds of lists by linkage value take, with their expansions.
    pub fn linkage_memory(&self) -> usize {
        self.configuration.revocations.seed_memory() + self.cache.expansions.memory()
    }

    /// Whether the linkage values of a coming period are still being worked out.
    pub(crate) fn is_expanding(&self) -> bool {
        self.cache.expansions.has_work()
    }

    /// Does a small, bounded part of that work.
    pub(crate) fn expand_slice(&mut self) {
        self.cache
            .expansions
            .proceed(&self.configuration.revocations);
    }

    pub(crate) fn walker(&mut self) -> Walker<'_> {
        Walker::new(&self.configuration, &mut self.cache)
    }

    /// Takes on another store's configuration, and keeps what was heard and verified. Revocations
    /// stay in force, and so do `requiredFrom` dates, unless a root's newer trust list moves its own.
    pub(crate) fn adopt(&mut self, new: &Self) -> Result<(), Rejection> {
        let mut next = self.configuration.succeeded_by(&new.configuration)?;
        match next.revocations.shed_seeds(&new.configuration.revocations) {
            true => self.cache.expansions = Default::default(),
            false => self.cache.expansions.resume(),
        }
        self.configuration = Arc::new(next);
        self.cache.adopt(&new.cache);
        Ok(())
    }

    /// Every change to the configuration goes through here, as it may change any chain.
    fn reconfigure(&mut self) -> &mut Configuration {
        self.cache.forget_walks();
        Arc::make_mut(&mut self.configuration)
    }

    fn configure(&mut self, certificate: Certificate) -> Handle {
        let identity = Arc::new(Identity::new(certificate));
        if identity.certificate.is_self_signed() {
            self.reconfigure().anchors.add_local(identity.fingerprint);
        }
        self.cache.insert(identity, Source::Configured)
    }

    fn remember(&mut self, certificate: Certificate) -> Handle {
        self.cache
            .insert(Arc::new(Identity::new(certificate)), Source::Configured)
    }

    fn attest(
        &mut self,
        handle: Handle,
        attestation: &Attestation,
    ) -> Result<Arc<Chain>, Rejection> {
        let chain = self.verifying(|walker| walker.walk(handle))?;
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
            Checked::Valid => self.cache.grant(grant),
            Checked::Unsupported => return Err(Rejection::UnsupportedAlgorithm(key.algorithm())),
            _ => return Err(unprotected(bad)),
        }
        self.settle(handle)
    }

    /// The chain as it stands, with no more evidence to come.
    fn settle(&mut self, handle: Handle) -> Result<Arc<Chain>, Rejection> {
        let mut chain = self.verifying(|walker| walker.walk(handle))?;
        if chain.is_proven() && self.cache.start_checking_linkage(handle) {
            chain = self.verifying(|walker| walker.walk(handle))?;
        }
        match chain.revoked_unless_protected {
            Some(revocation) => Err(revocation.into()),
            None => Ok(chain),
        }
    }

    /// Repeats a step, checking the signatures that it asks for, until it has an answer.
    fn verifying<T>(
        &mut self,
        step: impl Fn(&mut Walker<'_>) -> Result<T, Halt>,
    ) -> Result<T, Rejection> {
        loop {
            let mut walker = self.walker();
            match step(&mut walker) {
                Ok(answer) => return Ok(answer),
                Err(Halt::Rejected(rejection)) => return Err(rejection),
                Err(Halt::Waiting(_)) => {}
            }
            let checks = walker.into_checks();
            // A copy of a receiver's store would wait for that receiver's executor.
            if checks.is_empty() {
                self.cache.forget_unfinished_checks();
            }
            for check in checks {
                let result = verify_once(&check.key, &check.input, &check.signature);
                self.cache.record(check.subject, check.link, result);
            }
        }
    }
}

/// Anyone can write an implicit certificate, since it has no signature. Where nothing has been
/// signed under it, only its issuer's post-quantum signature shows that it is genuine.
fn proven(chain: Arc<Chain>) -> Result<Arc<Chain>, Rejection> {
    match chain.is_proven() {
        true => Ok(chain),
        false => Err(Rejection::UnprovenImplicit(chain.id())),
    }
}

/// What a signature under a chain's own key is worth.
pub(crate) fn signature_protection(chain: &Chain) -> Protection {
    match chain.protection() {
        Protection::PqMessage if !chain.key.algorithm().is_post_quantum() => {
            Protection::PqCertificate
        }
        best => best,
    }
}
