//! `postroad pki list`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use postroad_files::FileError;
use postroad_pki::files::{PkiFolder, read_certified};
use postroad_pki::settings::Lifetime;
use postroad_pki_service::lists::{ListKind, Publisher};
use postroad_pki_service::overview::MAX_ROWS;
use postroad_pki_service::store::{TicketStore, VehicleStore};
use postroad_pki_service::{now, overview};
use postroad_report::number::counted;
use postroad_report::pki as tables;
use serde_json::json;

use super::options::PassphraseArg;
use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output};

/// Show what a PKI holds, or issue its revocation and trust lists anew
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The PKI's folder
    dir: PathBuf,
    /// Show each registered vehicle
    #[arg(long)]
    vehicles: bool,
    /// Show each ticket issued
    #[arg(long)]
    tickets: bool,
    /// Issue a list: revoked authorities, revoked tickets, the root's authorities, or roots; may be repeated
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true, value_parser = list_names())]
    issue: Vec<ListKind>,
    /// Another root for the ectl, beside this PKI's own; may be repeated
    #[arg(long, value_name = "CERTIFICATE", requires = "issue")]
    root: Vec<PathBuf>,
    /// The time until the next list is due [default: 90d]
    #[arg(long, value_name = "LIFETIME", requires = "issue")]
    next_update: Option<Lifetime>,
    #[command(flatten)]
    passphrase: PassphraseArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn list_names() -> impl TypedValueParser<Value = ListKind> {
    let named = |name: String| {
        ListKind::ALL
            .into_iter()
            .find(|kind| kind.name().eq_ignore_ascii_case(&name))
    };
    PossibleValuesParser::new(ListKind::ALL.map(ListKind::name))
        .try_map(move |name| named(name).ok_or("no such list"))
}

pub fn run(args: Args) -> Outcome {
    let pki = PkiFolder::open(&args.dir)?;
    if !args.issue.is_empty() {
        issue(&pki, &args)?;
    }
    let (suite, now) = (pki.settings().suite().to_string(), now());
    let (authorities, lists) = (
        overview::authorities(&pki, now)?,
        overview::lists(&pki, now)?,
    );
    let vehicles = args.vehicles.then(|| overview::vehicles(&pki, now));
    let tickets = args.tickets.then(|| overview::tickets(&pki, now));
    let (vehicles, tickets) = (vehicles.transpose()?, tickets.transpose()?);
    let vehicle_count = VehicleStore::open(&pki)?.count()?;
    let ticket_count = TicketStore::open(&pki)?.count()?;
    for (is_shown, count, what) in [
        (args.vehicles, vehicle_count, "vehicles"),
        (args.tickets, ticket_count, "tickets"),
    ] {
        if is_shown && count > MAX_ROWS.into() {
            output::note(format_args!(
                "warning: only the newest {MAX_ROWS} of {count} {what} are shown"
            ));
        }
    }
    if args.json {
        let mut document = json!({
            "suite": suite, "authorities": authorities, "lists": lists,
            "vehicle_count": vehicle_count, "ticket_count": ticket_count,
        });
        if let Some(vehicles) = vehicles {
            document["vehicles"] = json!(vehicles);
        }
        if let Some(tickets) = tickets {
            document["tickets"] = json!(tickets);
        }
        return output::json(&document).map(|()| Status::Done);
    }
    let (vehicle_count, ticket_count) = (
        counted(vehicle_count, "vehicle"),
        counted(ticket_count, "ticket"),
    );
    output::line(format_args!(
        "This PKI, for {suite}, has registered {vehicle_count} and issued {ticket_count}."
    ))?;
    let shown = [
        Some(tables::certificates(&authorities)),
        Some(tables::lists(&lists)),
        vehicles.map(|vehicles| tables::vehicles(&vehicles)),
        tickets.map(|tickets| tables::certificates(&tickets)),
    ];
    for table in shown.iter().flatten().filter(|table| !table.is_empty()) {
        output::line("")?;
        output::table(table)?;
    }
    Ok(Status::Done)
}

fn issue(pki: &PkiFolder, args: &Args) -> Result<(), Error> {
    if !args.root.is_empty() && !args.issue.contains(&ListKind::Ectl) {
        return Err(Error::new("--root is for --issue ectl"));
    }
    let read_root = |path: &PathBuf| {
        let root = Some(read_certified(path)?.certificate)
            .filter(|certificate| certificate.is_self_signed());
        root.ok_or_else(|| FileError::new(path, "not a root: it is not self-signed"))
    };
    let (roots, passphrase) = (
        args.root
            .iter()
            .map(read_root)
            .collect::<Result<Vec<_>, _>>()?,
        args.passphrase.read()?,
    );
    let mut publisher = Publisher::open(pki, passphrase.as_ref())?;
    publisher.lifetime = args.next_update.map(|lifetime| lifetime.0);
    for &kind in &args.issue {
        interrupt::check()?;
        let edition = publisher.issue(kind, &roots, now())?;
        output::note(format_args!(
            "issued {}, number {}",
            kind.path(pki).display(),
            edition.sequence
        ));
    }
    Ok(())
}
