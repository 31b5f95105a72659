//! Accepting connections. One thread moves all the bytes, and others do the signing and wait for the database.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use postroad_tls::ServerConfig;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use super::Response;
use super::connection::{self, TIMEOUT};
use super::rate::Limiter;
use crate::{Error, Service};

/// Each takes a file descriptor, of which a process may have as few as 1024, and a thread while it is answered.
const MAX_CONNECTIONS: usize = 256;
const TURN_AWAY_TIMEOUT: Duration = Duration::from_millis(10);

/// A running service. Dropping it finishes the requests in hand, and stops.
#[derive(Debug)]
pub struct Server {
    address: SocketAddr,
    is_tls: bool,
    stop: watch::Sender<bool>,
    thread: Option<JoinHandle<()>>,
}

/// What all connections share.
pub(super) struct Shared {
    pub service: Service,
    pub limiter: Limiter,
    pub stopping: watch::Receiver<bool>,
    tls: Option<TlsAcceptor>,
}

impl Server {
    pub fn start(
        service: Service,
        address: SocketAddr,
        tls: Option<ServerConfig>,
    ) -> Result<Self, Error> {
        let failure = |error| Error::network(address, format_args!("cannot listen: {error}"));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(MAX_CONNECTIONS)
            .build()
            .map_err(failure)?;
        let listener = runtime
            .block_on(TcpListener::bind(address))
            .map_err(failure)?;
        let (stop, stopping) = watch::channel(false);
        let mut server = Self {
            address: listener.local_addr().map_err(failure)?,
            is_tls: tls.is_some(),
            stop,
            thread: None,
        };
        let shared = Arc::new(Shared {
            limiter: Limiter::new(service.rate_limit()),
            tls: tls.map(|tls| tls.rustls().into()),
            service,
            stopping,
        });
        let run = move || {
            runtime.block_on(accept(listener, &shared));
            // In this order: PostgreSQL's client has a runtime of its own, which cannot end inside ours.
            drop(runtime);
            drop(shared);
        };
        server.thread = Some(
            thread::Builder::new()
                .name("http".into())
                .spawn(run)
                .map_err(failure)?,
        );
        Ok(server)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        let scheme = if self.is_tls { "https" } else { "http" };
        format!("{scheme}://{}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.send_replace(true);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

async fn accept(listener: TcpListener, shared: &Arc<Shared>) {
    let mut stopping = shared.stopping.clone();
    let mut connections = JoinSet::new();
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = stopping.changed() => break,
        };
        let Ok((socket, peer)) = accepted else {
            // Out of file descriptors, most likely: let some connections end.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        if connections.len() >= MAX_CONNECTIONS || !shared.limiter.admit_connection(peer.ip()) {
            turn_away(socket, shared).await;
            continue;
        }
        let shared = Arc::clone(shared);
        connections.spawn(async move {
            serve_socket(socket, peer.ip(), &shared).await;
            shared.limiter.release_connection(peer.ip());
        });
    }
    drop(listener);
    while connections.join_next().await.is_some() {}
}

async fn turn_away(mut socket: TcpStream, shared: &Shared) {
    let response = Response::text(503, "too many connections");
    shared.service.observe(None, &response, Duration::ZERO);
    if shared.tls.is_none() {
        let bytes = connection::encode_last(&response);
        let _ = timeout(TURN_AWAY_TIMEOUT, socket.write_all(&bytes)).await;
    }
}

async fn serve_socket(socket: TcpStream, peer: IpAddr, shared: &Arc<Shared>) {
    let _ = socket.set_nodelay(true);
    let Some(tls) = &shared.tls else {
        return connection::serve(socket, peer, shared).await;
    };
    let mut stopping = shared.stopping.clone();
    let handshake = tokio::select! {
        handshake = timeout(TIMEOUT, tls.accept(socket).into_fallible()) => handshake,
        _ = stopping.changed() => return,
    };
    match handshake {
        Ok(Ok(stream)) => connection::serve(stream, peer, shared).await,
        // The client should get to read the alert that says why it was refused.
        Ok(Err((_, socket))) => connection::close_gently(socket).await,
        Err(_) => {}
    }
}
