//! One thread's share of the connections: admitting, evicting and expiring them.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token, Waker};

use super::session::{Progress, Session, Stage};
use super::{Event, Limits, Stats};
use crate::stream::LINGER;
use crate::{Cause, Failure, Negotiated, ServerConfig};

/// Accepted connections that may wait for a worker. Any more wait in the system's backlog.
pub(super) const QUEUE: usize = 16;
/// How late a timeout may be noticed.
const SWEEP: Duration = Duration::from_millis(100);
const WAKER: Token = Token(0);
const BOTH: Interest = Interest::READABLE.add(Interest::WRITABLE);

/// The acceptor's end of a worker.
pub(super) struct WorkerHandle {
    queue: SyncSender<(TcpStream, SocketAddr)>,
    waker: Waker,
    free_places: Arc<AtomicIsize>,
    thread: JoinHandle<Stats>,
}

impl WorkerHandle {
    pub fn spawn(
        config: ServerConfig,
        limits: Limits,
        events: Option<SyncSender<Event>>,
        stopping: Arc<AtomicBool>,
    ) -> io::Result<Self> {
        let poll = Poll::new()?;
        let waker = Waker::new(poll.registry(), WAKER)?;
        let (queue, arrivals) = sync_channel(QUEUE);
        let free_places = Arc::new(AtomicIsize::new(limits.connections as isize));
        let worker = Worker {
            free_places: free_places.clone(),
            sessions: HashMap::new(),
            last_token: WAKER,
            stats: Stats::default(),
            poll,
            config,
            limits,
            events,
            stopping,
        };
        let thread = thread::Builder::new().name("tls-serve".into());
        Ok(Self {
            thread: thread.spawn(move || worker.run(&arrivals))?,
            queue,
            waker,
            free_places,
        })
    }

    pub fn free_places(&self) -> isize {
        self.free_places.load(Relaxed)
    }

    /// Waits while the worker's queue is full.
    pub fn give(&self, socket: TcpStream, peer: SocketAddr) {
        self.free_places.fetch_sub(1, Relaxed);
        // Either fails only when the worker is stopping.
        let _ = self.queue.send((socket, peer));
        let _ = self.waker.wake();
    }

    pub fn finish(self) -> Stats {
        drop(self.queue);
        let _ = self.waker.wake();
        self.thread.join().unwrap_or_default()
    }
}

struct Worker {
    poll: Poll,
    config: ServerConfig,
    limits: Limits,
    events: Option<SyncSender<Event>>,
    stopping: Arc<AtomicBool>,
    free_places: Arc<AtomicIsize>,
    sessions: HashMap<Token, Session>,
    last_token: Token,
    stats: Stats,
}

