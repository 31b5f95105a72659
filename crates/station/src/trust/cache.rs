//! Every certificate at hand, configured or heard, with the signatures checked on it so far.
//!
//! What a node remembers is true whoever is trusted: "this verifies under that key". A change of
//! trust therefore costs new walks, and no new verifications.

mod node;

use alloc::{boxed::Box, collections::BTreeMap, collections::BTreeSet, sync::Arc};

use hashbrown::HashTable;
use postroad_wire::{HashedId3, HashedId8};

use node::Linkage;
pub(crate) use node::{Attested, Link, Node, Source};

use super::chain::{Chain, Cutover, Lineage};
use super::identity::{Fingerprint, Identity};
use super::revocation::Expansions;
use crate::job::Checked;
use crate::rejection::Rejection;
use crate::slots::{Handle, Handles, Slots};

/// Certificates tried for one HashedId8. Making two that share one is within an attacker's reach.
const MAX_CANDIDATES: usize = 4;
/// A crafted certificate takes forty times its size once parsed. Configured ones beyond this much,
/// which is some 14,000 ordinary ones, stay encoded and are parsed for each use.
const MAX_PARSED_BYTES: usize = 32 << 20;
/// Only authorities with a post-quantum chain add to these, so the cap is never met in practice.
const MAX_CUTOVERS: usize = 4096;

#[derive(Clone, Debug, Default)]
pub(crate) struct Cache {
    nodes: Slots<Node>,
    /// A HashedId8 is its own hash.
    by_id: HashTable<(u64, Handle)>,
    /// By the short id with which neighbours ask for them.
    authorities: BTreeSet<(HashedId3, Handle)>,
    handles: Handles,
    /// Attested `requiredFrom` dates. They outlive their nodes, so eviction lifts no demand.
    cutovers: BTreeMap<Lineage, Cutover>,
    pub(super) expansions: Expansions,
    parsed_bytes: usize,
    /// How often an implicit certificate's key has been computed.
    pub(super) reconstructions: u64,
    /// Walks remembered from an earlier epoch are void.
    epoch: u64,
}

impl Cache {
    /// A certificate that is there already counts as configured if it ever was.
    pub fn insert(&mut self, identity: Arc<Identity>, source: Source) -> Handle {
        self.insert_node(Node::new(identity, source))
    }

    fn insert_node(&mut self, mut node: Node) -> Handle {
        if let Some(handle) = self.find(node.id, &node.fingerprint) {
            if let Some(known) = self.nodes.get_mut(handle) {
                known.source = known.source.max(node.source);
            }
            return handle;
        }
        if self.all(node.id).next().is_some() {
            self.forget_walks();
        }
        if node.source == Source::Configured {
            if self.parsed_bytes + node.parsed_memory() > MAX_PARSED_BYTES {
                node.keep_encoded();
            }
            self.parsed_bytes += node.parsed_memory();
        }
        let id = table_hash(node.id);
        let handle = self.handles.issue();
        self.by_id.insert_unique(id, (id, handle), |(id, _)| *id);
        if node.is_authority {
            self.authorities.insert((node.id.into(), handle));
        }
        self.nodes.get_or_insert_with(handle, || node);
        handle
    }

    /// Drops a certificate that was only heard, and says whether it was.
    pub fn remove_if_heard(&mut self, handle: Handle) -> bool {
        if !self.is_heard(handle) {
            return false;
        }
        let Some(node) = self.nodes.remove(handle) else {
            return false;
        };
        let is_it = |(_, other): &(u64, Handle)| *other == handle;
        if let Ok(entry) = self.by_id.find_entry(table_hash(node.id), is_it) {
            entry.remove();
        }
        self.authorities.remove(&(node.id.into(), handle));
        self.handles.retire(handle);
        // Chains below it still hold its handle.
        if node.is_authority && node.walked.is_some() {
            self.forget_walks();
        }
        true
    }

    /// Takes another cache's configured certificates and dates, with all that is known of them.
    pub fn adopt(&mut self, new: &Self) {
        for (authority, cutover) in &new.cutovers {
            self.tighten(*authority, *cutover);
        }
        // A root's attestation vouches for itself, so it lasts only as long as it is configured.
        for (_, node) in self.nodes.iter_mut() {
            if node.is_self_signed {
                node.attested = None;
            }
        }
        let nodes = new.nodes.iter().map(|(_, node)| node);
        for configured in nodes.filter(|node| node.source == Source::Configured) {
            let handle = self.insert_node(configured.without_history());
            if let Some(node) = self.nodes.get_mut(handle) {
                node.learn_from(configured);
            }
        }
        self.forget_walks();
    }

    pub fn get(&self, handle: Handle) -> Option<&Node> {
        self.nodes.get(handle)
    }

    pub(super) fn get_mut(&mut self, handle: Handle) -> Option<&mut Node> {
        self.nodes.get_mut(handle)
    }

