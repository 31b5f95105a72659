//! `postroad pki init`.

use std::path::PathBuf;

use postroad_pki::files::PkiFolder;
use postroad_pki::settings::{Area, Curve, Lifetime, Permission, Settings, Spelt};
use postroad_pki::{Hierarchy, IssueError};
use postroad_pki_service::{now, overview};
use postroad_station::Suite;
use postroad_wire::Time64;
use serde_json::json;

use super::options::{AlgorithmArgs, PassphraseArg, replace, some};
use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output, progress};

/// Make a root, an enrolment authority and an authorisation authority
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The new PKI's folder; what receivers need goes into DIR/trust
    dir: PathBuf,
    /// classical, or MODE:ALGORITHM as in hybrid:falcon-512
    #[arg(long, required_unless_present = "config")]
    suite: Option<Spelt<Suite>>,
    /// Settings for each level, in TOML; flags override them
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    algorithms: AlgorithmArgs,
    /// The ECDSA curve of every level: p256, p384, brainpool-p256 or brainpool-p384 [default: p256]
    #[arg(long)]
    curve: Option<Spelt<Curve>>,
    /// The root's curve, if it differs
    #[arg(long, value_name = "CURVE")]
    root_curve: Option<Spelt<Curve>>,
    /// What the authorities' names start with [default: Postroad]
    #[arg(long)]
    name: Option<String>,
    /// What the PKI may grant, as in cam, 139 or cam:01fffc/ff0003; may be repeated [default: anything]
    #[arg(long, value_name = "PSID[:RANGE]", value_delimiter = ',')]
    psid: Vec<Spelt<Permission>>,
    /// Where it is valid: circle:LAT,LON,METRES, rectangle:N,W,S,E, polygon:LAT,LON,... or country:276,250
    #[arg(long)]
    region: Option<Spelt<Area>>,
    /// When it becomes valid, as in 2026-12-01T12:00:00Z [default: an hour ago]
    #[arg(long, value_name = "TIME")]
    start: Option<Spelt<Time64>>,
    /// The root's lifetime; authorities last five years or as long as the root [default: 8y]
    #[arg(long)]
    lifetime: Option<Spelt<Lifetime>>,
    /// The lifetime of its tickets [default: 7d]
    #[arg(long, value_name = "LIFETIME")]
    ticket_lifetime: Option<Spelt<Lifetime>>,
    /// Where vehicles will reach `pki serve` [default: http://127.0.0.1:8941]
    #[arg(long)]
    url: Option<String>,
    /// Tickets that one vehicle may get in seven days [default: 1000]
    #[arg(long, value_name = "N")]
    quota: Option<u32>,
    #[command(flatten)]
    passphrase: PassphraseArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let (dir, config, json, passphrase) = (
        args.dir.clone(),
        args.config.clone(),
        args.json,
        args.passphrase.read()?,
    );
    let settings = args.into_settings()?;
    interrupt::check()?;
    let files = PkiFolder::reserve(&dir)?;
    let spinner = progress::spinner("making keys and certificates");
    let hierarchy =
        Hierarchy::generate(&settings, now()).map_err(|error| match (error, config) {
            (IssueError::Setting(error), Some(config)) => Error::from(error.in_file(&config)),
            (error, _) => error.into(),
        })?;
    interrupt::check()?;
    let pki = PkiFolder::create(files, &settings, &hierarchy, passphrase.as_ref())?;
    drop(spinner);

    let (suite, trust, authorities) = (
        settings.suite(),
        pki.trust_path(),
        overview::authorities(&pki, now())?,
    );
    if json {
        let trust = trust.display().to_string();
        output::json(
            &json!({"suite": suite.to_string(), "trust": trust, "authorities": authorities}),
        )?;
    } else {
        output::table(&postroad_report::pki::certificates(&authorities))?;
        let (dir, trust) = (dir.display(), trust.display());
        output::line(format_args!(
            "\nMade a PKI for {suite}. Give receivers {trust}; keep the rest to yourself.\n\
             Next: postroad pki ticket {dir} --out tickets"
        ))?;
    }
    Ok(Status::Done)
}

impl Args {
    fn into_settings(self) -> Result<Settings, Error> {
        let mut settings = self
            .config
            .as_deref()
            .map(Settings::read)
            .transpose()?
            .unwrap_or_default();
        replace(&mut settings.suite, self.suite);
        if settings.suite.is_none() {
            return Err(Error::new(
                "no suite: give --suite, or set `suite` in the file",
            ));
        }
        self.algorithms.apply(&mut settings);
        settings.url = self.url.unwrap_or(settings.url);
        settings.quota = self.quota.unwrap_or(settings.quota);
        let Settings {
            root,
            enrolment,
            authorisation,
            credentials,
            tickets,
            ..
        } = &mut settings;
        for level in [&mut *root, enrolment, authorisation, credentials, tickets] {
            replace(&mut level.curve, self.curve.clone());
        }
        for (level, role) in [
            (&mut *root, "root"),
            (enrolment, "enrolment authority"),
            (authorisation, "authorisation authority"),
        ] {
            replace(
                &mut level.name,
                self.name.as_ref().map(|name| format!("{name} {role}")),
            );
        }
        replace(&mut root.curve, self.root_curve);
        replace(&mut root.permissions, some(self.psid));
        replace(&mut root.region, self.region);
        replace(&mut root.start, self.start);
        replace(&mut root.lifetime, self.lifetime);
        replace(&mut tickets.lifetime, self.ticket_lifetime);
        Ok(settings)
    }
}
