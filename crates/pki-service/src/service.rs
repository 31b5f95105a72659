//! The authorities behind their paths.

mod answers;
mod metrics;
mod revision;
mod route;
mod snapshot;
mod us;
mod us_files;

use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use postroad_files::inert;
use postroad_pki::files::{Passphrase, PkiFolder};
use postroad_wire::HashedId8;

use crate::http::{BYTES_TYPE, REQUEST_TYPE, RateLimit, Request, Response};
use crate::store::{ListStore, TicketStore, VehicleStore};
use crate::us::Roles;
use crate::{Client, Endpoint, Error};
use metrics::Metrics;
use revision::Watch;
use route::Route;
use snapshot::Snapshot;

/// Which authorities one process runs. It reads only their keys and databases, and never the root's key.
#[derive(Debug, Clone)]
pub enum Duties {
    Both,
    Enrolment,
    /// With the enrolment authority's address.
    Authorisation(Box<Endpoint>),
}

type Log = Box<dyn Fn(&dyn Display) + Send + Sync>;

/// A PKI that answers requests. Start it with [`Server`](crate::Server).
pub struct Service {
    duties: Duties,
    passphrase: Option<Passphrase>,
    lists: ListStore,
    vehicles: Option<VehicleStore>,
    tickets: Option<TicketStore>,
    /// Under the US profile.
    us: Option<Roles>,
    remote_enrolment: Option<Client>,
    snapshot: Mutex<Arc<Snapshot>>,
    watch: Watch,
    rate_limit: RateLimit,
    metrics: Metrics,
    log: Log,
}

impl Service {
    pub fn open(
        pki: PkiFolder,
        duties: Duties,
        passphrase: Option<&Passphrase>,
    ) -> Result<Self, Error> {
        if pki.settings().is_us() && !matches!(duties, Duties::Both) {
            return Err(Error::Usage(
                "under the us profile one process runs all roles; leave out --enrolment-only and --enrolment-url".into(),
            ));
        }
        let lists = ListStore::open(&pki)?;
        let enrols = !matches!(duties, Duties::Authorisation(_));
        let authorises = !matches!(duties, Duties::Enrolment);
        let watch = Watch::default();
        let revision = watch.read(&pki, &lists)?;
        Ok(Self {
            vehicles: enrols.then(|| VehicleStore::open(&pki)).transpose()?,
            tickets: authorises.then(|| TicketStore::open(&pki)).transpose()?,
            us: Roles::open(&pki)?,
            remote_enrolment: match &duties {
                Duties::Authorisation(endpoint) => Some(Client::new((**endpoint).clone())),
                _ => None,
            },
            snapshot: Mutex::new(Arc::new(Snapshot::load(
                pki, revision, &lists, &duties, passphrase, None,
            )?)),
            passphrase: passphrase.cloned(),
            rate_limit: RateLimit::default(),
            metrics: Metrics::default(),
            log: Box::new(|_| ()),
            duties,
            lists,
            watch,
        })
    }

    /// Has each request reported in one line. No line names an address, a vehicle, a ticket or a key. `log` is called
    /// on the thread that serves all connections, so it must not block.
    #[must_use]
    pub fn logging(self, log: impl Fn(&dyn Display) + Send + Sync + 'static) -> Self {
        Self {
            log: Box::new(log),
            ..self
        }
    }

    #[must_use]
    pub fn limiting(self, rate_limit: RateLimit) -> Self {
        Self { rate_limit, ..self }
    }

    pub(crate) fn rate_limit(&self) -> RateLimit {
        self.rate_limit
    }

