//! A PKI in a temporary folder, served on a free port of loopback.

use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use postroad_pki::Holder;
use postroad_pki::files::{PkiFolder, TicketWriter};
use postroad_pki::settings::Settings;
use postroad_pki_service::operator::{self, Revoked, TicketIssuer};
use postroad_pki_service::{Client, Duties, Endpoint, Error, Server, Service, Vehicle, now};
use postroad_tls::ServerConfig;
use postroad_wire::Time64;

pub struct Site {
    pub server: Server,
    pub pki: PkiFolder,
    folder: tempfile::TempDir,
}

impl Site {
    pub fn new(suite: &str) -> Self {
        let (folder, settings) = (
            tempfile::tempdir().unwrap(),
            Settings::new(suite.parse().unwrap()),
        );
        let (path, cancel) = (folder.path().join("pki"), AtomicBool::new(false));
        let pki = operator::init(&path, &settings, None, None, now(), &cancel).unwrap();
        Self {
            server: serve(&pki, Duties::Both, None),
            pki,
            folder,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn client(&self) -> Client {
        client_of(&self.server)
    }

    pub fn register(&self, id: &str, quota: u32) -> Vehicle<'static> {
        let mut settings = self.pki.settings().clone();
        settings.quota = quota;
        Vehicle::manufacture(&self.pki, settings, id, &self.path(id), false, None).unwrap()
    }

    pub fn enrolled(&self, id: &str, quota: u32) -> Car {
        let vehicle = self.register(id, quota);
        Car {
            credential: vehicle.enrol(&mut self.client(), now()).unwrap().holder,
            vehicle,
        }
    }
}

pub struct Car {
    pub vehicle: Vehicle<'static>,
    pub credential: Holder,
}

impl Car {
    pub fn ticket(&self, client: &mut Client) -> Result<Holder, Error> {
        let (keys, attributes) = (
            self.vehicle.settings().ticket_keys(),
            self.vehicle.usual_attributes(),
        );
        self.vehicle
            .fetch_ticket(client, &self.credential, keys, attributes, now())
            .map(|exchange| exchange.holder)
    }
}

/// Issues tickets into `out` as `pki ticket` does.
pub fn issue(pki: &PkiFolder, out: &Path, count: u32, now: Time64) -> Result<Vec<Holder>, Error> {
    let issuer = TicketIssuer::new(pki, pki.settings(), pki.settings().ticket_keys(), None, now)?;
    let (mut writer, mut tickets) = (TicketWriter::new(out, None)?, Vec::new());
    let keep = |_, ticket: &Holder| tickets.push(ticket.clone());
    issuer.issue(count, &mut writer, &AtomicBool::new(false), keep)?;
    Ok(tickets)
}

pub fn revoke(pki: &PkiFolder, names: &[&str]) -> Result<Vec<Revoked>, Error> {
    let names: Vec<_> = names.iter().map(|&name| name.to_owned()).collect();
    operator::revoke(pki, &names, &[], None, now())
}

pub fn serve(pki: &PkiFolder, duties: Duties, tls: Option<ServerConfig>) -> Server {
    Server::start(
        Service::open(pki.clone(), duties, None).unwrap(),
        (Ipv4Addr::LOCALHOST, 0).into(),
        tls,
    )
    .unwrap()
}

pub fn client_of(server: &Server) -> Client {
    Client::new(Endpoint::new(&server.url(), None).unwrap())
}

/// Asserts that the service answered with the response code of this name.
#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T, impl Into<Error>>, code: &str) {
    let error = result.map_err(Into::into).unwrap_err();
    assert!(
        error.is_refusal() && error.to_string().contains(&format!("refused: {code} (")),
        "{error}"
    );
}
