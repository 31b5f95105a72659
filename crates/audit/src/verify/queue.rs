//! Holds each verdict until it is final and all earlier ones are.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use postroad_station::Event;
use postroad_wire::Time64;

use super::{Content, Place, Record};

/// With a clock that stands still, one open message could hold up all others. Once this many more
/// are held, final verdicts overtake it.
const MAX_HELD: usize = 32_768;
/// Longer than a receiver keeps the pieces of a message.
const PIECE_LIFETIME: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub(super) struct Queue {
    /// By the tag that the receiver got with the frame.
    held: BTreeMap<u64, Slot>,
    released: VecDeque<Record>,
    next_tag: u64,
    /// Those that were still open when others last overtook them.
    overtaken: usize,
    /// The latest continuation frames that are not held, in case one starts a message after all.
    passed: BTreeMap<u64, Place>,
    last_place: Option<Place>,
    /// The receiver's time, and the first tag given since it moved there.
    clock: (Time64, u64),
    pub keeps_content: bool,
}

#[derive(Debug)]
enum Slot {
    Undecided(Place),
    /// A continuation frame, with its time. It may turn out to be a split message's first.
    Piece(Place, Time64),
    MayRise(Record),
    Final(Record),
}

impl Queue {
    /// Returns the frame's tag.
    pub fn expect_message(&mut self, place: Place) -> u64 {
        self.last_place = Some(place.clone());
        self.hold(Slot::Undecided(place))
    }

    /// Returns a continuation frame's tag. `piece_time` is given if it holds a piece of a message.
    pub fn allow_message(&mut self, place: Place, piece_time: Option<Time64>) -> u64 {
        self.last_place = Some(place.clone());
        match piece_time {
            Some(time) => self.hold(Slot::Piece(place, time)),
            None => self.new_tag(),
        }
    }

    pub fn decided(&mut self, record: Record) {
        self.hold(Slot::Final(record));
    }

    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Accepted(delivery) => {
                let slot = if delivery.may_rise() {
                    Slot::MayRise
                } else {
                    Slot::Final
                };
                let content = self.keeps_content.then(|| Content::of(&delivery));
                self.decide(delivery.tag(), |place| {
                    slot(Record {
                        content,
                        ..Record::of_delivery(place, &delivery)
                    })
                });
            }
            Event::Rejected(refusal) => self.decide(refusal.tag, |place| {
                Slot::Final(Record::of_refusal(place, refusal))
            }),
            Event::Upgraded {
                tag,
                protection,
                evidence,
                ..
            } => {
                if let Some(Slot::MayRise(record)) = self.held.get_mut(&tag) {
                    record.result = Ok(protection);
                    record.evidence = evidence;
                }
            }
            Event::Settled { tag, .. } => {
                if let Some(Slot::MayRise(record)) = self.held.get(&tag) {
                    self.held.insert(tag, Slot::Final(record.clone()));
                }
            }
            Event::Merged { tag } => {
                if let Some(Slot::Undecided(_)) = self.held.get(&tag) {
                    self.held.remove(&tag);
                }
            }
            _ => {}
        }
    }

    /// Lets go of what is final by `now`. Every event up to then must have been applied.
    pub fn release(&mut self, now: Time64) {
        self.follow_clock(now);
        while let Some(first) = self.held.first_entry() {
            match first.get() {
                Slot::Final(_) => {}
                Slot::Piece(_, time) if now.since(*time).max(time.since(now)) > PIECE_LIFETIME => {}
                _ => break,
            }
            let (tag, slot) = first.remove_entry();
            self.let_go(tag, slot);
        }
        self.overtaken = self.overtaken.min(self.held.len());
        if self.held.len() > self.overtaken + MAX_HELD {
            for (tag, slot) in std::mem::take(&mut self.held) {
                match slot {
                    Slot::Undecided(_) | Slot::MayRise(_) => drop(self.held.insert(tag, slot)),
                    Slot::Piece(..) | Slot::Final(_) => self.let_go(tag, slot),
                }
            }
            self.overtaken = self.held.len();
        }
    }

    /// Once the receiver has finished.
    pub fn release_all(&mut self) {
        while let Some((tag, slot)) = self.held.pop_first() {
            self.let_go(tag, slot);
        }
    }

    pub fn pop(&mut self) -> Option<Record> {
        self.released.pop_front()
    }

    /// Without timestamps, a split message moves the clock only once it is whole. Its pieces must move with it,
    /// or they would look too old to wait for, and later verdicts would overtake its own.
    fn follow_clock(&mut self, now: Time64) {
        let (before, first_tag) = self.clock;
        if now != before {
            for (_, slot) in self.held.range_mut(first_tag..) {
                if let Slot::Piece(_, time) = slot {
                    *time = now;
                }
            }
            self.clock = (now, self.next_tag + 1);
        }
    }

    fn new_tag(&mut self) -> u64 {
        self.next_tag += 1;
        self.next_tag
    }

    fn hold(&mut self, slot: Slot) -> u64 {
        let tag = self.new_tag();
        self.held.insert(tag, slot);
        tag
    }

    fn decide(&mut self, tag: u64, verdict: impl FnOnce(Place) -> Slot) {
        let place = match self.held.remove(&tag) {
            Some(Slot::Undecided(place) | Slot::Piece(place, _)) => Some(place),
            // One frame can hold a message and complete another.
            Some(Slot::MayRise(earlier) | Slot::Final(earlier)) => {
                let place = earlier.place.clone();
                self.decided(earlier);
                Some(place)
            }
            // A verdict at a later frame is better than none.
            None => self.passed.remove(&tag).or_else(|| self.last_place.clone()),
        };
        self.held.extend(place.map(|place| (tag, verdict(place))));
    }

    fn let_go(&mut self, tag: u64, slot: Slot) {
        match slot {
            Slot::MayRise(record) | Slot::Final(record) => self.released.push_back(record),
            Slot::Undecided(place) => {
                self.released.push_back(Record::refused(
                    place,
                    postroad_station::Rejection::Overloaded,
                ));
            }
            Slot::Piece(place, _) => {
                self.passed.insert(tag, place);
                if self.passed.len() > 2 * MAX_HELD {
                    self.passed.pop_first();
                }
            }
        }
    }
}
