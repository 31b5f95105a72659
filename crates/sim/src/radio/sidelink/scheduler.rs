//! One vehicle's semi-persistent scheduling: keep a resource for a while, then pick another.

use super::sensing::{Resource, Rules, Sensing};
use crate::random::Random;

/// A vehicle may hold two reservations. Further frames of a message are scheduled one by one.
const PROCESSES: usize = 2;

#[derive(Clone, Default)]
pub(super) struct Scheduler {
    pub sensing: Sensing,
    reservations: [Option<Reservation>; PROCESSES],
    /// The slots of frames that are still to be sent.
    planned: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Reservation {
    /// Its next use.
    resource: Resource,
    uses_left: u64,
}

/// How long reservations last.
pub(super) struct Persistence {
    /// The counter is drawn from 5 to 15, times this.
    pub counter_scale: u64,
    pub keep_probability: f64,
}

/// Where a frame goes.
pub(super) struct Grant {
    pub resource: Resource,
    /// Whether it announces the same resource one period on.
    pub reserves: bool,
}

impl Persistence {
    fn draw_counter(&self, random: &mut Random) -> u64 {
        5 * self.counter_scale + random.below(10 * self.counter_scale + 1)
    }
}

impl Scheduler {
    /// Schedules a message's frame number `index`, of `width` sub-channels, no earlier than `from`.
    pub(super) fn schedule(
        &mut self,
        (rules, persistence): (&Rules, &Persistence),
        (index, width): (usize, usize),
        from: u32,
        random: &mut Random,
    ) -> Option<Grant> {
        self.planned.retain(|&slot| slot >= from);
        let held = self.reservations.get_mut(index).and_then(Option::take);
        let mut reservation = match held.and_then(|held| self.usable(held, rules, width, from)) {
            Some(reservation) => reservation,
            None => {
                let mut taken = self.planned.clone();
                taken.extend(
                    self.reservations
                        .iter()
                        .flatten()
                        .map(|held| held.resource.slot),
                );
                Reservation {
                    resource: self.sensing.select(rules, (from, width), &taken, random)?,
                    uses_left: persistence.draw_counter(random),
                }
            }
        };
        let resource = reservation.resource;
        self.planned.push(resource.slot);
        reservation.uses_left -= 1;
        if reservation.uses_left == 0 && random.unit() < persistence.keep_probability {
            reservation.uses_left = persistence.draw_counter(random);
        }
        let reserves = index < PROCESSES && reservation.uses_left > 0;
        if reserves {
            reservation.resource.slot += rules.period;
            self.reservations[index] = Some(reservation);
        }
        Some(Grant { resource, reserves })
    }

    /// The reservation at its next use, unless the frame has outgrown it or it has lapsed.
    fn usable(
        &self,
        mut held: Reservation,
        rules: &Rules,
        width: usize,
        from: u32,
    ) -> Option<Reservation> {
        let unused = from.saturating_sub(held.resource.slot);
        held.resource.slot += unused.div_ceil(rules.period) * rules.period;
        let is_in_time = held.resource.slot < from + rules.selection_window;
        let is_free = !self.planned.contains(&held.resource.slot);
        let fits = usize::from(held.resource.width) >= width;
        (fits && is_in_time && is_free && unused <= rules.sensing_window).then_some(held)
    }
}
