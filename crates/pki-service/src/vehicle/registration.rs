//! Making a vehicle known to the enrolment authority.

use std::fs;
use std::path::Path;

use postroad_crypto::PublicKey;
use postroad_files::{FileError, OutputSet, read_bytes};
use postroad_pki::Keys;
use postroad_pki::enrolment::{Records, Registration};
use postroad_pki::files::load_trust;
use postroad_pki::files::{Passphrase, PkiFolder, Role, add_keys};
use postroad_pki::settings::Settings;
use postroad_station::Mode;
use postroad_station::key::catalogue_entry;
use postroad_station::signing::hashed_id8;
use postroad_wire::{CertificateId, KeyIndicator, PsidSsp, ToBeSignedCertificate, VerificationKey};

use super::{DESCRIPTION, Description, FORMAT, Vehicle, vehicle_id};
use crate::Error;
use crate::lists::MAX_LIST_LEN;
use crate::store::VehicleStore;

impl<'a> Vehicle<'a> {
    /// What a factory does: makes canonical keys, puts them in a new folder with the PKI's trust, and registers
    /// their public parts. `settings` are the PKI's, with any changes for this vehicle.
    pub fn manufacture(
        pki: &PkiFolder,
        mut settings: Settings,
        id: &str,
        path: &Path,
        replace: bool,
        passphrase: Option<&'a Passphrase>,
    ) -> Result<Self, Error> {
        let keys = Keys::generate(settings.signing_keys(&settings.credentials))?;
        let public = keys.public()?;
        let second_key = public.post_quantum.verification;
        let registration = registration(&settings, id, public.verification, second_key)?;
        let mut files = OutputSet::creating(path)?;
        add_keys(&mut files, "canonical", None, &keys, passphrase)?;
        let unreadable = |error| FileError::reading(pki.trust_path(), &error);
        for entry in fs::read_dir(pki.trust_path()).map_err(unreadable)? {
            let file = entry.map_err(unreadable)?.path();
            if let (Some(name), Some("oer" | "att")) = (
                file.file_name(),
                file.extension().and_then(|it| it.to_str()),
            ) {
                files.add(
                    Path::new("trust").join(name),
                    read_bytes(&file, MAX_LIST_LEN as u64)?,
                )?;
            }
        }
        if !settings.names_ticket_permissions() {
            // Written down, so that the vehicle keeps asking for what it is registered with when the default changes.
            let spelt = |it: &PsidSsp| {
                it.psid
                    .0
                    .to_string()
                    .parse()
                    .expect("a number is a permission")
            };
            settings.tickets.permissions =
                Some(registration.permissions.iter().map(spelt).collect());
        }
        for role in Role::ALL {
            // Where the authorities keep their keys is not the vehicle's business.
            settings.level_mut(role).pkcs11 = None;
        }
        let description = Description {
            format: FORMAT,
            id: id.into(),
            pki: settings,
        };
        files.add(DESCRIPTION, description.to_toml())?;
        Self::register(pki, &registration, replace)?;
        files.commit()?;
        Self::open(path, passphrase)
    }

    /// Registers a classical vehicle whose canonical key was made elsewhere. `key` is a SEC 1 point on the curve of
    /// `settings`' credentials.
    pub fn register_key(
        pki: &PkiFolder,
        settings: &Settings,
        id: &str,
        key: &[u8],
        replace: bool,
    ) -> Result<(), Error> {
        let curve = settings.signing_keys(&settings.credentials).signing;
        let is_on_curve = |key: &VerificationKey| {
            PublicKey::new(catalogue_entry(curve), key.as_bytes())
                .is_ok_and(|key| key.parse().is_ok())
        };
        let wrong = || {
            Error::Usage(format!(
                "--key is not a point of {curve}. If the key is on another curve, name that with --curve (p256, p384, \
                 brainpool-p256 or brainpool-p384); give the key in hex, starting with 02, 03 or 04"
            ))
        };
        let key = VerificationKey::new(curve, key).filter(is_on_curve);
        let registration = registration(settings, id, key.ok_or_else(wrong)?, None)?;
        Self::register(pki, &registration, replace)
    }

    fn register(pki: &PkiFolder, registration: &Registration, replace: bool) -> Result<(), Error> {
        let is_pure = pki.settings().suite().mode() == Mode::Pure;
        if is_pure && !registration.is_post_quantum() {
            return Err(Error::Usage(
                "a pure PKI takes no classical vehicles: all its signatures are post-quantum"
                    .into(),
            ));
        }
        let settings = pki.settings();
        let allowed = settings.allowed_keys(settings.signing_keys(&settings.credentials));
        if !allowed.allows(registration.key.algorithm()) {
            return Err(Error::Usage(format!(
                "{} is not among the PKI's allowed_algorithms; choose another with --curve",
                registration.key.algorithm()
            )));
        }
        check_permissions(pki, registration)?;
        let store = VehicleStore::open(pki)?;
        if store.register(registration, replace)? {
            return Ok(());
        }
        let revoked = store
            .vehicle(&registration.id)
            .is_ok_and(|found| found.is_some_and(|vehicle| vehicle.revoked));
        let state = if revoked {
            "registered, and revoked"
        } else {
            "registered already"
        };
        Err(Error::Usage(format!(
            "this vehicle is {state}; --replace registers it anew and ends its credentials"
        )))
    }
}

fn registration(
    settings: &Settings,
    id: &str,
    key: VerificationKey,
    post_quantum_key: Option<VerificationKey>,
) -> Result<Registration, Error> {
    Ok(Registration {
        id: vehicle_id(id)?,
        key,
        post_quantum_key,
        permissions: settings.ticket_permissions(),
        quota: settings.quota,
        revoked: false,
    })
}

/// Permissions that no ticket can have should be refused now, and not at each refill.
fn check_permissions(pki: &PkiFolder, vehicle: &Registration) -> Result<(), Error> {
    let authority = pki.certified(Role::Authorisation)?.certificate;
    let chain = load_trust([pki.trust_path()])?
        .store
        .chain(hashed_id8(&authority));
    let key = KeyIndicator::Key(vehicle.key.clone());
    let ticket = ToBeSignedCertificate {
        app_permissions: vehicle.permissions.clone(),
        ..ToBeSignedCertificate::new(CertificateId::None, authority.tbs().validity, key)
    };
    let allowed = chain
        .map_err(Error::untrusted("the authorisation authority"))?
        .may_issue(&ticket);
    allowed.map_err(|excess| {
        Error::Usage(format!(
            "the authorisation authority cannot issue such a ticket: {excess}"
        ))
    })
}
