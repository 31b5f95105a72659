//! `postroad pki enrol` and `postroad pki refill`: the vehicle's side.

use std::path::PathBuf;

use postroad_pki::files::{Passphrase, TicketWriter};
use postroad_pki_service::overview::CertificateRow;
use postroad_pki_service::{Client, Error as ServiceError, Vehicle, now};
use serde_json::json;

use super::options::{PassphraseArg, TicketArgs, TlsArgs};
use super::stopped;
use super::written::Written;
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
        // From here on Ctrl-C waits for the request in hand, so that what the service has recorded is stored too.
        interrupt::check()?;
        for fault in vehicle.update_lists(&mut client)? {
            output::note(format_args!("warning: {fault}"));
        }
        interrupt::check()?;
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
    let (vehicle, mut client) = session.start(passphrase.as_ref())?;
    let mut writer = TicketWriter::new(&tickets.out, passphrase.as_ref())?;
    let not_enrolled = || {
        Error::new(format_args!(
            "no valid enrolment credential: run `postroad pki enrol {}`",
            session.vehicle.display()
        ))
    };
    let credential = vehicle.credential(now())?.ok_or_else(not_enrolled)?;
    let settings = tickets.applied_to(vehicle.settings());
    let attributes = vehicle.attributes(&settings, tickets.sets_dates(), now())?;
    let (keys, bar) = (
        tickets.keys(&settings)?,
        progress::bar(tickets.count.into(), "fetching tickets"),
    );
    let mut written = Written::default();
    let ending = (0..tickets.count).try_for_each(|_| {
        interrupt::check().map_err(|_| ServiceError::Interrupted)?;
        let exchange =
            vehicle.fetch_ticket(&mut client, &credential, keys, attributes.clone(), now())?;
        written.add(writer.add(&exchange.holder)?, &exchange.holder);
        bar.inc(1);
        Ok(())
    });
    drop(bar);
    // Those that came before a failure are good, and the user should know of them.
    written.print(&tickets.out, session.json)?;
    ending.map_or_else(failure, |()| Ok(Status::Done))
}

fn failure(error: ServiceError) -> Outcome {
    if !error.is_refusal() {
        return Err(stopped(error));
    }
    output::note(error);
    Ok(Status::NotAccepted)
}
