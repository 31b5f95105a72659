//! Moving a classical PKI's authorities to `partial`, `hybrid` or `tesla`, and setting the date of its cut-over.

use std::path::Path;

use postroad_files::{FileError, write_atomic};
use postroad_pki::files::load_trust;
use postroad_pki::files::{Migration, Passphrase, PkiFolder, Role, oer_files, read_certified};
use postroad_pki::settings::Settings;
use postroad_station::{Certified, Mode, Suite, TrustStore};
use postroad_wire::attestation::Claims;
use postroad_wire::{Algorithm, Certificate, Time64};

use super::rotation::renew_links;
use crate::Error;
use crate::lists::{ListKind, Publisher};

#[derive(Debug)]
#[non_exhaustive]
pub struct Migrated<'a> {
    /// It attests tickets.
    pub migration: Migration<'a>,
    /// The names of the authorities that were not attested before.
    pub attested: Vec<String>,
    /// Whether a root has signed another cut-over than it had.
    pub has_new_cut_over: bool,
    pub warnings: Vec<String>,
}

/// Attests the authorities in `path` and those `adopted` from another PKI. If `path` is a PKI, its cut-over, lists and
/// settings follow.
///
/// After an error, the same call finishes the work.
pub fn migrate_authorities<'a>(
    path: &'a Path,
    settings: &'a Settings,
    adopted: Vec<Certificate>,
    passphrase: Option<&'a Passphrase>,
    now: Time64,
) -> Result<Migrated<'a>, Error> {
    let pki = PkiFolder::is_at(path)
        .then(|| PkiFolder::open(path))
        .transpose()?;
    let before = (pki.as_ref()).map_or(Suite::CLASSICAL, |pki| pki.settings().suite());
    check_suite(before, settings)?;
    match &pki {
        Some(pki) => check_algorithms(pki, settings)?,
        None => check_overlay(path, settings)?,
    }
    // A wrong passphrase would otherwise lock the new keys differently from the old.
    if before == Suite::CLASSICAL
        && let Some(pki) = &pki
    {
        let end = pki
            .authority(Role::Root, passphrase)?
            .certificate
            .tbs()
            .validity
            .end();
        if now >= end {
            return Err(Error::Usage(format!(
                "the root expired at {end}, and this machine's clock says {now}"
            )));
        }
    }

    let trust = match path.join("trust") {
        folder if folder.exists() => load_trust([folder])?.store,
        _ => TrustStore::new(),
    };
    let mut migration = Migration::open(path, settings, trust, passphrase)?;
    for certificate in adopted {
        migration.adopt(certificate);
    }
    let mut migrated = Migrated {
        attested: migration.attest_authorities()?,
        migration,
        has_new_cut_over: false,
        warnings: Vec::new(),
    };
    let Some(mut pki) = pki else {
        return Ok(migrated);
    };
    let publisher_pki = pki.clone();
    let publisher = Publisher::open(&publisher_pki, passphrase)?;
    let saved = pki.settings();
    if before == Suite::CLASSICAL {
        // Receivers refuse an ECDSA-only list or link from an authority that has a post-quantum key.
        sign_cut_over(&pki, settings, passphrase, now)?;
        let kinds = [
            ListKind::Crl,
            ListKind::Ctl,
            ListKind::TicketCrl,
            ListKind::LinkageCrl,
        ];
        publisher.renew(&kinds, now)?;
        renew_links(&pki, passphrase, now)?;
    } else if sign_cut_over(&pki, settings, passphrase, now)?
        || saved.required_from(&saved.root) != settings.required_from(&settings.root)
    {
        publisher.renew(&[ListKind::Ctl], now)?;
        migrated.has_new_cut_over = true;
    }
    if settings.to_toml() != saved.to_toml() {
        pki.save_settings(settings.clone())?;
    }
    migrated.warnings = publisher.take_warnings();
    Ok(migrated)
}

fn check_suite(before: Suite, settings: &Settings) -> Result<(), Error> {
    let suite = settings.suite();
    if matches!(before.mode(), Mode::Inline | Mode::Pure) {
        // Such a PKI comes here only for its cut-over.
        if suite != before || settings.root.required_from.is_none() {
            return Err(Error::Usage(format!(
                "under {before} the certificates themselves are post-quantum signed"
            )));
        }
    } else if !suite.mode().is_attested() {
        return Err(Error::Usage(
            "give --suite partial:ALGORITHM, hybrid:ALGORITHM or tesla:ALGORITHM; the other modes need new certificates".into(),
        ));
    }
    Ok(settings.check()?)
}

