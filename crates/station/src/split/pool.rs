//! All objects that a receiver is collecting, within two fixed budgets.
//!
//! Anyone can send pieces. Those that a verified message is known to need have a budget of their
//! own, so a flood of other pieces only pushes out other unclaimed pieces, oldest first.

use alloc::collections::btree_map::Entry::Occupied;
use alloc::{collections::BTreeMap, sync::Arc, vec::Vec};

use postroad_wire::trailer::{ObjectKind, ObjectName, Piece, Subject};

use super::Geometry;
use super::entry::{Entry, Object, Progress};
use crate::job::Absorption;
use crate::key::Key;
use crate::time::{Instant, SECOND};

/// Rival objects for one subject. More would let one frame cause many verifications.
const MAX_RIVALS: usize = 4;
/// How long an unclaimed object other than an attestation outlives its latest piece. A wanted one
/// stays until its message lets go of it.
const UNCLAIMED_LIFETIME: u64 = SECOND;

/// The places of an account's two queues. Objects that come in rounds have a lifetime of their own.
const WITH_MESSAGES: usize = 0;
const IN_ROUNDS: usize = 1;

/// A subject and a kind of object, as integers. They compare inline, where the subject's bytes would
/// call `memcmp` at each step of a lookup.
type SubjectKey = (u64, u8);

#[derive(Debug)]
pub(crate) struct Pool {
    /// The rivals for each, in the order in which they were first heard. None is empty.
    entries: BTreeMap<SubjectKey, Vec<Entry>>,
    /// By [`Budget`].
    accounts: [Account; 2],
    attestation_lifetime: u64,
    stamps: u64,
    abandoned: Vec<Abandoned>,
}

/// Which budget pays for an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Budget {
    /// A fresh message with a valid signature needs it.
    Wanted,
    Unclaimed,
}

#[derive(Debug, Default)]
struct Account {
    limit: usize,
    used: usize,
    /// By [`queue`]. Each has its objects oldest first, with the time of their latest piece.
    queues: [BTreeMap<u64, (ObjectName, Instant)>; 2],
}

/// A message that was dropped before all its pieces came.
#[derive(Debug)]
pub(crate) struct Abandoned {
    pub tag: u64,
    pub pieces: usize,
    pub needed: usize,
}

impl Pool {
    pub fn new(wanted_bytes: usize, unclaimed_bytes: usize) -> Self {
        let accounts = [wanted_bytes, unclaimed_bytes].map(|limit| Account {
            limit,
            ..Account::default()
        });
        Self {
            entries: BTreeMap::new(),
            accounts,
            attestation_lifetime: u64::MAX,
            stamps: 0,
            abandoned: Vec::new(),
        }
    }

    /// Sets how long an attestation outlives its latest piece, in microseconds.
    pub fn keep_attestations_for(&mut self, lifetime: u64) {
        self.attestation_lifetime = lifetime;
    }

    pub fn add(&mut self, piece: &Piece<'_>, budget: Budget, tag: u64, now: Instant) -> Progress {
        let name = piece.object;
        let fits = |geometry: &Geometry| geometry.data_len(piece.index) == Some(piece.data.len());
        let Some(geometry) = Geometry::of(&name).filter(fits) else {
            return Progress::Ignored;
        };
        let rivals = self.rivals(name.kind, name.subject);
        if rivals.len() >= MAX_RIVALS && rivals.iter().all(|it| it.name != name) {
            let weakest = rivals.iter().min_by_key(|it| (it.worth(), it.stamp));
            if let Some(name) = weakest.map(|it| it.name) {
                self.evict(&name);
            }
        }
        let rivals = self
            .entries
            .entry(subject_key(name.kind, name.subject))
            .or_default();
        let place = rivals
            .iter()
            .position(|it| it.name == name)
            .unwrap_or_else(|| {
                rivals.reserve_exact(1);
                rivals.push(Entry::new(name, geometry, tag));
                rivals.len() - 1
            });
        let progress = change(&mut self.accounts, &mut rivals[place], |entry| {
            let progress = entry.add(piece, tag);
            if progress != Progress::Ignored {
                self.stamps += 1;
                (entry.stamp, entry.latest) = (self.stamps, now);
            }
            entry.budget = budget;
            progress
        });
        self.keep_within(budget);
        progress
    }

    /// Moves all pieces for a subject into one budget.
    pub fn claim(&mut self, kind: ObjectKind, subject: Subject, budget: Budget) {
        let rivals = self.entries.get_mut(&subject_key(kind, subject));
        for entry in rivals
            .into_iter()
            .flatten()
            .filter(|it| it.budget != budget)
        {
            change(&mut self.accounts, entry, |entry| entry.budget = budget);
        }
        self.keep_within(budget);
    }

    /// Hands over the oldest complete object for a subject.
    pub fn take(&mut self, kind: ObjectKind, subject: Subject) -> Option<Object> {
        let rivals = self.entries.get_mut(&subject_key(kind, subject))?;
        let complete = rivals.iter_mut().filter(|it| it.complete.is_some());
        change(
            &mut self.accounts,
            complete.min_by_key(|it| it.stamp)?,
            Entry::take,
        )
    }

    /// A complete message head, with its tag. It stays, as several signatures may claim it.
    pub fn head(&self, subject: Subject) -> Option<(&[u8], u64)> {
        let mut heads = self.rivals(ObjectKind::MessageHead, subject).iter();
        heads.find_map(|entry| Some((entry.complete.as_deref()?, entry.tag)))
    }

