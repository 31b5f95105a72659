//! A PKI in a temporary folder, served on a free port of loopback.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use postroad_pki::Holder;
use postroad_pki::files::{PkiFolder, Role, TicketWriter};
use postroad_pki::settings::Settings;
use postroad_pki_service::operator::{self, Revoked, Rotated, TicketIssuer};
use postroad_pki_service::{
    Client, Duties, Endpoint, Error, Server, Service, Update, Vehicle, now,
};
use postroad_station::{Protection, Reason};
use postroad_tls::ServerConfig;
use postroad_wire::Time64;

pub struct Site {
    pub server: Server,
    pub pki: PkiFolder,
    folder: tempfile::TempDir,
}

impl Site {
    pub fn new(suite: &str) -> Self {
        Self::with(suite, |_| ())
    }

    pub fn with(suite: &str, change: impl FnOnce(&mut Settings)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut settings = Settings::new(suite.parse().unwrap());
        change(&mut settings);
        let path = folder.path().join("pki");
        let cancel = AtomicBool::new(false);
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

    /// As `pki attest` does, with these changes to the settings.
    pub fn attest(&mut self, change: impl FnOnce(&mut Settings)) -> Result<(), Error> {
        let mut settings = self.pki.settings().clone();
        change(&mut settings);
        operator::migrate_authorities(self.pki.path(), &settings, Vec::new(), None, now())?;
        self.pki = PkiFolder::open(self.pki.path())?;
        Ok(())
    }

    pub fn rotate(&mut self, role: Role, suite: Option<&str>) -> Result<Rotated, Error> {
        let rotated = operator::rotate(
            &self.pki,
            role,
            suite.map(|it| it.parse().unwrap()),
            None,
            now(),
        )?;
        self.pki = PkiFolder::open(self.pki.path())?;
        Ok(rotated)
    }

    /// The verdict on a ticket of a receiver that trusts this folder.
    pub fn verdict(&self, trust: &str, ticket: &Holder) -> Result<Protection, Reason> {
        let trust = postroad_pki::files::load_trust([self.path(trust)])
            .unwrap()
            .store;
        let chain = trust.validate(&ticket.certificate, ticket.attestation.as_ref(), now());
        chain.map(|it| it.protection()).map_err(|it| it.reason())
    }

    /// The service, as a client sees it through something that changes the answers to some GETs.
    pub fn tampered(
        &self,
        change: impl Fn(&str, Vec<u8>) -> Option<Vec<u8>> + Send + 'static,
    ) -> Mock {
        let service = self.client();
        Mock::start(move |path, request| {
            let path = path.trim_start_matches('/');
            let answer = match request {
                [] => service
                    .clone()
                    .get(path)
                    .unwrap()
                    .and_then(|it| change(path, it)),
                _ => Some(service.clone().post(path, request).unwrap()),
            };
            answer.map_or(reply("404 Not Found", b""), |body| reply("200 OK", &body))
        })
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
    /// As `pki update` does, when nothing is refused.
    #[track_caller]
    pub fn update(&mut self, client: &mut Client) -> Update {
        let update = self.vehicle.update(client, &[], now()).unwrap();
        assert!(update.faults.is_empty(), "{:?}", update.faults);
        update
    }

    pub fn upgrade(&mut self, client: &mut Client) -> Result<(), Error> {
        let update = self.vehicle.update(client, &[], now())?;
        self.credential = self.vehicle.upgrade(client, &update, now())?.holder;
        Ok(())
    }

    pub fn ticket(&self, client: &mut Client) -> Result<Holder, Error> {
        let keys = self.vehicle.settings().ticket_keys();
        let attributes = self.vehicle.usual_attributes();
        self.vehicle
            .fetch_ticket(client, &self.credential, keys, attributes, now())
            .map(|exchange| exchange.holder)
    }
}

/// Issues tickets into `out` as `pki ticket` does.
pub fn issue(pki: &PkiFolder, out: &Path, count: u32, now: Time64) -> Result<Vec<Holder>, Error> {
    let issuer = TicketIssuer::new(pki, pki.settings(), pki.settings().ticket_keys(), None, now)?;
    let mut writer = TicketWriter::new(out, None)?;
    let mut tickets = Vec::new();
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

/// A server on loopback that answers each request, given by its path and body, with the bytes of a function.
pub struct Mock {
    pub url: String,
}

impl Mock {
    pub fn start(answer: impl Fn(&str, &[u8]) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut socket in listener.incoming().map(|it| BufReader::new(it.unwrap())) {
                let lines = socket.by_ref().lines().map(|line| line.unwrap());
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let len = head
                    .iter()
                    .find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
                let mut body = vec![0; len.unwrap_or(0)];
                socket.read_exact(&mut body).unwrap();
                let _ = socket
                    .get_mut()
                    .write_all(&answer(head[0].split(' ').nth(1).unwrap(), &body));
            }
        });
        Self { url }
    }

    pub fn client(&self) -> Client {
        Client::new(Endpoint::new(&self.url, None).unwrap())
    }
}

/// A response with a chunked body. `status` may go on with further headers.
pub fn reply(status: &str, body: &[u8]) -> Vec<u8> {
    let mut bytes =
        format!("HTTP/1.1 {status}\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n")
            .into_bytes();
    for chunk in body.chunks(4000).chain([&[][..]]) {
        bytes.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
    }
    bytes
}

#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, phrase: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(phrase), "{error}");
}

/// A copy, since even reading a database writes beside it.
pub fn kept_sample(name: &str) -> (tempfile::TempDir, PkiFolder) {
    fn copy(from: &Path, to: &Path) {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let (from, to) = (entry.path(), to.join(entry.file_name()));
            match from.is_dir() {
                true => copy(&from, &to),
                false => fs::write(to, fs::read(from).unwrap()).unwrap(),
            }
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let samples = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/samples")
        .join(name);
    copy(&samples, folder.path());
    let pki = PkiFolder::open(folder.path().join("pki")).unwrap();
    (folder, pki)
}
