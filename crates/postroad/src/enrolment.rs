//! Getting an enrolment credential, tickets and lists from a PKI's service (ETSI TS 102 941).
//!
//! ```no_run
//! use postroad::enrolment::{Settings, Vehicle};
//!
//! # fn main() -> Result<(), postroad::Error> {
//! let mut vehicle = Vehicle::open("car", Settings::new("car/tickets"))?;
//! loop {
//!     match vehicle.maintain() {
//!         Ok(round) => println!("{} new tickets", round.tickets),
//!         Err(error) => eprintln!("{error}"),
//!     }
//!     std::thread::sleep(vehicle.pause());
//! }
//! # }
//! ```

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::sync::atomic::AtomicBool;
use core::time::Duration;
use std::path::PathBuf;

use postroad_pki_service::{Endpoint, Error as ServiceError, Maintainer};
use postroad_tls::{ClientConfig, Identity, Policy, Roots};

use crate::files::to_passphrase;
use crate::{Error, ErrorKind};

/// Where a [`Vehicle`] keeps its tickets, and how it reaches its PKI.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The folder for tickets, which [`Tickets`](crate::Tickets) reads. `None` fetches lists alone.
    pub tickets: Option<PathBuf>,
    /// How many tickets to hold that are valid and not near their end. The default is 20.
    pub stock: u32,
    /// That of the vehicle's keys, and of the new ones.
    pub passphrase: Option<String>,
    /// The service's address, if it is not the one in the vehicle's folder.
    pub url: Option<String>,
    /// The only post-quantum keys to take for a root, by the fingerprints that `postroad pki list` shows.
    pub root_fingerprints: Vec<[u8; 32]>,
    /// The TLS roots in PEM, for an `https` address.
    pub tls_trust: Option<PathBuf>,
    /// The vehicle's TLS certificate in PEM, with its key beside it as `NAME.key`.
    pub tls_certificate: Option<PathBuf>,
    /// Refuses TLS that is not post-quantum throughout.
    pub require_pq_tls: bool,
}

impl Settings {
    /// The defaults, with this folder for tickets.
    pub fn new(tickets: impl Into<PathBuf>) -> Self {
        Self {
            tickets: Some(tickets.into()),
            stock: Maintainer::DEFAULT_STOCK,
            passphrase: None,
            url: None,
            root_fingerprints: Vec::new(),
            tls_trust: None,
            tls_certificate: None,
            require_pq_tls: false,
        }
    }

    fn tls(&self) -> Result<Option<ClientConfig>, Error> {
        let Some(roots) = &self.tls_trust else {
            return match self.require_pq_tls || self.tls_certificate.is_some() {
                true => Err(Error::usage("TLS needs tls_trust, and an https address")),
                false => Ok(None),
            };
        };
        let unreadable = |error| Error::new(ErrorKind::File, error);
        let roots = Roots::load(roots).map_err(unreadable)?;
        let certificate = self.tls_certificate.as_deref();
        let identity = certificate.map(|path| Identity::load_beside(path, None));
        let identity = identity.transpose().map_err(unreadable)?;
        let policy = match self.require_pq_tls {
            true => Policy::post_quantum(),
            false => Policy::default(),
        };
        let config = ClientConfig::new(&roots, identity.as_ref(), &policy);
        config.map(Some).map_err(Error::usage)
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("tickets", &self.tickets)
            .field("stock", &self.stock)
            .field("url", &self.url)
            .finish_non_exhaustive()
    }
}

/// A folder from `postroad pki register`, kept supplied as `postroad station --maintain` does.
///
/// Unlike the rest of this crate, it reads the system's clock and uses the network.
pub struct Vehicle {
    maintainer: Maintainer,
    pause: Duration,
}

/// What one visit to the service brought.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Round {
    /// How many tickets were added.
    pub tickets: u32,
    /// The files in the vehicle's `trust` that changed. If there are any, load it again.
    pub trust_files: Vec<String>,
    /// Sentences for the user.
    pub warnings: Vec<String>,
}

impl Vehicle {
    /// Contacts nobody. Fails for a wrong folder, address, passphrase or token.
    pub fn open(folder: impl Into<PathBuf>, settings: Settings) -> Result<Self, Error> {
        let tls = settings.tls()?;
        let url = settings.url;
        let connect =
            move |stored: &str| Endpoint::new(url.as_deref().unwrap_or(stored), tls.clone());
        let mut maintainer = Maintainer::new(folder.into(), connect);
        maintainer.tickets = settings.tickets;
        maintainer.stock = settings.stock;
        maintainer.pins = settings.root_fingerprints;
        maintainer.passphrase = to_passphrase(settings.passphrase.as_deref());
        maintainer.check().map_err(of_service)?;
        Ok(Self {
            maintainer,
            pause: Duration::ZERO,
        })
    }

    /// Fetches the PKI's lists, enrols or renews if that is due, and fills the stock of tickets.
    /// It blocks until then. What was fetched before an error is kept.
    pub fn maintain(&mut self) -> Result<Round, Error> {
        let round = self.maintainer.round(&AtomicBool::new(false));
        self.pause = round.pause;
        match round.failure {
            Some(error) => Err(of_service(error)),
            None => Ok(Round {
                tickets: round.tickets,
                trust_files: round.files,
                warnings: round.warnings,
            }),
        }
    }

    /// How long after the last [`maintain`](Self::maintain) the next is due. It is short after a
    /// failure, and varies so that a fleet does not come back at one moment.
    pub fn pause(&self) -> Duration {
        self.pause
    }
}

impl fmt::Debug for Vehicle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Vehicle({:?})", self.maintainer.vehicle)
    }
}

fn of_service(error: ServiceError) -> Error {
    let kind = match &error {
        ServiceError::File(_) => ErrorKind::File,
        ServiceError::Untrusted { rejection, .. } => ErrorKind::NotAccepted(rejection.reason()),
        refusal if refusal.is_refusal() => ErrorKind::Refused,
        ServiceError::Network { .. } | ServiceError::Request(_) => ErrorKind::Service,
        _ => ErrorKind::Usage,
    };
    Error::new(kind, error)
}
