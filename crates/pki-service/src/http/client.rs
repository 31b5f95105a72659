//! Asking a service, over one connection for as long as that lasts.

use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};
use std::{fmt, io};

use postroad_files::inert;
use postroad_tls::ClientConfig;

use super::REQUEST_TYPE;
use super::connection::{Connection, Framing, MAX_HEADERS, Transport, malformed};
use crate::Error;

/// An authority that signs with SLH-DSA takes seconds for each of the requests before ours.
const PATIENCE: Duration = Duration::from_secs(120);
const CONNECT_PATIENCE: Duration = Duration::from_secs(15);
/// A request must not be sent twice, so a connection is given up well before the server would close it.
const MAX_IDLE: Duration = Duration::from_secs(3);
/// No response is longer than the longest list.
const MAX_RESPONSE_LEN: usize = crate::lists::MAX_LIST_LEN;

/// Where a service is, and how to trust it.
#[derive(Debug, Clone)]
pub struct Endpoint {
    /// Host and any port, as in the URL.
    authority: String,
    host: String,
    port: u16,
    prefix: String,
    tls: Option<ClientConfig>,
}

impl Endpoint {
    /// `tls` is needed for `https`, and only for that.
    pub fn new(url: &str, tls: Option<ClientConfig>) -> Result<Self, Error> {
        let wrong = |problem: &str| Error::network(inert(url), problem);
        let malformed = || wrong("write a service's address like http://127.0.0.1:8941");
        let (scheme, rest) = url
            .split_once("://")
            .filter(|_| url.bytes().all(|it| it.is_ascii_graphic()))
            .ok_or_else(malformed)?;
        let usual_port = match (scheme.to_ascii_lowercase().as_str(), &tls) {
            ("http", None) => 80,
            ("https", Some(_)) => 443,
            ("https", None) => {
                return Err(wrong("https needs the root to trust: give --tls-trust"));
            }
            ("http", Some(_)) => {
                return Err(wrong(
                    "TLS was asked for, so the address must start with https",
                ));
            }
            _ => return Err(malformed()),
        };
        let (authority, prefix) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (host, port) = match authority
            .rsplit_once(':')
            .filter(|_| !authority.ends_with(']'))
        {
            Some((host, port)) => (host, port.parse().map_err(|_| malformed())?),
            None => (authority, usual_port),
        };
        let host = Some(host.trim_matches(['[', ']']))
            .filter(|host| !host.is_empty() && !host.contains('@'));
        let (host, prefix) = (
            host.ok_or_else(malformed)?.into(),
            prefix.trim_end_matches('/').into(),
        );
        Ok(Self {
            authority: authority.into(),
            host,
            port,
            prefix,
            tls,
        })
    }

    fn connect(&self) -> Result<Connection, Error> {
        let unreachable = |error| {
            Error::network(
                self,
                format_args!("cannot connect: {error}. Is `postroad pki serve` running there?"),
            )
        };
        let mut attempt = Err(io::Error::other("the name has no address"));
        for address in (self.host.as_str(), self.port)
            .to_socket_addrs()
            .map_err(unreachable)?
        {
            attempt = attempt.or_else(|_| TcpStream::connect_timeout(&address, CONNECT_PATIENCE));
        }
        let socket = attempt.map_err(unreachable)?;
        let _ = socket.set_nodelay(true);
        Ok(Connection::new(match &self.tls {
            None => Transport::Plain(socket),
            Some(tls) => {
                let stream = tls.connect(socket, &self.host, CONNECT_PATIENCE);
                Transport::Tls(Box::new(
                    stream.map_err(|error| Error::network(self, error))?,
                ))
            }
        }))
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}://{}{}",
            if self.tls.is_some() { "https" } else { "http" },
            self.authority,
            self.prefix
        )
    }
}

/// A client of one service. It follows no redirect.
pub struct Client {
    endpoint: Endpoint,
    idle: Option<(Connection, Instant)>,
}

impl Client {
    /// Connects when it is first used.
    pub fn new(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            idle: None,
        }
    }

    /// Posts a request of ETSI TS 102 941 to `path`, such as `enrolment`, and returns the response.
    pub fn post(&mut self, path: &str, request: &[u8]) -> Result<Vec<u8>, Error> {
        let headers = format!(
            "Content-Type: {REQUEST_TYPE}\r\nContent-Length: {}\r\n",
            request.len()
        );
        match self.exchange("POST", path, &headers, request)? {
            (200, body) => Ok(body),
            (status, body) => Err(self.refusal(path, status, &body)),
        }
    }

    /// `None` if there is nothing at `path`.
    pub fn get(&mut self, path: &str) -> Result<Option<Vec<u8>>, Error> {
        match self.exchange("GET", path, "", &[])? {
            (200, body) => Ok(Some(body)),
            (404, _) => Ok(None),
            (status, body) => Err(self.refusal(path, status, &body)),
        }
    }

    fn exchange(
        &mut self,
        method: &str,
        path: &str,
        headers: &str,
        body: &[u8],
    ) -> Result<(u16, Vec<u8>), Error> {
        let mut connection = match self.idle.take() {
            Some((connection, since)) if since.elapsed() < MAX_IDLE => connection,
            _ => self.endpoint.connect()?,
        };
        let Endpoint {
            authority, prefix, ..
        } = &self.endpoint;
        let head =
            format!("{method} {prefix}/{path} HTTP/1.1\r\nHost: {authority}\r\n{headers}\r\n");
        connection.allow(PATIENCE);
        let answer = connection
            .send(&head, body)
            .and_then(|()| read_response(&mut connection));
        let (status, body, closes) =
            answer.map_err(|error| Error::network(&self.endpoint, error))?;
        self.idle = (!closes).then(|| (connection, Instant::now()));
        Ok((status, body))
    }

    fn refusal(&self, path: &str, status: u16, body: &[u8]) -> Error {
        let text = String::from_utf8_lossy(&body[..body.len().min(200)]);
        Error::network(
            format_args!("{}/{path}", self.endpoint),
            format_args!("status {status}: {}", inert(text.trim())),
        )
    }
}

pub(super) fn read_response(connection: &mut Connection) -> io::Result<(u16, Vec<u8>, bool)> {
    let (status, framing) = connection.read_head(|bytes| {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Response::new(&mut headers);
        let httparse::Status::Complete(len) = head.parse(bytes).map_err(malformed)? else {
            return Ok(None);
        };
        Ok(Some((
            len,
            (
                head.code.unwrap_or_default(),
                Framing::new(head.version, head.headers)?,
            ),
        )))
    })?;
    match framing.len.filter(|_| !framing.is_chunked) {
        Some(len) if len <= MAX_RESPONSE_LEN => {
            Ok((status, connection.read_body(len)?, framing.closes))
        }
        Some(_) => Err(io::Error::other(format!(
            "the response has more than {MAX_RESPONSE_LEN} bytes"
        ))),
        None => Err(io::Error::other(format!(
            "the response, of status {status}, has no Content-Length"
        ))),
    }
}
