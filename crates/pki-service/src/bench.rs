//! Tickets per second, from real clients through HTTP to the disk.

use std::io;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use postroad_files::FileError;
use postroad_pki::Holder;
use postroad_pki::settings::Settings;
use postroad_station::Suite;
use serde::Serialize;

use crate::error::stop_if;
use crate::{Client, Duties, Endpoint, Error, Server, Service, Vehicle, now, operator};

/// Suites take turns, so that a change in the machine's load falls on all alike.
pub const ROUNDS: u32 = 5;
/// Each has a thread at both ends, and may find its last connection still counted against the service's limit.
pub const MAX_CLIENTS: u16 = 128;

#[derive(Debug, Clone)]
pub struct Plan {
    pub suites: Vec<Suite>,
    pub clients: usize,
    /// For each suite.
    pub duration: Duration,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Row {
    pub suite: String,
    pub clients: usize,
    pub tickets: usize,
    pub failures: usize,
    pub tickets_per_s: f64,
    /// To the first row's rate.
    pub ratio: f64,
    pub median_ms: f64,
    pub p99_ms: f64,
    pub request_bytes: usize,
    pub response_bytes: usize,
}

/// Runs the plan with throwaway PKIs under `scratch`. `step` is called [`ROUNDS`] + 1 times for each suite.
pub fn run(
    plan: &Plan,
    scratch: &Path,
    cancel: &AtomicBool,
    mut step: impl FnMut(),
) -> Result<Vec<Row>, Error> {
    let folder =
        tempfile::tempdir_in(scratch).map_err(|error| FileError::writing(scratch, &error))?;
    let mut fleets = Vec::new();
    for (number, &suite) in plan.suites.iter().enumerate() {
        fleets.push(Fleet::enrol(
            suite,
            plan.clients,
            &folder.path().join(number.to_string()),
            cancel,
        )?);
        step();
    }
    for _ in 0..ROUNDS {
        for fleet in &mut fleets {
            fleet.refill(plan.duration / ROUNDS, cancel)?;
            step();
        }
    }
    let first_rate = fleets.first().map_or(0.0, Fleet::rate);
    fleets
        .into_iter()
        .map(|fleet| fleet.into_row(first_rate))
        .collect()
}

struct Fleet {
    suite: Suite,
    vehicles: Vec<(Vehicle<'static>, Holder)>,
    endpoint: Endpoint,
    _server: Server,
    elapsed: Duration,
    /// How long each ticket took, and its request and response sizes.
    tickets: Vec<(Duration, usize, usize)>,
    failures: Vec<Error>,
}

impl Fleet {
    fn enrol(
        suite: Suite,
        clients: usize,
        path: &Path,
        cancel: &AtomicBool,
    ) -> Result<Self, Error> {
        let mut settings = Settings::new(suite);
        settings.quota = u32::MAX;
        let pki = operator::init(path, &settings, None, None, now(), cancel)?;
        let server = Server::start(
            Service::open(pki.clone(), Duties::Both, None)?,
            (Ipv4Addr::LOCALHOST, 0).into(),
            None,
        )?;
        let endpoint = Endpoint::new(&server.url(), None)?;
        let vehicle = |number| {
            stop_if(cancel)?;
            let name = format!("vehicle-{number}");
            let vehicle = Vehicle::manufacture(
                &pki,
                settings.clone(),
                &name,
                &path.join(&name),
                false,
                None,
            )?;
            let credential = vehicle
                .enrol(&mut Client::new(endpoint.clone()), now())?
                .holder;
            Ok((vehicle, credential))
        };
        let vehicles = (0..clients).map(vehicle).collect::<Result<_, Error>>()?;
        let (tickets, failures) = Default::default();
        Ok(Self {
            suite,
            vehicles,
            endpoint,
            _server: server,
            elapsed: Duration::ZERO,
            tickets,
            failures,
        })
    }

    /// Every vehicle asks for one ticket after another. Those under way at the end count, and so does their time.
    fn refill(&mut self, duration: Duration, cancel: &AtomicBool) -> Result<(), Error> {
        let start = Instant::now();
        let drive = |(vehicle, credential): &(Vehicle<'_>, Holder)| {
            let (mut client, mut outcomes) = (Client::new(self.endpoint.clone()), Vec::new());
            while stop_if(cancel).is_ok()
                && outcomes
                    .last()
                    .is_none_or(|last: &Result<_, _>| last.is_ok() && start.elapsed() < duration)
            {
                let (asked, keys) = (Instant::now(), vehicle.settings().ticket_keys());
                let outcome = vehicle.fetch_ticket(
                    &mut client,
                    credential,
                    keys,
                    vehicle.usual_attributes(),
                    now(),
                );
                outcomes
                    .push(outcome.map(|it| (asked.elapsed(), it.request_bytes, it.response_bytes)));
            }
            outcomes
        };
        let outcomes = thread::scope(|scope| {
            let spawn =
                |vehicle| thread::Builder::new().spawn_scoped(scope, move || drive(vehicle));
            let threads: io::Result<Vec<_>> = self.vehicles.iter().map(spawn).collect();
            let join =
                |thread: ScopedJoinHandle<'_, _>| thread.join().expect("a client does not panic");
            threads.map(|threads| threads.into_iter().map(join).collect::<Vec<Vec<_>>>())
        });
        self.elapsed += start.elapsed();
        let too_many = |error| Error::Usage(format!("cannot start so many clients: {error}"));
        for outcome in outcomes.map_err(too_many)?.into_iter().flatten() {
            match outcome {
                Ok(ticket) => self.tickets.push(ticket),
                Err(error) => self.failures.push(error),
            }
        }
        stop_if(cancel)
    }

    fn rate(&self) -> f64 {
        self.tickets.len() as f64 / self.elapsed.as_secs_f64()
    }

    /// Fails if no ticket came at all.
    fn into_row(mut self, first_rate: f64) -> Result<Row, Error> {
        self.tickets.sort_unstable();
        let Some(&(_, request_bytes, response_bytes)) = self.tickets.first() else {
            return Err(self
                .failures
                .pop()
                .unwrap_or(Error::Usage("a benchmark needs a client".into())));
        };
        let percentile_ms = |percent: usize| {
            self.tickets[(self.tickets.len() - 1) * percent / 100]
                .0
                .as_secs_f64()
                * 1e3
        };
        Ok(Row {
            suite: self.suite.to_string(),
            clients: self.vehicles.len(),
            tickets: self.tickets.len(),
            failures: self.failures.len(),
            tickets_per_s: self.rate(),
            ratio: self.rate() / first_rate,
            median_ms: percentile_ms(50),
            p99_ms: percentile_ms(99),
            request_bytes,
            response_bytes,
        })
    }
}
