//! One vehicle's semi-persistent scheduling: keep a resource for a while, then pick another.

use super::sensing::{Resource, Rules, Sensing, is_near};
use crate::random::Random;

/// A vehicle may hold two reservations. Further frames of a message are scheduled one by one.
const PROCESSES: usize = 2;

#[derive(Clone, Default)]
pub(super) struct Scheduler {
    pub sensing: Sensing,
    /// For each process, one for the frame and one for its repetition.
    reservations: [Option<Reservation>; 2 * PROCESSES],
    /// The slots of frames that are still to be sent.
    planned: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Reservation {
    /// Its next use.
    resource: Resource,
    uses_left: u64,
    /// Picked in the run's first period, when nobody had been heard. No real road starts like that, so
    /// such a reservation is not kept, and it runs out even while it is unused.
    is_uninformed: bool,
}

/// How long reservations last.
#[derive(Clone)]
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
    pub(super) fn highest_counter(&self) -> u64 {
        15 * self.counter_scale
    }

    fn draw_counter(&self, random: &mut Random) -> u64 {
        5 * self.counter_scale + random.below(10 * self.counter_scale + 1)
    }
}

impl Scheduler {
    /// Schedules a message's frame number `index`, of `width` sub-channels, no earlier than `from`.
    /// For a repetition, `other_copy` is the slot of the frame itself.
    pub(super) fn schedule(
        &mut self,
        (rules, persistence): (&Rules, &Persistence),
        (index, width): (usize, usize),
        from: u32,
        other_copy: Option<u32>,
        random: &mut Random,
    ) -> Option<Grant> {
        self.planned.retain(|&slot| slot >= from);
        let place = 2 * index + usize::from(other_copy.is_some());
        let held = (self.reservations.get_mut(place).and_then(Option::take))
            .and_then(|held| self.usable(held, rules, width, from))
            .filter(|held| is_near(held.resource.slot, other_copy));
        let mut reservation = match held {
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
                    resource: self.sensing.select(
                        rules,
                        (from, width),
                        &taken,
                        other_copy,
                        random,
                    )?,
                    uses_left: persistence.draw_counter(random),
                    is_uninformed: from <= rules.period,
                }
            }
        };
        let resource = reservation.resource;
        self.planned.push(resource.slot);
        reservation.uses_left -= 1;
        if reservation.uses_left == 0
            && random.unit() < persistence.keep_probability
            && !reservation.is_uninformed
        {
            reservation.uses_left = persistence.draw_counter(random);
        }
        let reserves = index < PROCESSES && reservation.uses_left > 0;
        if reserves {
            reservation.resource.slot += rules.period;
            self.reservations[place] = Some(reservation);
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
        let periods = unused.div_ceil(rules.period);
        held.resource.slot += periods * rules.period;
        if held.is_uninformed {
            held.uses_left = held.uses_left.saturating_sub(periods.into());
        }
        let has_lapsed = unused > rules.sensing_window || held.uses_left == 0;
        let is_in_time = held.resource.slot < from + rules.selection_window;
        let is_free = !self.planned.contains(&held.resource.slot);
        let fits = usize::from(held.resource.width) >= width;
        (fits && is_in_time && is_free && !has_lapsed).then_some(held)
    }
}
