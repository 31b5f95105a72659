//! What is measured at each tick: the channel's load, who is where, and the age of each neighbour's newest message.

use super::{Ledger, awareness};
use crate::fleet::Fleet;
use crate::radio::Medium;
use crate::results::Role;
use crate::time::Nanos;
use crate::world::World;

impl Ledger {
    /// Adds up how busy the channel has been since the last call.
    pub(crate) fn measure_channel(&mut self, world: &World, medium: &dyn Medium, now: Nanos) {
        let (then, busy_times) = &mut self.last_measured;
        let elapsed = u128::from(now - *then);
        for &vehicle in world.present() {
            self.tally.vehicle_time += elapsed;
            if !self.period.contains(then) {
                continue;
            }
            if vehicle < self.vehicles && self.roles[vehicle] != Role::Forger {
                self.tally.sending_time += elapsed;
            }
            if (world.position(vehicle)).is_some_and(|[x, _]| self.zone.contains(&x)) {
                let busy = medium.busy_time(vehicle, now) - busy_times[vehicle];
                self.tally.busy_time += u128::from(busy);
                self.tally.listening_time += elapsed;
            }
        }
        *then = now;
    }

    /// Notes who is where, after the vehicles have moved.
    pub(crate) fn survey(
        &mut self,
        world: &World,
        fleet: &dyn Fleet,
        medium: &dyn Medium,
        now: Nanos,
    ) {
        self.honest_on_the_road = 0;
        for &vehicle in world.present() {
            self.honest_on_the_road += u64::from(self.roles[vehicle] != Role::Forger);
            self.last_measured.1[vehicle] = medium.busy_time(vehicle, now);
        }
        self.encounters.survey(world, fleet, now, &mut self.tally);
        for &vehicle in world.departed() {
            self.awareness.forget(vehicle);
        }
        if self.period.contains(&now) && now.is_multiple_of(awareness::SAMPLE_INTERVAL) {
            self.sample_ages(world, now);
        }
    }

    /// Between neighbours that both have the suite and are in sight: no suite could do anything for the others.
    fn sample_ages(&mut self, world: &World, now: Nanos) {
        let is_upgraded = |vehicle: &usize| self.roles[*vehicle] == Role::Upgraded;
        for one in world.present().iter().copied().filter(is_upgraded) {
            for other in self.encounters.later_contacts(one).filter(is_upgraded) {
                if !world.is_in_sight(one, other) {
                    continue;
                }
                for pair in [(one, other), (other, one)] {
                    match self.awareness.newest_protected(pair) {
                        Some(made_at) => self.tally.ages.add(now - made_at),
                        None => self.tally.ages.add_endless(),
                    }
                }
            }
        }
    }
}
