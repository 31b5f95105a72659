//! Tickets per second, from real clients through HTTP to the disk.

use std::net::Ipv4Addr;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use postroad_files::FileError;
use postroad_pki::files::PkiFolder;
use postroad_pki::settings::Settings;
use postroad_pki::{Hierarchy, Holder};
use postroad_station::Suite;
use serde::Serialize;

use crate::{Client, Duties, Endpoint, Error, Server, Service, Vehicle, now};

/// Suites take turns, so that a change in the machine's load falls on all alike.
pub const ROUNDS: u32 = 5;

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

/// Runs the plan with throwaway PKIs under `scratch`. `step` is called [`ROUNDS`] + 1 times for each suite, and
/// returns false to stop: then the result is `None`.
pub fn run(
    plan: &Plan,
    scratch: &Path,
    mut step: impl FnMut() -> bool,
) -> Result<Option<Vec<Row>>, Error> {
    let folder =
        tempfile::tempdir_in(scratch).map_err(|error| FileError::writing(scratch, &error))?;
    let mut fleets = Vec::new();
    for (number, &suite) in plan.suites.iter().enumerate() {
        fleets.push(Fleet::enrol(
            suite,
            plan.clients,
            &folder.path().join(number.to_string()),
        )?);
        if !step() {
            return Ok(None);
        }
    }
    for _ in 0..ROUNDS {
        for fleet in &mut fleets {
            fleet.refill(plan.duration / ROUNDS);
            if !step() {
                return Ok(None);
            }
        }
    }
    let first_rate = fleets.first().map_or(0.0, Fleet::rate);
    fleets
        .into_iter()
        .map(|fleet| fleet.into_row(first_rate))
        .collect::<Result<_, _>>()
        .map(Some)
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
    fn enrol(suite: Suite, clients: usize, path: &Path) -> Result<Self, Error> {
        let mut settings = Settings::new(suite);
        settings.quota = u32::MAX;
        let hierarchy = Hierarchy::generate(&settings, now())?;
        let pki = PkiFolder::create(PkiFolder::reserve(path)?, &settings, &hierarchy, None)?;
        let server = Server::start(
            Service::open(pki.clone(), Duties::Both, None)?,
            (Ipv4Addr::LOCALHOST, 0).into(),
            None,
        )?;
        let endpoint = Endpoint::new(&server.url(), None)?;
        let vehicle = |number| {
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
    fn refill(&mut self, duration: Duration) {
        let start = Instant::now();
        let drive = |(vehicle, credential): &(Vehicle<'_>, Holder)| {
            let (mut client, mut outcomes) = (Client::new(self.endpoint.clone()), Vec::new());
            while outcomes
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
        let outcomes: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> = self
                .vehicles
                .iter()
                .map(|vehicle| scope.spawn(move || drive(vehicle)))
                .collect();
            threads
                .into_iter()
                .flat_map(|thread| thread.join().expect("a client does not panic"))
                .collect()
        });
        self.elapsed += start.elapsed();
        for outcome in outcomes {
            outcome.map_or_else(
                |error| self.failures.push(error),
                |ticket| self.tickets.push(ticket),
            );
        }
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
