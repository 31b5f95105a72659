//! A vehicle's way from its turn to a signed message: its pseudonym and, for a forger, its theft.

use postroad_station::Sender;

use super::SecuredFleet;
use super::key_frames::declare_clock;
use crate::error::Error;
use crate::fleet::framing::Beacon;
use crate::fleet::processor::{Purpose, Task};
use crate::fleet::{Author, Outbound, calendar_time};
use crate::results::Role;
use crate::time::{self, Nanos};
use crate::traffic::Content;
use crate::world::World;

/// A Sender, and the addresses that go with its ticket.
pub(in crate::fleet) struct Pseudonym {
    pub(super) sender: Sender,
    pub(super) addresses: u64,
    /// Of its latest message. Frames between messages take their headers from it.
    pub(super) latest: Option<(Beacon, Content)>,
}

impl Pseudonym {
    pub(super) fn new(sender: Sender, addresses: u64) -> Self {
        Self {
            sender,
            addresses,
            latest: None,
        }
    }
}

impl SecuredFleet<'_, '_> {
    /// Gives the vehicle its first ticket, or the next one if a change is due.
    pub(super) fn renew_pseudonym(&mut self, index: usize, now: Nanos) -> Result<(), Error> {
        let next_number = (self.vehicles.len() as u64 + self.pseudonym_changes) as u32;
        let vehicle = &mut self.vehicles[index];
        let due = vehicle.next_change.filter(|&due| due <= now);
        if let (Some(due), Some(period_s)) = (due, self.scenario.security.pseudonym_change_s) {
            let period = time::from_seconds(period_s);
            vehicle.next_change = Some(due + ((now - due) / period + 1) * period);
        }
        if vehicle.pseudonym.is_some() {
            if due.is_none() {
                return Ok(());
            }
            vehicle.ticket = next_number;
            self.pseudonym_changes += 1;
        }
        let credentials = self.blueprint.ticket(vehicle.role, vehicle.ticket)?;
        let addresses = self.random.next_u64();
        let pseudonym = match &mut vehicle.pseudonym {
            Some(pseudonym) => {
                pseudonym.sender.change_pseudonym(credentials);
                pseudonym.addresses = addresses;
                pseudonym.latest = None;
                pseudonym
            }
            None => {
                let sender = self.blueprint.sender(credentials)?;
                vehicle
                    .pseudonym
                    .insert(Box::new(Pseudonym::new(sender, addresses)))
            }
        };
        if vehicle.role == Role::Upgraded {
            let id = pseudonym.sender.ticket_id();
            self.audience.context().number_ticket(id, vehicle.ticket);
        }
        Ok(())
    }

    pub(super) fn sign(
        &mut self,
        index: usize,
        message: u64,
        content: Content,
        now: Nanos,
        world: &World,
    ) -> Result<Outbound, Error> {
        if self.vehicles[index].role == Role::Forger && self.vehicles[index].theft.is_none() {
            self.start_theft(index, now, world)?;
        }
        let mut listener = self.audience.at(index, now);
        let vehicle = &mut self.vehicles[index];
        let own_author = if vehicle.role == Role::Forger {
            Author::Minter
        } else {
            Author::Honest
        };
        let is_stolen = vehicle
            .theft
            .as_mut()
            .is_some_and(|theft| theft.takes_turn(now));
        let (pseudonym, tags, author) = match (&mut vehicle.theft, &mut vehicle.pseudonym) {
            (Some(theft), _) if is_stolen => {
                (&mut theft.pseudonym, theft.tags.as_mut(), Author::Thief)
            }
            (_, own) => (
                own.as_deref_mut().expect("`prepare` comes first"),
                None,
                own_author,
            ),
        };
        if author != Author::Thief
            && let Some(receiver) = &mut listener.receiver
        {
            pseudonym.sender.listen(receiver);
        }

        let state = world.state(index).unwrap_or_default();
        let time = calendar_time(now);
        let framing = self.blueprint.limit.framing;
        let location = self.map.location(state);
        let beacon = Beacon::new(framing, pseudonym.addresses, state, location, time);
        let payload = beacon.payload(content);
        let outgoing = beacon.outgoing(content, &payload);
        declare_clock(&mut pseudonym.sender, now);
        let blocks_before = pseudonym.sender.hash_blocks();
        let sent = match tags.and_then(|tags| Some((tags.next_attempt(time)?, tags))) {
            Some((attempt, tags)) => tags.forge(outgoing, attempt),
            None => pseudonym.sender.send(&outgoing, time),
        };
        let transmission = sent.map_err(|cause| self.blueprint.failure(cause))?;

        let costs = &self.blueprint.costs;
        let hashing = costs.hashing(pseudonym.sender.hash_blocks() - blocks_before);
        let task = Task {
            purpose: Purpose::Sign { message },
            cost: costs.signing(pseudonym.sender.credentials()) + hashing,
            queued_at: now,
        };
        let outbound = beacon.wrap(&transmission, content.psid, author);
        pseudonym.latest = Some((beacon, content));
        vehicle.unsigned += 1;
        listener.submit(task);
        drop(listener);
        self.follow_signing(index, now);
        self.set_key_alarm(index, now);
        Ok(outbound)
    }
}
