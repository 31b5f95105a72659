//! What the receiver keeps about each certificate in use around it, and which one goes first.

use alloc::{collections::BTreeMap, collections::VecDeque};

use postroad_wire::{DecodeError, Time64};

use super::freshness::Lifetime;
use super::policy::Policy;
use super::replay::{Floor, RECORD_COST, ReplayLog};
use crate::region::Cell;
use crate::slots::Slots;
use crate::suite::Protection;
use crate::time::{Instant, SECOND};
use crate::trust::{Fingerprint, Handle, Origin, TrustStore};

/// How long a silent ticket is kept. Longer would mostly keep pseudonyms that were given up.
const IDLE_LIFETIME: u64 = 60 * SECOND;
/// Records that every signer may keep, however many the others have: three seconds of CAMs.
const ASSURED_RECORDS: usize = 32;

#[derive(Debug)]
pub(super) struct Neighbours {
    entries: Slots<Neighbour>,
    max_count: usize,
    max_bytes: usize,
    bytes: usize,
    /// The part of the count and the bytes that is not strangers'.
    verified: (usize, usize),
    max_records: usize,
    records: usize,
    floors: Floors,
}

#[derive(Debug)]
pub(super) struct Neighbour {
    rank: Rank,
    heard: Instant,
    charged: usize,
    /// Messages in progress, which keep it from being evicted.
    pub messages: usize,
    pub replay: ReplayLog,
    pub inside: Option<Cell>,
    /// The protection last announced for it.
    pub announced: Protection,
    pub attestation: Pursuit,
}

/// The order of eviction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Stranger,
    /// A fresh message has verified under it, up to a root.
    Verified,
    /// A verified neighbour depends on it.
    Authority,
}

/// How far the search for a certificate's attestation has come.
#[derive(Debug, Default)]
pub(super) struct Pursuit {
    pub wanted: bool,
    pub checking: bool,
    pub failed: bool,
    /// One came that a later release might read.
    pub unknown: Option<DecodeError>,
}

impl Neighbour {
    pub fn is_stranger(&self) -> bool {
        self.rank == Rank::Stranger
    }
}

impl Neighbours {
    pub fn new(policy: &Policy) -> Self {
        Self {
            entries: Slots::default(),
            max_count: policy.max_signers,
            max_bytes: 2 * policy.eighth(),
            bytes: 0,
            verified: (0, 0),
            max_records: (2 * policy.eighth() / RECORD_COST)
                .saturating_sub(policy.max_signers.saturating_mul(ASSURED_RECORDS)),
            records: 0,
            floors: Floors {
                cap: policy.max_signers.saturating_mul(2),
                ..Floors::default()
            },
        }
    }

    pub fn get(&self, handle: Handle) -> Option<&Neighbour> {
        self.entries.get(handle)
    }

    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut Neighbour> {
        self.entries.get_mut(handle)
    }

    /// The entry of a certificate in the store, made if it is new.
    pub fn meet(&mut self, handle: Handle, trust: &TrustStore, now: Instant) -> &mut Neighbour {
        self.entries.get_or_insert_with(handle, || {
            let identity = trust.table.get(handle).map(|node| &node.identity);
            let charged = identity.map_or(0, |identity| identity.memory());
            self.bytes += charged;
            Neighbour {
                rank: Rank::Stranger,
                heard: now,
                charged,
                messages: 0,
                replay: ReplayLog::above(identity.map_or(self.floors.common, |identity| {
                    self.floors.of(&identity.fingerprint)
                })),
                inside: None,
                announced: Protection::Classical,
                attestation: Pursuit::default(),
            }
        })
    }

    /// Notes a sign of life that no stranger could fake, and says whether it is the first.
    pub fn promote(&mut self, handle: Handle, rank: Rank, now: Instant) -> bool {
        let Some(neighbour) = self.entries.get_mut(handle) else {
            return false;
        };
        let was_stranger = neighbour.is_stranger();
        if was_stranger {
            self.verified = (self.verified.0 + 1, self.verified.1 + neighbour.charged);
        }
        (neighbour.rank, neighbour.heard) = (neighbour.rank.max(rank), now);
        was_stranger
    }

