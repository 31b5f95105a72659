//! What the receiver keeps about each certificate in use around it, and which one goes first.
//!
//! A ticket is *proven* once one of its messages has been delivered, which takes the required
//! protection. An authority is proven while such a ticket depends on it. Unproven certificates
//! cost an attacker nothing or only a broken ECDSA key, so they mostly push out each other.

mod queue;

use alloc::{collections::BTreeMap, vec::Vec};

use postroad_wire::Time64;

use super::freshness::Lifetime;
use super::replay::{Floors, RECORD_COST, ReplayLog};
use super::rules::Rules;
use crate::region::Cell;
use crate::rejection::Rejection;
use crate::slots::Slots;
use crate::suite::Protection;
use crate::time::{Instant, SECOND};
use crate::trust::{Chain, Fingerprint, Handle, Identity};
use queue::{Load, Queue};

/// How long a silent certificate is kept. Longer would mostly keep pseudonyms that were given up.
const IDLE_LIFETIME: u64 = 60 * SECOND;
/// Records that every signer may keep, however many the others have: three seconds of CAMs.
const ASSURED_RECORDS: usize = 32;
/// The places of the two eviction queues.
const UNPROVEN: usize = 0;
const PROVEN: usize = 1;

#[derive(Debug)]
pub(super) struct Neighbours {
    entries: Slots<Neighbour>,
    cap: Load,
    /// The part of the cap that unproven certificates may take from proven ones. Without it, a full
    /// table would drop each new authority before the next message could use it.
    reserve: Load,
    total: Load,
    proven: Load,
    /// The unproven, and the proven.
    queues: [Queue; 2],
    stamps: u64,
    max_records: usize,
    records: usize,
    floors: Floors,
    /// Valid messages that wait for evidence, by id, with the pieces that their copies have brought.
    undelivered: BTreeMap<[u8; 32], u32>,
}

#[derive(Debug)]
pub(super) struct Neighbour {
    fingerprint: Fingerprint,
    heard: Instant,
    /// Orders neighbours by `heard`, without ties.
    stamp: u64,
    /// Its place in its queue, which follows `stamp` only when it comes to the front.
    queued: Option<u64>,
    charged: usize,
    /// Messages in progress under it.
    pins: usize,
    /// Proven tickets below it.
    dependents: usize,
    /// Set once it has delivered: the authorities whose `dependents` count it.
    authorities: Option<Vec<Handle>>,
    replay: ReplayLog,
    /// A fresh message has verified under it up to a root, so its key is worth preparing.
    pub has_valid_chain: bool,
    pub inside: Option<Cell>,
    /// The protection last announced for it.
    pub announced: Protection,
    /// When a message under it last had a tag, which suggests that it has a commitment to ask for.
    pub tag_heard: Option<Instant>,
}

impl Neighbour {
    fn is_proven(&self) -> bool {
        self.authorities.is_some() || self.dependents > 0
    }

    fn queue(&self) -> usize {
        if self.is_proven() { PROVEN } else { UNPROVEN }
    }

    fn is_needed(&self) -> bool {
        self.pins + self.dependents > 0
    }
}

impl Neighbours {
    pub fn new(rules: &Rules) -> Self {
        let count = rules.policy.max_signers;
        let bytes = rules.shares.certificates;
        let assured = count.saturating_mul(ASSURED_RECORDS);
        Self {
            entries: Slots::default(),
            cap: Load { count, bytes },
            reserve: Load {
                count: (count / 16).max(2).min(count / 2),
                bytes: bytes / 8,
            },
            total: Load::default(),
            proven: Load::default(),
            queues: Default::default(),
            stamps: 0,
            max_records: (rules.shares.replay_records / RECORD_COST).saturating_sub(assured),
            records: 0,
            floors: Floors::new(count.saturating_mul(2)),
            undelivered: BTreeMap::new(),
        }
    }

