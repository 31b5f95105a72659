//! The local socket on which applications hand over payloads and read verified messages.

mod socket;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, TrySendError, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use postroad_wire::Psid;
use serde::Deserialize;

use crate::inbox::Inbox;
use crate::report::Line;
use postroad_wire::framing::Message;
use postroad_wire::geo_broadcast::MAX_RADIUS_M;

const MAX_CLIENTS: usize = 16;
/// What may wait for a slow application. Further lines are dropped, and counted.
const BACKLOG_LINES: usize = 4096;
const BACKLOG_BYTES: usize = 16 << 20;
/// How soon the place of an application that has gone is free, while there is nothing to tell it.
const PROBE_INTERVAL: Duration = Duration::from_secs(1);
/// The largest payload in hex, and its JSON.
const MAX_LINE: usize = 140_000;

/// A payload to sign and send.
pub(crate) struct Request {
    psid: Psid,
    port: Option<u16>,
    radius_m: Option<u16>,
    payload: Vec<u8>,
    pub client: Client,
}

impl Request {
    pub fn message(&self) -> Message<'_> {
        let mut message = Message::new(self.psid, &self.payload);
        message.port = self.port;
        message.radius_m = self.radius_m;
        message
    }
}

/// The way to one application.
#[derive(Clone)]
pub(crate) struct Client {
    backlog: SyncSender<Arc<str>>,
    waiting_bytes: Arc<AtomicUsize>,
}

impl Client {
    pub fn refuse(&self, problem: impl ToString) {
        let detail = problem.to_string();
        // An application that reads nothing cannot be told.
        let _ = self.offer(Line::Error { detail }.to_json().into());
    }

    fn offer(&self, line: Arc<str>) -> Result<(), TrySendError<Arc<str>>> {
        let len = line.len();
        let offered = match self.waiting_bytes.fetch_add(len, Ordering::Relaxed) + len {
            ..=BACKLOG_BYTES => self.backlog.try_send(line),
            _ => Err(TrySendError::Full(line)),
        };
        offered.inspect_err(|_| {
            self.waiting_bytes.fetch_sub(len, Ordering::Relaxed);
        })
    }
}

/// Accepts applications whenever it is polled.
pub(crate) struct Applications {
    listener: socket::Listener,
    inbox: Arc<Inbox>,
    connections: Vec<Connection>,
}

struct Connection {
    client: Client,
    stream: socket::Stream,
    writer: JoinHandle<()>,
}

impl Applications {
    pub fn open(path: &std::path::Path, inbox: Arc<Inbox>) -> io::Result<Self> {
        Ok(Self {
            listener: socket::Listener::bind(path)?,
            inbox,
            connections: Vec::new(),
        })
    }

    pub fn accept(&mut self) {
        self.connections.retain(|it| !it.writer.is_finished());
        while let Some(mut stream) = self.listener.accept() {
            if self.connections.len() >= MAX_CLIENTS {
                let detail = format!("at most {MAX_CLIENTS} applications can connect");
                let _ = stream.write_all(Line::Error { detail }.to_json().as_bytes());
            } else if let Ok(connection) = self.serve(stream) {
                self.connections.push(connection);
            }
        }
    }

    /// Returns how many applications were too slow to get it.
    pub fn publish(&self, line: &Line) -> u64 {
        if self.connections.is_empty() {
            return 0;
        }
        let text: Arc<str> = line.to_json().into();
        let offers = self
            .connections
            .iter()
            .map(|it| it.client.offer(text.clone()));
        offers
            .filter(|offer| matches!(offer, Err(TrySendError::Full(_))))
            .count() as u64
    }

    fn serve(&self, stream: socket::Stream) -> io::Result<Connection> {
        let (backlog, lines) = sync_channel(BACKLOG_LINES);
        let client = Client {
            backlog,
            waiting_bytes: Arc::default(),
        };
        let input = stream.try_clone()?;
        let output = stream.try_clone()?;
        let asking = client.clone();
        let inbox = self.inbox.clone();
        thread::Builder::new().spawn(move || read_requests(input, &asking, &inbox))?;
        let waiting_bytes = client.waiting_bytes.clone();
        let writer = thread::Builder::new()
            .spawn(move || drop(write_lines(output, &lines, &waiting_bytes)))?;
        Ok(Connection {
            client,
            stream,
            writer,
        })
    }
}

