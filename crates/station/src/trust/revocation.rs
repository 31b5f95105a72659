//! Certificates that an authority above them has revoked (IEEE 1609.2, 5.1.3).

mod expansion;
mod seeds;

use alloc::{collections::BTreeMap, collections::BTreeSet, sync::Arc, vec, vec::Vec};

use postroad_crypto::ecdsa::negate_s;
use postroad_crypto::hash::sha256;
use postroad_wire::lists::LinkageCrl;
use postroad_wire::{Certificate, CertificateId, HashedId3, HashedId8, HashedId10};

pub(super) use expansion::Expansions;
use seeds::{Load, Seeds};

use super::chain::{Chain, Lineage};
use super::marks::{ListName, Series};
use crate::key::catalogue_entry;
use crate::rejection::{Holder, Rejection};
use crate::signing;

/// A series of lists, under the authority that answers for it.
type SeriesId = (Lineage, ListName);

/// Entries are filed under the authority that answers for their list, and count only below it.
/// So nobody can revoke upwards, or under another root. A later list withdraws nothing.
#[derive(Clone, Debug, Default)]
pub(super) struct Revocations {
    by_authority: BTreeMap<Lineage, BTreeMap<ListName, Entries>>,
}

#[derive(Clone, Debug, Default)]
struct Entries {
    /// ETSI's names have eight bytes, and stand here behind two zeros.
    names: Arc<BTreeSet<HashedId10>>,
    seeds: Arc<Seeds>,
    /// The signer, if the authority has handed the task to a certificate below it.
    delegate: Option<Subject>,
}

/// What a list is matched against.
#[derive(Clone, Debug)]
struct Subject {
    /// The last is the same for every signing of its `toBeSigned`.
    names: Vec<HashedId10>,
    craca: HashedId3,
    series: u16,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Revocation {
    holder: Holder,
    by: HashedId8,
    /// False if the list had only ECDSA, and its authority has since gained a post-quantum key.
    /// Such a list may be forged, so it holds only against what that key has not vouched for.
    pub is_final: bool,
}

impl From<Revocation> for Rejection {
    fn from(Revocation { holder, by, .. }: Revocation) -> Self {
        Self::Revoked { holder, by }
    }
}

impl Revocations {
    pub fn is_empty(&self) -> bool {
        self.by_authority.is_empty()
    }

    /// `signer` is `authority`, or a certificate that it has issued.
    pub fn add(
        &mut self,
        authority: &Chain,
        signer: &Chain,
        list: ListName,
        revoked: impl Iterator<Item = HashedId10>,
    ) {
        let mut revoked = revoked.peekable();
        if revoked.peek().is_none() {
            return;
        }
        let entries = self.entries_of(authority, signer, list);
        Arc::make_mut(&mut entries.names).extend(revoked);
    }

    /// As [`add`](Self::add), for a list by linkage value. Fails, changing nothing, if it is too much to keep.
    pub fn add_seeds(
        &mut self,
        authority: &Chain,
        signer: &Chain,
        list: ListName,
        revoked: &LinkageCrl,
    ) -> Result<(), Rejection> {
        let series = (authority.lineage, list);
        let seeds = self
            .seeds(&series)
            .unwrap_or(&Seeds::default())
            .with_list(revoked);
        let others = self.all_seeds().filter(|(other, _)| *other != series);
        if !others
            .fold(seeds.load(), |sum, (_, it)| sum.plus(it.load()))
            .is_within_limits()
        {
            return Err(Rejection::Unsupported(Load::EXCEEDED));
        }
        if !seeds.is_empty() {
            self.entries_of(authority, signer, list).seeds = Arc::new(seeds);
        }
        Ok(())
    }

    fn entries_of(&mut self, authority: &Chain, signer: &Chain, list: ListName) -> &mut Entries {
        let lists = self.by_authority.entry(authority.lineage).or_default();
        let entries = lists.entry(list).or_default();
        if signer.lineage != authority.lineage {
            entries.delegate = Some(Subject::of(signer.certificate()));
        }
        entries
    }

    fn seeds(&self, (authority, list): &SeriesId) -> Option<&Seeds> {
        Some(&self.by_authority.get(authority)?.get(list)?.seeds)
    }

    fn all_seeds(&self) -> impl Iterator<Item = (SeriesId, &Seeds)> {
        self.by_authority.iter().flat_map(|(authority, lists)| {
            lists
                .iter()
                .map(|(list, entries)| ((*authority, *list), &*entries.seeds))
        })
    }

    pub fn seed_memory(&self) -> usize {
        self.all_seeds().map(|(_, seeds)| seeds.memory()).sum()
    }

    /// If earlier lists' seeds have become too many to keep, keeps only those of `newest`, and says so.
    pub fn shed_seeds(&mut self, newest: &Self) -> bool {
        let loads = self.all_seeds().map(|(_, seeds)| seeds.load());
        if loads.fold(Load::default(), Load::plus).is_within_limits() {
            return false;
        }
        for (authority, lists) in &mut self.by_authority {
            for (list, entries) in lists {
                let kept = newest.seeds(&(*authority, *list)).cloned();
                entries.seeds = Arc::new(kept.unwrap_or_default());
            }
        }
        true
    }

