//! Simulated time, and the queue of what happens next.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

/// Nanoseconds: since the start of the run, or a duration.
pub(crate) type Nanos = u64;

pub(crate) const MICROSECOND: Nanos = 1_000;
pub(crate) const MILLISECOND: Nanos = 1_000_000;
pub(crate) const SECOND: Nanos = 1_000_000_000;

pub(crate) fn from_seconds(seconds: f64) -> Nanos {
    (seconds * SECOND as f64).round() as Nanos
}

pub(crate) fn from_millis(milliseconds: f64) -> Nanos {
    from_seconds(milliseconds / 1000.0)
}

pub(crate) fn seconds(time: Nanos) -> f64 {
    time as f64 / SECOND as f64
}

/// Events by time; those at one time come out in the order they went in.
pub(crate) struct Agenda<E> {
    heap: BinaryHeap<Entry<E>>,
    added: u64,
}

struct Entry<E> {
    order: (Nanos, u64),
    event: E,
}

impl<E> Agenda<E> {
    pub(crate) fn new() -> Self {
        Self {
            heap: BinaryHeap::new(),
            added: 0,
        }
    }

    pub(crate) fn add(&mut self, time: Nanos, event: E) {
        self.added += 1;
        let order = (time, self.added);
        self.heap.push(Entry { order, event });
    }

    pub(crate) fn next_time(&self) -> Option<Nanos> {
        self.heap.peek().map(|entry| entry.order.0)
    }

    pub(crate) fn pop(&mut self) -> Option<(Nanos, E)> {
        self.heap.pop().map(|entry| (entry.order.0, entry.event))
    }
}

impl<E> Ord for Entry<E> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.order.cmp(&self.order)
    }
}

impl<E> PartialOrd for Entry<E> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<E> PartialEq for Entry<E> {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order
    }
}

impl<E> Eq for Entry<E> {}