fn attested_algorithm(authority: &Certified) -> Option<Algorithm> {
    let key = authority
        .attestation
        .as_ref()?
        .claims()
        .verification_key
        .as_ref()?;
    Some(key.algorithm())
}

/// An attested key is never replaced, so asking for another algorithm must not seem to work.
fn check_algorithms(pki: &PkiFolder, settings: &Settings) -> Result<(), Error> {
    let saved = pki.settings();
    for role in Role::ALL.into_iter().rev() {
        let mut wanted = settings.suite_of(settings.level(role));
        let mut is_asked_anew = wanted.algorithm() != saved.suite_of(saved.level(role)).algorithm();
        if role == Role::Authorisation
            && saved
                .suite()
                .algorithm()
                .is_some_and(|it| Some(it) != settings.suite().algorithm())
        {
            wanted = settings.suite();
            is_asked_anew = true;
        }
        if let Some(held) = attested_algorithm(&pki.certified(role)?)
            && is_asked_anew
            && wanted.algorithm() != Some(held)
        {
            let role = role.name();
            return Err(Error::Usage(format!(
                "`{role}` is attested already, with {held}. To change that, run `postroad pki rotate {} {role} --suite {wanted}`",
                pki.path().display()
            )));
        }
    }
    Ok(())
}

/// The same for a folder that holds the attestations of another PKI's authorities.
fn check_overlay(path: &Path, settings: &Settings) -> Result<(), Error> {
    let folder = path.join("trust");
    if !folder.exists() {
        return Ok(());
    }
    let authorities = Vec::from_iter(
        oer_files(&folder)?
            .iter()
            .filter_map(|it| read_certified(it).ok()),
    );
    let held = Vec::from_iter(authorities.iter().filter_map(attested_algorithm));
    let levels = [&settings.root, &settings.authorisation];
    let is_held = |level| {
        settings
            .suite_of(level)
            .algorithm()
            .is_some_and(|it| held.contains(&it))
    };
    if let Some(first) = held.first()
        && !levels.into_iter().any(is_held)
    {
        let problem = format!(
            "its authorities are attested already, with {first}; another algorithm needs another folder"
        );
        return Err(FileError::new(path, problem).into());
    }
    let wanted = settings.required_from(&settings.root);
    let has_other_date = |it: &Certified| {
        it.certificate.is_self_signed()
            && it
                .attestation
                .as_ref()
                .is_some_and(|it| it.claims().required_from != wanted)
    };
    if wanted.is_some() && authorities.iter().any(has_other_date) {
        let problem = "its root is attested already. A new cut-over goes into the root's trust list, which only its own PKI can sign";
        return Err(FileError::new(path, problem).into());
    }
    Ok(())
}

/// Has each root that is in force attest itself anew, with the same keys and the settings' cut-over. Returns whether
/// any had another.
fn sign_cut_over(
    pki: &PkiFolder,
    settings: &Settings,
    passphrase: Option<&Passphrase>,
    now: Time64,
) -> Result<bool, Error> {
    let Some(rule) = settings.required_from(&settings.root) else {
        return Ok(false);
    };
    let mut attestations = Vec::new();
    for generation in pki.generations(Role::Root)? {
        let Certified {
            certificate,
            attestation,
        } = pki.certified_of(generation)?;
        let claims = attestation.map(|it| it.claims().clone());
        if certificate.tbs().validity.end() <= now
            || claims
                .as_ref()
                .is_some_and(|it| it.required_from == Some(rule))
        {
            continue;
        }
        let root = pki.authority_of(generation, passphrase)?;
        let mut claims = claims.unwrap_or(Claims::new(root.id()));
        claims.required_from = Some(rule);
        let path = generation
            .certificate_in(&pki.trust_path())
            .with_extension("att");
        attestations.push((path, root.attest(&certificate, &claims)?));
    }
    for (path, attestation) in &attestations {
        write_atomic(path, attestation.as_bytes())?;
    }
    Ok(!attestations.is_empty())
}
