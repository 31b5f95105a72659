//! A vehicle's folder, and its dealings with the service.
//!
//! The folder holds `vehicle.toml`, `canonical.key`, the PKI's `trust/`, and enrolment credentials in `credentials/`.

mod identifier;
mod registration;

pub(crate) use identifier::{vehicle_id, vehicle_name};

use std::fs;
use std::path::{Path, PathBuf};

use postroad_capture::load_trust;
use postroad_files::{FileError, parse_versioned_toml, read_document, write_atomic};
use postroad_pki::enrolment::{Applicant, Peer, Pending, request_credential, request_ticket};
use postroad_pki::files::{KeyFile, Passphrase, Role, TicketFolder, TicketWriter, read_certified};
use postroad_pki::settings::Settings;
use postroad_pki::{Holder, KeySpec, Keys};
use postroad_station::signing::hashed_id8;
use postroad_station::{Certified, Protection, Rejection, TrustStore};
use postroad_wire::Time64;
use postroad_wire::enrolment::SubjectAttributes;
use serde::{Deserialize, Serialize};

use crate::lists::ListKind;
use crate::{Client, Error};

const FORMAT: u32 = 1;
const DESCRIPTION: &str = "vehicle.toml";

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    format: u32,
    id: String,
    /// What to ask for. The service has the last word.
    pki: Settings,
}

#[derive(Debug)]
pub struct Vehicle<'a> {
    path: PathBuf,
    description: Description,
    passphrase: Option<&'a Passphrase>,
    trust: TrustStore,
    root: Certified,
    enrolment: Certified,
    authorisation: Certified,
}

/// A new certificate with its keys, and the bytes that it took.
#[derive(Debug)]
#[non_exhaustive]
pub struct Exchange {
    pub holder: Holder,
    pub request_bytes: usize,
    pub response_bytes: usize,
}

