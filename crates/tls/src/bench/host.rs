//! The benchmark's server side: a fresh server for each round, with throwaway certificates.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::net::{SocketAddr, TcpListener};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{MAX_CLIENTS, Pair};
use crate::net::Address;
use crate::server::{Limits, Server, Stats};
use crate::{Authority, Error, Identity, Policy, ServerConfig, Signature, Usage, Validity};

pub(super) const SERVER_NAME: &str = "bench.invalid";

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Order {
    pub pair: Pair,
    pub clients: usize,
    pub seconds: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Started {
    pub root_pem: String,
    pub threads: usize,
}

pub(super) trait Host {
    fn address(&self) -> SocketAddr;
    fn start(&mut self, order: Order) -> Result<Started, Error>;
    fn stop(&mut self) -> Result<Stats, Error>;
}

pub(super) struct LocalHost {
    pub listener: TcpListener,
    address: SocketAddr,
    threads: usize,
    issued: HashMap<Signature, (Authority, Identity)>,
    server: Option<Server>,
}

impl LocalHost {
    pub fn on_loopback(threads: usize) -> Result<Self, Error> {
        Self::new("127.0.0.1:0".parse::<Address>()?.listen()?, threads)
    }

    pub fn new(listener: TcpListener, threads: usize) -> Result<Self, Error> {
        Ok(Self {
            address: listener.local_addr().map_err(Error::network("listen"))?,
            listener,
            threads,
            issued: HashMap::new(),
            server: None,
        })
    }
}

impl Host for LocalHost {
    fn address(&self) -> SocketAddr {
        self.address
    }

    fn start(&mut self, order: Order) -> Result<Started, Error> {
        self.server = None;
        let (root, identity) = match self.issued.entry(order.pair.signature) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(issue(order.pair.signature)?),
        };
        let config = ServerConfig::new(identity, None, &Policy::only(order.pair.key_exchange))?;
        let limits = Limits {
            threads: self.threads,
            // A client's new connection may arrive before its old one is seen to close.
            connections: 2 * order.clients.min(MAX_CLIENTS) + self.threads,
            handshake_timeout: Duration::from_secs(60),
            ..Limits::default()
        };
        let listener = self.listener.try_clone();
        let listener = listener.map_err(Error::network("listen"))?;
        self.server = Some(Server::start(listener, &config, &limits, None)?);
        Ok(Started {
            root_pem: root.identity().certificate_pem(),
            threads: self.threads,
        })
    }

    fn stop(&mut self) -> Result<Stats, Error> {
        Ok(self.server.take().map(Server::stop).unwrap_or_default())
    }
}

fn issue(signature: Signature) -> Result<(Authority, Identity), Error> {
    // Boards without a battery for their clock disagree about the date by years.
    let validity = Validity {
        not_before: "1970-01-01".parse()?,
        not_after: "2049-12-31".parse()?,
    };
    let root = Authority::generate(signature, validity)?;
    let identity = root.issue(signature, Usage::Server, &[SERVER_NAME], validity)?;
    Ok((root, identity))
}
