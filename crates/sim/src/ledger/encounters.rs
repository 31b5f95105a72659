//! Pairs over time: how long vehicles stay in contact, and how soon a ticket becomes protected.

use super::Tally;
use super::by_vehicle::ByVehicle;
use crate::fleet::Fleet;
use crate::results::Role;
use crate::scenario::Measure;
use crate::time::Nanos;
use crate::world::World;

pub(super) struct Encounters {
    contact_m: f64,
    near_m: f64,
    /// For each vehicle, those with higher numbers that are in contact, in order, and since when.
    contacts: Vec<Vec<(u32, Nanos)>>,
    /// For each ticket, by receiver.
    tickets: Vec<ByVehicle<TicketTimes>>,
}

/// When a receiver first heard a ticket, had it near, and had it with post-quantum protection.
#[derive(Default)]
struct TicketTimes {
    heard: Option<Nanos>,
    near: Option<Nanos>,
    protected: Option<Nanos>,
}

impl Encounters {
    pub(super) fn new(measure: &Measure, vehicles: usize) -> Self {
        Self {
            contact_m: measure.delivery_range_m,
            near_m: measure.near_m,
            contacts: vec![Vec::new(); vehicles],
            tickets: Vec::new(),
        }
    }

    pub(super) fn hear(&mut self, ticket: u32, receiver: usize, now: Nanos) {
        self.ticket_times(ticket, receiver).heard.get_or_insert(now);
    }

    pub(super) fn protect(&mut self, ticket: u32, receiver: usize, now: Nanos) {
        self.ticket_times(ticket, receiver)
            .protected
            .get_or_insert(now);
    }

    /// Since when two vehicles have been in contact, if they are.
    pub(super) fn contact_since(&self, (one, other): (usize, usize)) -> Option<Nanos> {
        let contacts = &self.contacts[one.min(other)];
        let found = contacts.binary_search_by_key(&(one.max(other) as u32), |contact| contact.0);
        found.ok().map(|index| contacts[index].1)
    }

    /// Those in contact with a vehicle that have higher numbers.
    pub(super) fn later_contacts(&self, vehicle: usize) -> impl Iterator<Item = usize> {
        self.contacts[vehicle].iter().map(|it| it.0 as usize)
    }

    pub(super) fn survey(
        &mut self,
        world: &World,
        fleet: &dyn Fleet,
        now: Nanos,
        tally: &mut Tally,
    ) {
        for &vehicle in world.present().iter().chain(world.departed()) {
            self.renew_contacts(vehicle, world, now, tally);
            if let Some(ticket) = fleet.ticket(vehicle) {
                self.show_ticket(ticket, vehicle, world, |other| fleet.role(other), now);
            }
        }
    }

    /// Notes that a ticket is near to the upgraded vehicles around its holder.
    pub(super) fn show_ticket(
        &mut self,
        ticket: u32,
        holder: usize,
        world: &World,
        role: impl Fn(usize) -> Role,
        now: Nanos,
    ) {
        world.for_each_neighbour(holder, self.near_m, |other| {
            if role(other.vehicle) == Role::Upgraded {
                self.ticket_times(ticket, other.vehicle)
                    .near
                    .get_or_insert(now);
            }
        });
    }

    fn ticket_times(&mut self, ticket: u32, receiver: usize) -> &mut TicketTimes {
        let ticket = ticket as usize;
        if self.tickets.len() <= ticket {
            self.tickets.resize_with(ticket + 1, ByVehicle::default);
        }
        self.tickets[ticket].entry(receiver)
    }

    fn renew_contacts(&mut self, vehicle: usize, world: &World, now: Nanos, tally: &mut Tally) {
        let before = std::mem::take(&mut self.contacts[vehicle]);
        let contacts = &mut self.contacts[vehicle];
        if world.state(vehicle).is_some() {
            contacts.reserve(before.len());
        }
        world.for_each_neighbour(vehicle, self.contact_m, |other| {
            contacts.extend((other.vehicle > vehicle).then_some((other.vehicle as u32, now)));
        });
        contacts.sort_unstable();
        for (other, since) in before {
            match contacts.binary_search_by_key(&other, |contact| contact.0) {
                Ok(index) => contacts[index].1 = since,
                Err(_) => count_contact(tally, now - since, since == 0),
            }
        }
    }

    pub(super) fn finish(self, end: Nanos, tally: &mut Tally) {
        for (_, since) in self.contacts.into_iter().flatten() {
            count_contact(tally, end - since, true);
        }
        for pair in self.tickets.into_iter().flat_map(ByVehicle::into_values) {
            let clocks = [
                (pair.heard, &mut tally.time_to_pq),
                (pair.near, &mut tally.time_to_pq_near),
            ];
            for (start, histogram) in clocks {
                match (start, pair.protected) {
                    (Some(start), Some(protected)) => {
                        histogram.add(protected.saturating_sub(start))
                    }
                    (Some(_), None) => histogram.add_endless(),
                    (None, _) => {}
                }
            }
        }
    }
}

fn count_contact(tally: &mut Tally, duration: Nanos, is_cut_off: bool) {
    tally.contacts.add(duration);
    tally.contact_time += u128::from(duration);
    tally.contacts_cut_off += u64::from(is_cut_off);
}
