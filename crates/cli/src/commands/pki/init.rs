//! `postroad pki init`.

use std::path::PathBuf;

use postroad_pki::files::PkiFolder;
use postroad_pki::settings::{Curve, Lifetime, Settings, Spelt, System};
use postroad_pki_service::{now, operator, overview};
use postroad_station::Suite;
use serde_json::json;

use super::options::{AlgorithmArgs, PassphraseArg, ScopeArgs, replace};
use super::stopped;
use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output, progress};

/// Make a root, an enrolment authority and an authorisation authority
///
/// --psid, --region, --start and --lifetime are the root's, and bound all beneath it. The authorities last five
/// years, or as long as the root.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The new PKI's folder; what receivers need goes into DIR/trust
    dir: PathBuf,
    /// classical, or MODE:ALGORITHM as in hybrid:falcon-512
    #[arg(long, required_unless_present = "config")]
    suite: Option<Spelt<Suite>>,
    /// eu (ETSI TS 102 941), or us (IEEE 1609.2.1): implicit tickets with linkage values, by butterfly expansion
    /// [default: eu]
    #[arg(long, value_name = "eu|us")]
    profile: Option<System>,
    /// Under the us profile, issue explicit tickets
    #[arg(long)]
    explicit: bool,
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
    #[command(flatten)]
    root: ScopeArgs,
    /// The lifetime of its tickets; under the us profile, of its periods, for good [default: 7d]
    #[arg(long, value_name = "LIFETIME")]
    ticket_lifetime: Option<Spelt<Lifetime>>,
    /// Where vehicles will reach `pki serve` [default: http://127.0.0.1:8941]
    #[arg(long)]
    url: Option<String>,
    /// The enrolment authority's own address, for the trust list [default: URL/enrolment]
    #[arg(long, value_name = "URL")]
    enrolment_url: Option<String>,
    /// The authorisation authority's own address, for the trust list [default: URL/authorisation]
    #[arg(long, value_name = "URL")]
    authorisation_url: Option<String>,
    /// Keep nothing by which the two authorities together could find a ticket's vehicle
    #[arg(long)]
    no_owner_lookup: bool,
    /// Tickets that one vehicle may get in seven days; under the us profile in one period, and 255 at most [default: 1000]
    #[arg(long, value_name = "N")]
    quota: Option<u32>,
    #[command(flatten)]
    token: super::token::TokenArg,
    #[command(flatten)]
    passphrase: PassphraseArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let dir = args.dir.clone();
    let config = args.config.clone();
    let json = args.json;
    let passphrase = args.passphrase.read()?;
    let settings = args.into_settings()?;
    if let Some(aside) = PkiFolder::set_aside_unfinished(&dir)? {
        output::note(format_args!(
            "note: an earlier `pki init` did not finish here. Its files are now in {}, and can be deleted",
            aside.display()
        ));
    }
    let spinner = progress::spinner("making keys and certificates");
    let config = config.as_deref();
    let cancel = interrupt::flag();
    let pki = operator::init(&dir, &settings, config, passphrase.as_ref(), now(), &cancel)
        .map_err(stopped)?;
    drop(spinner);

    let suite = settings.suite();
    let trust = pki.trust_path();
    let authorities = overview::authorities(&pki, now())?;
    if json {
        let trust = trust.display().to_string();
        output::json(
            &json!({"suite": suite.to_string(), "profile": super::profile(&settings), "trust": trust, "authorities": authorities}),
        )?;
    } else {
        output::table(&postroad_report::pki::certificates(&authorities))?;
        let dir = dir.display();
        let trust = trust.display();
        let kind = if settings.is_us() { "US PKI" } else { "PKI" };
        output::line(format_args!(
            "\nMade a {kind} for {suite}. Give receivers {trust}; keep the rest to yourself.\n\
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
        replace(&mut settings.profile, self.profile);
        if self.explicit {
            if !settings.is_us() {
                return Err(Error::new(
                    "--explicit is for --profile us; European tickets are always explicit",
                ));
            }
            settings.us.get_or_insert_default().explicit = Some(true);
        }
        if self.ticket_lifetime.is_some()
            && let Some(us) = &mut settings.us
        {
            us.period = None;
        }
        self.algorithms.apply(&mut settings);
        settings.url = self.url.unwrap_or(settings.url);
        replace(&mut settings.enrolment_url, self.enrolment_url);
        replace(&mut settings.authorisation_url, self.authorisation_url);
        replace(
            &mut settings.owner_lookup,
            self.no_owner_lookup.then_some(false),
        );
        settings.quota = self.quota.unwrap_or(settings.quota);
        let Settings {
            root,
            enrolment,
            authorisation,
            credentials,
            tickets,
            ..
        } = &mut settings;
        self.token
            .apply([&mut *root, &mut *enrolment, &mut *authorisation]);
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
        self.root.apply(root);
        replace(&mut tickets.lifetime, self.ticket_lifetime);
        Ok(settings)
    }
}