    /// Fails if the certificate has been evicted.
    pub fn identity(&self, handle: Handle) -> Result<Arc<Identity>, Rejection> {
        self.get(handle).ok_or(Rejection::Overloaded)?.identity()
    }

    fn is_heard(&self, handle: Handle) -> bool {
        self.get(handle)
            .is_some_and(|node| node.source == Source::Heard)
    }

    pub fn find(&self, id: HashedId8, fingerprint: &Fingerprint) -> Option<Handle> {
        self.all(id).find(|handle| {
            self.get(*handle)
                .is_some_and(|node| node.fingerprint == *fingerprint)
        })
    }

    /// The oldest first, so that a newcomer cannot displace a known certificate.
    pub fn candidates(&self, id: HashedId8) -> impl Iterator<Item = Handle> {
        let next = move |last: &Handle| self.all(id).filter(|handle| handle > last).min();
        core::iter::successors(self.all(id).min(), next).take(MAX_CANDIDATES)
    }

    /// The authorities that a request may mean, the oldest first.
    pub fn authorities(&self, id: HashedId3) -> impl Iterator<Item = Handle> {
        let from_id = self.authorities.range((id, Handle::FIRST)..);
        let named = from_id.take_while(move |(other, _)| *other == id);
        named.map(|(_, handle)| *handle).take(MAX_CANDIDATES)
    }

    /// The encodings of the configured certificates.
    pub(super) fn configured(&self) -> impl Iterator<Item = &[u8]> {
        let nodes = self.nodes.iter().map(|(_, node)| node);
        nodes
            .filter(|node| node.source == Source::Configured)
            .map(Node::encoded)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Notes how the check of a certificate's signature ended.
    pub fn record(&mut self, subject: Handle, link: Link, result: Checked) {
        if let Some(node) = self.nodes.get_mut(subject) {
            node.record(link, Some(result));
        }
    }

    /// Lets the next walk ask for the signature again.
    pub fn forget_link(&mut self, subject: Handle, link: Link) {
        if let Some(node) = self.nodes.get_mut(subject) {
            node.links.retain(|(other, _)| *other != link);
        }
    }

    pub(super) fn forget_unfinished_checks(&mut self) {
        for (_, node) in self.nodes.iter_mut() {
            node.links.retain(|(_, result)| result.is_some());
        }
    }

    /// From now on, walks look this certificate's linkage value up. Says whether that is a change.
    pub fn start_checking_linkage(&mut self, handle: Handle) -> bool {
        match self.nodes.get_mut(handle) {
            Some(node) if node.linkage == Linkage::Deferred => {
                node.linkage = Linkage::Checked;
                node.walked = None;
                true
            }
            _ => false,
        }
    }

    pub(super) fn expansions_for(&mut self, handle: Handle) -> Option<&mut Expansions> {
        let is_checked = self.get(handle)?.linkage == Linkage::Checked;
        is_checked.then_some(&mut self.expansions)
    }

    pub(super) fn forget_walks(&mut self) {
        self.epoch += 1;
    }

    /// The result of an earlier walk, if it still holds.
    pub(super) fn walked(&self, handle: Handle) -> Option<&Walked> {
        let (epoch, result) = self.get(handle)?.walked.as_ref()?;
        (*epoch == self.epoch).then_some(result)
    }

    pub fn known_chain(&self, handle: Handle) -> Option<&Arc<Chain>> {
        self.walked(handle)?.as_ref().ok()
    }

    /// A chain holds its certificates parsed, so one through an encoded certificate is not kept.
    pub(super) fn remember_walk(&mut self, handle: Handle, result: Walked) {
        let is_encoded = |link: &Chain| self.get(link.handle).is_none_or(Node::is_encoded);
        if result.as_ref().is_ok_and(|it| it.links().any(is_encoded)) {
            return;
        }
        if let Some(node) = self.nodes.get_mut(handle) {
            node.walked = Some((self.epoch, result));
        }
    }

    pub(super) fn cutover(&self, authority: &Lineage) -> Cutover {
        let known = self.cutovers.get(authority);
        known.copied().unwrap_or(Cutover::NEVER)
    }

    pub(super) fn tighten(&mut self, authority: Lineage, cutover: Cutover) {
        if self.cutovers.len() < MAX_CUTOVERS || self.cutovers.contains_key(&authority) {
            let known = self.cutovers.entry(authority).or_insert(cutover);
            *known = known.strictest(cutover);
            self.forget_walks();
        }
    }

    /// In no order.
    fn all(&self, id: HashedId8) -> impl Iterator<Item = Handle> {
        let id = table_hash(id);
        self.by_id
            .iter_hash(id)
            .filter(move |(other, _)| *other == id)
            .map(|(_, handle)| *handle)
    }
}

/// The lasting result of a walk.
pub(super) type Walked = Result<Arc<Chain>, Box<Rejection>>;

fn table_hash(id: HashedId8) -> u64 {
    u64::from_be_bytes(id.0)
}
