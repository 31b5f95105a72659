//! `postroad pki ticket`.

use std::path::{Path, PathBuf};

use postroad_pki::files::{PkiFolder, Role, TicketWriter};
use postroad_pki::{Holder, Keys, TICKET_LIFETIME};
use postroad_pki_service::overview::CertificateRow;
use postroad_pki_service::store::TicketStore;
use postroad_pki_service::{now, overview};
use postroad_station::Protection;
use serde_json::json;

use super::options::{OutPassphraseArg, PassphraseArg, TicketArgs, counted};
use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output, progress};

/// Issue tickets straight into a folder, without the service
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The PKI's folder
    dir: PathBuf,
    #[command(flatten)]
    tickets: TicketArgs,
    #[command(flatten)]
    passphrase: PassphraseArg,
    #[command(flatten)]
    out_passphrase: OutPassphraseArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let (pki, now) = (PkiFolder::open(&args.dir)?, now());
    let settings = args.tickets.applied_to(pki.settings());
    settings.check()?;
    let (keys, out_passphrase) = (args.tickets.keys(&settings)?, args.out_passphrase.read()?);
    let authority = pki.authority(Role::Authorisation, args.passphrase.read()?.as_ref())?;
    if overview::authorities(&pki, now)?
        .iter()
        .any(|row| row.role == Role::Authorisation.name() && row.status == "revoked")
    {
        output::note(
            "warning: the authorisation authority is revoked, so receivers will refuse these tickets",
        );
    }
    interrupt::check()?;
    let mut writer = TicketWriter::new(&args.tickets.out, out_passphrase.as_ref())?;
    let (store, bar) = (
        TicketStore::open(&pki)?,
        progress::bar(args.tickets.count.into(), "issuing tickets"),
    );

    // The others differ from the first in their keys only.
    let mut first = Some(settings.issue_checked_ticket(&authority, keys, now)?);
    let profile = settings.ticket_profile(&authority.certificate, now)?;
    if settings.suite().protection() == Protection::PqCertificate
        && profile.validity.duration.as_micros() > TICKET_LIFETIME.as_micros() as u64
    {
        output::note(
            "warning: these tickets last over a week, and whoever breaks one's ECDSA key in that time can use it",
        );
    }
    let mut written = Written::default();
    for _ in 0..args.tickets.count {
        interrupt::check()?;
        let ticket = first
            .take()
            .map_or_else(|| authority.issue_to(&profile, Keys::generate(keys)?), Ok)?;
        store.add(&ticket.certified())?;
        written.add(&mut writer, &ticket)?;
        bar.inc(1);
    }
    drop(bar);
    written.print(&args.tickets.out, args.json)?;
    Ok(Status::Done)
}

/// The tickets that a run has put in a folder.
#[derive(Debug, Default)]
pub struct Written(Vec<(u32, CertificateRow)>);

impl Written {
    pub fn add(&mut self, writer: &mut TicketWriter<'_>, ticket: &Holder) -> Result<(), Error> {
        self.0.push((
            writer.add(ticket)?,
            CertificateRow::new("ticket", &ticket.certified(), now()),
        ));
        Ok(())
    }

    pub fn print(&self, folder: &Path, json: bool) -> Result<(), Error> {
        let path = |number: &u32| folder.join(format!("{number}.oer")).display().to_string();
        if json {
            let entry = |(number, row): &(u32, CertificateRow)| {
                let mut entry = json!(row);
                entry["path"] = path(number).into();
                entry
            };
            return output::json(&json!({"tickets": self.0.iter().map(entry).collect::<Vec<_>>()}));
        }
        let (Some((first, row)), Some((last, _))) = (self.0.first(), self.0.last()) else {
            return Ok(());
        };
        let files = if first == last {
            path(first)
        } else {
            format!("{} to {last}.oer", path(first))
        };
        let (count, keys) = (counted(self.0.len(), "ticket"), row.keys.join(", "));
        output::line(format_args!(
            "{count}: {files}\nKeys: {keys}\nValid from {} to {}",
            row.valid_from, row.valid_until
        ))
    }
}