    /// Counts the keys that an attestation has added to a verified certificate.
    pub fn charge(&mut self, handle: Handle, bytes: usize) {
        if let Some(neighbour) = self
            .entries
            .get_mut(handle)
            .filter(|neighbour| !neighbour.is_stranger())
        {
            neighbour.charged += bytes;
            self.bytes += bytes;
            self.verified.1 += bytes;
        }
    }

    pub fn record_delivery(
        &mut self,
        handle: Handle,
        id: &[u8; 32],
        lifetime: Lifetime,
        pieces: u32,
    ) {
        let Some(neighbour) = self.entries.get_mut(handle) else {
            return;
        };
        let before = neighbour.replay.len();
        let may_grow = before < ASSURED_RECORDS || self.records < self.max_records;
        neighbour.replay.record(id, lifetime, pieces, may_grow);
        self.records += neighbour.replay.len() - before;
    }

    /// Evicts the longest unheard until the table is within its caps. A verified neighbour goes
    /// only to make room for other verified ones.
    pub fn enforce_caps(&mut self, trust: &mut TrustStore) {
        let exceeds =
            |this: &Self, (count, bytes)| count > this.max_count || bytes > this.max_bytes;
        while exceeds(self, (self.entries.len(), self.bytes)) {
            let any_may_go = exceeds(self, self.verified);
            let idle = self.entries.iter().filter(|(_, neighbour)| {
                neighbour.messages == 0 && (any_may_go || neighbour.is_stranger())
            });
            match idle.min_by_key(|(handle, neighbour)| (neighbour.rank, neighbour.heard, *handle))
            {
                Some((handle, _)) => self.evict(handle, trust),
                None => return,
            }
        }
    }

    /// Drops stale replay records, and tickets that have fallen silent.
    pub fn expire(&mut self, trust: &mut TrustStore, now: Instant, time: Time64) {
        let mut silent = alloc::vec::Vec::new();
        for (handle, neighbour) in self.entries.iter_mut() {
            self.records -= neighbour.replay.len();
            neighbour.replay.expire(time);
            self.records += neighbour.replay.len();
            let is_needed = neighbour.rank == Rank::Authority
                || neighbour.messages + neighbour.replay.len() > 0;
            if !is_needed && now - neighbour.heard > IDLE_LIFETIME {
                silent.push(handle);
            }
        }
        silent
            .into_iter()
            .for_each(|handle| self.evict(handle, trust));
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn memory(&self) -> usize {
        self.bytes + self.records * RECORD_COST
    }

    fn evict(&mut self, handle: Handle, trust: &mut TrustStore) {
        let Some(neighbour) = self.entries.remove(handle) else {
            return;
        };
        self.bytes -= neighbour.charged;
        self.records -= neighbour.replay.len();
        if !neighbour.is_stranger() {
            self.verified = (self.verified.0 - 1, self.verified.1 - neighbour.charged);
        }
        let Some(node) = trust.table.get(handle) else {
            return;
        };
        if !neighbour.is_stranger() {
            self.floors
                .raise(node.identity.fingerprint, neighbour.replay.into_floor());
        }
        if node.origin == Origin::Heard {
            trust.table.remove(handle);
        }
    }
}

/// The oldest accepted time of signers that were evicted, so that their messages cannot be replayed.
#[derive(Debug, Default)]
struct Floors {
    by_signer: BTreeMap<Fingerprint, Floor>,
    oldest_first: VecDeque<Fingerprint>,
    cap: usize,
    /// Stands in for all that no longer fit.
    common: Floor,
}

impl Floors {
    fn of(&self, signer: &Fingerprint) -> Floor {
        self.by_signer
            .get(signer)
            .map_or(self.common, |floor| floor.highest(self.common))
    }

    /// `floor` includes the signer's earlier one, with which its log began.
    fn raise(&mut self, signer: Fingerprint, floor: Floor) {
        if self.by_signer.insert(signer, floor).is_none() {
            self.oldest_first.push_back(signer);
        }
        if self.oldest_first.len() > self.cap {
            let dropped = self
                .oldest_first
                .pop_front()
                .and_then(|signer| self.by_signer.remove(&signer));
            self.common = self.common.highest(dropped.unwrap_or_default());
        }
    }
}