impl Drop for Applications {
    fn drop(&mut self) {
        // Ends the readers. The writers end when they have sent what they hold.
        for connection in &self.connections {
            let _ = connection.stream.shutdown(std::net::Shutdown::Read);
        }
    }
}

/// Until the station or the application has gone.
fn write_lines(
    mut output: impl Write,
    lines: &Receiver<Arc<str>>,
    waiting_bytes: &AtomicUsize,
) -> io::Result<()> {
    loop {
        match lines.recv_timeout(PROBE_INTERVAL) {
            Ok(line) => {
                output.write_all(line.as_bytes())?;
                waiting_bytes.fetch_sub(line.len(), Ordering::Relaxed);
            }
            // Writing nothing fails once the other end is closed.
            Err(RecvTimeoutError::Timeout) => output.write(&[]).map(drop)?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

/// The payloads in what an application writes, and the lines that it is answered with. For the fuzzer.
#[doc(hidden)]
pub fn application_payloads(written: &[u8]) -> (Vec<Vec<u8>>, Vec<Arc<str>>) {
    let inbox = Inbox::new(0);
    let (backlog, answers) = sync_channel(written.len());
    let client = Client {
        backlog,
        waiting_bytes: Arc::default(),
    };
    read_requests(written, &client, &inbox);
    let requests = inbox.take(Duration::ZERO).requests;
    let payloads = requests.into_iter().map(|request| request.payload);
    (payloads.collect(), answers.try_iter().collect())
}

fn read_requests(input: impl Read, client: &Client, inbox: &Inbox) {
    let mut input = BufReader::new(input);
    let mut line = Vec::new();
    while input
        .by_ref()
        .take(MAX_LINE as u64)
        .read_until(b'\n', &mut line)
        .is_ok_and(|len| len > 0)
    {
        if line.len() == MAX_LINE {
            client.refuse(format_args!("a line may have at most {MAX_LINE} bytes"));
            if line.last() != Some(&b'\n') && input.skip_until(b'\n').is_err() {
                return;
            }
        } else if !line.trim_ascii().is_empty() {
            match parse(&line, client).map(|request| inbox.add_request(request)) {
                Ok(Ok(())) => {}
                Ok(Err(_)) => client
                    .refuse("too many payloads are waiting to be signed; this one was dropped"),
                Err(problem) => client.refuse(problem),
            }
        }
        line.clear();
    }
}

/// A line of hex is a CAM. A JSON object can name another application.
fn parse(line: &[u8], client: &Client) -> Result<Request, String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Stated {
        payload: String,
        psid: Option<u32>,
        port: Option<u16>,
        radius: Option<u16>,
    }

    let text = String::from_utf8_lossy(line);
    let stated = match text.trim_start().starts_with('{') {
        true => serde_json::from_str(&text).map_err(|error| error.to_string())?,
        false => Stated {
            payload: text.into_owned(),
            psid: None,
            port: None,
            radius: None,
        },
    };
    let payload = postroad_capture::parse_hex_line(stated.payload.trim())
        .map_err(|error| format!("payload: {error}"))?;
    if stated
        .radius
        .is_some_and(|radius| !(1..=MAX_RADIUS_M).contains(&radius))
    {
        return Err(format!(
            "radius: give 1 to {MAX_RADIUS_M} metres; stations forward nothing for a larger area"
        ));
    }
    Ok(Request {
        psid: stated.psid.map_or(Psid::CAM, Psid),
        port: stated.port,
        radius_m: stated.radius,
        payload,
        client: client.clone(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backlog_is_capped_in_bytes_and_empties_again() {
        let (backlog, lines) = sync_channel(BACKLOG_LINES);
        let client = Client {
            backlog,
            waiting_bytes: Arc::default(),
        };
        let line: Arc<str> = "x".repeat(1 << 20).into();
        assert_eq!(
            (0..20)
                .filter(|_| client.offer(line.clone()).is_ok())
                .count(),
            16
        );
        drop(client.backlog);
        write_lines(io::sink(), &lines, &client.waiting_bytes).unwrap();
        assert_eq!(client.waiting_bytes.load(Ordering::Relaxed), 0);
    }
}
