//! Addresses as people type them, and TCP sockets.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::time::Duration;
use std::{fmt, str::FromStr};

use socket2::{Domain, Socket, Type};

use crate::Error;

pub const DEFAULT_PORT: u16 = 4433;
const LOOPBACK: &str = "127.0.0.1";
/// A full backlog makes clients wait a second for TCP's retry. The system may lower it.
const BACKLOG: i32 = 4096;

/// `HOST:PORT`, `HOST` for the default port, or `PORT` for loopback. The default is both.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    host: String,
    port: u16,
}

impl Address {
    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn listen(&self) -> Result<TcpListener, Error> {
        self.try_each("listen on", |address| {
            let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
            // Lets a server restart while its old connections wind down.
            socket.set_reuse_address(cfg!(unix))?;
            socket.bind(&address.into())?;
            socket.listen(BACKLOG)?;
            Ok(socket.into())
        })
    }

    /// `timeout` applies to each of the host's addresses.
    pub fn connect(&self, timeout: Duration) -> Result<TcpStream, Error> {
        self.try_each("connect to", |to| TcpStream::connect_timeout(&to, timeout))
    }

    fn try_each<T>(
        &self,
        verb: &str,
        attempt: impl Fn(SocketAddr) -> io::Result<T>,
    ) -> Result<T, Error> {
        let mut outcome = Err(io::ErrorKind::NotFound.into());
        let addresses = (self.host(), self.port).to_socket_addrs();
        for address in addresses.map_err(Error::network(format!("find {}", self.host)))? {
            outcome = outcome.or_else(|_| attempt(address));
        }
        outcome.map_err(Error::network(format!("{verb} {self}")))
    }
}

impl Default for Address {
    fn default() -> Self {
        Self {
            host: LOOPBACK.into(),
            port: DEFAULT_PORT,
        }
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (host, port) = match text.rsplit_once(':') {
            None if text.bytes().all(|byte| byte.is_ascii_digit()) => (LOOPBACK, Some(text)),
            Some(("", port)) => (LOOPBACK, Some(port)),
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => (host, Some(port)),
            _ => (text, None),
        };
        let host = host.trim_start_matches('[').trim_end_matches(']');
        match port.map_or(Ok(DEFAULT_PORT), str::parse) {
            Ok(port) if crate::config::server_name(host).is_ok() => Ok(Self {
                host: host.into(),
                port,
            }),
            _ => Err(Error::Setup(format!(
                "{text:?} is not an address; write HOST:PORT, [IPV6]:PORT, HOST or PORT"
            ))),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(f, "[{}]:{}", self.host, self.port),
            false => write!(f, "{}:{}", self.host, self.port),
        }
    }
}

/// Raises the process's limit on open files, which is often only 1024, as far as it may go.
pub(crate) fn reserve_sockets(count: usize) -> Result<(), Error> {
    const OTHER_FILES: u64 = 64;
    match rlimit::increase_nofile_limit(u64::MAX) {
        Ok(limit) if limit < count as u64 + OTHER_FILES => Err(Error::Setup(format!(
            "about {count} sockets are needed, but only {limit} files may be open; ask for fewer connections or raise `ulimit -n`"
        ))),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_without_a_host_stay_on_loopback() {
        for (typed, meant) in [
            ("8443", "127.0.0.1:8443"),
            (":8443", "127.0.0.1:8443"),
            ("rsu.example", "rsu.example:4433"),
            ("rsu.example:1", "rsu.example:1"),
            ("::1", "[::1]:4433"),
            ("[::1]", "[::1]:4433"),
            ("[::1]:8443", "[::1]:8443"),
        ] {
            assert_eq!(typed.parse::<Address>().unwrap().to_string(), meant);
        }
        for wrong in ["", "70000", "host:", "host:port", "https://host:1", "a b"] {
            assert!(wrong.parse::<Address>().is_err(), "{wrong}");
        }
    }
}