    /// Notes that a head has become a message, and says whether that is the first time.
    pub fn use_head(&mut self, subject: Subject) -> bool {
        let heads = self
            .entries
            .get_mut(&subject_key(ObjectKind::MessageHead, subject));
        let mut is_first = true;
        for head in heads.into_iter().flatten() {
            is_first &= !head.used;
            head.used = true;
        }
        is_first
    }

    /// When the latest new piece for a subject came.
    pub fn latest(&self, kind: ObjectKind, subject: Subject) -> Option<Instant> {
        self.rivals(kind, subject).iter().map(|it| it.latest).max()
    }

    pub fn has_complete(&self, kind: ObjectKind, subject: Subject) -> bool {
        self.rivals(kind, subject)
            .iter()
            .any(|it| it.complete.is_some())
    }

    pub fn has_failed(&self, kind: ObjectKind, subject: Subject) -> bool {
        self.rivals(kind, subject).iter().any(|it| it.failed)
    }

    /// The length of the oldest structured signature that is being collected for a subject.
    pub fn unfinished_structured_len(&self, kind: ObjectKind, subject: Subject) -> Option<usize> {
        let rivals = self.rivals(kind, subject).iter();
        let unfinished = rivals.filter(|it| it.geometry.layout.is_some() && !it.used);
        Some(unfinished.min_by_key(|it| it.stamp)?.name.len.into())
    }

    /// The polynomials of unfinished structured signatures that no executor has been given yet.
    pub fn stream(
        &mut self,
        kind: ObjectKind,
        subject: Subject,
        key: &Arc<Key>,
    ) -> Vec<Absorption> {
        let mut absorptions = Vec::new();
        for entry in self
            .entries
            .get_mut(&subject_key(kind, subject))
            .into_iter()
            .flatten()
        {
            entry.stream(key, &mut absorptions);
        }
        absorptions
    }

    pub fn expire(&mut self, now: Instant) {
        while let Some((_, name)) = self.next_expiry().filter(|&(at, _)| at <= now) {
            self.evict(&name);
        }
    }

    pub fn next_expiry(&self) -> Option<(Instant, ObjectName)> {
        let [wanted, unclaimed] = &self.accounts;
        let expiring = [
            (&wanted.queues[IN_ROUNDS], self.attestation_lifetime),
            (&unclaimed.queues[IN_ROUNDS], self.attestation_lifetime),
            (&unclaimed.queues[WITH_MESSAGES], UNCLAIMED_LIFETIME),
        ];
        let expiries = expiring.into_iter().filter_map(|(queue, lifetime)| {
            let (_, (name, latest)) = queue.first_key_value()?;
            Some((
                latest.checked_add(lifetime).filter(|at| *at < u64::MAX)?,
                *name,
            ))
        });
        expiries.min()
    }

    pub fn take_abandoned(&mut self) -> Vec<Abandoned> {
        core::mem::take(&mut self.abandoned)
    }

    pub fn memory(&self) -> usize {
        self.accounts.iter().map(|account| account.used).sum()
    }

    fn rivals(&self, kind: ObjectKind, subject: Subject) -> &[Entry] {
        self.entries
            .get(&subject_key(kind, subject))
            .map_or(&[], Vec::as_slice)
    }

    fn keep_within(&mut self, budget: Budget) {
        while let Some(oldest) = self.accounts[budget as usize].excess() {
            self.evict(&oldest);
        }
    }

    fn evict(&mut self, name: &ObjectName) {
        let Occupied(mut rivals) = self.entries.entry(subject_key(name.kind, name.subject)) else {
            return;
        };
        let Some(place) = rivals.get().iter().position(|it| it.name == *name) else {
            return;
        };
        let entry = rivals.get_mut().remove(place);
        match rivals.get().is_empty() {
            true => _ = rivals.remove(),
            false => rivals.get_mut().shrink_to_fit(),
        }
        let account = &mut self.accounts[entry.budget as usize];
        account.used -= entry.charged;
        account.queues[queue(name)].remove(&entry.stamp);
        if matches!(name.kind, ObjectKind::Message | ObjectKind::MessageHead) && !entry.used {
            self.abandoned.push(Abandoned {
                tag: entry.tag,
                pieces: entry.pieces_heard(),
                needed: entry.geometry.needed,
            });
        }
    }
}

/// Changes an entry, and keeps its charge and its place in the queues true.
fn change<T>(
    accounts: &mut [Account; 2],
    entry: &mut Entry,
    change: impl FnOnce(&mut Entry) -> T,
) -> T {
    let budget = entry.budget;
    let stamp = entry.stamp;
    let result = change(entry);
    accounts[budget as usize].used -= entry.charged;
    entry.charged = entry.memory();
    accounts[entry.budget as usize].used += entry.charged;
    if (budget, stamp) != (entry.budget, entry.stamp) {
        let queue = queue(&entry.name);
        accounts[budget as usize].queues[queue].remove(&stamp);
        accounts[entry.budget as usize].queues[queue]
            .insert(entry.stamp, (entry.name, entry.latest));
    }
    result
}

impl Account {
    /// The oldest object, while the budget is overspent.
    fn excess(&self) -> Option<ObjectName> {
        if self.used <= self.limit {
            return None;
        }
        let oldest = self
            .queues
            .iter()
            .filter_map(BTreeMap::first_key_value)
            .min()?;
        Some(oldest.1.0)
    }
}

fn queue(name: &ObjectName) -> usize {
    match name.kind.comes_in_rounds() {
        true => IN_ROUNDS,
        false => WITH_MESSAGES,
    }
}

fn subject_key(kind: ObjectKind, subject: Subject) -> SubjectKey {
    (u64::from_be_bytes(subject), kind as u8)
}
