//! One handshake of one client, with its bytes held back as the modelled link demands.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Interest, Registry, Token};
use rustls::Connection;
use socket2::SockRef;

use super::Shared;
use super::link::{Direction, SharedLink};
use crate::{Failure, Traffic};

/// Several times the largest handshake, so that a server cannot fill our memory.
const RECEIVE_LIMIT: u64 = 1 << 20;

/// Bytes on the link, and when they leave it.
type InFlight = VecDeque<(Instant, Vec<u8>)>;

pub(super) struct Attempt {
    socket: TcpStream,
    tls: Connection,
    started: Instant,
    deadline: Instant,
    outgoing: InFlight,
    /// An empty entry is the end of the stream.
    incoming: InFlight,
    is_blocked: bool,
    has_ended: bool,
    traffic: Traffic,
    /// The latency and the bytes, once our side of the handshake is done.
    result: Option<(Duration, Traffic)>,
}

impl Attempt {
    pub fn start(shared: &Shared, registry: &Registry, token: Token) -> Result<Self, Failure> {
        let explain = |error| shared.config.explainer.io(&error);
        let started = Instant::now();
        let mut socket = TcpStream::connect(shared.address).map_err(explain)?;
        socket.set_nodelay(true).map_err(explain)?;
        // Closing with a reset leaves no TIME_WAIT, which would use up the ports within seconds.
        let linger = SockRef::from(&socket).set_linger(Some(Duration::ZERO));
        linger.map_err(explain)?;
        let interest = Interest::READABLE | Interest::WRITABLE;
        let registered = registry.register(&mut socket, token, interest);
        registered.map_err(explain)?;
        let mut attempt = Self {
            socket,
            tls: shared.config.start(shared.name.clone())?,
            started,
            deadline: started + shared.timeout,
            outgoing: InFlight::new(),
            incoming: InFlight::new(),
            is_blocked: false,
            has_ended: false,
            traffic: Traffic::default(),
            result: None,
        };
        // TCP's own handshake takes a round trip.
        let queued = attempt.queue_flight(&shared.link, shared.link.round_trip());
        queued.map_err(explain)?;
        Ok(attempt)
    }

    /// When it needs a turn even if its socket is quiet.
    pub fn due(&self) -> Instant {
        let outgoing = self.outgoing.front().filter(|_| !self.is_blocked);
        let waiting = outgoing.into_iter().chain(self.incoming.front());
        waiting.map(|(due, _)| *due).fold(self.deadline, Ord::min)
    }

    /// Gives the latency and the bytes once the server has confirmed the handshake.
    pub fn advance(&mut self, link: &SharedLink) -> io::Result<Option<(Duration, Traffic)>> {
        self.receive(link)?;
        while is_due(&self.incoming)
            && let Some((_, bytes)) = self.incoming.pop_front()
        {
            if self.deliver(&bytes, link)? {
                return Ok(self.result);
            }
        }
        self.send()?;
        match Instant::now() < self.deadline {
            true => Ok(None),
            false => Err(ErrorKind::TimedOut.into()),
        }
    }

    fn receive(&mut self, link: &SharedLink) -> io::Result<()> {
        if self.has_ended {
            return Ok(());
        }
        let mut bytes = Vec::new();
        let mut socket = (&self.socket).take(RECEIVE_LIMIT - self.traffic.received);
        self.has_ended = match socket.read_to_end(&mut bytes) {
            Err(error) if would_block(&error) => false,
            Err(error) if error.kind() != ErrorKind::ConnectionReset => return Err(error),
            _ => true,
        };
        self.traffic.received += bytes.len() as u64;
        let mut due = Instant::now();
        if !bytes.is_empty() {
            // The farewell is our bookkeeping, and does not load the link.
            if self.result.is_none() {
                due = link.carry(Direction::Down, bytes.len());
            }
            self.incoming.push_back((due, bytes));
        }
        if self.has_ended {
            self.incoming.push_back((due, Vec::new()));
        }
        Ok(())
    }

    /// Returns whether the server has said farewell after a whole handshake.
    fn deliver(&mut self, mut bytes: &[u8], link: &SharedLink) -> io::Result<bool> {
        loop {
            if self.tls.read_tls(&mut bytes)? == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            let state = self.tls.process_new_packets().map_err(io::Error::other)?;
            if state.peer_has_closed() && self.result.is_some() {
                return Ok(true);
            }
            if bytes.is_empty() {
                break;
            }
        }
        self.queue_flight(link, Duration::ZERO)?;
        if self.result.is_none() && !self.tls.is_handshaking() {
            self.result = Some((self.started.elapsed(), self.traffic));
            self.tls.send_close_notify();
            if let Some((_, last_flight)) = self.outgoing.back_mut() {
                self.tls.write_tls(last_flight)?;
            }
        }
        Ok(false)
    }

    fn queue_flight(&mut self, link: &SharedLink, extra_delay: Duration) -> io::Result<()> {
        let mut flight = Vec::new();
        while self.tls.wants_write() {
            self.tls.write_tls(&mut flight)?;
        }
        if !flight.is_empty() {
            self.traffic.sent += flight.len() as u64;
            let due = link.carry(Direction::Up, flight.len()) + extra_delay;
            self.outgoing.push_back((due, flight));
        }
        Ok(())
    }

    fn send(&mut self) -> io::Result<()> {
        self.is_blocked = false;
        while is_due(&self.outgoing) {
            let flight = &mut self.outgoing[0].1;
            match self.socket.write(flight) {
                Ok(count) if count == flight.len() => drop(self.outgoing.pop_front()),
                Ok(count) => drop(flight.drain(..count)),
                Err(error) if would_block(&error) => {
                    self.is_blocked = true;
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

fn is_due(queue: &InFlight) -> bool {
    queue.front().is_some_and(|(due, _)| *due <= Instant::now())
}

/// Some systems say "not connected" while TCP's handshake is under way.
fn would_block(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::WouldBlock | ErrorKind::NotConnected
    )
}
