//! The bookkeeping of one run: every message is followed until each of its deliveries has an end.

mod awareness;
mod by_vehicle;
mod byte_shares;
mod channel;
mod encounters;
mod playback;
mod record;
mod tally;

use std::collections::VecDeque;
use std::ops::Range;

use postroad_wire::Psid;

pub(crate) use tally::{Bin, Latency, Sending, Tally};

use self::awareness::Awareness;
use self::encounters::Encounters;
use self::playback::Recorder;
use self::record::{Delivery, Record};
use crate::engine::Setup;
use crate::fleet::{Author, Effort, Outbound, Work};
use crate::radio::Frame;
use crate::results::{Cause, Role};
use crate::scenario::{Measure, Protection};
use crate::time::{self, Nanos};
use crate::traffic::Stream;
use crate::world::World;

pub(crate) struct Ledger {
    measure: Measure,
    /// The x of the vehicles that count towards ratios.
    zone: Range<f64>,
    period: Range<Nanos>,
    best: Option<Protection>,
    roles: Vec<Role>,
    honest_on_the_road: u64,
    /// By message number, from `first_record`. Closed ones are `None`.
    records: VecDeque<Option<Record>>,
    first_record: u64,
    /// When the channel was last measured, and each vehicle's busy time then.
    last_measured: (Nanos, Vec<Nanos>),
    /// When each vehicle last made a message.
    last_made: Vec<Nanos>,
    encounters: Encounters,
    awareness: Awareness,
    /// The stations from this number on are roadside units.
    vehicles: usize,
    recorder: Option<Recorder>,
    tally: Tally,
}

impl Ledger {
    pub(crate) fn new(setup: &Setup<'_>, roles: Vec<Role>, period: Range<Nanos>) -> Self {
        let measure = setup.scenario.measure.clone();
        let length_m = setup.scenario.road.length_m;
        let zone = match setup.scenario.trace {
            Some(_) => None,
            None => measure.zone,
        };
        let vehicles = roles.len() - setup.mobility.roadside_units();
        Self {
            vehicles,
            awareness: Awareness::new(roles.len()),
            zone: zone.map_or(f64::MIN..f64::MAX, |[from, to]| {
                from * length_m..to * length_m
            }),
            best: setup.best,
            honest_on_the_road: 0,
            records: VecDeque::new(),
            first_record: 0,
            last_measured: (0, vec![0; roles.len()]),
            last_made: vec![0; roles.len()],
            encounters: Encounters::new(&measure, roles.len()),
            recorder: setup
                .records_playback
                .then(|| Recorder::new(setup, &roles, &period)),
            tally: Tally::new(&measure, &roles[..vehicles], &period),
            measure,
            roles,
            period,
        }
    }

    /// Starts following a message, and gives it its number.
    pub(crate) fn open(
        &mut self,
        sender: usize,
        ticket: Option<u32>,
        stream: Stream,
        psid: Psid,
        now: Nanos,
        world: &World,
    ) -> u64 {
        // Messages after the counted time are sent only to release earlier messages' delayed keys, so their tickets
        // are not followed.
        let ticket = if now < self.period.end { ticket } else { None };
        let origin = world.position(sender).unwrap_or_default();
        let mut record = Record::new(sender, ticket, psid, now);
        record.is_main = stream == Stream::Main;
        record.audience = self.honest_on_the_road.saturating_sub(1);
        world.for_each_neighbour(sender, self.measure.range_m, |other| {
            if self.roles[other.vehicle] != Role::Forger {
                let counts =
                    self.zone.contains(&origin[0]) && self.zone.contains(&other.position[0]);
                record.deliveries.push(Delivery::new(
                    other.vehicle,
                    Some(other.distance_m),
                    counts,
                ));
            }
        });
        record
            .deliveries
            .sort_unstable_by_key(|delivery| delivery.receiver);
        record.deliveries.shrink_to_fit();
        // A ticket that is new at this turn is near from now, and not only from the next survey.
        if let Some(ticket) = ticket {
            self.encounters
                .show_ticket(ticket, sender, world, |other| self.roles[other], now);
        }
        self.follow(record)
    }

    /// The same for a frame with a key alone. It counts if its sender's latest message does.
    pub(crate) fn open_key_frame(&mut self, sender: usize, psid: Psid) -> u64 {
        let mut record = Record::new(sender, None, psid, self.last_made[sender]);
        record.is_key_frame = true;
        self.follow(record)
    }

    fn follow(&mut self, record: Record) -> u64 {
        self.records.push_back(Some(record));
        self.first_record + self.records.len() as u64 - 1
    }

    pub(crate) fn skip(&mut self, message: u64, cause: Cause, now: Nanos) {
        if let Some(record) = self.record(message) {
            record.skipped = Some(cause);
            record.sent_at = Some(now);
        }
    }

    pub(crate) fn compose(&mut self, message: u64, outbound: &Outbound) {
        if let Some(record) = self.record(message) {
            record.describe(outbound);
            let sender = record.sender;
            let made_at = record.made_at;
            self.last_made[sender] = made_at;
        }
    }

