//! Accepting connections, a thread each, and answering their requests in turn.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use postroad_tls::ServerConfig;

use super::connection::{Connection, Framing, MAX_HEADERS, Transport, malformed};
use super::{Request, Response};
use crate::{Error, Service};

/// Ample for the largest request, which has two SLH-DSA signatures and about 20 KB.
pub const MAX_REQUEST_LEN: usize = 64 << 10;
/// Each takes a thread and two file descriptors, of which a process may have as few as 1024.
const MAX_CONNECTIONS: usize = 256;
/// For a handshake, for a request to arrive whole, and for a response to be taken.
const PATIENCE: Duration = Duration::from_secs(15);

pub(crate) trait Handler: Send + Sync {
    fn handle(&self, request: &Request) -> Response;
}

/// A running service. Dropping it finishes the requests in hand, and stops.
#[derive(Debug)]
pub struct Server {
    address: SocketAddr,
    is_tls: bool,
    stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start(
        service: Service,
        address: SocketAddr,
        tls: Option<ServerConfig>,
    ) -> Result<Self, Error> {
        let failure = |error| Error::network(address, format_args!("cannot listen: {error}"));
        let listener = TcpListener::bind(address).map_err(failure)?;
        let (address, is_tls) = (listener.local_addr().map_err(failure)?, tls.is_some());
        let stopping = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&stopping);
        let thread =
            thread::Builder::new().spawn(move || accept(&listener, &service, tls.as_ref(), &flag));
        Ok(Self {
            address,
            is_tls,
            stopping,
            thread: Some(thread.map_err(failure)?),
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!(
            "{}://{}",
            if self.is_tls { "https" } else { "http" },
            self.address
        )
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::SeqCst);
        let mut own = self.address;
        if own.ip().is_unspecified() {
            own.set_ip(if own.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        // Only a connection wakes the accepting thread.
        if let (Ok(_), Some(thread)) = (
            TcpStream::connect_timeout(&own, PATIENCE),
            self.thread.take(),
        ) {
            let _ = thread.join();
        }
    }
}

/// The sockets in use, so that they can be ended from outside their threads.
#[derive(Default)]
struct Open(Mutex<HashMap<u64, TcpStream>>);

impl Open {
    fn lock(&self) -> MutexGuard<'_, HashMap<u64, TcpStream>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Gives a connection's place back however its thread ends.
struct Place<'a>(&'a Open, u64);

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.lock().remove(&self.1);
    }
}

fn accept(
    listener: &TcpListener,
    handler: &impl Handler,
    tls: Option<&ServerConfig>,
    stopping: &AtomicBool,
) {
    let open = Open::default();
    thread::scope(|scope| {
        for number in 0.. {
            let accepted = listener
                .accept()
                .and_then(|(socket, _)| Ok((socket.try_clone()?, socket)));
            if stopping.load(Ordering::SeqCst) {
                break;
            }
            let Ok((handle, socket)) = accepted else {
                // Out of file descriptors, most likely: let some connections end.
                thread::sleep(Duration::from_millis(50));
                continue;
            };
            if open.lock().len() >= MAX_CONNECTIONS {
                turn_away(socket, tls.is_some());
                continue;
            }
            open.lock().insert(number, handle);
            let place = Place(&open, number);
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                let _place = place;
                converse(socket, handler, tls, stopping);
            });
        }
        open.lock()
            .values()
            .for_each(|socket| drop(socket.shutdown(Shutdown::Read)));
    });
}

fn turn_away(socket: TcpStream, is_tls: bool) {
    if !is_tls {
        let (mut connection, response) = (
            Connection::new(Transport::Plain(socket)),
            Response::text(503, "too many connections"),
        );
        connection.allow(Duration::from_millis(10));
        let _ = connection.send(&response.head(true), &response.body);
    }
}

fn converse(
    socket: TcpStream,
    handler: &impl Handler,
    tls: Option<&ServerConfig>,
    stopping: &AtomicBool,
) {
    let _ = socket.set_nodelay(true);
    let transport = match tls {
        None => Ok(Transport::Plain(socket)),
        Some(tls) => tls
            .accept(socket, PATIENCE)
            .map(|stream| Transport::Tls(Box::new(stream))),
    };
    if let Ok(transport) = transport {
        answer_requests(Connection::new(transport), handler, stopping);
    }
}

pub(super) fn answer_requests(
    mut connection: Connection,
    handler: &impl Handler,
    stopping: &AtomicBool,
) {
    loop {
        connection.allow(PATIENCE);
        let (response, closes, is_head) = match read_request(&mut connection) {
            Ok((request, closes)) => (handler.handle(&request), closes, request.method == "HEAD"),
            Err(Some(refusal)) => (refusal, true, false),
            Err(None) => return,
        };
        let closes = closes || stopping.load(Ordering::SeqCst);
        connection.allow(PATIENCE);
        if connection
            .send(
                &response.head(closes),
                if is_head { &[] } else { &response.body },
            )
            .is_err()
        {
            return;
        } else if closes {
            return connection.close_gently();
        }
    }
}

/// A request, and whether it is the last. The error is what to say before closing, if anything.
fn read_request(connection: &mut Connection) -> Result<(Request, bool), Option<Response>> {
    let (method, path, framing) = match connection.read_head(parse_head) {
        Ok(head) => head,
        Err(error) => return Err(connection.has_pending().then(|| refusal(&error))),
    };
    let len = framing.len.unwrap_or(0);
    if framing.is_chunked {
        return Err(Some(Response::text(
            411,
            "send the body with a Content-Length",
        )));
    } else if len > MAX_REQUEST_LEN {
        return Err(Some(Response::text(
            413,
            format_args!("a request has at most {MAX_REQUEST_LEN} bytes"),
        )));
    } else if framing.expects_continue {
        connection
            .send("HTTP/1.1 100 Continue\r\n\r\n", &[])
            .map_err(|_| None)?;
    }
    let body = connection.read_body(len).map_err(|error| refusal(&error))?;
    Ok((
        Request {
            method,
            path,
            content_type: framing.content_type,
            body,
        },
        framing.closes,
    ))
}

/// Method, path and framing.
type Head = (String, String, Framing);

fn parse_head(bytes: &[u8]) -> io::Result<Option<(usize, Head)>> {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut head = httparse::Request::new(&mut headers);
    let httparse::Status::Complete(len) = head.parse(bytes).map_err(malformed)? else {
        return Ok(None);
    };
    let (method, path) = (
        head.method.unwrap_or_default().into(),
        head.path.unwrap_or_default().into(),
    );
    Ok(Some((
        len,
        (method, path, Framing::new(head.version, head.headers)?),
    )))
}

fn refusal(error: &io::Error) -> Response {
    match error.kind() {
        io::ErrorKind::FileTooLarge => Response::text(431, "the request's head is too long"),
        io::ErrorKind::TimedOut => Response::text(408, "the request took too long to arrive"),
        _ => Response::text(400, error),
    }
}
