//! All listeners of a run, and the threads that help them.
//!
//! The run's own thread moves the radio on. Meanwhile helpers let listeners take the frames that they have heard. A
//! listener's outcome depends neither on who runs it nor on when.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::Scope;

use super::air::HeardFrame;
use super::listener::{Listener, RunContext};
use crate::time::Nanos;

/// Helpers get frames once so many receptions wait. Fewer would spoil each listener's batch.
const HANDOVER: usize = 1024;

/// What the threads share.
pub(super) struct Listeners<'a> {
    /// One for each vehicle.
    all: Vec<Mutex<Listener>>,
    context: RunContext<'a>,
    busy_helpers: AtomicUsize,
    /// Frames have been handed over since a helper last began a round.
    has_new_frames: AtomicBool,
    /// The helpers' place in `all`.
    next: AtomicUsize,
}

/// The listeners, as the run's own thread sees them.
pub(super) struct Audience<'a, 'scope> {
    listeners: &'scope Listeners<'scope>,
    /// With the number of its threads.
    helpers: Option<(&'a Scope<'scope>, usize)>,
    /// For each vehicle, the frames that its listener does not have yet.
    waiting: Vec<Vec<Arc<HeardFrame>>>,
    receptions: usize,
}

impl<'a> Listeners<'a> {
    pub(super) fn new(all: Vec<Listener>, context: RunContext<'a>) -> Self {
        Self {
            all: all.into_iter().map(Mutex::new).collect(),
            context,
            busy_helpers: AtomicUsize::new(0),
            has_new_frames: AtomicBool::new(false),
            next: AtomicUsize::new(0),
        }
    }

    fn help(&self) {
        while self.has_new_frames.swap(false, SeqCst) {
            for _ in 0..self.all.len() {
                let vehicle = self.next.fetch_add(1, SeqCst) % self.all.len();
                if let Ok(mut listener) = self.all[vehicle].try_lock() {
                    listener.take_frames(&self.context);
                }
            }
        }
        self.busy_helpers.fetch_sub(1, SeqCst);
    }
}

impl<'a, 'scope> Audience<'a, 'scope> {
    pub(super) fn new(
        listeners: &'scope Listeners<'scope>,
        helpers: Option<(&'a Scope<'scope>, usize)>,
    ) -> Self {
        Self {
            listeners,
            helpers,
            waiting: vec![Vec::new(); listeners.all.len()],
            receptions: 0,
        }
    }

    pub(super) fn context(&self) -> &'scope RunContext<'scope> {
        &self.listeners.context
    }

    pub(super) fn hear(&mut self, receivers: &[usize], frame: HeardFrame) {
        let frame = Arc::new(frame);
        for &receiver in receivers {
            self.waiting[receiver].push(frame.clone());
        }
        self.receptions += receivers.len();
        if self.receptions >= HANDOVER.max(self.waiting.len()) {
            self.hand_over();
        }
    }

    /// A vehicle's listener, when it has done all that is due by `now`.
    pub(super) fn at(&mut self, vehicle: usize, now: Nanos) -> MutexGuard<'scope, Listener> {
        let mut listener = self.lock(vehicle);
        listener.inbox.append(&mut self.waiting[vehicle]);
        listener.catch_up(now, self.context());
        listener
    }

    /// The same for every vehicle, in order.
    pub(super) fn each_at(&mut self, now: Nanos, mut take: impl FnMut(usize, &mut Listener)) {
        self.hand_over();
        // Helpers that begin half-way round do not wait for the same listeners as this thread.
        self.listeners.next.store(self.waiting.len() / 2, SeqCst);
        for vehicle in 0..self.waiting.len() {
            take(vehicle, &mut self.at(vehicle, now));
        }
    }

    /// As it is, which may be behind.
    pub(super) fn lock(&self, vehicle: usize) -> MutexGuard<'scope, Listener> {
        let listener = self.listeners.all[vehicle].lock();
        listener.unwrap_or_else(PoisonError::into_inner)
    }

    fn hand_over(&mut self) {
        if std::mem::take(&mut self.receptions) == 0 {
            return;
        }
        let Some((scope, threads)) = self.helpers else {
            return;
        };
        let listeners = self.listeners;
        for (listener, waiting) in listeners.all.iter().zip(&mut self.waiting) {
            // One that a helper holds gets its frames the next time.
            if !waiting.is_empty()
                && let Ok(mut listener) = listener.try_lock()
            {
                listener.inbox.append(waiting);
            }
        }
        listeners.has_new_frames.store(true, SeqCst);
        if listeners.busy_helpers.load(SeqCst) < threads {
            listeners.busy_helpers.fetch_add(1, SeqCst);
            scope.spawn(|_| listeners.help());
        }
    }
}