    pub(crate) fn sign(&mut self, message: u64, now: Nanos) {
        if let Some(record) = self.record(message) {
            record.signed_at = now;
        }
    }

    pub(crate) fn drop_frame(&mut self, frame: Frame) {
        if let Some(record) = self.record(frame.message) {
            record.drop_frame(frame);
        }
    }

    pub(crate) fn send_frame(
        &mut self,
        frame: Frame,
        on_air: Range<Nanos>,
        airtime: Nanos,
        is_repeat: bool,
    ) {
        if let Some(record) = self.record(frame.message) {
            record.first_frame.get_or_insert(on_air);
            record.frames_sent += u64::from(!is_repeat);
            record.airtime += airtime;
        }
    }

    pub(crate) fn finish_sending(&mut self, message: u64, now: Nanos) {
        if let Some(record) = self.record(message) {
            record.sent_at = Some(now);
        }
    }

    /// Notes what became of a frame at one vehicle's radio.
    pub(crate) fn receive(
        &mut self,
        frame: Frame,
        receiver: usize,
        outcome: Result<(), Cause>,
        now: Nanos,
        world: &World,
    ) {
        let role = self.roles[receiver];
        let is_raw = self.best.is_none();
        if role == Role::Forger {
            return;
        }
        let Some(record) = self.record(frame.message) else {
            return;
        };
        let may_join = outcome.is_ok() && world.is_present_since(receiver, record.made_at);
        let is_whole = record.receive(frame, receiver, outcome, may_join);
        if outcome.is_ok()
            && role == Role::Upgraded
            && let Some(ticket) = record.ticket
        {
            self.encounters.hear(ticket, receiver, now);
        }
        if is_raw && is_whole {
            self.judge(
                frame.message,
                receiver,
                Ok(Protection::Classical),
                Work::default(),
                now,
            );
        }
    }

    pub(crate) fn protect(&mut self, ticket: u32, receiver: usize, now: Nanos) {
        self.encounters.protect(ticket, receiver, now);
    }

    /// Notes a Receiver's verdict.
    pub(crate) fn judge(
        &mut self,
        message: u64,
        receiver: usize,
        outcome: Result<Protection, Cause>,
        work: Work,
        now: Nanos,
    ) {
        let index = message.checked_sub(self.first_record);
        let Some(Some(record)) = index.and_then(|index| self.records.get_mut(index as usize))
        else {
            return;
        };

        let is_in_time = now - record.made_at <= time::from_millis(self.measure.latency_budget_ms);
        let Some((before, delivery)) = record.judge(receiver, outcome, is_in_time) else {
            return;
        };
        if record.author != Author::Honest {
            return;
        }
        let best = self.best.max(Some(Protection::Classical));
        let is_accepted_now = before.is_none();
        let is_protected_now = delivery.level >= best && before < best;
        let pair = (receiver, record.sender);
        if is_protected_now {
            self.awareness.protect(pair, record.made_at);
        }
        let previous = is_accepted_now.then(|| self.awareness.accept(pair, now));
        if !self.period.contains(&record.made_at) {
            return;
        }
        if let Some(previous) = previous.flatten()
            && (self.encounters.contact_since(pair)).is_some_and(|since| since <= previous)
        {
            self.tally.gaps.add(now - previous);
        }
        let stages = record.stages(work, now);
        if is_accepted_now {
            self.tally.latency.add(stages);
        }
        if is_protected_now {
            self.tally.protected_latency.add(stages);
            if delivery.is_close(&self.measure) && self.roles[receiver] == Role::Upgraded {
                self.tally.close_latency.add(now - record.made_at);
            }
        }
    }

    /// Closes the messages whose deliveries can no longer change, so that memory does not grow with time.
    pub(crate) fn close_settled(&mut self, now: Nanos) {
        for index in 0..self.records.len() {
            let best = self.best.unwrap_or(Protection::Classical);
            if let Some(record) = self.records[index].take_if(|record| record.is_settled(best, now))
            {
                self.close(&record);
            }
        }
        while self.records.front().is_some_and(Option::is_none) {
            self.records.pop_front();
            self.first_record += 1;
        }
    }

    pub(crate) fn finish(mut self, effort: Effort) -> Tally {
        for record in std::mem::take(&mut self.records).into_iter().flatten() {
            self.close(&record);
        }
        self.encounters.finish(self.period.end, &mut self.tally);
        self.tally.effort = effort;
        self.tally.playback = self.recorder.map(Recorder::finish);
        self.tally
    }

    fn close(&mut self, record: &Record) {
        if self.period.contains(&record.made_at) {
            self.tally.add(
                record,
                &self.roles,
                &self.measure,
                self.best.unwrap_or(Protection::Classical),
            );
            if let Some(recorder) = &mut self.recorder {
                recorder.add(record);
            }
        }
    }

    fn record(&mut self, message: u64) -> Option<&mut Record> {
        let index = message.checked_sub(self.first_record)?;
        self.records.get_mut(index as usize)?.as_mut()
    }
}
