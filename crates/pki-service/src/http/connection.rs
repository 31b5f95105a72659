//! A socket, with or without TLS, from which messages are read within a deadline.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

use httparse::Header;

const MAX_HEAD_LEN: usize = 8 << 10;
pub(super) const MAX_HEADERS: usize = 64;

pub(super) enum Transport {
    Plain(TcpStream),
    Tls(Box<postroad_tls::Stream>),
    Script(super::script::Script),
}

pub(super) struct Connection {
    transport: Transport,
    /// Read, but not yet part of a message.
    pending: Vec<u8>,
    /// For a whole message, so that a peer gains nothing by sending it a byte at a time.
    deadline: Instant,
}

impl Connection {
    pub fn new(transport: Transport) -> Self {
        Self {
            transport,
            pending: Vec::new(),
            deadline: Instant::now(),
        }
    }

    pub fn allow(&mut self, time: Duration) {
        self.deadline = Instant::now() + time;
        if let Transport::Tls(stream) = &mut self.transport {
            stream.set_deadline(self.deadline);
        }
    }

    /// Whether any part of a next message has come.
    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Reads until `parse` finds a whole head, and says how long that is. One that is too long is `FileTooLarge`.
    pub fn read_head<T>(
        &mut self,
        parse: impl Fn(&[u8]) -> io::Result<Option<(usize, T)>>,
    ) -> io::Result<T> {
        loop {
            if let Some((len, head)) = parse(&self.pending[..self.pending.len().min(MAX_HEAD_LEN)])?
            {
                self.pending.drain(..len);
                return Ok(head);
            } else if self.pending.len() >= MAX_HEAD_LEN {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            self.read_more()?;
        }
    }

    pub fn read_body(&mut self, len: usize) -> io::Result<Vec<u8>> {
        while self.pending.len() < len {
            self.read_more()?;
        }
        let rest = self.pending.split_off(len);
        Ok(std::mem::replace(&mut self.pending, rest))
    }

    /// In one write, so that a message is one segment where it can be.
    pub fn send(&mut self, head: &str, body: &[u8]) -> io::Result<()> {
        // A long list is not copied whole for each of its readers.
        let (start, rest) = body.split_at(body.len().min(64 << 10));
        self.write_all(&[head.as_bytes(), start].concat())?;
        self.write_all(rest)
    }

    fn write_all(&mut self, mut unsent: &[u8]) -> io::Result<()> {
        while !unsent.is_empty() {
            let left = self.time_left()?;
            let sent = match &mut self.transport {
                Transport::Plain(socket) => socket
                    .set_write_timeout(Some(left))
                    .and_then(|()| socket.write(unsent)),
                Transport::Tls(stream) => stream
                    .write_all(unsent)
                    .and_then(|()| stream.flush())
                    .map(|()| unsent.len()),
                Transport::Script(script) => script.write(unsent),
            };
            unsent = &unsent[progress(sent)?..];
        }
        Ok(())
    }

    /// Closing with unread input resets the connection, and the peer would lose our last response.
    pub fn close_gently(mut self) {
        self.allow(Duration::from_secs(2));
        let _ = match &mut self.transport {
            Transport::Plain(socket) => socket.shutdown(Shutdown::Write),
            Transport::Tls(stream) => stream.close(),
            Transport::Script(_) => Ok(()),
        };
        while self.read_more().is_ok() {
            self.pending.clear();
        }
    }

    fn read_more(&mut self) -> io::Result<()> {
        let (mut chunk, left) = ([0; 16 << 10], self.time_left()?);
        let read = match &mut self.transport {
            Transport::Plain(socket) => socket
                .set_read_timeout(Some(left))
                .and_then(|()| socket.read(&mut chunk)),
            Transport::Tls(stream) => stream.read(&mut chunk),
            Transport::Script(script) => script.read(&mut chunk),
        };
        self.pending.extend(&chunk[..progress(read)?]);
        Ok(())
    }

    fn time_left(&self) -> io::Result<Duration> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            Err(io::ErrorKind::TimedOut.into())
        } else {
            Ok(left)
        }
    }
}

fn progress(transferred: io::Result<usize>) -> io::Result<usize> {
    match transferred {
        Ok(0) => Err(io::Error::new(
            io::ErrorKind::UnexpectedEof,
            "the connection was closed",
        )),
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(0),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
            Err(io::ErrorKind::TimedOut.into())
        }
        other => other,
    }
}

/// What a message's headers say about its body and its connection.
#[derive(Debug, Default)]
pub(super) struct Framing {
    pub len: Option<usize>,
    pub is_chunked: bool,
    pub content_type: String,
    pub closes: bool,
    pub expects_continue: bool,
}

impl Framing {
    pub fn new(minor_version: Option<u8>, headers: &[Header<'_>]) -> io::Result<Self> {
        let mut framing = Self {
            closes: minor_version == Some(0),
            ..Self::default()
        };
        for Header { name, value } in headers {
            let value = String::from_utf8_lossy(value).trim().to_ascii_lowercase();
            match name.to_ascii_lowercase().as_str() {
                // Two lengths could make a proxy and us see different messages.
                "content-length"
                    if framing.len.is_some()
                        || value.is_empty()
                        || !value.bytes().all(|it| it.is_ascii_digit()) =>
                {
                    return Err(malformed("Content-Length is not one number"));
                }
                "content-length" => framing.len = Some(value.parse().unwrap_or(usize::MAX)),
                "transfer-encoding" => framing.is_chunked = true,
                "content-type" => {
                    framing.content_type = value.split(';').next().unwrap_or_default().trim().into()
                }
                "connection" => framing.closes |= value.contains("close"),
                "expect" => framing.expects_continue = value == "100-continue",
                _ => {}
            }
        }
        Ok(framing)
    }
}

pub(super) fn malformed(problem: impl std::fmt::Display) -> io::Error {
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!("this is not HTTP/1.1: {problem}"),
    )
}
