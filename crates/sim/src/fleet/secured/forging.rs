//! A forger's theft of a neighbour's ticket, and its answers to that neighbour's delayed keys.

use postroad_station::Credentials;

use super::{Pseudonym, SecuredFleet};
use crate::error::Error;
use crate::fleet::forger::{TagForger, Theft, steal, steal_bare};
use crate::fleet::framing::link_address;
use crate::fleet::{Author, FleetEvent, Packet};
use crate::results::Role;
use crate::time::{self, Nanos};
use crate::world::World;

impl SecuredFleet<'_, '_> {
    /// Sets a forger to work on the ticket of the nearest upgraded vehicle that has shown one.
    pub(super) fn start_theft(
        &mut self,
        forger: usize,
        now: Nanos,
        world: &World,
    ) -> Result<(), Error> {
        let Some((real, addresses)) = self.nearest_victim(forger, world) else {
            return Ok(());
        };
        let Some(stolen) = steal(real) else {
            return Ok(());
        };
        let pseudonym = Pseudonym::new(self.blueprint.sender(stolen)?, addresses);
        let mut tags = None;
        if let (Some(_), Some(bare)) = (real.delayed_keys(), steal_bare(real)) {
            let sender = self.blueprint.sender(bare)?;
            let frame_limit = self.blueprint.limit.secured_bytes;
            tags = Some(TagForger::new(sender, link_address(addresses), frame_limit));
        }
        let broken_at = now + time::from_seconds(self.scenario.forgers.break_after_s);
        self.vehicles[forger].theft = Some(Box::new(Theft::new(pseudonym, tags, broken_at)));
        Ok(())
    }

    /// With its addresses.
    fn nearest_victim(&self, forger: usize, world: &World) -> Option<(&Credentials, u64)> {
        let mut nearest: Option<(f64, &Pseudonym)> = None;
        world.for_each_neighbour(forger, self.scenario.measure.range_m, |other| {
            let victim = &self.vehicles[other.vehicle];
            if let (Role::Upgraded, Some(pseudonym)) = (victim.role, &victim.pseudonym)
                && nearest.is_none_or(|(distance_m, _)| other.distance_m < distance_m)
            {
                nearest = Some((other.distance_m, pseudonym));
            }
        });
        nearest.map(|(_, pseudonym)| (pseudonym.sender.credentials(), pseudonym.addresses))
    }

    /// The moment that a forger hears a new key, it forges under it, and then sends again the genuine
    /// frames that the key is for. Its signing takes no time: no real forger is quicker.
    pub(super) fn overhear(&mut self, forger: usize, packet: &Packet) {
        let Some(Theft {
            pseudonym,
            tags: Some(tags),
            ..
        }) = self.vehicles[forger].theft.as_deref_mut()
        else {
            return;
        };
        let Some(attempt) = tags.overhear(packet) else {
            return;
        };
        let replays: Vec<_> = std::iter::from_fn(|| tags.next_replay()).collect();
        // It has no message to vary until it has broken the ticket's key.
        let Some((beacon, content)) = &pseudonym.latest else {
            return;
        };
        let payload = beacon.payload(*content);
        let forged = tags.forge(beacon.outgoing(*content, &payload), attempt);
        let forged = forged.map(|sent| beacon.wrap(&sent, content.psid, Author::Thief));
        for outbound in forged.into_iter().chain(replays) {
            self.events.push(FleetEvent::Unscheduled {
                sender: forger,
                psid: content.psid,
                outbound: Box::new(outbound),
            });
        }
    }
}
