//! Blocking TLS over a TCP stream.

use std::io::{self, IoSlice, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::Connection;

use crate::config::server_name;
use crate::explain::Explainer;
use crate::{ClientConfig, Error, Failure, Negotiated, ServerConfig, Traffic};

/// How long a refused peer has to read our alert. Closing on its unread bytes would reset the
/// connection, and it might never learn the reason.
pub(crate) const LINGER: Duration = Duration::from_millis(500);

impl ServerConfig {
    /// Completes a handshake within `timeout`, however slowly the client's bytes come.
    pub fn accept(&self, socket: TcpStream, timeout: Duration) -> Result<Stream, Error> {
        Stream::establish(self.start()?, socket, timeout, &self.explainer)
    }
}

impl ClientConfig {
    /// Completes a handshake within `timeout`, with a server certified for `name`.
    ///
    /// In TLS 1.3 a server's refusal of our certificate shows only at the first read.
    pub fn connect(
        &self,
        socket: TcpStream,
        name: &str,
        timeout: Duration,
    ) -> Result<Stream, Error> {
        let tls = self.start(server_name(name)?)?;
        Stream::establish(tls, socket, timeout, &self.explainer)
    }
}

/// An established connection. Its I/O errors print their cause; [`Stream::failure`] gives it as a value.
#[derive(Debug)]
pub struct Stream {
    tls: Connection,
    socket: Socket,
    explainer: Arc<Explainer>,
    negotiated: Negotiated,
    handshake: Traffic,
}

impl Stream {
    fn establish(
        mut tls: Connection,
        tcp: TcpStream,
        timeout: Duration,
        explainer: &Arc<Explainer>,
    ) -> Result<Self, Error> {
        let explain = |error| explainer.io(&error);
        // Otherwise the last flight and the first data wait for each other's acknowledgement.
        tcp.set_nodelay(true).map_err(explain)?;
        let read_timeout = tcp.read_timeout().map_err(explain)?;
        let write_timeout = tcp.write_timeout().map_err(explain)?;
        let mut socket = Socket {
            tcp,
            deadline: Instant::now().checked_add(timeout),
            traffic: Traffic::default(),
        };
        while tls.is_handshaking() || tls.wants_write() {
            if let Err(error) = step(&mut tls, &mut socket) {
                return Err(explain(error).into());
            }
        }
        socket.deadline = None;
        socket.tcp.set_read_timeout(read_timeout).map_err(explain)?;
        socket
            .tcp
            .set_write_timeout(write_timeout)
            .map_err(explain)?;
        Ok(Self {
            negotiated: Negotiated::of(&tls)?,
            handshake: socket.traffic,
            explainer: explainer.clone(),
            tls,
            socket,
        })
    }

    pub fn negotiated(&self) -> &Negotiated {
        &self.negotiated
    }

    /// The bytes until the handshake ended. Data that came in the same segment is among them.
    pub fn handshake_traffic(&self) -> Traffic {
        self.handshake
    }

    pub fn socket(&self) -> &TcpStream {
        &self.socket.tcp
    }

    /// Makes reading and writing fail with `TimedOut` from `deadline` on.
    ///
    /// Prefer it to the socket's timeouts, which a peer renews with every byte of a slow record.
    pub fn set_deadline(&mut self, deadline: Instant) {
        self.socket.deadline = Some(deadline);
    }

    /// Tells the peer that nothing more will come. Reading stays possible.
    pub fn close(&mut self) -> io::Result<()> {
        self.tls.send_close_notify();
        self.flush()
    }

    /// The cause of an error from reading or writing.
    pub fn failure(&self, error: &io::Error) -> Failure {
        let explained = error.get_ref().and_then(|inner| inner.downcast_ref());
        explained
            .cloned()
            .unwrap_or_else(|| self.explainer.io(error))
    }

    fn explained(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), self.failure(&error))
    }

    fn step(&mut self) -> io::Result<()> {
        step(&mut self.tls, &mut self.socket).map_err(|error| self.explained(error))
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.tls.reader().read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => self.step()?,
                other => return other.map_err(|error| self.explained(error)),
            }
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.tls.writer().write(bytes)?;
        self.flush().map(|()| taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        while self.tls.wants_write() {
            self.step()?;
        }
        Ok(())
    }
}

/// Sends what is waiting or, if nothing is, receives once.
fn step(tls: &mut Connection, socket: &mut Socket) -> io::Result<()> {
    if !tls.wants_write() {
        return receive(tls, socket);
    }
    let Err(error) = tls.write_tls(socket) else {
        return Ok(());
    };
    use io::ErrorKind::{BrokenPipe, ConnectionReset, InvalidData};
    if matches!(error.kind(), BrokenPipe | ConnectionReset) {
        // A peer that hung up may have left an alert that says why.
        match receive(tls, socket) {
            Err(alert) if alert.kind() == InvalidData => return Err(alert),
            _ => {}
        }
    }
    Err(error)
}

fn receive(tls: &mut Connection, socket: &mut Socket) -> io::Result<()> {
    if tls.read_tls(socket)? == 0 && tls.is_handshaking() {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let Err(error) = tls.process_new_packets() else {
        return Ok(());
    };
    if tls.wants_write() {
        socket.deadline = Some(Instant::now() + LINGER);
        while tls.wants_write() && tls.write_tls(socket).is_ok_and(|sent| sent > 0) {}
        let _ = socket.tcp.shutdown(Shutdown::Write);
        let _ = io::copy(socket, &mut io::sink());
    }
    Err(io::Error::new(io::ErrorKind::InvalidData, error))
}

/// Counts bytes and keeps a deadline.
#[derive(Debug)]
struct Socket {
    tcp: TcpStream,
    deadline: Option<Instant>,
    traffic: Traffic,
}

impl Socket {
    fn in_time(
        &self,
        set_timeout: fn(&TcpStream, Option<Duration>) -> io::Result<()>,
        mut transfer: impl FnMut(&TcpStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            if let Some(deadline) = self.deadline {
                let left = deadline.saturating_duration_since(Instant::now());
                if left.is_zero() {
                    return Err(io::ErrorKind::TimedOut.into());
                }
                set_timeout(&self.tcp, Some(left))?;
            }
            match transfer(&self.tcp) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    return Err(io::ErrorKind::TimedOut.into());
                }
                other => return other,
            }
        }
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.in_time(TcpStream::set_read_timeout, |mut tcp| tcp.read(buffer))?;
        self.traffic.received += count as u64;
        Ok(count)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, parts: &[IoSlice<'_>]) -> io::Result<usize> {
        let write = |mut tcp: &TcpStream| tcp.write_vectored(parts);
        let count = self.in_time(TcpStream::set_write_timeout, write)?;
        self.traffic.sent += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
