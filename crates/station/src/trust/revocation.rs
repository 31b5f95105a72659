//! Certificates that an authority above them has revoked.

use alloc::{collections::BTreeSet, vec, vec::Vec};

use postroad_crypto::ecdsa::negate_s;
use postroad_crypto::hash::sha256;
use postroad_wire::{Certificate, HashedId8, HashedId10};

use super::chain::Chain;
use crate::key::{KeyId, catalogue_entry};
use crate::rejection::Rejection;
use crate::signing;

/// An entry counts only below the authority whose list it is in, so that one root cannot revoke
/// another's certificates. Entries are never withdrawn.
#[derive(Clone, Debug, Default)]
pub(super) struct Revocations {
    entries: alloc::sync::Arc<BTreeSet<(Revoked, KeyId)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Revoked {
    Etsi(HashedId8),
    Ieee(HashedId10),
}

impl Revocations {
    pub fn add(&mut self, authority: &Chain, revoked: impl Iterator<Item = Revoked>) {
        alloc::sync::Arc::make_mut(&mut self.entries)
            .extend(revoked.map(|id| (id, *authority.key.id())));
    }

    pub fn merge(&mut self, other: &Self) {
        alloc::sync::Arc::make_mut(&mut self.entries).extend(other.entries.iter());
    }

    /// Checks the last certificate of a chain.
    pub fn check(&self, chain: &Chain) -> Result<(), Rejection> {
        if self.entries.is_empty() {
            return Ok(());
        }
        let names = names(chain.certificate());
        let revokes = |authority: &&Chain| {
            let forms = names
                .iter()
                .flat_map(|&name| [Revoked::Ieee(name), Revoked::Etsi(name.into())]);
            forms
                .into_iter()
                .any(|form| self.entries.contains(&(form, *authority.key.id())))
        };
        match chain.links().find(revokes) {
            Some(authority) => Err(Rejection::Revoked {
                holder: chain.identity.holder(),
                by: authority.id(),
            }),
            None => Ok(()),
        }
    }
}

/// Every name under which a list may know a certificate. Anyone can negate its `s`, and whoever
/// breaks the issuer's ECDSA key can sign an inline certificate anew.
fn names(certificate: &Certificate) -> Vec<HashedId10> {
    let mut names = vec![signing::hashed_id10(certificate)];
    let negated = certificate.signature().and_then(|signature| {
        let s = negate_s(
            catalogue_entry(signature.algorithm()),
            signature.r_and_s()?.1,
        )
        .ok()?;
        certificate.canonical_with_s(&s)
    });
    names.extend(negated.map(|bytes| {
        HashedId10::from_hash(&signing::hash(certificate.hash_algorithm(), &[&bytes]))
    }));
    if let Some(name) = signing::to_be_signed_id(certificate) {
        names.extend([
            name,
            HashedId10::from_hash(&sha256(&[certificate.canonical_tbs()])),
        ]);
    }
    names
}
