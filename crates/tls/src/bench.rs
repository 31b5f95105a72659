//! Handshakes per second for pairs of key exchange and signature, against X25519 with RSA-2048.

mod control;
mod host;
mod remote;
mod results;

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::load::{Link, Load, Tally};
use crate::net::Address;
use crate::server::Stats;
use crate::{ClientConfig, Error, KeyExchange, Policy, Roots, Signature};
pub use control::rewrite_control_line;
use host::{Host, LocalHost, SERVER_NAME};
use remote::RemoteHost;
pub use remote::serve;
pub use results::{Results, Row};

pub const MAX_CLIENTS: usize = 10_000;
pub const MAX_SECONDS: f64 = 3600.0;
/// The most work that may be queued when time is up. Without it, 500 clients of SLH-DSA would
/// take ten minutes to drain, and nearly all would time out.
const LONGEST_QUEUE: Duration = Duration::from_secs(4);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pair {
    pub key_exchange: KeyExchange,
    pub signature: Signature,
}

impl Pair {
    pub const BASELINE: Self = Self {
        key_exchange: KeyExchange::X25519,
        signature: Signature::Rsa2048,
    };

    /// The baseline, then every combination. An empty list stands for its default.
    pub fn combinations(key_exchanges: &[KeyExchange], signatures: &[Signature]) -> Vec<Self> {
        use Signature::{Falcon512, MlDsa44, SlhDsaShake128s};
        let key_exchanges = or_default(key_exchanges, &[KeyExchange::MlKem768]);
        let mut pairs = vec![Self::BASELINE];
        for &signature in or_default(signatures, &[MlDsa44, Falcon512, SlhDsaShake128s]) {
            for &key_exchange in key_exchanges {
                let pair = Self {
                    key_exchange,
                    signature,
                };
                if !pairs.contains(&pair) {
                    pairs.push(pair);
                }
            }
        }
        pairs
    }
}

fn or_default<'a, T>(chosen: &'a [T], default: &'a [T]) -> &'a [T] {
    if chosen.is_empty() { default } else { chosen }
}

impl fmt::Display for Pair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} + {}", self.key_exchange, self.signature)
    }
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// Ratios are to the first.
    pub pairs: Vec<Pair>,
    /// For each pair.
    pub seconds: f64,
    pub clients: usize,
    pub link: Link,
    /// Where [`serve`] runs. Without it, the server runs here on loopback.
    pub server: Option<Address>,
    /// For the clients, and as many for a server here. By default the two share out the processors.
    pub threads: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            pairs: Pair::combinations(&[], &[]),
            seconds: 3.0,
            clients: 32,
            link: Link::default(),
            server: None,
            threads: None,
        }
    }
}

impl Settings {
    fn check(&self) -> Result<(), Error> {
        let problem = if !(self.seconds > 0.0 && self.seconds <= MAX_SECONDS) {
            let seconds = self.seconds;
            format!("the seconds must be above 0 and at most {MAX_SECONDS}, not {seconds}")
        } else if !(1..=MAX_CLIENTS).contains(&self.clients) {
            let clients = self.clients;
            format!("the clients must number from 1 to {MAX_CLIENTS}, not {clients}")
        } else {
            return self.link.check();
        };
        Err(Error::Setup(problem))
    }
}

/// Measures every pair in turn, and tells `starting` of each.
pub fn run(
    settings: &Settings,
    cancel: &AtomicBool,
    mut starting: impl FnMut(Pair),
) -> Result<Results, Error> {
    settings.check()?;
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    let sides_here = if settings.server.is_some() { 1 } else { 2 };
    let threads = settings.threads.unwrap_or(processors / sides_here).max(1);
    let host: Box<dyn Host> = match &settings.server {
        Some(address) => Box::new(RemoteHost::connect(address, cancel)?),
        None => Box::new(LocalHost::on_loopback(threads)?),
    };
    let mut bench = Bench {
        settings,
        threads,
        cancel,
        host,
    };
    let mut rows = Vec::new();
    for &pair in &settings.pairs {
        starting(pair);
        rows.push(bench.measure(pair)?);
    }
    Ok(Results::new(settings, rows))
}

struct Bench<'a> {
    settings: &'a Settings,
    threads: usize,
    cancel: &'a AtomicBool,
    host: Box<dyn Host + 'a>,
}

/// One load, seen from both ends.
struct Round {
    load: Load,
    clients: Tally,
    server: Stats,
    server_threads: usize,
}

impl Bench<'_> {
    fn measure(&mut self, pair: Pair) -> Result<Row, Error> {
        // One handshake first warms both ends up, and shows how many clients can be served in time.
        let trial = self.round(pair, Load::new(1, Duration::ZERO))?;
        if let Some(failure) = trial.clients.first_failure {
            return Err(failure.into());
        }
        let Settings { link, seconds, .. } = *self.settings;
        let threads = trial.server_threads.max(1);
        let costs_s = [
            trial.server.cpu_s / threads as f64,
            trial.clients.cpu.as_secs_f64() / self.threads as f64,
            (link.sending_time(trial.clients.traffic.received)).as_secs_f64(),
        ];
        let affordable = LONGEST_QUEUE.as_secs_f64() / costs_s.into_iter().fold(0.0, f64::max);
        // With two for each thread, one is always waiting when the other is done.
        let clients = (self.settings.clients).min((affordable as usize).max(2 * threads));
        let load = Load {
            threads: self.threads.min(clients),
            link,
            ..Load::new(clients, Duration::from_secs_f64(seconds))
        };
        Ok(Row::new(pair, self.round(pair, load)?))
    }

    fn round(&mut self, pair: Pair, load: Load) -> Result<Round, Error> {
        let started = self.host.start(host::Order {
            pair,
            clients: load.clients,
            seconds: load.duration.as_secs(),
        })?;
        let roots = Roots::from_pem(&started.root_pem)?;
        let config = ClientConfig::new(&roots, None, &Policy::only(pair.key_exchange))?;
        let clients = load.run(&config, self.host.address(), SERVER_NAME, self.cancel)?;
        Ok(Round {
            load,
            clients,
            server: self.host.stop()?,
            server_threads: started.threads,
        })
    }
}