    pub fn handle(&self, request: &Request) -> Response {
        let (route, argument) = Route::of(&request.path);
        let method = request.method.as_str();
        let response = match route {
            Route::Unknown => None,
            Route::Us(route) => self.answer_us(route, request),
            // Such a ticket would have no linkage value, and so would outlive its vehicle's revocation.
            Route::Authorisation | Route::Validation if self.us.is_some() => Some(Response::text(
                404,
                "this PKI is of the us profile, and issues tickets at /v3/authorization-certificate",
            )),
            _ if route.takes_requests() && method != "POST" => Some(Response::wrong_method("POST")),
            _ if route.takes_requests() && request.content_type != REQUEST_TYPE => {
                Some(Response::wrong_content_type(REQUEST_TYPE))
            }
            _ if route.takes_requests() => match self.refreshed() {
                Ok(snapshot) => self.answer(route, &snapshot, &request.body),
                // An authority may have been revoked meanwhile.
                Err(error) => Some(Response::unavailable(error)),
            },
            _ if !matches!(method, "GET" | "HEAD") => Some(Response::wrong_method("GET, HEAD")),
            // Under the US profile a ticket is never named in the clear, and `/v3/batch-path` serves paths.
            Route::Path if self.us.is_some() => None,
            Route::Batches | Route::Path => self.sealed(route, argument),
            Route::Health => Some(self.health()),
            Route::Metrics => Some(
                self.metrics
                    .render(self.refreshed().is_ok(), &self.latest()),
            ),
            // While the database is away, the last lists are better than none.
            _ => self
                .refreshed()
                .unwrap_or_else(|_| self.latest())
                .publish(route, argument),
        };
        response.unwrap_or_else(|| Response::text(404, "nothing here; GET / names the paths"))
    }

    /// An authority's batch list, or a ticket's path. These come from the database, as any replica may have sealed.
    fn sealed(&self, route: Route, argument: &str) -> Option<Response> {
        let tickets = self.tickets.as_ref()?;
        let id = HashedId8(hex::decode(argument).ok()?.try_into().ok()?);
        let found = match route {
            Route::Batches => tickets.batch_list(id),
            _ => tickets.batch_path(id),
        };
        match found {
            Ok(content) => Some(Response::ok(BYTES_TYPE, content?)),
            Err(error) => Some(Response::unavailable(error)),
        }
    }

    /// Counts and logs a response. Without a request, it is to a connection that sent none that could be read.
    pub(crate) fn observe(
        &self,
        request: Option<&Request>,
        response: &Response,
        elapsed: Duration,
    ) {
        // Only the route's fixed name: a client may put anything into its path and method.
        let route = request.map_or(Route::Unknown, |request| Route::of(&request.path).0);
        self.metrics.count(route, response, elapsed);
        let mut line = format!(
            "time={} route={} status={} bytes={} ms={}",
            crate::now().to_time32(),
            route.name(),
            response.status,
            response.body.len(),
            elapsed.as_millis()
        );
        if let Some(code) = response.code {
            line += &format!(" result={code}");
        }
        if let Some(detail) = &response.detail {
            line += &format!(" detail={:?}", inert(detail).to_string());
        }
        (self.log)(&line);
    }

    /// Status 200 if this process can issue, and otherwise 503, so that a load balancer passes it over.
    fn health(&self) -> Response {
        let snapshot = match self.refreshed() {
            Ok(snapshot) => snapshot,
            Err(error) => return Response::unavailable(error),
        };
        match snapshot.obstacle(&self.duties, crate::now()) {
            Some(obstacle) => Response::text(503, obstacle),
            None => Response::text(200, "ok"),
        }
    }

    fn latest(&self) -> Arc<Snapshot> {
        Arc::clone(&self.snapshot.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Takes up new lists, successors and settings with the first request after them.
    fn refreshed(&self) -> Result<Arc<Snapshot>, Error> {
        let latest = self.latest();
        if self.watch.read(&latest.pki, &self.lists)? == latest.revision {
            return Ok(latest);
        }
        let mut current = self.snapshot.lock().unwrap_or_else(PoisonError::into_inner);
        // Another request may have loaded it while this one waited.
        let revision = self.watch.read(&current.pki, &self.lists)?;
        if revision != current.revision {
            // A slip in pki.toml must not keep a revocation from being heeded.
            let pki = PkiFolder::open(current.pki.path()).unwrap_or_else(|error| {
                (self.log)(&format_args!(
                    "warning: the settings stay as they were: {error}"
                ));
                current.pki.clone()
            });
            let passphrase = self.passphrase.as_ref();
            *current = Arc::new(Snapshot::load(
                pki,
                revision,
                &self.lists,
                &self.duties,
                passphrase,
                Some(&current),
            )?);
        }
        Ok(Arc::clone(&current))
    }
}
