//! Running the benchmark's server on another device.
//!
//! The clients' side connects first and gives orders, one line of JSON each. Between `start` and
//! `stop`, further connections to the same port are TLS. Nothing here is authenticated or secret.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use super::MAX_SECONDS;
use super::control::{Message, foreign, parse};
use super::host::{Host, LocalHost, Order, Started};
use crate::Error;
use crate::net::Address;
use crate::server::Stats;

/// Room for the largest root certificate.
const LINE_LIMIT: usize = 64 << 10;
/// How often a wait looks whether it has been cancelled.
const TICK: Duration = Duration::from_millis(100);
/// A silent connection keeps others waiting for this long.
const FIRST_ORDER_TIMEOUT: Duration = Duration::from_secs(5);
/// Enough for a small board to make SLH-DSA certificates, or for the last handshakes to end.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(180);

/// Serves one benchmark after another until `cancel` is set. `log` gets a line for each step.
pub fn serve(
    listener: TcpListener,
    threads: usize,
    cancel: &AtomicBool,
    mut log: impl FnMut(String),
) -> Result<(), Error> {
    let unblocked = listener.set_nonblocking(true);
    unblocked.map_err(Error::network("listen"))?;
    let mut host = LocalHost::new(listener, threads)?;
    while !cancel.load(Relaxed) {
        let Ok((socket, peer)) = host.listener.accept() else {
            thread::sleep(TICK);
            continue;
        };
        let mut log = |text| log(format!("{peer}: {text}"));
        let ending = Channel::new(socket, cancel).and_then(|mut channel| {
            let ending = obey(&mut channel, &mut host, &mut log);
            if let Err(error) = &ending {
                let problem = error.to_string();
                let _ = channel.send(&Message::Failed { problem });
            }
            ending
        });
        host.stop()?;
        match ending {
            Ok(()) | Err(Error::Interrupted) => {}
            Err(error) => log(error.to_string()),
        }
    }
    Ok(())
}

fn obey(
    channel: &mut Channel,
    host: &mut LocalHost,
    log: &mut impl FnMut(String),
) -> Result<(), Error> {
    let mut timeout = FIRST_ORDER_TIMEOUT;
    while let Some(message) = channel.receive(timeout)? {
        timeout = ANSWER_TIMEOUT;
        let answer = match message {
            Message::Start(order) => {
                log(format!("{}, clients: {}", order.pair, order.clients));
                timeout += Duration::from_secs(order.seconds.min(MAX_SECONDS as u64));
                Message::Started(host.start(order)?)
            }
            Message::Stop => Message::Stopped(host.stop()?),
            _ => return Err(foreign()),
        };
        channel.send(&answer)?;
    }
    Ok(())
}

pub(super) struct RemoteHost<'a> {
    channel: Channel<'a>,
    address: SocketAddr,
}

impl<'a> RemoteHost<'a> {
    pub fn connect(address: &Address, cancel: &'a AtomicBool) -> Result<Self, Error> {
        let socket = address.connect(Duration::from_secs(10))?;
        Ok(Self {
            address: socket.peer_addr().map_err(lost)?,
            channel: Channel::new(socket, cancel)?,
        })
    }

    fn ask(&mut self, order: &Message) -> Result<Message, Error> {
        self.channel.send(order)?;
        match self.channel.receive(ANSWER_TIMEOUT)? {
            Some(Message::Failed { problem }) => Err(Error::Setup(format!(
                "the server at {} says: {problem}",
                self.address
            ))),
            Some(answer) => Ok(answer),
            None => Err(lost(ErrorKind::UnexpectedEof.into())),
        }
    }
}

impl Host for RemoteHost<'_> {
    fn address(&self) -> SocketAddr {
        self.address
    }

    fn start(&mut self, order: Order) -> Result<Started, Error> {
        match self.ask(&Message::Start(order))? {
            Message::Started(started) if (1..=1 << 16).contains(&started.threads) => Ok(started),
            _ => Err(foreign()),
        }
    }

    fn stop(&mut self) -> Result<Stats, Error> {
        match self.ask(&Message::Stop)? {
            Message::Stopped(stats) => Ok(stats),
            _ => Err(foreign()),
        }
    }
}

struct Channel<'a> {
    socket: BufReader<TcpStream>,
    cancel: &'a AtomicBool,
}

impl<'a> Channel<'a> {
    fn new(socket: TcpStream, cancel: &'a AtomicBool) -> Result<Self, Error> {
        socket.set_nonblocking(false).map_err(lost)?;
        socket.set_read_timeout(Some(TICK)).map_err(lost)?;
        socket
            .set_write_timeout(Some(FIRST_ORDER_TIMEOUT))
            .map_err(lost)?;
        let socket = BufReader::new(socket);
        Ok(Self { socket, cancel })
    }

    fn send(&mut self, message: &Message) -> Result<(), Error> {
        let line = message.to_line();
        let socket = self.socket.get_mut();
        socket.write_all(line.as_bytes()).map_err(lost)
    }

    /// `None` when the other side has hung up.
    fn receive(&mut self, timeout: Duration) -> Result<Option<Message>, Error> {
        let deadline = Instant::now() + timeout;
        let mut line = Vec::new();
        while line.last() != Some(&b'\n') {
            if self.cancel.load(Relaxed) {
                return Err(Error::Interrupted);
            } else if line.len() > LINE_LIMIT || line.first().is_some_and(|byte| *byte != b'{') {
                return Err(foreign());
            } else if Instant::now() > deadline {
                return Err(lost(ErrorKind::TimedOut.into()));
            }
            use ErrorKind::{Interrupted, TimedOut, WouldBlock};
            let waiting = match self.socket.fill_buf() {
                Ok([]) => return Ok(None),
                Ok(waiting) => waiting.len() as u64,
                Err(error) if matches!(error.kind(), Interrupted | TimedOut | WouldBlock) => 0,
                Err(error) => return Err(lost(error)),
            };
            let mut buffered = self.socket.by_ref().take(waiting);
            buffered.read_until(b'\n', &mut line).map_err(lost)?;
        }
        parse(&line).map(Some)
    }
}

fn lost(error: io::Error) -> Error {
    Error::network("talk to the benchmark's other end")(error)
}