impl<'a> Vehicle<'a> {
    pub fn open(path: &Path, passphrase: Option<&'a Passphrase>) -> Result<Self, Error> {
        if !path.join(DESCRIPTION).exists() {
            let message =
                "not a vehicle: it has no vehicle.toml. Make one with `postroad pki register`";
            return Err(FileError::new(path, message).into());
        }
        let certified = |role: Role| {
            read_certified(&path.join("trust").join(role.name()).with_extension("oer"))
        };
        let file = path.join(DESCRIPTION);
        let text = read_document(&file)?;
        Ok(Self {
            path: path.to_owned(),
            description: parse_versioned_toml(&file, &text, FORMAT)?,
            passphrase,
            trust: load_trust([path.join("trust")])?.store,
            root: certified(Role::Root)?,
            enrolment: certified(Role::Enrolment)?,
            authorisation: certified(Role::Authorisation)?,
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.description.pki
    }

    /// Fetches the lists, and keeps those that verify and are no older than its own. Returns the others' faults.
    pub fn update_lists(&mut self, client: &mut Client) -> Result<Vec<Error>, Error> {
        let [root, authorisation] =
            [&self.root, &self.authorisation].map(|it| hashed_id8(&it.certificate));
        let sources = [
            (ListKind::TicketCrl, "getcrl", authorisation),
            (ListKind::Crl, "getcrl", root),
            (ListKind::Ctl, "getctl", root),
        ];
        let mut faults = Vec::new();
        for (kind, name, signer) in sources {
            let path = self
                .path
                .join("trust")
                .join(kind.name())
                .with_extension("oer");
            let list = client.get(&format!(
                "{name}/{}",
                signer.to_string().to_ascii_uppercase()
            ))?;
            let Some(list) = list.filter(|list| fs::read(&path).ok().as_ref() != Some(list)) else {
                continue;
            };
            // Checked apart first: a self-signed certificate in a list's place would become an anchor.
            let finding = self.trust.check(&list, None);
            match finding.result {
                Ok(_) if kind.is(&finding, signer) => {
                    self.trust.add_all([&list[..]]);
                    write_atomic(path, list)?;
                }
                Ok(_) => faults.push(Error::network(
                    kind.name(),
                    "the service sent something else in its place",
                )),
                Err(rejection) => {
                    faults.push(Error::untrusted("a list from the service")(rejection))
                }
            }
        }
        Ok(faults)
    }

    /// The newest enrolment credential that is valid, if there is one.
    pub fn credential(&self, now: Time64) -> Result<Option<Holder>, Error> {
        let path = self.path.join("credentials");
        let Ok(folder) = TicketFolder::open(&path) else {
            return Ok(None);
        };
        for &number in folder.numbers().iter().rev() {
            if read_certified(&folder.certificate_path(number))?
                .certificate
                .tbs()
                .validity
                .contains(now)
            {
                return Ok(Some(folder.holder(number, self.passphrase)?));
            }
        }
        Ok(None)
    }

    /// Gets and stores a credential: under the one before if that is still valid, else under the canonical key.
    pub fn enrol(&self, client: &mut Client, now: Time64) -> Result<Exchange, Error> {
        let authority = self.peer(Role::Enrolment, now)?;
        let mut writer = TicketWriter::new(self.path.join("credentials"), self.passphrase)?;
        let (id, path) = (
            vehicle_id(&self.description.id)?,
            self.path.join("canonical.key"),
        );
        let (current, canonical) = (
            self.credential(now)?,
            KeyFile::read(&path, self.passphrase)?.into_keys(&path)?,
        );
        let applicant = current.as_ref().map_or(
            Applicant::Registered {
                id: &id,
                keys: &canonical,
            },
            Applicant::Enrolled,
        );
        let keys = Keys::generate(self.settings().signing_keys(&self.settings().credentials))?;
        let pending = request_credential(applicant, keys, &authority, now)?;
        let exchange = self.complete(client, Role::Enrolment, &pending)?;
        writer.add(&exchange.holder)?;
        Ok(exchange)
    }

    /// Gets a ticket with fresh keys. The caller stores it.
    pub fn fetch_ticket(
        &self,
        client: &mut Client,
        credential: &Holder,
        keys: KeySpec,
        attributes: SubjectAttributes,
        now: Time64,
    ) -> Result<Exchange, Error> {
        let (enrolment, authorisation) = (
            self.peer(Role::Enrolment, now)?,
            self.peer(Role::Authorisation, now)?,
        );
        let pending = request_ticket(
            credential,
            Keys::generate(keys)?,
            attributes,
            &enrolment,
            &authorisation,
            now,
        )?;
        self.complete(client, Role::Authorisation, &pending)
    }

    /// What to ask for under `settings`, which are the vehicle's with any changes. The service picks the dates unless
    /// `with_dates` is set.
    pub fn attributes(
        &self,
        settings: &Settings,
        with_dates: bool,
        now: Time64,
    ) -> Result<SubjectAttributes, Error> {
        settings.check_values()?;
        let profile = settings.ticket_profile(&self.authorisation.certificate, now)?;
        Ok(SubjectAttributes {
            validity: with_dates.then_some(profile.validity),
            region: profile.region,
            app_permissions: profile.app_permissions,
            ..SubjectAttributes::default()
        })
    }

    /// What a ticket request asks for unless told otherwise.
    pub fn usual_attributes(&self) -> SubjectAttributes {
        SubjectAttributes {
            app_permissions: self.settings().ticket_permissions(),
            ..SubjectAttributes::default()
        }
    }

    /// An authority to send requests to, if it is valid and not revoked.
    pub fn peer(&self, role: Role, now: Time64) -> Result<Peer, Error> {
        let what = if role == Role::Enrolment {
            "the enrolment authority"
        } else {
            "the authorisation authority"
        };
        let chain = self
            .trust
            .validate(&self.authority(role).certificate, None, now);
        Ok(Peer::new(&*chain.map_err(Error::untrusted(what))?))
    }

    fn authority(&self, role: Role) -> &Certified {
        if role == Role::Enrolment {
            &self.enrolment
        } else {
            &self.authorisation
        }
    }

    fn complete(
        &self,
        client: &mut Client,
        role: Role,
        pending: &Pending<'_>,
    ) -> Result<Exchange, Error> {
        let response = client.post(role.name(), pending.request())?;
        let mut holder = pending.finish(&response)?;
        self.check_new(&holder)
            .map_err(Error::untrusted("the new certificate"))?;
        holder.chain = vec![self.authority(role).clone(), self.root.clone()];
        Ok(Exchange {
            holder,
            request_bytes: pending.request().len(),
            response_bytes: response.len(),
        })
    }

    fn check_new(&self, holder: &Holder) -> Result<(), Rejection> {
        let start = holder.certificate.tbs().validity.start.into();
        let chain = self
            .trust
            .validate(&holder.certificate, holder.attestation.as_ref(), start)?;
        let required = self
            .settings()
            .suite()
            .protection()
            .min(Protection::PqCertificate);
        match chain.gap() {
            Some(gap) if chain.protection() < required => {
                Err(Rejection::Unprotected { required, gap })
            }
            _ => Ok(()),
        }
    }
}
