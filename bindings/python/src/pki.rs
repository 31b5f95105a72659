//! PKI folders, as `postroad pki` writes them.

use std::path::PathBuf;

use postroad_host::now;
use postroad_pki::files::{Passphrase, PkiFolder, TicketWriter};
use postroad_pki::settings::Settings;
use postroad_pki_service::operator::{self, Revoked, TicketIssuer};
use pyo3::prelude::*;

use crate::{error, interruptibly, warn};

#[pyfunction]
pub fn create_pki(
    py: Python<'_>,
    folder: PathBuf,
    suite: &str,
    config: Option<PathBuf>,
    passphrase: Option<String>,
) -> PyResult<()> {
    let config = config.as_deref();
    let passphrase = checked(passphrase)?;
    interruptibly(py, |cancel| {
        let mut settings = config.map(Settings::read).transpose()?.unwrap_or_default();
        settings.suite = Some(suite.parse()?);
        operator::init(
            &folder,
            &settings,
            config,
            passphrase.as_ref(),
            now(),
            cancel,
        )?;
        Ok(())
    })
}

#[pyfunction]
pub fn pki_suite(folder: PathBuf) -> PyResult<String> {
    let pki = PkiFolder::open(folder).map_err(error)?;
    Ok(pki.settings().suite().to_string())
}

/// Gives their HashedId8s.
#[pyfunction]
pub fn issue_tickets(
    py: Python<'_>,
    folder: PathBuf,
    out: PathBuf,
    count: i128,
    encryption: bool,
    passphrase: Option<String>,
    ticket_passphrase: Option<String>,
) -> PyResult<Vec<String>> {
    let passphrase = checked(passphrase)?;
    let ticket_passphrase = checked(ticket_passphrase)?;
    // The issuer names the range that this is outside of.
    let count = u32::try_from(count).unwrap_or(u32::MAX);
    let (ids, warnings) = interruptibly(py, |cancel| {
        let pki = PkiFolder::open(folder)?;
        let settings = pki.settings();
        let keys = match encryption {
            true => settings.ticket_keys().with_encryption(settings.suite()),
            false => settings.ticket_keys(),
        };
        let issuer = TicketIssuer::new(&pki, settings, keys, passphrase.as_ref(), now())?;
        let mut writer = TicketWriter::new(out, ticket_passphrase.as_ref())?;
        let mut warnings = Vec::from_iter(issuer.warnings().iter().map(ToString::to_string));
        let mut ids = Vec::new();
        let sealed = issuer.issue(count, &mut writer, cancel, |_, ticket| {
            ids.push(ticket.id().to_string());
        })?;
        warnings.extend(sealed.warnings);
        Ok((ids, warnings))
    })?;
    warn(py, warnings)?;
    Ok(ids)
}

/// Gives the certificates' HashedId8s, then the vehicles' identifiers.
#[pyfunction]
pub fn revoke(
    py: Python<'_>,
    folder: PathBuf,
    certificates: Vec<String>,
    vehicles: Vec<String>,
    passphrase: Option<String>,
) -> PyResult<Vec<String>> {
    let passphrase = checked(passphrase)?;
    interruptibly(py, |_| {
        let pki = PkiFolder::open(folder)?;
        let revoked = operator::revoke(&pki, &certificates, &vehicles, passphrase.as_ref(), now())?;
        let name = |revoked| match revoked {
            Revoked::Certificate { id, .. } => id.to_string(),
            Revoked::Vehicle(name) => name,
        };
        Ok(revoked.into_iter().map(name).collect())
    })
}

/// An empty one would leave keys open that the caller meant to lock.
fn checked(passphrase: Option<String>) -> PyResult<Option<Passphrase>> {
    let empty = || error("the passphrase is empty; give None for keys without one");
    let read = |text| Passphrase::new(text).ok_or_else(empty);
    passphrase.map(read).transpose()
}
