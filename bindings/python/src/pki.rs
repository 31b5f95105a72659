//! PKI folders, as `postroad pki` writes them.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use postroad_capture::now;
use postroad_pki::Hierarchy;
use postroad_pki::files::{Passphrase, PkiFolder, Role, TicketWriter};
use postroad_pki::settings::Settings;
use pyo3::prelude::*;

use crate::{error, interruptibly};

#[pyfunction]
pub fn create_pki(
    py: Python<'_>,
    folder: PathBuf,
    suite: &str,
    config: Option<PathBuf>,
    passphrase: Option<String>,
) -> PyResult<()> {
    interruptibly(py, |cancel| {
        let mut settings = config
            .as_deref()
            .map(Settings::read)
            .transpose()?
            .unwrap_or_default();
        settings.suite = Some(suite.parse()?);
        settings.check()?;
        let files = PkiFolder::reserve(&folder)?;
        let hierarchy = Hierarchy::generate(&settings, now())?;
        if !cancel.load(Ordering::Relaxed) {
            PkiFolder::create(
                files,
                &settings,
                &hierarchy,
                passphrase.and_then(Passphrase::new).as_ref(),
            )?;
        }
        Ok(())
    })
}

#[pyfunction]
pub fn pki_suite(folder: PathBuf) -> PyResult<String> {
    Ok(PkiFolder::open(folder)
        .map_err(error)?
        .settings()
        .suite()
        .to_string())
}

/// Gives their HashedId8s.
#[pyfunction]
pub fn issue_tickets(
    py: Python<'_>,
    folder: PathBuf,
    out: PathBuf,
    count: usize,
    passphrase: Option<String>,
    ticket_passphrase: Option<String>,
) -> PyResult<Vec<String>> {
    interruptibly(py, |cancel| {
        let (pki, ticket_passphrase) = (
            PkiFolder::open(folder)?,
            ticket_passphrase.and_then(Passphrase::new),
        );
        let authority = pki.authority(
            Role::Authorisation,
            passphrase.and_then(Passphrase::new).as_ref(),
        )?;
        let mut writer = TicketWriter::new(out, ticket_passphrase.as_ref())?;
        let issue = |_| {
            let ticket = pki.settings().issue_checked_ticket(
                &authority,
                pki.settings().ticket_keys(),
                now(),
            )?;
            writer.add(&ticket)?;
            Ok(ticket.id().to_string())
        };
        (0..count)
            .take_while(|_| !cancel.load(Ordering::Relaxed))
            .map(issue)
            .collect()
    })
}
