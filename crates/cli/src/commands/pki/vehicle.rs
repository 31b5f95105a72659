//! `postroad pki enrol`, `refill`, `update` and `upgrade`: the vehicle's side.

use std::path::{Path, PathBuf};

use postroad_pki::Holder;
use postroad_pki::files::{Passphrase, TicketFolder, TicketWriter};
use postroad_pki_service::overview::CertificateRow;
use postroad_pki_service::{Client, Error as ServiceError, Paths, Update, Vehicle, now};
use postroad_report::number::counted;
use serde_json::json;

use super::options::{PassphraseArg, ServiceArgs, TicketArgs};
use super::written::Written;
use super::{stopped, warn};
use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output, progress};

/// Get an enrolment credential from the service, or renew it
#[derive(Debug, clap::Args)]
pub struct EnrolArgs {
    #[command(flatten)]
    session: Session,
}

/// Get tickets from the service, and its latest lists
#[derive(Debug, clap::Args)]
pub struct RefillArgs {
    #[command(flatten)]
    session: Session,
    #[command(flatten)]
    tickets: TicketArgs,
}

/// Fetch the PKI's lists, attestations and successors, and no tickets
#[derive(Debug, clap::Args)]
pub struct UpdateArgs {
    #[command(flatten)]
    session: Session,
    /// Under +batch, also fetch the paths of the tickets in this folder [default: VEHICLE/tickets]
    #[arg(long, value_name = "DIR")]
    tickets: Option<PathBuf>,
}

/// Give a classical vehicle post-quantum credentials, while the PKI allows that
#[derive(Debug, clap::Args)]
pub struct UpgradeArgs {
    #[command(flatten)]
    session: Session,
}

#[derive(Debug, clap::Args)]
struct Session {
    /// The vehicle's folder, from `pki register`
    vehicle: PathBuf,
    #[command(flatten)]
    service: ServiceArgs,
    #[command(flatten)]
    passphrase: PassphraseArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Session {
    /// Updates the vehicle first, so that nothing is sent to an authority that has been revoked or replaced.
    fn run(&self, work: impl FnOnce(Connected<'_>) -> Outcome) -> Outcome {
        let passphrase = self.passphrase.read()?;
        let mut vehicle = Vehicle::open(&self.vehicle, passphrase.as_ref())?;
        let ServiceArgs {
            url,
            root_fingerprint,
            tls,
        } = &self.service;
        let url = url.as_ref().unwrap_or(&vehicle.settings().url);
        let mut client = Client::new(tls.endpoint(url, tls.identity()?.as_ref())?);
        // From here on Ctrl-C waits for the request in hand, so that what the service has recorded is stored too.
        interrupt::check()?;
        let update = match vehicle.update(&mut client, root_fingerprint, now()) {
            Ok(update) => update,
            Err(error) => return failure(error),
        };
        warn(&update.faults);
        interrupt::check()?;
        work(Connected {
            vehicle,
            client,
            update,
            passphrase: passphrase.as_ref(),
        })
    }
}

struct Connected<'a> {
    vehicle: Vehicle<'a>,
    client: Client,
    update: Update,
    passphrase: Option<&'a Passphrase>,
}

impl Connected<'_> {
    fn warn_if_left_behind(&self) {
        warn(self.vehicle.upgrade_warning(&self.update, now()));
    }
}

pub fn update(UpdateArgs { session, tickets }: UpdateArgs) -> Outcome {
    if let Some(folder) = &tickets {
        TicketFolder::open(folder)?;
    }
    let tickets = tickets.unwrap_or_else(|| session.vehicle.join("tickets"));
    session.run(|connected| {
        connected.warn_if_left_behind();
        let Connected { vehicle, mut update, mut client, .. } = connected;
        let mut paths = fetch_paths(&vehicle, &mut client, &tickets)?;
        update.faults.append(&mut paths.faults);
        if session.json {
            let faults = Vec::from_iter(update.faults.iter().map(ToString::to_string));
            output::json(&json!({
                "updated": update.files, "refused": faults, "suite": vehicle.settings().suite().to_string(),
                "root_fingerprint": vehicle.root_fingerprint(),
                "required_from": vehicle.cut_over().map(|it| it.time.to_string()),
                "paths": paths.fetched, "unsealed": paths.waiting,
            }))?;
        } else if !update.files.is_empty() {
            let folder = session.vehicle.join("trust");
            output::line(format_args!("Updated in {}: {}", folder.display(), update.files.join(", ")))?;
        } else if update.faults.is_empty() && paths.fetched == 0 {
            output::line("The service has nothing newer.")?;
        }
        if paths.fetched > 0 && !session.json {
            output::line(format_args!("Fetched {} into {}.", counted(paths.fetched, "batch path"), tickets.display()))?;
        }
        Ok(if update.faults.is_empty() { Status::Done } else { Status::NotAccepted })
    })
}

