//! `postroad pki list`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use postroad_files::FileError;
use postroad_pki::enrolment::post_quantum_fingerprint;
use postroad_pki::files::{PkiFolder, Role, read_certified};
use postroad_pki::settings::Lifetime;
use postroad_pki_service::lists::{ListKind, Publisher};
use postroad_pki_service::overview::MAX_ROWS;
use postroad_pki_service::store::{FleetCount, TicketStore, VehicleStore};
use postroad_pki_service::{now, overview};
use postroad_report::number::counted;
use postroad_report::pki as tables;
use postroad_station::{Mode, Suite};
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
    /// Issue a list: revoked authorities, revoked tickets, the root's authorities, roots, or revoked US vehicles; may be repeated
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
        ListKind::of_any_profile().find(|kind| kind.name().eq_ignore_ascii_case(&name))
    };
    PossibleValuesParser::new(ListKind::of_any_profile().map(ListKind::name))
        .try_map(move |name| named(name).ok_or("no such list"))
}

pub fn run(args: Args) -> Outcome {
    let pki = PkiFolder::open(&args.dir)?;
    if !args.issue.is_empty() {
        issue(&pki, &args)?;
    }
    let suite = pki.settings().suite().to_string();
    let now = now();
    let authorities = overview::authorities(&pki, now)?;
    let lists = overview::lists(&pki, now)?;
    let vehicles = args.vehicles.then(|| overview::vehicles(&pki, now));
    let tickets = args.tickets.then(|| overview::tickets(&pki, now));
    let vehicles = vehicles.transpose()?;
    let tickets = tickets.transpose()?;
    let vehicle_count = VehicleStore::open(&pki)?.count()?;
    let ticket_count = TicketStore::open(&pki)?.count()?;
    for (is_shown, count, what) in [
        (args.vehicles, vehicle_count, "vehicles"),
        (args.tickets, ticket_count, "tickets"),
    ] {
        if is_shown && count > MAX_ROWS.into() {
            output::warning(format_args!(
                "only the newest {MAX_ROWS} of {count} {what} are shown"
            ));
        }
    }
    let lookups = overview::owner_lookups(&pki)?;
    if args.json {
        let settings = pki.settings();
        let cut_over = settings.required_from(&settings.root);
        let mut document = json!({
            "suite": suite, "profile": super::profile(settings), "authorities": authorities, "lists": lists,
            "vehicle_count": vehicle_count, "ticket_count": ticket_count,
            "fleet": fleet(&pki)?, "owner_lookups": lookups,
            "required_from": cut_over.map(|it| it.time.to_string()),
            "required": cut_over.map(|it| it.protection.name()),
            "upgrades_open": settings.may_upgrade(now),
            "upgrade_until": settings.upgrades_close().map(|it| it.to_time32().to_string()),
        });
        if let Some(vehicles) = vehicles {
            document["vehicles"] = json!(vehicles);
        }
        if let Some(tickets) = tickets {
            document["tickets"] = json!(tickets);
        }
        return output::json(&document).map(|()| Status::Done);
    }
    let vehicle_count = counted(vehicle_count, "vehicle");
    let ticket_count = counted(ticket_count, "ticket");
    output::line(format_args!(
        "This PKI, for {suite}, has registered {vehicle_count} and issued {ticket_count}."
    ))?;
    if let Some(policy) = pki.settings().us_policy() {
        let period = policy.period_at(now)?;
        output::line(format_args!(
            "It is of the us profile, in period {period} until {}.",
            policy
                .periods
                .start_of(period.saturating_add(1))
                .to_time32()
        ))?;
    }
    if pki.settings().suite() != Suite::CLASSICAL {
        output::line(describe_migration(&pki)?)?;
    }
    let shown = [
        Some(tables::certificates(&authorities)),
        Some(tables::lists(&lists)),
        Some(tables::lookups(&lookups)),
        vehicles.map(|vehicles| tables::vehicles(&vehicles, pki.settings().is_us())),
        tickets.map(|tickets| tables::certificates(&tickets)),
    ];
    for table in shown.iter().flatten().filter(|table| !table.is_empty()) {
        output::line("")?;
        output::table(table)?;
    }
    Ok(Status::Done)
}

fn fleet(pki: &PkiFolder) -> Result<FleetCount, Error> {
    Ok(VehicleStore::open(pki)?.fleet(pki.settings().suite().mode() == Mode::Pure)?)
}

/// How far a post-quantum PKI's fleet has come, its dates, and its roots' fingerprints.
pub fn describe_migration(pki: &PkiFolder) -> Result<String, Error> {
    let settings = pki.settings();
    let fleet = fleet(pki)?;
    let mut lines = Vec::new();
    let active = fleet.classical + fleet.post_quantum;
    // Rounded down, so that 100% means all.
    if let Some(percent) = (100 * fleet.post_quantum).checked_div(active) {
        lines.push(format!(
            "Post-quantum vehicles: {} of {active} that are not revoked ({percent}%), {} by upgrade. Still classical: {}.",
            fleet.post_quantum, fleet.upgraded, fleet.classical
        ));
    }
    lines.push(match settings.required_from(&settings.root) {
        Some(rule) => format!(
            "Cut-over: receivers require {} from {}.",
            rule.protection, rule.time
        ),
        None => "Cut-over: no date is set.".into(),
    });
    if fleet.classical + fleet.upgraded > 0 || settings.upgrade_until.is_some() {
        lines.push(match settings.upgrades_close() {
            None => "Upgrades: open, with no end set.".into(),
            Some(end) if end > now() => format!("Upgrades: open until {}.", end.to_time32()),
            Some(end) => format!("Upgrades: closed since {}.", end.to_time32()),
        });
    }
    for root in pki.generations(Role::Root)? {
        if let Some(key) = post_quantum_fingerprint(&pki.certified_of(root)?) {
            lines.push(format!(
                "Fingerprint of {}: {}",
                root.name(),
                hex::encode(key)
            ));
        }
    }
    Ok(lines.join("\n"))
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
        super::warn(publisher.take_warnings());
    }
    Ok(())
}
