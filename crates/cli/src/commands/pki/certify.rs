//! `postroad pki certify`.

use std::path::{Path, PathBuf};

use postroad_files::{FileError, OutputSet};
use postroad_pki::files::{PkiFolder, read_public_key};
use postroad_pki_service::now;
use postroad_pki_service::operator::TicketIssuer;
use postroad_pki_service::overview::CertificateRow;
use serde_json::json;

use super::options::{PassphraseArg, ScopeArgs};
use crate::outcome::{Error, Outcome, Status};
use crate::output;

/// Issue a ticket for keys that are held elsewhere, as in a secure element
///
/// It takes public keys in PEM, in DER, raw or in hex, and writes NAME.oer and any NAME.att. Their holder signs through
/// one of the libraries.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The PKI's folder
    dir: PathBuf,
    /// The public key that the ticket certifies
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The public key for co-signatures, which a hybrid suite needs
    #[arg(long, value_name = "FILE")]
    pq_key: Option<PathBuf>,
    /// The ticket's file; its attestation goes beside it
    #[arg(long, value_name = "NAME.oer")]
    out: PathBuf,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    passphrase: PassphraseArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let pki = PkiFolder::open(&args.dir)?;
    let mut settings = pki.settings().clone();
    args.scope.apply(&mut settings.tickets);
    settings.tickets.pkcs11 = None;
    let spec = settings.ticket_keys();
    let suite = settings.suite();
    let post_quantum = match (spec.post_quantum, &args.pq_key) {
        (Some(algorithm), Some(path)) => Some(read_public_key(path, algorithm)?),
        (None, None) => None,
        (Some(algorithm), None) => {
            let problem =
                format!("tickets of {suite} have a key of {algorithm} too: give --pq-key");
            return Err(Error::new(problem));
        }
        (None, Some(_)) => {
            let problem = format!("tickets of {suite} have no second key: leave --pq-key out");
            return Err(Error::new(problem));
        }
    };
    let key = read_public_key(&args.key, spec.signing)?;

    let passphrase = args.passphrase.read()?;
    let issuer = TicketIssuer::new(&pki, &settings, spec, passphrase.as_ref(), now())?;
    super::warn(issuer.warnings());
    let (folder, name) = folder_and_name(&args.out)?;
    let ticket = issuer.certify(key, post_quantum, OutputSet::creating(folder)?, name)?;

    let path = args.out.with_file_name(format!("{name}.oer"));
    let row = CertificateRow::new("ticket", &ticket, now());
    if args.json {
        output::json(&json!({"file": path.display().to_string(), "ticket": row}))?;
    } else {
        output::line(format_args!(
            "Wrote ticket {} ({}) to {}, valid until {}.",
            row.hashed_id8,
            row.keys.join(", "),
            path.display(),
            row.valid_until
        ))?;
    }
    Ok(Status::Done)
}

fn folder_and_name(out: &Path) -> Result<(&Path, &str), FileError> {
    let name = match out.file_name().and_then(|name| name.to_str()) {
        Some(name) if !out.is_dir() => name,
        _ => {
            return Err(FileError::new(
                out,
                "give a file's name, such as ticket.oer",
            ));
        }
    };
    let folder = out.parent().filter(|it| !it.as_os_str().is_empty());
    Ok((
        folder.unwrap_or(Path::new(".")),
        name.strip_suffix(".oer").unwrap_or(name),
    ))
}
