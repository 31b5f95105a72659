//! `postroad pki enrol` and `postroad pki refill`: the vehicle's side.

use std::path::PathBuf;

use postroad_pki::files::{Passphrase, Role, TicketWriter};
use postroad_pki_service::overview::CertificateRow;
use postroad_pki_service::{Client, Vehicle, now};
use postroad_wire::enrolment::SubjectAttributes;
use serde_json::json;

use super::options::{PassphraseArg, TicketArgs, TlsArgs};
use super::ticket::Written;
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

#[derive(Debug, clap::Args)]
struct Session {
    /// The vehicle's folder, from `pki register`
    vehicle: PathBuf,
    /// The service's address [default: the PKI's]
    #[arg(long)]
    url: Option<String>,
    #[command(flatten)]
    tls: TlsArgs,
    #[command(flatten)]
    passphrase: PassphraseArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Session {
    /// Fetches the lists first, so that nothing is sent to an authority that has been revoked.
    fn start<'a>(
        &self,
        passphrase: Option<&'a Passphrase>,
    ) -> Result<(Vehicle<'a>, Client), Error> {
        let mut vehicle = Vehicle::open(&self.vehicle, passphrase)?;
        let url = self.url.as_ref().unwrap_or(&vehicle.settings().url);
        let mut client = Client::new(self.tls.endpoint(url, self.tls.identity()?.as_ref())?);
        for fault in vehicle.update_lists(&mut client)? {
            output::note(format_args!("warning: {fault}"));
        }
        Ok((vehicle, client))
    }
}

pub fn enrol(EnrolArgs { session }: EnrolArgs) -> Outcome {
    let passphrase = session.passphrase.read()?;
    let (vehicle, mut client) = session.start(passphrase.as_ref())?;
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
        let (keys, folder) = (keys.join(", "), session.vehicle.display());
        output::line(format_args!(
            "Enrolled with credential {hashed_id8} ({keys}), until {valid_until}.\n\
             Next: postroad pki refill {folder} --out tickets --count 20"
        ))?;
    }
    Ok(Status::Done)
}

pub fn refill(RefillArgs { session, tickets }: RefillArgs) -> Outcome {
    let passphrase = session.passphrase.read()?;
    let mut writer = TicketWriter::new(&tickets.out, passphrase.as_ref())?;
    let (vehicle, mut client) = session.start(passphrase.as_ref())?;
    let not_enrolled = || {
        Error::new(format_args!(
            "no valid enrolment credential: run `postroad pki enrol {}`",
            session.vehicle.display()
        ))
    };
    let credential = vehicle.credential(now())?.ok_or_else(not_enrolled)?;
    let settings = tickets.applied_to(vehicle.settings());
    let profile =
        settings.ticket_profile(&vehicle.authority(Role::Authorisation).certificate, now())?;
    let attributes = SubjectAttributes {
        validity: tickets.sets_dates().then_some(profile.validity),
        region: profile.region,
        app_permissions: profile.app_permissions,
        ..SubjectAttributes::default()
    };
    let (keys, bar) = (
        tickets.keys(&settings)?,
        progress::bar(tickets.count.into(), "fetching tickets"),
    );
    let (mut written, mut stop) = (Written::default(), None);
    for _ in 0..tickets.count {
        interrupt::check()?;
        match vehicle.fetch_ticket(&mut client, &credential, keys, attributes.clone(), now()) {
            Ok(exchange) => written.add(&mut writer, &exchange.holder)?,
            Err(error) => {
                stop = Some(error);
                break;
            }
        }
        bar.inc(1);
    }
    drop(bar);
    // Those that came before a failure are good, and the user should know of them.
    written.print(&tickets.out, session.json)?;
    stop.map_or(Ok(Status::Done), failure)
}

fn failure(error: postroad_pki_service::Error) -> Outcome {
    if !error.is_refusal() {
        return Err(error.into());
    }
    output::note(error);
    Ok(Status::NotAccepted)
}
