//! `postroad pki revoke`.

use std::path::{Path, PathBuf};

use postroad_pki::enrolment::Records;
use postroad_pki::files::{PkiFolder, Role, read_certified};
use postroad_pki_service::lists::{Publisher, Revocation};
use postroad_pki_service::now;
use postroad_pki_service::overview::{vehicle_id, vehicle_name};
use postroad_pki_service::store::VehicleStore;
use postroad_station::signing::hashed_id8;
use postroad_wire::{Certificate, HashedId8};
use serde_json::json;

use super::options::PassphraseArg;
use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output};

/// Revoke authorities, tickets or vehicles, and issue the lists that say so
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The PKI's folder
    dir: PathBuf,
    /// `authorisation`, `enrolment`, a certificate's file, or its HashedId8
    #[arg(required_unless_present = "vehicle")]
    certificate: Vec<String>,
    /// A vehicle that is to get no more credentials or tickets; those that it has run out by themselves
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
    let publisher = Publisher::open(&pki, passphrase.as_ref())?;
    // Revoking cannot be undone, so a slip in any name stops all of them.
    let certificates = args
        .certificate
        .iter()
        .map(|name| find(&pki, &publisher, name))
        .collect::<Result<Vec<_>, _>>()?;
    let vehicles = args
        .vehicle
        .iter()
        .map(|name| registered(&pki, name))
        .collect::<Result<Vec<_>, _>>()?;

    let mut done = Vec::new();
    for certificate in certificates {
        interrupt::check()?;
        let id = hashed_id8(&certificate).to_string();
        done.push(match publisher.revoke(&certificate, now())? {
            Revocation::Listed(kind) => {
                let list = kind.path(&pki).display().to_string();
                (
                    format!("Revoked {id}. Receivers learn of it from {list}"),
                    json!({"hashed_id8": id, "list": list}),
                )
            }
            Revocation::Vehicle(vehicle) => vehicle_revoked(&vehicle),
        });
    }
    for vehicle in vehicles {
        VehicleStore::open(&pki)?.revoke(&vehicle)?;
        done.push(vehicle_revoked(&vehicle));
    }
    let (lines, entries): (Vec<_>, Vec<_>) = done.into_iter().unzip();
    if args.json {
        output::json(&json!({"revoked": entries}))
    } else {
        output::line(lines.join("\n"))
    }?;
    Ok(Status::Done)
}

fn vehicle_revoked(id: &[u8]) -> (String, serde_json::Value) {
    let name = vehicle_name(id);
    (
        format!("Revoked vehicle {name}. It gets no more tickets; those that it has stay valid"),
        json!({"vehicle": name}),
    )
}

fn find(pki: &PkiFolder, publisher: &Publisher<'_>, name: &str) -> Result<Certificate, Error> {
    let role = match name.to_ascii_lowercase().as_str() {
        "root" => Some(Role::Root),
        "enrolment" | "enrollment" | "ea" => Some(Role::Enrolment),
        "authorisation" | "authorization" | "aa" => Some(Role::Authorisation),
        _ => None,
    };
    let id = hex::decode(name)
        .ok()
        .and_then(|bytes| bytes.try_into().ok())
        .map(HashedId8);
    Ok(match (role, id) {
        (Some(role), _) => pki.certified(role)?.certificate,
        (_, Some(id)) => publisher.find(id)?,
        _ if Path::new(name).exists() => read_certified(Path::new(name))?.certificate,
        _ => {
            return Err(Error::new(format_args!(
                "{name:?} is no file, HashedId8 or authority (enrolment, authorisation); for a vehicle use --vehicle"
            )));
        }
    })
}

fn registered(pki: &PkiFolder, name: &str) -> Result<Vec<u8>, Error> {
    let unknown = || {
        Error::new(format_args!(
            "no vehicle {name:?} is registered; see `postroad pki list --vehicles`"
        ))
    };
    Ok(VehicleStore::open(pki)?
        .vehicle(&vehicle_id(name)?)?
        .ok_or_else(unknown)?
        .id)
}
