//! The local socket on which applications hand over payloads and read verified messages.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};

use postroad_wire::Psid;
use serde::Deserialize;

use crate::inbox::Inbox;
use crate::report::Line;

const MAX_CLIENTS: usize = 16;
/// Lines that may wait for a slow application. Further ones are dropped, and counted.
const BACKLOG: usize = 4096;
/// The largest payload in hex, and its JSON.
const MAX_LINE: usize = 140_000;

/// A payload to sign and send.
pub(crate) struct Request {
    pub psid: Psid,
    /// The BTP port, if it is not the usual one for the PSID.
    pub port: Option<u16>,
    pub payload: Vec<u8>,
    pub client: Client,
}

#[derive(Clone)]
pub(crate) struct Client(SyncSender<Arc<str>>);

impl Client {
    pub fn refuse(&self, problem: impl ToString) {
        let _ = self.0.try_send(
            Line::Error {
                detail: problem.to_string(),
            }
            .to_json()
            .into(),
        );
    }
}

/// Accepts applications whenever it is polled.
pub(crate) struct Applications {
    listener: socket::Listener,
    inbox: Arc<Inbox>,
    clients: Vec<(Client, socket::Stream, std::thread::JoinHandle<()>)>,
}

impl Applications {
    pub fn open(path: &std::path::Path, inbox: Arc<Inbox>) -> std::io::Result<Self> {
        Ok(Self {
            listener: socket::Listener::bind(path)?,
            inbox,
            clients: Vec::new(),
        })
    }

    pub fn accept(&mut self) {
        self.clients.retain(|(.., writer)| !writer.is_finished());
        while let Some(mut stream) = self.listener.accept() {
            if self.clients.len() >= MAX_CLIENTS {
                let detail = format!("at most {MAX_CLIENTS} applications can connect");
                let _ = stream.write_all(Line::Error { detail }.to_json().as_bytes());
            } else if let Ok(client) = self.serve(stream) {
                self.clients.push(client);
            }
        }
    }

    /// Returns how many applications were too slow to get it.
    pub fn publish(&self, line: &Line) -> u64 {
        if self.clients.is_empty() {
            return 0;
        }
        let text: Arc<str> = line.to_json().into();
        let is_full = |(client, ..): &&(Client, _, _)| {
            matches!(client.0.try_send(text.clone()), Err(TrySendError::Full(_)))
        };
        self.clients.iter().filter(is_full).count() as u64
    }

    fn serve(
        &self,
        stream: socket::Stream,
    ) -> std::io::Result<(Client, socket::Stream, std::thread::JoinHandle<()>)> {
        let (lines, backlog) = sync_channel::<Arc<str>>(BACKLOG);
        let (input, mut output) = (stream.try_clone()?, stream.try_clone()?);
        let (client, inbox) = (Client(lines.clone()), self.inbox.clone());
        std::thread::Builder::new().spawn(move || read_requests(input, &client, &inbox))?;
        // An empty line only asks whether the application is still there.
        let write = move || loop {
            let line = match backlog.recv_timeout(std::time::Duration::from_secs(1)) {
                Err(std::sync::mpsc::RecvTimeoutError::Disconnected) => return,
                line => line.unwrap_or_default(),
            };
            let written = if line.is_empty() {
                output.write(&[]).map(drop)
            } else {
                output.write_all(line.as_bytes())
            };
            if written.is_err() {
                return;
            }
        };
        Ok((
            Client(lines),
            stream,
            std::thread::Builder::new().spawn(write)?,
        ))
    }
}

impl Drop for Applications {
    fn drop(&mut self) {
        // Ends the readers. The writers end when they have sent what they hold.
        self.clients
            .iter()
            .for_each(|(_, stream, _)| drop(stream.shutdown(std::net::Shutdown::Read)));
    }
}

fn read_requests(input: impl Read, client: &Client, inbox: &Inbox) {
    let (mut input, mut line) = (BufReader::new(input), Vec::new());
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
    }

    let text = String::from_utf8_lossy(line);
    let stated = match text.trim_start().starts_with('{') {
        true => serde_json::from_str(&text).map_err(|error| error.to_string())?,
        false => Stated {
            payload: text.into_owned(),
            psid: None,
            port: None,
        },
    };
    let payload = postroad_capture::parse_hex_line(stated.payload.trim())
        .map_err(|error| format!("payload: {error}"))?;
    Ok(Request {
        psid: stated.psid.map_or(Psid::CAM, Psid),
        port: stated.port,
        payload,
        client: client.clone(),
    })
}

#[cfg(unix)]
mod socket {
    use std::fs::{self, Permissions};
    use std::io;
    use std::os::unix::fs::{FileTypeExt, PermissionsExt};
    use std::os::unix::net::UnixListener;
    pub use std::os::unix::net::UnixStream as Stream;
    use std::path::{Path, PathBuf};

    pub struct Listener(UnixListener, PathBuf);

    impl Listener {
        /// Whoever can write to the socket gets signatures, so only its owner may.
        pub fn bind(path: &Path) -> io::Result<Self> {
            let is_socket =
                fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
            let is_refused = || {
                Stream::connect(path)
                    .is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
            };
            if is_socket && is_refused() {
                fs::remove_file(path)?; // Left by a station that was killed.
            }
            let listener = Self(UnixListener::bind(path)?, path.into());
            fs::set_permissions(path, Permissions::from_mode(0o600))?;
            listener.0.set_nonblocking(true)?;
            // Nobody has been told of the socket yet, so these slipped in before it was closed to others.
            while listener.accept().is_some() {}
            Ok(listener)
        }

        pub fn accept(&self) -> Option<Stream> {
            self.0
                .accept()
                .ok()
                .map(|(stream, _)| stream)
                .filter(|stream| stream.set_nonblocking(false).is_ok())
        }
    }

    impl Drop for Listener {
        fn drop(&mut self) {
            let _ = fs::remove_file(&self.1);
        }
    }
}

#[cfg(not(unix))]
mod socket {
    pub use std::net::TcpStream as Stream;

    pub enum Listener {}

    impl Listener {
        pub fn bind(_path: &std::path::Path) -> std::io::Result<Self> {
            Err(std::io::Error::other("local sockets need a Unix system"))
        }

        pub fn accept(&self) -> Option<Stream> {
            match *self {}
        }
    }
}
