//! `postroad pki revoke`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use postroad_pki::files::PkiFolder;
use postroad_pki_service::lists::ListKind;
use postroad_pki_service::now;
use postroad_pki_service::operator::{self, Owner, Revoked};
use postroad_report::number::counted;
use serde_json::json;

use super::options::PassphraseArg;
use super::warn;
use crate::outcome::{Outcome, Status};
use crate::{interrupt, output};

/// Revoke authorities, tickets or vehicles, and issue the lists that say so
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The PKI's folder
    dir: PathBuf,
    /// `authorisation`, `enrolment`, a certificate's file, or its HashedId8
    #[arg(required_unless_present_any = ["vehicle", "owner_of"])]
    certificate: Vec<String>,
    /// A vehicle that is to get no more credentials or tickets; those that it has run out by themselves, or under
    /// the us profile are revoked too; may be repeated
    #[arg(long, value_name = "ID")]
    vehicle: Vec<String>,
    /// Find the vehicle that holds this ticket (a file or a HashedId8), and revoke it with all its tickets; the use is recorded
    #[arg(long, value_name = "CERTIFICATE", conflicts_with_all = ["certificate", "vehicle"])]
    owner_of: Option<String>,
    #[command(flatten)]
    passphrase: PassphraseArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let pki = PkiFolder::open(&args.dir)?;
    let passphrase = args.passphrase.read()?;
    interrupt::check()?;
    if let Some(ticket) = &args.owner_of {
        let (owners, warnings) = operator::revoke_owner(&pki, ticket, passphrase.as_ref(), now())?;
        warn(warnings);
        return report_owners(&owners, args.json);
    }
    let (revoked, warnings) = operator::revoke_with_warnings(
        &pki,
        &args.certificate,
        &args.vehicle,
        passphrase.as_ref(),
        now(),
    )?;
    warn(warnings);
    let (lines, entries): (Vec<_>, Vec<_>) = revoked.iter().map(|it| describe(it, &pki)).unzip();
    match args.json {
        true => output::json(&json!({"revoked": entries}))?,
        false => output::line(lines.join("\n"))?,
    }
    Ok(Status::Done)
}

fn report_owners(owners: &[Owner], json: bool) -> Outcome {
    let mut entries = Vec::new();
    let mut lines = Vec::new();
    for owner in owners {
        entries.push(json!({"vehicle": owner.vehicle, "owner_of": owner.ticket.to_string()}));
        let mut lists = BTreeSet::new();
        for (id, list) in &owner.revoked {
            entries.push(json!({"hashed_id8": id.to_string(), "list": list.display().to_string()}));
            lists.insert(list.display().to_string());
        }
        lines.push(format!(
            "Ticket {} belongs to vehicle {}. Revoked the vehicle, and {} on record for it that had not expired.",
            owner.ticket,
            owner.vehicle,
            counted(owner.revoked.len(), "ticket")
        ));
        lines.extend(
            lists
                .iter()
                .map(|list| format!("Receivers learn of it from {list}")),
        );
    }
    match json {
        true => output::json(&json!({"revoked": entries}))?,
        false => output::line(lines.join("\n"))?,
    }
    Ok(Status::Done)
}

/// For people, and for programs.
fn describe(revoked: &Revoked, pki: &PkiFolder) -> (String, serde_json::Value) {
    match revoked {
        Revoked::Certificate { id, list } => {
            let id = id.to_string();
            let list = list.display().to_string();
            (
                format!("Revoked {id}. Receivers learn of it from {list}"),
                json!({"hashed_id8": id, "list": list}),
            )
        }
        Revoked::Vehicle(name) if pki.settings().is_us() => {
            let list = ListKind::LinkageCrl.path(pki).display().to_string();
            (
                format!(
                    "Revoked vehicle {name}, and its tickets from this period on. Receivers learn of it from {list}"
                ),
                json!({"vehicle": name, "list": list}),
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