    pub fn get(&self, handle: Handle) -> Option<&Neighbour> {
        self.entries.get(handle)
    }

    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut Neighbour> {
        self.entries.get_mut(handle)
    }

    /// The entry of a certificate in the store, made if it is new.
    pub fn get_or_add(
        &mut self,
        handle: Handle,
        identity: &Identity,
        now: Instant,
    ) -> &mut Neighbour {
        self.entries.get_or_insert_with(handle, || {
            let charged = identity.memory();
            self.stamps += 1;
            self.total.add(charged);
            self.queues[UNPROVEN].insert(self.stamps, handle, charged);
            Neighbour {
                fingerprint: identity.fingerprint,
                heard: now,
                stamp: self.stamps,
                queued: Some(self.stamps),
                charged,
                pins: 0,
                dependents: 0,
                authorities: None,
                replay: ReplayLog::above(self.floors.of(&identity.fingerprint)),
                has_valid_chain: false,
                inside: None,
                announced: Protection::Classical,
                tag_heard: None,
            }
        })
    }

    /// Anyone can cause this, so only a delivery keeps a proven certificate young.
    pub fn touch_if_unproven(&mut self, handle: Handle, now: Instant) {
        if let Some(neighbour) = self.entries.get_mut(handle).filter(|it| !it.is_proven()) {
            self.stamps += 1;
            (neighbour.heard, neighbour.stamp) = (now, self.stamps);
        }
    }

    /// Keeps a certificate while a message needs it. Gives the memory that this holds beyond the
    /// table's caps, which the message must pay for.
    pub fn pin(&mut self, handle: Handle) -> usize {
        self.entries.get_mut(handle).map_or(0, |neighbour| {
            neighbour.pins += 1;
            match neighbour.is_proven() {
                true => 0,
                false => neighbour.charged,
            }
        })
    }

    pub fn unpin(&mut self, handle: Handle) {
        if let Some(neighbour) = self.entries.get_mut(handle) {
            neighbour.pins -= 1;
            if neighbour.queued.is_none() {
                self.change(handle, |_| {});
            }
        }
    }

    /// Counts the keys that an attestation has added to a certificate.
    pub fn charge(&mut self, handle: Handle, bytes: usize) {
        self.change(handle, |neighbour| neighbour.charged += bytes);
    }

    /// The pieces seen with a message, if it was delivered or is waiting to be.
    pub fn find_original(
        &mut self,
        signer: Handle,
        id: &[u8; 32],
        lifetime: Lifetime,
    ) -> Result<Option<&mut u32>, Rejection> {
        let neighbour = self.entries.get_mut(signer).ok_or(Rejection::Overloaded)?;
        let delivered = neighbour.replay.find(id, lifetime)?;
        Ok(delivered.or(self.undelivered.get_mut(id)))
    }

    pub fn add_undelivered(&mut self, id: [u8; 32], pieces: u32) {
        self.undelivered.entry(id).or_insert(pieces);
    }

    pub fn take_undelivered(&mut self, id: &[u8; 32]) -> Option<u32> {
        self.undelivered.remove(id)
    }

    pub fn record_delivery(
        &mut self,
        chain: &Chain,
        id: &[u8; 32],
        lifetime: Lifetime,
        pieces: u32,
        now: Instant,
    ) {
        let Some(neighbour) = self.entries.get_mut(chain.handle) else {
            return;
        };
        self.stamps += 1;
        (neighbour.heard, neighbour.stamp) = (now, self.stamps);
        let before = neighbour.replay.len();
        let may_grow = before < ASSURED_RECORDS || self.records < self.max_records;
        neighbour.replay.record(id, lifetime, pieces, may_grow);
        self.records += neighbour.replay.len() - before;

        if neighbour.authorities.is_none() {
            // Configured authorities have no entry, as they are never evicted.
            let above = chain.links().skip(1).map(|authority| authority.handle);
            let above: Vec<_> = above.filter(|it| self.entries.get(*it).is_some()).collect();
            for authority in &above {
                self.change(*authority, |authority| authority.dependents += 1);
            }
            self.change(chain.handle, |ticket| ticket.authorities = Some(above));
        }
    }

