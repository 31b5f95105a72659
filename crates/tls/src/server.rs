//! An echo server that keeps serving honest clients among stalled and senseless ones.
//!
//! One thread accepts, and gives each connection to the least loaded of the workers.

mod session;
mod worker;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::SyncSender;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use cpu_time::ThreadTime;
use mio::{Events, Interest, Poll, Token, Waker};
use serde::{Deserialize, Serialize};

use crate::{Error, Failure, Negotiated, ServerConfig, net};
use worker::{QUEUE, WorkerHandle};

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Limits {
    pub threads: usize,
    /// Beyond this, each new connection replaces an old one. Refusing the new one instead would let
    /// stalled connections shut everyone out.
    pub connections: usize,
    /// For the whole handshake, so that a trickle of bytes cannot hold a place.
    pub handshake_timeout: Duration,
    pub idle_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            threads: thread::available_parallelism().map_or(1, usize::from),
            connections: 1024,
            handshake_timeout: Duration::from_secs(10),
            idle_timeout: Duration::from_secs(60),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Event {
    Handshake {
        peer: SocketAddr,
        #[serde(flatten)]
        negotiated: Negotiated,
    },
    Failure {
        peer: SocketAddr,
        #[serde(flatten)]
        failure: Failure,
    },
}

/// A server's totals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    pub handshakes: u64,
    /// Connections that ended badly, the next two kinds among them.
    pub failures: u64,
    pub timed_out: u64,
    pub evicted: u64,
    /// The sum of each worker's greatest number of connections.
    pub peak_connections: usize,
    /// Of all its threads, in user space and in the kernel.
    pub cpu_s: f64,
}

impl Stats {
    fn plus(self, other: Self) -> Self {
        Self {
            handshakes: self.handshakes + other.handshakes,
            failures: self.failures + other.failures,
            timed_out: self.timed_out + other.timed_out,
            evicted: self.evicted + other.evicted,
            peak_connections: self.peak_connections + other.peak_connections,
            cpu_s: self.cpu_s + other.cpu_s,
        }
    }
}

/// A running server. Dropping it stops it.
#[derive(Debug)]
pub struct Server {
    address: SocketAddr,
    stopping: Arc<AtomicBool>,
    waker: Waker,
    acceptor: Option<JoinHandle<Stats>>,
}

impl Server {
    /// Events that `events` has no room for are dropped, so that a slow log never slows the server.
    pub fn start(
        listener: TcpListener,
        config: &ServerConfig,
        limits: &Limits,
        events: Option<SyncSender<Event>>,
    ) -> Result<Self, Error> {
        if limits.threads == 0 || limits.connections == 0 {
            let problem = "a server needs at least one thread and one connection";
            return Err(Error::Setup(problem.into()));
        }
        net::reserve_sockets(limits.connections + limits.threads * (QUEUE + 2))?;
        Self::spawn(listener, config, limits, events).map_err(Error::network("start the server"))
    }

    fn spawn(
        listener: TcpListener,
        config: &ServerConfig,
        limits: &Limits,
        events: Option<SyncSender<Event>>,
    ) -> io::Result<Self> {
        let address = listener.local_addr()?;
        listener.set_nonblocking(true)?;
        let mut listener = mio::net::TcpListener::from_std(listener);
        let poll = Poll::new()?;
        let registry = poll.registry();
        registry.register(&mut listener, Token(0), Interest::READABLE)?;
        let waker = Waker::new(registry, Token(1))?;
        let stopping = Arc::new(AtomicBool::new(false));

        let threads = limits.threads.min(limits.connections);
        let workers = (0..threads).map(|number| {
            let share = Limits {
                connections: (limits.connections + number) / threads,
                ..limits.clone()
            };
            WorkerHandle::spawn(config.clone(), share, events.clone(), stopping.clone())
        });
        let acceptor = Acceptor {
            workers: workers.collect::<io::Result<_>>()?,
            listener,
            poll,
            stopping: stopping.clone(),
        };
        let thread = thread::Builder::new().name("tls-accept".into());
        Ok(Self {
            acceptor: Some(thread.spawn(|| acceptor.run())?),
            address,
            stopping,
            waker,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Drops every connection, once the signatures that are being made are done.
    pub fn stop(mut self) -> Stats {
        self.halt()
    }

    fn halt(&mut self) -> Stats {
        self.stopping.store(true, Relaxed);
        let _ = self.waker.wake();
        let stats = self.acceptor.take().and_then(|thread| thread.join().ok());
        stats.unwrap_or_default()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.halt();
    }
}

struct Acceptor {
    listener: mio::net::TcpListener,
    poll: Poll,
    workers: Vec<WorkerHandle>,
    stopping: Arc<AtomicBool>,
}

impl Acceptor {
    fn run(mut self) -> Stats {
        /// After an error such as a lack of memory, no event tells us to try again.
        const RETRY: Duration = Duration::from_millis(20);
        let cpu = ThreadTime::now();
        let mut events = Events::with_capacity(2);
        while !self.stopping.load(Relaxed) {
            match self.listener.accept() {
                Ok((socket, peer)) => {
                    let workers = self.workers.iter();
                    if let Some(worker) = workers.max_by_key(|worker| worker.free_places()) {
                        worker.give(socket, peer);
                    }
                }
                Err(error) => {
                    let retry = (error.kind() != io::ErrorKind::WouldBlock).then_some(RETRY);
                    let _ = self.poll.poll(&mut events, retry);
                }
            }
        }
        let own = Stats {
            cpu_s: cpu.elapsed().as_secs_f64(),
            ..Stats::default()
        };
        let workers = self.workers.into_iter().map(WorkerHandle::finish);
        workers.fold(own, Stats::plus)
    }
}
