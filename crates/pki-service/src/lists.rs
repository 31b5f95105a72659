//! Revoking, and issuing the lists that say so.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use postroad_files::{FileError, OutputSet, write_atomic};
use postroad_pki::enrolment::Records;
use postroad_pki::files::{Passphrase, PkiFolder, Role, add_certified, add_keys, read_holder};
use postroad_pki::{Edition, Holder, Keys, Profile, authority_entries};
use postroad_station::signing::hashed_id8;
use postroad_station::{Finding, Material};
use postroad_wire::lists::TrustEntry;
use postroad_wire::{Certificate, HashedId8, Psid, Time64};

use crate::Error;
use crate::store::{RevocationStore, TicketStore, VehicleStore};

/// The lists of a PKI.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ListKind {
    /// ETSI's, by the root: revoked authorities.
    Crl,
    /// IEEE 1609.2's hash-based one, by the authorisation authority: revoked tickets.
    TicketCrl,
    /// The root's trust list: its authorities and their addresses.
    Ctl,
    /// A trust list manager's list of roots.
    Ectl,
}

impl ListKind {
    pub const ALL: [Self; 4] = [Self::Crl, Self::TicketCrl, Self::Ctl, Self::Ectl];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Crl => "crl",
            Self::TicketCrl => "ticket-crl",
            Self::Ctl => "ctl",
            Self::Ectl => "ectl",
        }
    }

    /// Whether a finding is about a list of this kind by `signer`.
    pub(crate) fn is(self, finding: &Finding, signer: HashedId8) -> bool {
        let own = match self {
            Self::Crl => Psid::CRL,
            Self::TicketCrl => Psid::IEEE_CRL,
            Self::Ctl | Self::Ectl => Psid::CTL,
        };
        matches!(finding.material, Material::List { psid, .. } if psid == own)
            && finding.signer == Some(signer)
    }

    /// The manager's files are kept apart, so that `trust/` never makes another PKI's root an anchor.
    pub fn path(self, pki: &PkiFolder) -> PathBuf {
        let folder = if self == Self::Ectl {
            pki.path().join("manager")
        } else {
            pki.trust_path()
        };
        folder.join(self.name()).with_extension("oer")
    }
}

/// What revoking a certificate came to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Revocation {
    /// Receivers learn of it from this list.
    Listed(ListKind),
    /// It was an enrolment credential: this vehicle gets no more tickets.
    Vehicle(Vec<u8>),
}

/// Issues one PKI's lists. Only one exists at a time, so that no list replaces a later one.
#[derive(Debug)]
pub struct Publisher<'a> {
    pki: &'a PkiFolder,
    passphrase: Option<&'a Passphrase>,
    store: RevocationStore,
    _lock: File,
    /// The time until the next list is due, if not the default.
    pub lifetime: Option<Duration>,
}

impl<'a> Publisher<'a> {
    /// Waits for any other.
    pub fn open(pki: &'a PkiFolder, passphrase: Option<&'a Passphrase>) -> Result<Self, Error> {
        let (store, path) = (
            RevocationStore::open(pki)?,
            pki.path().join("state/lists.lock"),
        );
        let lock = File::create(&path).and_then(|file| file.lock().map(|()| file));
        Ok(Self {
            pki,
            passphrase,
            store,
            _lock: lock.map_err(|error| FileError::writing(path, &error))?,
            lifetime: None,
        })
    }

    /// The certificate of this PKI that has `id`.
    pub fn find(&self, id: HashedId8) -> Result<Certificate, Error> {
        for role in Role::ALL {
            let certificate = self.pki.certified(role)?.certificate;
            if hashed_id8(&certificate) == id {
                return Ok(certificate);
            }
        }
        let credential = VehicleStore::open(self.pki)?
            .credential(id)
            .map_err(|error| Error::Usage(error.0))?;
        let found = TicketStore::open(self.pki)?
            .find(id)?
            .or(credential.map(|credential| credential.certified));
        found
            .map(|found| found.certificate)
            .ok_or_else(|| Error::Usage(format!("this PKI has issued no certificate {id}")))
    }

