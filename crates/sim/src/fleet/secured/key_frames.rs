//! Delayed keys that go out between a vehicle's messages, and the last one before it changes its pseudonym.

use std::time::Duration;

use postroad_station::{ClockReading, Sender};

use super::{Event, SecuredFleet};
use crate::fleet::framing::run_time;
use crate::fleet::{FleetEvent, calendar_time};
use crate::time::Nanos;

/// What a vehicle does at a turn, in place of a change that is due.
pub(super) enum ChangeDelay {
    /// It sends once more under the old pseudonym, so that the key has a whole interval to follow.
    LastMessage,
    Silence,
}

/// Senders' clocks are right.
pub(super) fn declare_clock(sender: &mut Sender, now: Nanos) {
    let reading = ClockReading::new(calendar_time(now), Duration::from_nanos(now));
    sender.declare_clock(reading);
}

impl SecuredFleet<'_, '_> {
    /// A pseudonym's last key must have left the radio before the next pseudonym sends anything.
    pub(super) fn delay_change(
        &mut self,
        index: usize,
        is_radio_idle: bool,
        now: Nanos,
    ) -> Option<ChangeDelay> {
        let vehicle = &mut self.vehicles[index];
        let sender = &vehicle.pseudonym.as_ref()?.sender;
        sender.credentials().delayed_keys()?;
        vehicle.next_change.filter(|&due| due <= now)?;
        if sender.last_key_time().is_none() && is_radio_idle {
            vehicle.is_changing = false;
            return None;
        }
        if vehicle.is_changing {
            return Some(ChangeDelay::Silence);
        }
        vehicle.is_changing = true;
        // Congestion control may still skip this message.
        self.set_key_alarm(index, now);
        Some(ChangeDelay::LastMessage)
    }

    pub(super) fn set_key_alarm(&mut self, index: usize, now: Nanos) {
        let vehicle = &mut self.vehicles[index];
        let Some(pseudonym) = &vehicle.pseudonym else {
            return;
        };
        let mut times = [pseudonym.sender.next_deadline(), None];
        if vehicle.is_changing {
            times[1] = pseudonym.sender.last_key_time();
        }
        let Some(due) = times.into_iter().flatten().min() else {
            return;
        };
        let due = run_time(due).max(now);
        if vehicle.key_alarm.is_none_or(|alarm| due < alarm) {
            vehicle.key_alarm = Some(due);
            self.agenda.add(due, (index, Event::KeyAlarm));
        }
    }

    pub(super) fn send_keys(&mut self, index: usize, now: Nanos) {
        let vehicle = &mut self.vehicles[index];
        // An alarm that an earlier one has replaced is still on the agenda.
        let is_current = vehicle.key_alarm.take_if(|alarm| *alarm == now).is_some();
        let (true, Some(pseudonym)) = (is_current, &mut vehicle.pseudonym) else {
            return;
        };
        let (sender, Some((beacon, content))) = (&mut pseudonym.sender, &pseudonym.latest) else {
            return;
        };
        declare_clock(sender, now);
        let blocks_before = sender.hash_blocks();
        let is_last_due = sender.last_key_time() <= Some(calendar_time(now));
        let next_key = match vehicle.is_changing && is_last_due {
            true => Sender::flush_key,
            false => Sender::poll_key,
        };
        while let Some(frame) = next_key(sender) {
            self.events.push(FleetEvent::Unscheduled {
                sender: index,
                psid: content.psid,
                outbound: Box::new(beacon.wrap_key(&frame, content.psid)),
            });
        }
        let blocks = sender.hash_blocks() - blocks_before;
        if blocks > 0 {
            let cost = self.blueprint.costs.hashing(blocks);
            self.audience.at(index, now).hash(cost, Vec::new(), now);
        }
        self.set_key_alarm(index, now);
    }
}
