//! Two replicas on one PostgreSQL, which the test starts on loopback.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Barrier, Mutex};
use std::time::Duration;

use postroad_pki::Holder;
use postroad_pki::enrolment::{Admission, Demand, Records};
use postroad_pki::files::PkiFolder;
use postroad_pki_service::store::{TicketStore, VehicleStore};
use postroad_pki_service::{Client, Endpoint, Vehicle, now};

use super::{eventually, free_port, signal};
use crate::pki::{Serving, last_verdict};
use crate::support::{PKI_SAMPLES, Sandbox};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

pub(super) struct Postgres {
    folder: tempfile::TempDir,
    port: u16,
    server: Option<Child>,
}

impl Postgres {
    pub fn new() -> Self {
        let mut postgres = Self {
            folder: tempfile::tempdir().unwrap(),
            port: free_port(),
            server: None,
        };
        if postgres.folder.path().metadata().unwrap().uid() == 0 {
            chown(postgres.folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let made = postgres
            .program("initdb")
            .args("-D data -U pki -A trust --no-sync --no-locale".split(' '))
            .status();
        assert!(made.unwrap().success());
        postgres.start();
        postgres
    }

    fn program(&self, name: &str) -> Command {
        let programs = std::env::var_os("POSTROAD_POSTGRES")
            .expect("POSTROAD_POSTGRES names the folder with initdb");
        let mut command = Command::new(PathBuf::from(programs).join(name));
        command
            .current_dir(self.folder.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        if self.folder.path().metadata().unwrap().uid() == NOBODY {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn start(&mut self) {
        let address = format!("-h 127.0.0.1 -p {}", self.port);
        eventually("PostgreSQL", || {
            // After a crash it refuses to start until the last of its old processes has noticed.
            if self
                .server
                .as_mut()
                .is_none_or(|it| it.try_wait().unwrap().is_some())
            {
                let mut command = self.program("postgres");
                self.server = Some(
                    command
                        .args(["-D", "data", "-k", ""])
                        .args(address.split(' '))
                        .spawn()
                        .unwrap(),
                );
            }
            let is_ready = self
                .program("pg_isready")
                .args(["-U", "pki"])
                .args(address.split(' '))
                .status()
                .unwrap()
                .success();
            is_ready.then_some(())
        });
    }

    /// SIGQUIT ends all its processes at once and writes nothing, so the next start has to recover from its log.
    fn crash(&mut self) {
        if let Some(mut server) = self.server.take() {
            signal(&server, "QUIT");
            server.wait().unwrap();
        }
    }

    pub fn url(&self) -> String {
        format!("postgresql://pki:secret@127.0.0.1:{}/postgres", self.port)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn replicas_lose_no_certificate_and_exceed_no_quota_whatever_is_killed() {
    const SMALL_QUOTA: usize = 40;
    let mut postgres = Postgres::new();
    let sandbox = Sandbox::new();
    sandbox.run("pki init a --suite partial:ml-dsa-44").exits(0);
    // The busy vehicle keeps the load up to the end, and the others run into their quotas on the way.
    let quotas = [1_000_000, SMALL_QUOTA / 4, SMALL_QUOTA / 2, SMALL_QUOTA];
    for (number, quota) in quotas.iter().enumerate() {
        sandbox
            .run(&format!(
                "pki register a {number} --out car{number} --quota {quota}"
            ))
            .exits(0);
    }
    sandbox.shell("cp -R a b").exits(0);
    let ports = [free_port(), free_port()];
    let database = postgres.url();
    let start = |at: usize| {
        Serving::with(
            &sandbox,
            &format!(
                "{} --listen {} --database {database}",
                ["a", "b"][at],
                ports[at]
            ),
        )
    };
    let mut replicas = [Some(start(0)), Some(start(1))];
    let client = |at: usize| {
        Client::new(Endpoint::new(&format!("http://127.0.0.1:{}", ports[at % 2]), None).unwrap())
    };

    let cars = [0, 1, 2, 3].map(|number| {
        let vehicle = Vehicle::open(&sandbox.path(&format!("car{number}")), None).unwrap();
        let credential = vehicle.enrol(&mut client(number), now()).unwrap().holder;
        (
            vehicle,
            credential,
            Mutex::new(Vec::<Holder>::new()),
            AtomicBool::new(false),
        )
    });
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        // Four threads for each vehicle, two at either replica.
        for thread in 0..16 {
            let (vehicle, credential, tickets, is_spent) = &cars[thread / 4];
            let mut client = client(thread);
            let is_over = &is_over;
            scope.spawn(move || {
                for _ in (0..5000).take_while(|_| !is_over.load(Ordering::Relaxed)) {
                    let keys = vehicle.settings().ticket_keys();
                    match vehicle.fetch_ticket(
                        &mut client,
                        credential,
                        keys,
                        vehicle.usual_attributes(),
                        now(),
                    ) {
                        Ok(exchange) => tickets.lock().unwrap().push(exchange.holder),
                        Err(error) if error.to_string().contains("deniedtoomanycerts") => {
                            return is_spent.store(true, Ordering::Relaxed);
                        }
                        Err(_) => std::thread::sleep(Duration::from_millis(20)),
                    }
                }
            });
        }
        let more_tickets = || {
            let count = || cars[0].2.lock().unwrap().len();
            let before = count();
            eventually("more tickets", || (count() >= before + 6).then_some(()));
        };
        for _ in 0..2 {
            for (at, replica) in replicas.iter_mut().enumerate() {
                more_tickets();
                *replica = None;
                more_tickets();
                *replica = Some(start(at));
            }
            more_tickets();
            postgres.crash();
            assert!(client(0).get("health").is_err() && client(1).get("").is_ok());
            postgres.start();
        }
        more_tickets();
        eventually("spent quotas", || {
            cars[1..]
                .iter()
                .all(|car| car.3.load(Ordering::Relaxed))
                .then_some(())
        });
        is_over.store(true, Ordering::Relaxed);
    });

    let pki = PkiFolder::open(sandbox.path("b")).unwrap();
    let vehicles = VehicleStore::open(&pki).unwrap();
    let stored = TicketStore::open(&pki).unwrap();
    let rows = sandbox.run("pki list a --vehicles --json").exits(0).json();
    for (number, (_, credential, tickets, _)) in cars.iter().enumerate() {
        assert!(vehicles.credential(credential.id()).unwrap().is_some());
        let tickets = tickets.lock().unwrap();
        for ticket in tickets.iter() {
            let found = stored
                .find(ticket.id())
                .unwrap()
                .expect("a ticket was lost");
            assert_eq!(
                (&found.certificate, &found.attestation),
                (&ticket.certificate, &ticket.attestation)
            );
        }
        let counted = rows["vehicles"][number]["tickets_in_7_days"]
            .as_u64()
            .unwrap() as usize;
        assert!(
            tickets.len() <= counted && counted <= quotas[number],
            "{rows}"
        );
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_pki_moves_whole_and_every_command_follows_it() {
    let postgres = Postgres::new();
    let sandbox = Sandbox::with_sample("format-1-classical");
    let run = |command: &str| sandbox.run(command).exits(0);
    let left_running = Serving::with(&sandbox, "pki --listen 0");
    let refill = |service: &Serving| {
        sandbox.run(&format!(
            "pki refill ann --out t --count 2 --url {}",
            service.url
        ))
    };
    refill(&left_running).exits(0);
    let overview = || run("pki list pki --vehicles --tickets --json").json();
    let before = overview();
    run(&format!("pki move pki --database {}", postgres.url()));
    assert_eq!(overview(), before);
    refill(&left_running).fails_with(&["503"]);

    // The replica has a folder of its own, and learns of all that follows through the database.
    sandbox
        .shell("rm pki/state/*.sqlite*; cp -R pki replica")
        .exits(0);
    let replica = Serving::with(&sandbox, "replica --listen 0");
    refill(&replica).exits(0);
    assert!(
        run("pki revoke pki --owner-of t/0.oer")
            .stdout
            .contains("vehicle ann")
    );
    refill(&replica).exits(1);
    assert_eq!(
        last_verdict(&sandbox, "--tickets t --ticket 3", "--trust ann/trust"),
        "revoked"
    );
    run("pki attest pki --suite hybrid:ml-dsa-44");
    run("pki rotate pki authorisation");
    let mut client = Client::new(Endpoint::new(&replica.url, None).unwrap());
    assert!(
        client
            .get("health")
            .unwrap_err()
            .to_string()
            .contains("copy the PKI's folder")
    );
    sandbox
        .shell("cp -R pki/private pki/trust pki/pki.toml replica/")
        .exits(0);
    run(&format!("pki upgrade bob --url {}", replica.url));
    run("pki register pki dan --out new --replace");
    assert_eq!(overview()["fleet"]["post_quantum"], 2);

    run("pki init other --suite classical");
    let refusal = sandbox
        .run(&format!("pki move other --database {}", postgres.url()))
        .fails_with(&["another PKI"]);
    assert!(!refusal.stderr.contains("secret"));
}

/// The dump is of the same PKI as the SQLite files, so both must show the same.
#[test]
#[ignore = "needs PostgreSQL"]
fn the_kept_database_in_postgresql_opens_whole_and_goes_on() {
    let postgres = Postgres::new();
    let restored = postgres
        .program("psql")
        .args(["--set", "ON_ERROR_STOP=1", &postgres.url()])
        .stdin(std::fs::File::open(format!("{PKI_SAMPLES}/format-1-postgresql.sql")).unwrap())
        .status();
    assert!(restored.unwrap().success());
    let sandbox = Sandbox::with_sample("format-1-fleet");
    let run = |command: &str| sandbox.run(command).exits(0);
    let overview = || run("pki list pki --vehicles --tickets --json").json();
    let in_sqlite = overview();
    sandbox.shell("rm pki/state/*").exits(0);
    sandbox.write("pki/state/database.url", postgres.url());
    assert_eq!(overview(), in_sqlite);

    let service = Serving::with(&sandbox, "pki --listen 0");
    run(&format!(
        "pki refill car --out new --count 1 --url {}",
        service.url
    ));
    let found = run("pki revoke pki --owner-of new/0.oer --json").json();
    assert_eq!(found["revoked"][0]["vehicle"], "car");
}

/// Whole requests seldom reach the count at the same moment, so this goes to the store directly.
#[test]
#[ignore = "needs PostgreSQL"]
fn of_simultaneous_requests_for_a_last_ticket_one_gets_it() {
    const THREADS: u8 = 12;
    let postgres = Postgres::new();
    let sandbox = Sandbox::new();
    sandbox
        .run("pki init lab --suite classical --quota 1")
        .exits(0);
    sandbox.run("pki register lab car --out car").exits(0);
    sandbox
        .run(&format!("pki move lab --database {}", postgres.url()))
        .exits(0);
    let pki = PkiFolder::open(sandbox.path("lab")).unwrap();
    let replicas = [(); 2].map(|()| VehicleStore::open(&pki).unwrap());
    let vehicle = replicas[0].vehicle(b"car").unwrap().unwrap();
    let start = Barrier::new(THREADS.into());
    for week in 0..20 {
        let time = now() + Duration::from_secs(8 * 24 * 3600) * week;
        let admit = |thread: u8| {
            start.wait();
            let request = [week as u8 * THREADS + thread; 32];
            replicas[usize::from(thread % 2)]
                .admit(&vehicle, Demand::Ticket, request, time)
                .unwrap()
        };
        let admitted = std::thread::scope(|scope| {
            let threads =
                Vec::from_iter((0..THREADS).map(|thread| scope.spawn(move || admit(thread))));
            threads
                .into_iter()
                .map(|it| it.join().unwrap())
                .filter(|it| *it == Admission::Admitted)
                .count()
        });
        assert_eq!(admitted, 1, "week {week}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn batches_move_with_the_pki_and_two_folders_seal_each_ticket_once() {
    let postgres = Postgres::new();
    let sandbox = Sandbox::new();
    sandbox
        .run("pki init a --suite partial:falcon-512+batch")
        .exits(0);
    sandbox.run("pki register a car --out car").exits(0);
    sandbox.run("pki ticket a --out offline").exits(0);
    sandbox
        .run(&format!("pki move a --database {}", postgres.url()))
        .exits(0);
    sandbox.shell("cp -R a b").exits(0);
    let service = Serving::with(&sandbox, "a --listen 0");
    let vehicle = |command: &str| {
        sandbox
            .run(&format!("pki {command} --url {}", service.url))
            .exits(0)
    };
    vehicle("enrol car");
    vehicle("refill car --out car/tickets --count 6");
    let sealed: u64 = std::thread::scope(|scope| {
        let seal = |folder| {
            sandbox
                .run(&format!("pki seal {folder} --json"))
                .exits(0)
                .json()["tickets"]
                .as_u64()
                .unwrap()
        };
        let sealers = ["a", "b"].map(|folder| scope.spawn(move || seal(folder)));
        sealers.into_iter().map(|it| it.join().unwrap()).sum()
    });
    assert_eq!(sealed, 6);
    assert_eq!(vehicle("update car --json").json()["paths"], 6);
    for tickets in ["offline", "car/tickets"] {
        assert_eq!(
            last_verdict(
                &sandbox,
                &format!("--tickets {tickets}"),
                "--trust car/trust"
            ),
            "pq-certificate"
        );
    }
}
