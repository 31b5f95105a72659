//! One connection of the server: handshake, echo, farewell.

use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr};
use std::time::Instant;

use mio::net::TcpStream;
use rustls::Connection;

/// Reads and writes in one turn, so that a fast sender cannot keep a worker to itself.
const STEPS_PER_TURN: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// We have not answered yet.
    Greeting,
    Handshaking,
    Established,
    /// We wait for the client to read our alert and hang up.
    Refused,
}

pub(super) enum Progress {
    /// For the socket.
    Waiting,
    /// Its turn is over, with work left.
    Busy,
    Established,
    Refusing(rustls::Error),
    Done,
}

pub(super) struct Session {
    pub socket: TcpStream,
    pub peer: SocketAddr,
    pub tls: Connection,
    pub stage: Stage,
    /// When it was admitted or refused or, while established, last sent data.
    pub since: Instant,
    said_farewell: bool,
}

impl Session {
    pub fn new(socket: TcpStream, peer: SocketAddr, tls: Connection) -> Self {
        Self {
            socket,
            peer,
            tls,
            stage: Stage::Greeting,
            since: Instant::now(),
            said_farewell: false,
        }
    }

    pub fn advance(&mut self) -> io::Result<Progress> {
        for _ in 0..STEPS_PER_TURN {
            match self.step() {
                Ok(None) => {}
                Ok(Some(progress)) => return Ok(progress),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    return Ok(Progress::Waiting);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                // Many clients hang up without a farewell, and an echo has nothing to lose by it.
                Err(_) if self.stage == Stage::Established => return Ok(Progress::Done),
                Err(error) => return Err(error),
            }
        }
        Ok(Progress::Busy)
    }

    /// Nothing is read while output waits, which bounds what a client that never reads can pile up.
    fn step(&mut self) -> io::Result<Option<Progress>> {
        if self.tls.wants_write() {
            if self.stage == Stage::Greeting {
                self.stage = Stage::Handshaking;
            }
            self.tls.write_tls(&mut self.socket)?;
            return Ok(None);
        }
        match self.stage {
            Stage::Refused => self.linger(),
            Stage::Established if self.said_farewell => Ok(Some(Progress::Done)),
            Stage::Established => self.echo(),
            _ if self.tls.is_handshaking() => self.receive(),
            _ => {
                self.enter(Stage::Established);
                Ok(Some(Progress::Established))
            }
        }
    }

    fn receive(&mut self) -> io::Result<Option<Progress>> {
        if self.tls.read_tls(&mut self.socket)? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let refusal = self.tls.process_new_packets().err();
        if refusal.is_some() {
            self.enter(Stage::Refused);
        }
        Ok(refusal.map(Progress::Refusing))
    }

    fn echo(&mut self) -> io::Result<Option<Progress>> {
        let mut reader = self.tls.reader();
        let record = match reader.fill_buf() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return self.receive(),
            other => other?.to_vec(),
        };
        reader.consume(record.len());
        if record.is_empty() {
            self.tls.send_close_notify();
            self.said_farewell = true;
        } else {
            self.tls.writer().write_all(&record)?;
            self.since = Instant::now();
        }
        Ok(None)
    }

    fn linger(&mut self) -> io::Result<Option<Progress>> {
        if !self.said_farewell {
            self.socket.shutdown(Shutdown::Write)?;
            self.said_farewell = true;
        }
        let discarded = self.socket.read(&mut [0; 4096])?;
        Ok((discarded == 0).then_some(Progress::Done))
    }

    fn enter(&mut self, stage: Stage) {
        self.stage = stage;
        self.since = Instant::now();
    }
}
