//! `postroad pki ticket`.

use std::path::PathBuf;

use postroad_pki::files::{PkiFolder, TicketWriter};
use postroad_pki_service::now;
use postroad_pki_service::operator::TicketIssuer;

use super::options::{OutPassphraseArg, PassphraseArg, TicketArgs};
use super::written::Written;
use super::{seal, stopped, warn};
use crate::outcome::{Outcome, Status};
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
    let pki = PkiFolder::open(&args.dir)?;
    let passphrase = args.passphrase.read()?;
    let out_passphrase = args.out_passphrase.read()?;
    let settings = args.tickets.applied_to(pki.settings());
    let count = args.tickets.count.unwrap_or(1);
    let keys = args.tickets.keys(&settings)?;
    let issuer = TicketIssuer::new(&pki, &settings, keys, passphrase.as_ref(), now())?;
    for warning in issuer.warnings() {
        output::warning(warning);
    }

    let cancel = interrupt::flag();
    let mut writer = TicketWriter::new(&args.tickets.out, out_passphrase.as_ref())?;
    let bar = progress::bar(count.into(), "issuing tickets");
    let mut written = Written::default();
    let ending = issuer.issue(count, &mut writer, &cancel, |number, ticket| {
        written.add(number, ticket);
        bar.inc(1);
    });
    drop(bar);
    // Those that came before a failure are good, and the user should know of them.
    if !written.is_empty() {
        written.print(&args.tickets.out, args.json)?;
    }
    let sealed = ending.map_err(stopped)?;
    warn(&sealed.warnings);
    if sealed.tickets > 0 && !args.json {
        output::line(seal::describe(&sealed, &args.dir))?;
    }
    Ok(Status::Done)
}
