//! `postroad pki revoke`.

use std::path::PathBuf;

use postroad_pki::files::PkiFolder;
use postroad_pki_service::now;
use postroad_pki_service::operator::{self, Revoked};
use serde_json::json;

use super::options::PassphraseArg;
use crate::outcome::{Outcome, Status};
use crate::{interrupt, output};

/// Revoke authorities, tickets or vehicles, and issue the lists that say so
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The PKI's folder
    dir: PathBuf,
    /// `authorisation`, `enrolment`, a certificate's file, or its HashedId8
    #[arg(required_unless_present = "vehicle")]
    certificate: Vec<String>,
    /// A vehicle that is to get no more credentials or tickets; those that it has run out by themselves; may be repeated
    #[arg(long, value_name = "ID")]
    vehicle: Vec<String>,
    #[command(flatten)]
    passphrase: PassphraseArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let (pki, passphrase) = (PkiFolder::open(&args.dir)?, args.passphrase.read()?);
    interrupt::check()?;
    let (certificates, vehicles) = (&args.certificate, &args.vehicle);
    let revoked = operator::revoke(&pki, certificates, vehicles, passphrase.as_ref(), now())?;
    let (lines, entries): (Vec<_>, Vec<_>) = revoked.iter().map(describe).unzip();
    match args.json {
        true => output::json(&json!({"revoked": entries}))?,
        false => output::line(lines.join("\n"))?,
    }
    Ok(Status::Done)
}

/// For people, and for programs.
fn describe(revoked: &Revoked) -> (String, serde_json::Value) {
    match revoked {
        Revoked::Certificate { id, list } => {
            let (id, list) = (id.to_string(), list.display().to_string());
            (
                format!("Revoked {id}. Receivers learn of it from {list}"),
                json!({"hashed_id8": id, "list": list}),
            )
        }
        Revoked::Vehicle(name) => (
            format!(
                "Revoked vehicle {name}. It gets no more tickets; those that it has stay valid"
            ),
            json!({"vehicle": name}),
        ),
    }
}
