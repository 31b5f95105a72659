//! Batch lists, and the paths that they let stand in for attestations.

use alloc::{collections::BTreeMap, collections::BTreeSet, sync::Arc};

use postroad_wire::batch::{Batch, BatchList, BatchPath};
use postroad_wire::{Time32, Time64};

use super::identity::Fingerprint;
use super::load::{Finding, Material};
use super::{Chain, Grant, TrustStore};
use crate::batches;
use crate::event::SignatureState;
use crate::executor::verify_once;
use crate::job::Checked;
use crate::key::{Key, KeyId};
use crate::rejection::{Gap, Occasion, Rejection};
use crate::slots::Handle;

/// Batches tried for one number. An authority gives each its own, so more would be a fault.
const MAX_BATCHES_PER_NUMBER: usize = 4;

/// The batches of each authority, under the post-quantum key that signed them. A sealed batch never
/// changes, so lists add up, in any order. They count only through a chain, and so only while the
/// authority is valid, is not revoked, and has that key.
#[derive(Clone, Debug, Default)]
pub(super) struct Batches(BTreeMap<(Fingerprint, KeyId), Arc<Sealed>>);

#[derive(Clone, Debug, Default)]
struct Sealed {
    batches: BTreeSet<Batch>,
    /// The latest end of the batches that have each start.
    periods: BTreeMap<Time32, Time32>,
}

impl Batches {
    fn of(&self, authority: &Chain) -> Option<&Sealed> {
        let key = authority.post_quantum_key()?;
        let name = (authority.identity.fingerprint, *key.id());
        self.0.get(&name).map(Arc::as_ref)
    }
}

impl Sealed {
    fn named(&self, number: u32) -> impl Iterator<Item = &Batch> {
        let first = Batch {
            number,
            start: Time32(0),
            end: Time32(0),
            depth: 0,
            salt: [0; 16],
            root: [0; 16],
        };
        let from_number = self.batches.range(first..);
        let named = from_number.take_while(move |batch| batch.number == number);
        named.take(MAX_BATCHES_PER_NUMBER)
    }
}

impl TrustStore {
    /// With a time, the authority must also be valid then.
    pub(super) fn add_batch_list(&mut self, list: &BatchList, at: Option<Time64>) -> Finding {
        let mut finding = Finding {
            material: Material::BatchList {
                batches: list.batches.len(),
            },
            signer: Some(list.authority),
            signature: SignatureState::Unchecked,
            result: Err(Rejection::UnknownSigner(list.authority)),
        };
        let candidates: alloc::vec::Vec<Handle> = self.cache.candidates(list.authority).collect();
        for handle in candidates {
            finding.result = self.settle(handle).and_then(|authority| {
                if let Some(now) = at {
                    authority.identity.check_validity(now, Occasion::Check)?;
                }
                self.apply_batch_list(list, &authority, &mut finding.signature)?;
                Ok(authority.protection())
            });
            if finding.result.is_ok() {
                break;
            }
        }
        finding
    }

    fn apply_batch_list(
        &mut self,
        list: &BatchList,
        authority: &Chain,
        signature: &mut SignatureState,
    ) -> Result<(), Rejection> {
        let Some(key) = authority.post_quantum_key() else {
            let gap = authority.gap().unwrap_or(Gap::BadBatchList);
            return Err(Rejection::Unattested(gap));
        };
        let signer = (authority.id(), authority.certificate());
        let input = batches::list_input(key.algorithm(), signer, &list.batches);
        match verify_once(key, &input, list.signature.as_bytes()) {
            Checked::Valid if list.signature.algorithm() == key.algorithm() => {
                *signature = SignatureState::Valid;
            }
            Checked::Unsupported => return Err(Rejection::UnsupportedAlgorithm(key.algorithm())),
            _ => {
                *signature = SignatureState::Invalid;
                return Err(Rejection::Unattested(Gap::BadBatchList));
            }
        }
        let name = (authority.identity.fingerprint, *key.id());
        let sealed = Arc::make_mut(self.reconfigure().batches.0.entry(name).or_default());
        for batch in &list.batches {
            sealed.batches.insert(*batch);
            let end = sealed.periods.entry(batch.start).or_insert(batch.end);
            *end = batch.end.max(*end);
        }
        Ok(())
    }

    /// Whether a batch list of the ticket's issuer is for the ticket's period, so that its path is
    /// worth asking for.
    pub(crate) fn has_batches_for(&self, ticket: &Chain) -> bool {
        let sealed = ticket
            .issuer()
            .and_then(|it| self.configuration.batches.of(it));
        let validity = ticket.certificate().tbs().validity;
        sealed.is_some_and(|sealed| {
            let mut periods = sealed.periods.range(..=validity.start).rev();
            periods.any(|(_, end)| validity.end() <= Time64::from(*end))
        })
    }

    /// What a path grants its ticket, under the issuer's post-quantum `key`. Adds the SHA-256 blocks
    /// that this took to `hash_blocks`.
    pub(crate) fn check_batch_path(
        &self,
        path: &BatchPath,
        ticket: &Chain,
        key: &Key,
        hash_blocks: &mut u64,
    ) -> Result<Grant, Gap> {
        let holder = ticket.identity.holder();
        let bad = Gap::BadBatchPath(holder);
        // An authority's attestation is heard once and serves everyone, so it is never batched.
        if ticket.identity.is_authority() {
            return Err(bad);
        }
        let (grant, input) =
            Grant::of_claims(&path.claims, &path.claims.encode(), ticket, key).ok_or(bad)?;
        let sealed = ticket
            .issuer()
            .and_then(|it| self.configuration.batches.of(it));
        let mut fault = Gap::UnknownBatch(holder, path.batch);
        for batch in sealed.iter().flat_map(|sealed| sealed.named(path.batch)) {
            *hash_blocks += (input.len() / 64 + 1 + path.siblings.len()) as u64;
            if batches::covers(batch, ticket.certificate())
                && batches::leads_to_root(path, batch, &input)
            {
                return Ok(grant);
            }
            fault = bad;
        }
        Err(fault)
    }
}