impl Worker {
    fn run(mut self, arrivals: &Receiver<(TcpStream, SocketAddr)>) -> Stats {
        let cpu = ThreadTime::now();
        let mut ready = Events::with_capacity(1024);
        let mut swept = Instant::now();
        'serving: while !self.stopping.load(Relaxed) {
            let wait = (!self.sessions.is_empty()).then_some(SWEEP);
            if self.poll.poll(&mut ready, wait).is_err() {
                continue;
            }
            for event in &ready {
                self.serve(event.token());
            }
            // Only so many, lest a flood push connections out before they have had a turn.
            for _ in 0..QUEUE {
                match arrivals.try_recv() {
                    Ok((socket, peer)) => self.admit(socket, peer),
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => break 'serving,
                }
            }
            if swept.elapsed() >= SWEEP {
                self.sweep();
                swept = Instant::now();
            }
        }
        self.stats.cpu_s = cpu.elapsed().as_secs_f64();
        self.stats
    }

    fn admit(&mut self, mut socket: TcpStream, peer: SocketAddr) {
        if self.sessions.len() >= self.limits.connections {
            self.evict();
        }
        let token = Token(self.last_token.0.wrapping_add(1).max(1));
        self.last_token = token;
        let registered = socket
            .set_nodelay(true)
            .and_then(|()| self.poll.registry().register(&mut socket, token, BOTH))
            .map_err(|error| self.config.explainer.io(&error));
        match registered.and_then(|()| self.config.start()) {
            Ok(tls) => {
                self.sessions.insert(token, Session::new(socket, peer, tls));
                self.stats.peak_connections = self.stats.peak_connections.max(self.sessions.len());
            }
            Err(failure) => {
                self.free_places.fetch_add(1, Relaxed);
                self.record_failure(peer, failure);
            }
        }
    }

    /// Drops the longest waiting of the larger group, established or not. So neither a flood of
    /// handshakes nor a crowd of idle clients can take more than half the places from the other.
    fn evict(&mut self) {
        let is_established = |session: &Session| session.stage == Stage::Established;
        let established = self.sessions.values().filter(|s| is_established(s)).count();
        let among_established = 2 * established > self.sessions.len();
        let victim = (self.sessions.iter())
            .filter(|(_, session)| is_established(session) == among_established)
            .min_by_key(|(_, session)| (session.stage != Stage::Refused, session.since));
        if let Some((&token, _)) = victim {
            let message = "the server is full, and this connection had waited longest";
            self.close(token, Some(Failure::new(Cause::Evicted, message)));
        }
    }

    fn serve(&mut self, token: Token) {
        while !self.stopping.load(Relaxed)
            && let Some(session) = self.sessions.get_mut(&token)
        {
            // After a backlog, a signature for a client whose time is up would only lengthen it.
            if session.stage == Stage::Greeting && is_overdue(session, &self.limits) {
                return self.close(token, Some(self.config.explainer.timed_out()));
            }
            let peer = session.peer;
            match session.advance() {
                Ok(Progress::Waiting) => return,
                Ok(Progress::Busy) => {
                    // Registering again puts it at the back of the line.
                    let registry = self.poll.registry();
                    let _ = registry.reregister(&mut session.socket, token, BOTH);
                    return;
                }
                Ok(Progress::Established) => {
                    self.stats.handshakes += 1;
                    if let Some(events) = &self.events
                        && let Ok(negotiated) = Negotiated::of(&session.tls)
                    {
                        let _ = events.try_send(Event::Handshake { peer, negotiated });
                    }
                }
                Ok(Progress::Refusing(error)) => {
                    self.record_failure(peer, self.config.explainer.tls(&error));
                }
                Ok(Progress::Done) => self.close(token, None),
                Err(error) => self.close(token, Some(self.config.explainer.io(&error))),
            }
        }
    }

    fn sweep(&mut self) {
        let sessions = self.sessions.iter();
        let overdue = sessions.filter(|(_, session)| is_overdue(session, &self.limits));
        for token in overdue.map(|(&token, _)| token).collect::<Vec<_>>() {
            // Its answer may have been waiting while we signed for others.
            self.serve(token);
            if (self.sessions.get(&token)).is_some_and(|s| is_overdue(s, &self.limits)) {
                self.close(token, Some(self.config.explainer.timed_out()));
            }
        }
    }

    fn close(&mut self, token: Token, failure: Option<Failure>) {
        let Some(session) = self.sessions.remove(&token) else {
            return;
        };
        self.free_places.fetch_add(1, Relaxed);
        // A refusal was recorded when it was made.
        if let Some(failure) = failure.filter(|_| session.stage != Stage::Refused) {
            self.record_failure(session.peer, failure);
        }
    }

    fn record_failure(&mut self, peer: SocketAddr, failure: Failure) {
        self.stats.failures += 1;
        self.stats.timed_out += u64::from(failure.cause == Cause::TimedOut);
        self.stats.evicted += u64::from(failure.cause == Cause::Evicted);
        if let Some(events) = &self.events {
            let _ = events.try_send(Event::Failure { peer, failure });
        }
    }
}

fn is_overdue(session: &Session, limits: &Limits) -> bool {
    let allowed = match session.stage {
        Stage::Greeting | Stage::Handshaking => limits.handshake_timeout,
        Stage::Established => limits.idle_timeout,
        Stage::Refused => LINGER,
    };
    session.since.elapsed() >= allowed
}
