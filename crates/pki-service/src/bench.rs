//! Tickets per second, from real clients through HTTP to the disk.
//!
//! The clients run in this process, each on a thread of its own. The service's processor time is what the process
//! used, less what those threads used.

use std::io;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use cpu_time::{ProcessTime, ThreadTime};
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
    /// The processor time of the service for one ticket, in the kernel too, and that of its client.
    pub service_cpu_ms: f64,
    pub client_cpu_ms: f64,
    /// What one core issues that does nothing but the service's work.
    pub tickets_per_core_s: f64,
    /// To the first row's.
    pub core_ratio: f64,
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
    let first_core_rate = fleets.first().map_or(0.0, Fleet::core_rate);
    fleets
        .into_iter()
        .map(|fleet| fleet.into_row(first_rate, first_core_rate))
        .collect()
}

struct Fleet {
    suite: Suite,
    vehicles: Vec<(Vehicle<'static>, Holder)>,
    endpoint: Endpoint,
    _server: Server,
    elapsed: Duration,
    service_cpu: Duration,
    client_cpu: Duration,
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
        Ok(Self {
            suite,
            vehicles,
            endpoint,
            _server: server,
            elapsed: Duration::ZERO,
            service_cpu: Duration::ZERO,
            client_cpu: Duration::ZERO,
            tickets: Vec::new(),
            failures: Vec::new(),
        })
    }

    /// Every vehicle asks for one ticket after another. Those under way at the end count, and so does their time.
    fn refill(&mut self, duration: Duration, cancel: &AtomicBool) -> Result<(), Error> {
        let start = Instant::now();
        let process_cpu = ProcessTime::now();
        let drive = |(vehicle, credential): &(Vehicle<'_>, Holder)| {
            let cpu = ThreadTime::now();
            let mut client = Client::new(self.endpoint.clone());
            let mut outcomes = Vec::new();
            while stop_if(cancel).is_ok()
                && outcomes
                    .last()
                    .is_none_or(|last: &Result<_, _>| last.is_ok() && start.elapsed() < duration)
            {
                let asked = Instant::now();
                let keys = vehicle.settings().ticket_keys();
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
            drop(client);
            (outcomes, cpu.elapsed())
        };
        let outcomes = thread::scope(|scope| {
            let spawn =
                |vehicle| thread::Builder::new().spawn_scoped(scope, move || drive(vehicle));
            let threads: io::Result<Vec<_>> = self.vehicles.iter().map(spawn).collect();
            let join =
                |thread: ScopedJoinHandle<'_, _>| thread.join().expect("a client does not panic");
            threads.map(|threads| threads.into_iter().map(join).collect::<Vec<_>>())
        });
        self.elapsed += start.elapsed();
        let too_many = |error| Error::Usage(format!("cannot start so many clients: {error}"));
        let (outcomes, times): (Vec<_>, Vec<Duration>) =
            outcomes.map_err(too_many)?.into_iter().unzip();
        let client_cpu = times.into_iter().sum();
        self.client_cpu += client_cpu;
        self.service_cpu += process_cpu.elapsed().saturating_sub(client_cpu);
        for outcome in outcomes.into_iter().flatten() {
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

    fn core_rate(&self) -> f64 {
        self.tickets.len() as f64 / self.service_cpu.as_secs_f64()
    }

    /// Fails if no ticket came at all.
    fn into_row(mut self, first_rate: f64, first_core_rate: f64) -> Result<Row, Error> {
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
            service_cpu_ms: 1e3 / self.core_rate(),
            client_cpu_ms: 1e3 * self.client_cpu.as_secs_f64() / self.tickets.len() as f64,
            tickets_per_core_s: self.core_rate(),
            core_ratio: self.core_rate() / first_core_rate,
            median_ms: percentile_ms(50),
            p99_ms: percentile_ms(99),
            request_bytes,
            response_bytes,
        })
    }
}
