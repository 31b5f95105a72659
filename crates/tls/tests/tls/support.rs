//! Certificates and loopback connections for the tests.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};
use std::{fs, thread};

use postroad_tls::server::{Event, Limits, Server};
use postroad_tls::*;

/// Only ever reached when a test has failed.
pub const PATIENCE: Duration = Duration::from_secs(180);

pub struct Pki {
    pub root: Authority,
    pub server: Identity,
}

impl Pki {
    pub fn new(signature: Signature) -> Self {
        let root = Authority::generate(signature, Validity::days_from_now(30)).unwrap();
        let server = leaf(&root, signature, Usage::Server);
        Self { root, server }
    }

    /// Made once, since SLH-DSA takes seconds.
    pub fn shared(signature: Signature) -> &'static Self {
        static MADE: [OnceLock<Pki>; Signature::ALL.len()] = [const { OnceLock::new() }; _];
        let place = Signature::ALL.iter().position(|s| *s == signature);
        MADE[place.unwrap()].get_or_init(|| Self::new(signature))
    }

    pub fn roots(&self) -> Roots {
        self.root.roots().unwrap()
    }

    pub fn server_config(&self, policy: &Policy) -> ServerConfig {
        ServerConfig::new(&self.server, None, policy).unwrap()
    }

    pub fn client_config(&self, policy: &Policy) -> ClientConfig {
        ClientConfig::new(&self.roots(), None, policy).unwrap()
    }
}

pub fn leaf(root: &Authority, signature: Signature, usage: Usage) -> Identity {
    let names = ["localhost", "127.0.0.1"];
    root.issue(signature, usage, &names, Validity::days_from_now(1))
        .unwrap()
}

pub fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

pub type Ending = Result<Negotiated, Failure>;

/// Sends a line and expects it back.
pub fn call(client: &ClientConfig, address: SocketAddr, name: &str) -> Ending {
    let socket = TcpStream::connect(address).unwrap();
    let mut stream = client.connect(socket, name, PATIENCE).map_err(failure)?;
    stream.set_deadline(Instant::now() + PATIENCE);
    let mut answer = [0; 6];
    let talk = stream.write_all(b"level\n");
    talk.and_then(|()| stream.read_exact(&mut answer))
        .map_err(|error| stream.failure(&error))?;
    assert_eq!(&answer, b"level\n");
    stream.close().ok();
    Ok(stream.negotiated().clone())
}

/// Answers one [`call`].
pub fn answer(server: &ServerConfig, listener: &TcpListener) -> Ending {
    let (socket, _) = listener.accept().unwrap();
    let mut stream = server.accept(socket, PATIENCE).map_err(failure)?;
    let mut line = [0; 6];
    stream.read_exact(&mut line).unwrap();
    stream.write_all(&line).unwrap();
    assert_eq!(stream.read(&mut line).unwrap(), 0);
    Ok(stream.negotiated().clone())
}

/// How the client and the server saw one connection.
pub fn meet(client: &ClientConfig, server: &ServerConfig, name: &str) -> (Ending, Ending) {
    let (listener, address) = listen();
    thread::scope(|scope| {
        let served = scope.spawn(|| answer(server, &listener));
        (call(client, address, name), served.join().unwrap())
    })
}

pub fn failure(error: Error) -> Failure {
    match error {
        Error::Connection(failure) => failure,
        other => panic!("not a connection's failure: {other}"),
    }
}

#[track_caller]
pub fn assert_fails(ending: Ending, cause: Cause, phrase: &str) {
    let failure = ending.expect_err("the connection should fail");
    assert_eq!(failure.cause, cause, "{failure}");
    assert!(failure.message.contains(phrase), "{failure}");
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// Writes `NAME.pem` and `NAME.key`.
    pub fn save(&self, name: &str, identity: &Identity) {
        self.write(&format!("{name}.pem"), identity.certificate_pem());
        self.write(&format!("{name}.key"), identity.key_pem());
    }

    pub fn load(&self, name: &str) -> Result<Identity, Error> {
        let path = |ending| self.path(&format!("{name}.{ending}"));
        Identity::load(path("pem"), path("key"))
    }
}

/// Our own server on loopback, with limits that a slow machine cannot trip unless `adjust` says so.
pub fn serve(config: &ServerConfig, adjust: impl Fn(&mut Limits)) -> (Server, Receiver<Event>) {
    let mut limits = Limits::default();
    (
        limits.threads,
        limits.handshake_timeout,
        limits.idle_timeout,
    ) = (2, PATIENCE, PATIENCE);
    adjust(&mut limits);
    let listener = "127.0.0.1:0".parse::<net::Address>().unwrap().listen();
    let (sender, events) = sync_channel(2048);
    let server = Server::start(listener.unwrap(), config, &limits, Some(sender));
    (server.unwrap(), events)
}

/// How the server's next connection went.
pub fn next_ending(events: &Receiver<Event>) -> Ending {
    match events.recv_timeout(PATIENCE).unwrap() {
        Event::Handshake { negotiated, .. } => Ok(negotiated),
        Event::Failure { failure, .. } => Err(failure),
    }
}