    /// Removes the longest unheard certificate, as long as the table is over its caps.
    pub fn evict_excess(&mut self) -> Option<Handle> {
        if !self.total.exceeds(self.cap) {
            return None;
        }
        let newcomers = self.queues[UNPROVEN].load().min(self.reserve);
        let mut victim = None;
        if self.proven.plus(newcomers).exceeds(self.cap) {
            victim = self.longest_unheard(PROVEN, Load::default());
        }
        let victim = victim.or_else(|| self.longest_unheard(UNPROVEN, self.reserve))?;
        self.remove(victim);
        Some(victim)
    }

    /// Drops stale replay records, and removes the certificates that have fallen silent.
    pub fn expire(&mut self, now: Instant, time: Time64) -> Vec<Handle> {
        let mut silent = Vec::new();
        for (handle, neighbour) in self.entries.iter_mut() {
            self.records -= neighbour.replay.len();
            neighbour.replay.expire(time);
            self.records += neighbour.replay.len();
            let is_needed = neighbour.is_needed() || neighbour.replay.len() > 0;
            if !is_needed && now - neighbour.heard > IDLE_LIFETIME {
                silent.push(handle);
            }
        }
        silent.iter().for_each(|handle| self.remove(*handle));
        silent
    }

    pub fn count(&self) -> usize {
        self.total.count
    }

    pub fn memory(&self) -> usize {
        self.total.bytes + self.records * RECORD_COST
    }

    /// The front of a queue, unless no more than `spared` is left in it.
    fn longest_unheard(&mut self, queue: usize, spared: Load) -> Option<Handle> {
        while self.queues[queue].load().exceeds(spared) {
            let handle = self.queues[queue].front()?;
            let neighbour = self.entries.get(handle)?;
            if neighbour.queued == Some(neighbour.stamp) && !neighbour.is_needed() {
                return Some(handle);
            }
            self.change(handle, |_| {});
        }
        None
    }

    /// Changes an entry, and keeps the loads and its place in the queues true. One that is needed
    /// stays out of the queues until it no longer is.
    fn change(&mut self, handle: Handle, change: impl FnOnce(&mut Neighbour)) {
        self.discount(handle);
        let Some(neighbour) = self.entries.get_mut(handle) else {
            return;
        };
        change(neighbour);
        self.total.add(neighbour.charged);
        if neighbour.is_proven() {
            self.proven.add(neighbour.charged);
        }
        if !neighbour.is_needed() {
            let queue = &mut self.queues[neighbour.queue()];
            queue.insert(neighbour.stamp, handle, neighbour.charged);
            neighbour.queued = Some(neighbour.stamp);
        }
    }

    fn discount(&mut self, handle: Handle) {
        let Some(neighbour) = self.entries.get_mut(handle) else {
            return;
        };
        self.total.subtract(neighbour.charged);
        if neighbour.is_proven() {
            self.proven.subtract(neighbour.charged);
        }
        if let Some(place) = neighbour.queued.take() {
            self.queues[neighbour.queue()].remove(place, neighbour.charged);
        }
    }

    fn remove(&mut self, handle: Handle) {
        self.discount(handle);
        let Some(neighbour) = self.entries.remove(handle) else {
            return;
        };
        self.records -= neighbour.replay.len();
        let Some(authorities) = neighbour.authorities else {
            return;
        };
        self.floors
            .raise(neighbour.fingerprint, neighbour.replay.into_floor());
        for authority in authorities {
            self.change(authority, |authority| {
                authority.dependents -= 1;
                authority.heard = authority.heard.max(neighbour.heard);
            });
        }
    }
}
