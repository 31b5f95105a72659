//! `postroad pki register`.

use std::path::PathBuf;

use postroad_pki::files::PkiFolder;
use postroad_pki::settings::{Curve, Permission, Spelt, UsPolicy};
use postroad_pki_service::Vehicle;
use postroad_station::Suite;
use serde_json::json;

use super::options::{OutPassphraseArg, replace, some};
use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output};

/// Register a vehicle, so that it may enrol
#[derive(Debug, clap::Args)]
#[command(mut_arg("pkcs11", |token| token.conflicts_with("key")))]
pub struct Args {
    /// The PKI's folder
    dir: PathBuf,
    /// The vehicle's canonical identifier: text, or 0x and hex
    id: String,
    /// Make the vehicle's canonical keys, and put them in this new folder with the PKI's trust
    #[arg(
        long,
        value_name = "VEHICLE",
        required_unless_present = "key",
        conflicts_with = "key"
    )]
    out: Option<PathBuf>,
    /// The canonical public key of another stack's vehicle: a SEC 1 point in hex
    #[arg(long, value_name = "HEX")]
    key: Option<String>,
    /// The curve of the canonical key and the credentials; a point does not tell its curve [default: the PKI's]
    #[arg(long)]
    curve: Option<Spelt<Curve>>,
    /// A vehicle from before the migration: its requests are the standard's, and its tickets get no attestation
    #[arg(long)]
    classical: bool,
    /// The most that its tickets may permit, as in cam:01fffc; may be repeated [default: the PKI's]
    #[arg(long, value_name = "PSID[:SSP]", value_delimiter = ',')]
    psid: Vec<Spelt<Permission>>,
    /// Tickets that it may get in seven days; under the us profile in one period, and 255 at most [default: the PKI's]
    #[arg(long, value_name = "N")]
    quota: Option<u32>,
    /// Register a known vehicle anew, which ends its credentials and any revocation
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    token: super::token::TokenArg,
    #[command(flatten)]
    out_passphrase: OutPassphraseArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let pki = PkiFolder::open(&args.dir)?;
    let mut settings = pki.settings().clone();
    replace(&mut settings.tickets.permissions, some(args.psid));
    let is_curve_assumed = args.curve.is_none();
    replace(&mut settings.credentials.curve, args.curve);
    args.token
        .apply([&mut settings.credentials, &mut settings.tickets]);
    settings.quota = args.quota.unwrap_or(settings.quota);
    settings.check()?;
    if args.classical || args.key.is_some() {
        settings.suite = Some(Suite::CLASSICAL.into());
    }
    let suite = settings.suite();
    let passphrase = args.out_passphrase.read()?;
    let (quota, span) = match settings.is_us() {
        true => (
            UsPolicy::quota_per_period(settings.quota).into(),
            "a period",
        ),
        false => (settings.quota, "seven days"),
    };
    interrupt::check()?;
    if let Some(out) = &args.out {
        Vehicle::manufacture(
            &pki,
            settings,
            &args.id,
            out,
            args.replace,
            passphrase.as_ref(),
        )?;
    } else if let Some(key) = &args.key {
        let key = postroad_capture::parse_hex_line(key)
            .map_err(|error| Error::new(format_args!("--key: {error}")))?;
        Vehicle::register_key(&pki, &settings, &args.id, &key, args.replace)?;
        if is_curve_assumed {
            output::note(format_args!(
                "note: the key is taken to be on the PKI's curve, {}. If it is on another (Vanetza's default is \
                 brainpool-p256), register it again with --curve and --replace",
                settings.signing_keys(&settings.credentials).signing
            ));
        }
    }
    if args.json {
        output::json(&json!({"vehicle": args.id, "suite": suite.to_string(), "quota": quota}))?;
    } else {
        let next = args.out.map(|out| {
            format!(
                "\nNext, with `pki serve` running: postroad pki enrol {}",
                out.display()
            )
        });
        let id = args.id;
        let next = next.unwrap_or_default();
        output::line(format_args!(
            "Registered {id} for {suite} tickets, at most {quota} in {span}.{next}"
        ))?;
    }
    Ok(Status::Done)
}
