//! Revoking authorities, tickets and vehicles by the names that people give them.

use std::path::{Path, PathBuf};

use postroad_pki::content_id;
use postroad_pki::enrolment::Records;
use postroad_pki::files::{Passphrase, PkiFolder, Role, read_certified};
use postroad_station::signing::hashed_id8;
use postroad_wire::{Certificate, HashedId8, Time64};

use crate::Error;
use crate::lists::{ListId, Publisher, authority_ids};
use crate::store::{TicketStore, VehicleStore};
use crate::us::{self, Roles};
use crate::vehicle::{vehicle_id, vehicle_name};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Revoked {
    /// Receivers learn of it from `list`.
    Certificate { id: HashedId8, list: PathBuf },
    /// It gets no more credentials or tickets. Under the US profile, those that it has are revoked too.
    Vehicle(String),
}

/// Revokes for good, and issues the lists that change. Doing it again does no harm.
///
/// A certificate is named by its authority's role, its HashedId8 or its file. An enrolment credential stands for its
/// vehicle. Revoking cannot be undone, so a slip in any name stops all of them.
pub fn revoke(
    pki: &PkiFolder,
    certificates: &[String],
    vehicles: &[String],
    passphrase: Option<&Passphrase>,
    now: Time64,
) -> Result<Vec<Revoked>, Error> {
    Ok(revoke_with_warnings(pki, certificates, vehicles, passphrase, now)?.0)
}

/// As [`revoke`], with what the operator should know about the new lists.
pub fn revoke_with_warnings(
    pki: &PkiFolder,
    certificates: &[String],
    vehicles: &[String],
    passphrase: Option<&Passphrase>,
    now: Time64,
) -> Result<(Vec<Revoked>, Vec<String>), Error> {
    let register = Register::open(pki)?;
    let authorities = authority_ids(pki)?;
    let mut revoked = Vec::new();
    let mut listed = Vec::new();
    let mut barred = Vec::new();
    for name in certificates {
        let certificate = register.certificate(name)?;
        match ListId::revoking(&certificate, &authorities) {
            Some(list) => {
                let id = hashed_id8(&certificate);
                let list = list.path(pki);
                revoked.push(Revoked::Certificate { id, list });
                listed.extend(register.original_of(&certificate)?);
                listed.push(certificate);
            }
            None => barred.push(register.vehicle_of(&certificate)?),
        }
    }
    for name in vehicles {
        barred.push(register.vehicle(name)?);
    }

    let roles = if barred.is_empty() {
        None
    } else {
        register.us.as_ref()
    };
    if roles.is_some() {
        us::revocation::check_passphrase(pki, passphrase)?;
    }
    let publisher = Publisher::open(pki, passphrase)?;
    publisher.revoke(&listed, now)?;
    register.vehicles.revoke(&barred)?;
    if let Some(roles) = roles {
        roles.revoke(pki, &barred, &publisher, now)?;
    }
    revoked.extend(barred.iter().map(|id| Revoked::Vehicle(vehicle_name(id))));
    Ok((revoked, publisher.take_warnings()))
}

/// All that a PKI has issued and registered.
pub(super) struct Register<'a> {
    pki: &'a PkiFolder,
    pub tickets: TicketStore,
    pub vehicles: VehicleStore,
    pub us: Option<Roles>,
}

impl<'a> Register<'a> {
    pub fn open(pki: &'a PkiFolder) -> Result<Self, Error> {
        Ok(Self {
            pki,
            tickets: TicketStore::open(pki)?,
            vehicles: VehicleStore::open(pki)?,
            us: Roles::open(pki)?,
        })
    }

    pub fn certificate(&self, name: &str) -> Result<Certificate, Error> {
        let role = match name.to_ascii_lowercase().as_str() {
            "root" => Some(Role::Root),
            "enrolment" | "enrollment" => Some(Role::Enrolment),
            "authorisation" | "authorization" => Some(Role::Authorisation),
            _ => None,
        };
        let id = hex::decode(name).ok().and_then(|id| id.try_into().ok());
        match (role, id) {
            (Some(role), _) => Ok(self.pki.certified(role)?.certificate),
            (_, Some(id)) => self.with_id(HashedId8(id)),
            _ if Path::new(name).exists() => Ok(read_certified(Path::new(name))?.certificate),
            _ => Err(Error::Usage(format!(
                "{name:?} is no file, HashedId8 or authority (enrolment, authorisation); for a vehicle use --vehicle"
            ))),
        }
    }

    /// The PKI's own authority of which `certificate` is another signing. Revoking the copy must stop that one too.
    fn original_of(&self, certificate: &Certificate) -> Result<Option<Certificate>, Error> {
        let mut own = self
            .pki
            .all_certified()?
            .into_iter()
            .map(|(_, it)| it.certificate);
        Ok(own.find(|own| content_id(own) == content_id(certificate)))
    }

    fn with_id(&self, id: HashedId8) -> Result<Certificate, Error> {
        if let Some(ticket) = self.tickets.find(id)? {
            return Ok(ticket.certificate);
        } else if let Some(credential) = self.vehicles.credential(id)? {
            return Ok(credential.certified.certificate);
        }
        if let Some((_, authority)) = self.pki.find(id)? {
            return Ok(authority.certificate);
        }
        Err(Error::Usage(format!(
            "this PKI has issued no certificate {id}"
        )))
    }

    fn vehicle_of(&self, credential: &Certificate) -> Result<Vec<u8>, Error> {
        let id = hashed_id8(credential);
        let problem = match (self.vehicles.credential(id)?, credential.issuer().digest()) {
            (Some(found), _) => return Ok(found.vehicle.id),
            (None, None) => {
                "no list can revoke a root: take it out of each receiver's trust".into()
            }
            (None, Some(issuer)) => {
                format!("certificate {id} was issued by {issuer}, and is not one of this PKI's")
            }
        };
        Err(Error::Usage(problem))
    }

    fn vehicle(&self, name: &str) -> Result<Vec<u8>, Error> {
        let unknown = || {
            Error::Usage(format!(
                "no vehicle {name:?} is registered; see `postroad pki list --vehicles`"
            ))
        };
        let found = self.vehicles.vehicle(&vehicle_id(name)?)?;
        Ok(found.ok_or_else(unknown)?.id)
    }
}
