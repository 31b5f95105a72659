//! The table of verified neighbours that people watch.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use postroad_station::{Delivery, MessageEvidence, Protection};
use postroad_wire::{HashedId8, Location};

const LIFETIME: Duration = Duration::from_secs(10);
const MAX_NEIGHBOURS: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub struct Neighbour {
    pub ticket: HashedId8,
    /// Of its latest message that can rise no further, or else of its first.
    pub protection: Protection,
    /// What last gave one of its messages `pq-message`.
    pub evidence: Option<MessageEvidence>,
    pub messages: u64,
    pub position: Option<Location>,
    pub first_heard: Instant,
    pub last_heard: Instant,
}

#[derive(Default)]
pub(crate) struct Neighbours(HashMap<HashedId8, Neighbour>);

impl Neighbours {
    pub fn heard(&mut self, delivery: &Delivery) {
        let ticket = delivery.signer();
        let protection = delivery.protection();
        let now = Instant::now();
        if self.0.len() < MAX_NEIGHBOURS || self.0.contains_key(&ticket) {
            let new = Neighbour {
                ticket,
                protection,
                evidence: None,
                messages: 0,
                position: None,
                first_heard: now,
                last_heard: now,
            };
            let neighbour = self.0.entry(ticket).or_insert(new);
            neighbour.messages += 1;
            neighbour.last_heard = now;
            neighbour.position = delivery.position().or(neighbour.position);
            neighbour.evidence = delivery.evidence().or(neighbour.evidence);
            if !delivery.may_rise() || protection > neighbour.protection {
                neighbour.protection = protection;
            }
        }
    }

    pub fn upgraded(
        &mut self,
        ticket: HashedId8,
        protection: Protection,
        evidence: Option<MessageEvidence>,
    ) {
        if let Some(neighbour) = self.0.get_mut(&ticket) {
            neighbour.protection = neighbour.protection.max(protection);
            neighbour.evidence = evidence.or(neighbour.evidence);
        }
    }

    /// Forgets the silent ones.
    pub fn current(&mut self) -> Vec<Neighbour> {
        self.0
            .retain(|_, neighbour| neighbour.last_heard.elapsed() < LIFETIME);
        let mut neighbours: Vec<_> = self.0.values().copied().collect();
        neighbours.sort_by_key(|neighbour| neighbour.first_heard);
        neighbours
    }
}