    /// Adds the revocations of an earlier configuration.
    pub fn merge(&mut self, other: &Self) {
        for (authority, lists) in &other.by_authority {
            let own = self.by_authority.entry(*authority).or_default();
            for (list, entries) in lists {
                let own = own.entry(*list).or_insert_with(|| entries.clone());
                if !Arc::ptr_eq(&own.names, &entries.names) && !entries.names.is_subset(&own.names)
                {
                    Arc::make_mut(&mut own.names).extend(entries.names.iter());
                }
                // The earlier entries stay first, so that their expansions stay valid.
                if !Arc::ptr_eq(&own.seeds, &entries.seeds)
                    && matches!(list.series, Series::LinkageCrl { .. })
                {
                    own.seeds = Arc::new(entries.seeds.followed_by(&own.seeds));
                }
            }
        }
    }

    /// A list names one signing of a certificate, and whoever breaks the issuer's ECDSA key can
    /// make others. Where the named one is at hand, this revokes them all.
    pub fn cover_other_signings(&mut self, certificate: &Certificate) {
        let subject = Subject::of(certificate);
        for (list, entries) in self.by_authority.values_mut().flatten() {
            if let (true, Some(any_signing)) =
                (entries.is_listed(list, &subject), subject.names.last())
            {
                let name = as_listed(list, *any_signing);
                if !entries.names.contains(&name) {
                    Arc::make_mut(&mut entries.names).insert(name);
                }
            }
        }
    }

    /// Checks the last certificate of a chain; its linkage value too, if given `expansions`.
    pub fn find(
        &self,
        chain: &Chain,
        mut expansions: Option<&mut Expansions>,
    ) -> Option<Revocation> {
        let mut revocation = None;
        let mut subject = None;
        for (distance, authority) in chain.links().enumerate() {
            for (list, entries) in self.lists_of(authority) {
                let subject = subject.get_or_insert_with(|| Subject::of(chain.certificate()));
                let mut is_linked = || match (&chain.certificate().tbs().id, &mut expansions) {
                    (CertificateId::Linkage(ticket), Some(expansions))
                        if !entries.seeds.is_empty() =>
                    {
                        expansions.is_revoked((authority.lineage, *list), &entries.seeds, ticket)
                    }
                    _ => false,
                };
                let is_revoked = entries.can_revoke(list, subject, distance)
                    && (entries.is_listed(list, subject) || is_linked())
                    && !self.is_delegate_revoked(entries, authority);
                if is_revoked {
                    let found = Revocation {
                        holder: chain.identity.holder(),
                        by: authority.id(),
                        is_final: list.is_post_quantum || !authority.has_post_quantum_ancestry(),
                    };
                    if found.is_final {
                        return Some(found);
                    }
                    revocation = Some(found);
                }
            }
        }
        revocation
    }

    /// The lists of a delegate lapse when its authority, or one above, revokes it.
    fn is_delegate_revoked(&self, entries: &Entries, authority: &Chain) -> bool {
        let Some(delegate) = &entries.delegate else {
            return false;
        };
        (1..).zip(authority.links()).any(|(distance, above)| {
            self.lists_of(above).any(|(list, entries)| {
                entries.delegate.is_none()
                    && (list.is_post_quantum || !above.has_post_quantum_ancestry())
                    && entries.can_revoke(list, delegate, distance)
                    && entries.is_listed(list, delegate)
            })
        })
    }

    fn lists_of(&self, authority: &Chain) -> impl Iterator<Item = (&ListName, &Entries)> {
        let lists = self.by_authority.get(&authority.lineage);
        lists.into_iter().flatten()
    }
}

impl Entries {
    /// `distance` counts the certificates from the list's authority down to the subject.
    fn can_revoke(&self, list: &ListName, subject: &Subject, distance: usize) -> bool {
        let is_own_list = self.delegate.is_none();
        let is_in_scope = match list.series {
            // 5.1.3.2: a list is relevant to the certificates that name its CRACA and series.
            // Ours leave both fields zero, and are in series 0 of each authority above them.
            Series::HashCrl { craca, series } | Series::LinkageCrl { craca, series } => {
                let names_no_craca = subject.craca == HashedId3::default() && series == 0;
                subject.series == series
                    && (subject.craca == craca || (names_no_craca && is_own_list))
            }
            _ => true,
        };
        is_in_scope && (distance > 0 || is_own_list)
    }

    fn is_listed(&self, list: &ListName, subject: &Subject) -> bool {
        let mut names = subject.names.iter();
        names.any(|name| self.names.contains(&as_listed(list, *name)))
    }
}

fn as_listed(list: &ListName, name: HashedId10) -> HashedId10 {
    match list.series {
        Series::EtsiCrl => HashedId10::from_hash(&HashedId8::from(name).0),
        _ => name,
    }
}

impl Subject {
    /// With every name under which a list may know the certificate. Anyone can negate its `s`.
    fn of(certificate: &Certificate) -> Self {
        let mut names = vec![signing::hashed_id10(certificate)];
        let negated = certificate.signature().and_then(|signature| {
            let algorithm = catalogue_entry(signature.algorithm());
            let s = negate_s(algorithm, signature.r_and_s()?.1).ok()?;
            certificate.canonical_with_s(&s)
        });
        names.extend(negated.map(|bytes| {
            HashedId10::from_hash(&signing::hash(certificate.hash_algorithm(), &[&bytes]))
        }));
        names.push(HashedId10::from_hash(&sha256(&[
            certificate.canonical_tbs()
        ])));
        names.extend(signing::to_be_signed_id(certificate));
        Self {
            names,
            craca: certificate.tbs().craca_id,
            series: certificate.tbs().crl_series,
        }
    }
}