pub fn upgrade(UpgradeArgs { session }: UpgradeArgs) -> Outcome {
    session.run(|Connected { mut vehicle, mut client, update, .. }| {
        let mut credential = None;
        if vehicle.is_classical() {
            match vehicle.upgrade(&mut client, &update, now()) {
                Ok(exchange) => credential = Some(CertificateRow::new("credential", &exchange.holder.certified(), now())),
                Err(error) => return failure(error),
            }
        }
        let suite = vehicle.settings().suite().to_string();
        let fingerprint = vehicle.root_fingerprint();
        if session.json {
            output::json(&json!({
                "upgraded": credential.is_some(), "suite": suite, "credential": credential, "root_fingerprint": fingerprint,
            }))?;
            return Ok(Status::Done);
        }
        let Some(credential) = credential else {
            output::line(format_args!("This vehicle is post-quantum already ({suite})."))?;
            return Ok(Status::Done);
        };
        let evidence = match session.service.root_fingerprint.is_empty() {
            true => "was not compared with --root-fingerprint; `pki list` should show",
            false => "has the fingerprint",
        };
        output::line(format_args!(
            "Upgraded to {suite}, with credential {} ({}), until {}.\n\
             The root's post-quantum key {evidence} {}\n\
             The tickets that it has stay classical. Next: postroad pki refill {} --out tickets --count 20",
            credential.hashed_id8,
            credential.keys.join(", "),
            credential.valid_until,
            fingerprint.unwrap_or_default(),
            session.vehicle.display()
        ))?;
        Ok(Status::Done)
    })
}

pub fn enrol(EnrolArgs { session }: EnrolArgs) -> Outcome {
    session.run(|connected| enrol_vehicle(&session, connected))
}

fn enrol_vehicle(session: &Session, connected: Connected<'_>) -> Outcome {
    connected.warn_if_left_behind();
    let Connected {
        vehicle,
        mut client,
        ..
    } = connected;
    let credential = match vehicle.enrol(&mut client, now()) {
        Ok(exchange) => CertificateRow::new("credential", &exchange.holder.certified(), now()),
        Err(error) => return failure(error),
    };
    if session.json {
        output::json(&json!({"credential": credential}))?;
    } else {
        let CertificateRow {
            hashed_id8,
            keys,
            valid_until,
            ..
        } = credential;
        let keys = keys.join(", ");
        let folder = session.vehicle.display();
        let count = if vehicle.settings().is_us() {
            ""
        } else {
            " --count 20"
        };
        output::line(format_args!(
            "Enrolled with credential {hashed_id8} ({keys}), until {valid_until}.\n\
             Next: postroad pki refill {folder} --out tickets{count}"
        ))?;
    }
    Ok(Status::Done)
}

pub fn refill(RefillArgs { session, tickets }: RefillArgs) -> Outcome {
    session.run(|connected| refill_vehicle(&session, &tickets, connected))
}

fn refill_vehicle(session: &Session, tickets: &TicketArgs, connected: Connected<'_>) -> Outcome {
    connected.warn_if_left_behind();
    let Connected {
        vehicle,
        mut client,
        passphrase,
        ..
    } = connected;
    let mut writer = TicketWriter::new(&tickets.out, passphrase)?;
    let not_enrolled = || {
        Error::new(format_args!(
            "no valid enrolment credential: run `postroad pki enrol {}`",
            session.vehicle.display()
        ))
    };
    let credential = vehicle.credential(now())?.ok_or_else(not_enrolled)?;
    let settings = tickets.applied_to(vehicle.settings());
    let keys = tickets.keys(&settings)?;
    let count = tickets.count.or(vehicle.usual_us_count()).unwrap_or(1);
    let bar = progress::bar(count.into(), "fetching tickets");
    let mut written = Written::default();
    let store = |ticket: Holder| {
        written.add(writer.add(&ticket)?, &ticket);
        bar.inc(1);
        Ok(())
    };
    let cancel = interrupt::flag();
    let ending = if settings.is_us() {
        vehicle.fetch_us_tickets(
            &mut client,
            &credential,
            (&settings, keys),
            count,
            &cancel,
            store,
        )
    } else {
        let attributes = vehicle.attributes(&settings, tickets.sets_dates(), now())?;
        vehicle.fetch_tickets(
            &mut client,
            &credential,
            (count, keys, &attributes),
            &cancel,
            store,
        )
    };
    drop(bar);
    // Those that came before a failure are good, and the user should know of them.
    written.print(&tickets.out, session.json)?;
    match ending {
        Ok(()) => {}
        // Nobody asked for the usual count, so fewer are no failure.
        Err(ServiceError::Refused(shortfall)) if tickets.count.is_none() && !written.is_empty() => {
            warn([shortfall])
        }
        Err(error) => return failure(error),
    }
    fetch_paths(&vehicle, &mut client, &tickets.out)?;
    Ok(Status::Done)
}

fn fetch_paths(vehicle: &Vehicle<'_>, client: &mut Client, tickets: &Path) -> Result<Paths, Error> {
    let paths = vehicle
        .fetch_paths(client, tickets, now(), &interrupt::flag())
        .map_err(stopped)?;
    warn(&paths.faults);
    if paths.waiting > 0 {
        output::note(format_args!(
            "note: the PKI has not yet sealed {}. They work, with their larger attestations; \
             `postroad pki update VEHICLE --tickets {}` fetches their paths later",
            counted(paths.waiting, "ticket"),
            tickets.display()
        ));
    }
    Ok(paths)
}

fn failure(error: ServiceError) -> Outcome {
    if !error.is_refusal() {
        return Err(stopped(error));
    }
    output::note(error);
    Ok(Status::NotAccepted)
}