    /// Revokes a certificate for good, and issues the lists that change. Doing it again does no harm.
    pub fn revoke(&self, certificate: &Certificate, now: Time64) -> Result<Revocation, Error> {
        let id = hashed_id8(certificate);
        let Some(issuer) = certificate.issuer().digest() else {
            return Err(Error::Usage(
                "no list can revoke a root: take it out of each receiver's trust".into(),
            ));
        };
        let (role, lists) = if issuer == self.id(Role::Root)? {
            (Role::Root, &[ListKind::Crl, ListKind::Ctl][..])
        } else if issuer == self.id(Role::Authorisation)? {
            (Role::Authorisation, &[ListKind::TicketCrl][..])
        } else {
            let vehicles = VehicleStore::open(self.pki)?;
            let credential = vehicles
                .credential(id)
                .map_err(|error| Error::Usage(error.0))?;
            let foreign = || {
                Error::Usage(format!(
                    "certificate {id} was issued by {issuer}, and is not one of this PKI's"
                ))
            };
            let vehicle = credential.ok_or_else(foreign)?.vehicle.id;
            vehicles.revoke(&vehicle)?;
            return Ok(Revocation::Vehicle(vehicle));
        };
        // The key first: a wrong passphrase must not leave a revocation that no list tells of.
        let signer = self.pki.authority(role, self.passphrase)?;
        self.store.add(certificate)?;
        lists
            .iter()
            .try_for_each(|&kind| self.publish(kind, &signer, &[], now).map(drop))?;
        Ok(Revocation::Listed(lists[0]))
    }

    /// Issues a list anew. `other_roots` join this PKI's own in an ECTL.
    pub fn issue(
        &self,
        kind: ListKind,
        other_roots: &[Certificate],
        now: Time64,
    ) -> Result<Edition, Error> {
        let signer = match kind {
            ListKind::Crl | ListKind::Ctl => self.pki.authority(Role::Root, self.passphrase)?,
            ListKind::TicketCrl => self.pki.authority(Role::Authorisation, self.passphrase)?,
            ListKind::Ectl => self.manager(now)?,
        };
        self.publish(kind, &signer, other_roots, now)
    }

    fn publish(
        &self,
        kind: ListKind,
        signer: &Holder,
        other_roots: &[Certificate],
        now: Time64,
    ) -> Result<Edition, Error> {
        // A list counts only if it is dated within its signer's validity.
        let validity = signer.certificate.tbs().validity;
        let date = now
            .min(validity.end() - Duration::from_secs(1))
            .max(validity.start.into());
        let mut edition = self.store.next_edition(kind.name(), date)?;
        edition.lifetime = self.lifetime.unwrap_or(edition.lifetime);

        let mut revoked = self.store.all()?;
        revoked.retain(|certificate| certificate.issuer().digest() == Some(signer.id()));
        let certificate = |role| {
            self.pki
                .certified(role)
                .map(|certified| certified.certificate)
        };
        let list = match kind {
            ListKind::Crl => signer.etsi_crl(&revoked, edition)?,
            ListKind::TicketCrl => signer.hash_crl(&revoked, edition)?,
            ListKind::Ctl => {
                let standing =
                    |role| certificate(role).map(|it| Some(it).filter(|it| !revoked.contains(it)));
                let (enrolment, authorisation) =
                    (standing(Role::Enrolment)?, standing(Role::Authorisation)?);
                let url = &self.pki.settings().url;
                signer.trust_list(
                    authority_entries(&signer.certificate, enrolment, authorisation, url),
                    edition,
                )?
            }
            ListKind::Ectl => {
                let own = certificate(Role::Root)?;
                let roots = [&own]
                    .into_iter()
                    .chain(other_roots.iter().filter(|root| **root != own));
                let entries = roots.map(|root| TrustEntry::Root {
                    certificate: root.clone(),
                    successor_to: None,
                });
                signer.trust_list(entries.collect(), edition)?
            }
        };
        write_atomic(kind.path(self.pki), list)?;
        Ok(edition)
    }

    /// The trust list manager, which is made when it is first needed, with the root's algorithms.
    fn manager(&self, now: Time64) -> Result<Holder, Error> {
        let (folder, settings) = (self.pki.path(), self.pki.settings());
        let certificate = folder.join("manager/manager.oer");
        if certificate.exists() {
            return Ok(read_holder(
                &certificate,
                &folder.join("private/manager.key"),
                self.passphrase,
            )?);
        }
        let keys = Keys::generate(settings.signing_keys(&settings.root))?;
        let profile = Profile::trust_list_manager("Postroad trust list manager", now);
        let manager = Holder::self_signed(settings.suite().mode(), &profile, keys)?;
        let mut files = OutputSet::creating(folder)?;
        add_keys(
            &mut files,
            "private/manager",
            Some(&manager.certificate),
            &manager.keys,
            self.passphrase,
        )?;
        add_certified(&mut files, "manager/manager", &manager.certified())?;
        files.commit()?;
        Ok(manager)
    }

    fn id(&self, role: Role) -> Result<HashedId8, Error> {
        Ok(hashed_id8(&self.pki.certified(role)?.certificate))
    }
}
