//! Moving a classical PKI's authorities to `partial` or `hybrid`.

use std::path::Path;

use postroad_capture::load_trust;
use postroad_pki::files::{Migration, Passphrase, PkiFolder, Role};
use postroad_pki::settings::Settings;
use postroad_station::{Mode, Suite, TrustStore};
use postroad_wire::{Certificate, Time64};

use crate::Error;
use crate::lists::{ListKind, Publisher};

/// Attests the authorities in `path` and those `adopted` from another PKI. If `path` is a PKI, its lists and settings
/// follow. Returns what attests tickets, and the names of the authorities that were not attested before.
///
/// After an error, the same call finishes the work.
pub fn migrate_authorities<'a>(
    path: &'a Path,
    settings: &'a Settings,
    adopted: Vec<Certificate>,
    passphrase: Option<&'a Passphrase>,
    now: Time64,
) -> Result<(Migration<'a>, Vec<String>), Error> {
    let pki = PkiFolder::is_at(path).then(|| PkiFolder::open(path));
    let pki = pki.transpose()?;
    let before = (pki.as_ref()).map_or(Suite::CLASSICAL, |pki| pki.settings().suite());
    check_suite(before, settings)?;
    // A wrong passphrase would otherwise lock the new keys differently from the old.
    if let Some(pki) = pki.as_ref().filter(|_| before == Suite::CLASSICAL) {
        pki.authority(Role::Root, passphrase)?;
    }

    let trust = match path.join("trust") {
        folder if folder.exists() => load_trust([folder])?.store,
        _ => TrustStore::new(),
    };
    let mut migration = Migration::open(path, settings, trust, passphrase)?;
    for certificate in adopted {
        migration.adopt(certificate);
    }
    let attested = migration.attest_authorities()?;
    if let Some(mut pki) = pki.filter(|_| before != settings.suite()) {
        renew_lists(&pki, passphrase, now)?;
        pki.save_settings(settings.clone())?;
    }
    Ok((migration, attested))
}

fn check_suite(before: Suite, settings: &Settings) -> Result<(), Error> {
    if matches!(before.mode(), Mode::Inline | Mode::Pure) {
        return Err(Error::Usage(format!(
            "under {before} the certificates themselves are post-quantum signed"
        )));
    } else if !matches!(settings.suite().mode(), Mode::Partial | Mode::Hybrid) {
        return Err(Error::Usage(
            "give --suite partial:ALGORITHM or hybrid:ALGORITHM; the other modes need new certificates".into(),
        ));
    }
    Ok(settings.check()?)
}

/// Receivers refuse an ECDSA-only list from an authority that has a post-quantum key.
fn renew_lists(pki: &PkiFolder, passphrase: Option<&Passphrase>, now: Time64) -> Result<(), Error> {
    let publisher = Publisher::open(pki, passphrase)?;
    for kind in [ListKind::Crl, ListKind::Ctl, ListKind::TicketCrl] {
        if kind.path(pki).exists() {
            publisher.issue(kind, &[], now)?;
        }
    }
    Ok(())
}
