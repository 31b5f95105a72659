//! `postroad pki attest`.

use std::path::PathBuf;

use postroad_pki::files::{
    Attested, Migration, Passphrase, PkiFolder, TicketFolder, read_certified,
};
use postroad_pki::settings::{Settings, Spelt};
use postroad_pki_service::lists::{ListKind, Publisher};
use postroad_pki_service::now;
use postroad_station::{Mode, Suite, TrustStore};
use serde_json::json;

use super::options::{AlgorithmArgs, OutPassphraseArg, PassphraseArg, counted, replace};
use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output, progress};

/// Give existing certificates post-quantum attestations, so that a fleet migrates without new tickets
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A PKI's folder; or, for another PKI's authorities, a folder for their new keys and attestations
    dir: PathBuf,
    /// Tickets, folders of tickets, and another PKI's root and authorities
    certificate: Vec<PathBuf>,
    /// partial:ALGORITHM or hybrid:ALGORITHM [default: the PKI's, once it has migrated]
    #[arg(long)]
    suite: Option<Spelt<Suite>>,
    #[command(flatten)]
    algorithms: AlgorithmArgs,
    #[command(flatten)]
    passphrase: PassphraseArg,
    #[command(flatten)]
    out_passphrase: OutPassphraseArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let (passphrase, out_passphrase) = (args.passphrase.read()?, args.out_passphrase.read()?);
    let mut pki = PkiFolder::is_at(&args.dir)
        .then(|| PkiFolder::open(&args.dir))
        .transpose()?;
    let mut settings = pki
        .as_ref()
        .map(|pki| pki.settings().clone())
        .unwrap_or_default();
    let before = settings.suite();
    replace(&mut settings.suite, args.suite);
    args.algorithms.apply(&mut settings);
    check_suite(before, &settings)?;
    if pki.is_none() && args.certificate.is_empty() {
        return Err(Error::new(format_args!(
            "{} is not a PKI; name the certificates to attest",
            args.dir.display()
        )));
    }
    // A wrong passphrase would otherwise lock the new keys differently from the old.
    if let Some(pki) = pki.as_ref().filter(|_| before == Suite::CLASSICAL) {
        pki.authority(postroad_pki::files::Role::Root, passphrase.as_ref())?;
    }

    let trust = Some(args.dir.join("trust")).filter(|folder| folder.exists());
    let trust = trust
        .map(|folder| postroad_capture::load_trust([folder]))
        .transpose()?;
    let trust = trust.map_or_else(TrustStore::new, |trust| trust.store);
    let mut migration = Migration::open(&args.dir, &settings, trust, passphrase.as_ref())?;
    let mut tickets = Vec::new();
    for path in expand(&args.certificate)? {
        let certificate = read_certified(&path)?.certificate;
        if Migration::is_authority(&certificate) {
            migration.adopt(certificate)
        } else {
            tickets.push(path)
        }
    }
    interrupt::check()?;
    let bar = progress::bar(tickets.len() as u64 + 1, "attesting");
    let authorities = migration.attest_authorities()?;
    if let Some(pki) = pki.as_mut().filter(|_| before != settings.suite()) {
        renew_lists(pki, passphrase.as_ref())?;
        pki.save_settings(settings.clone())?;
    } else if pki.is_none() && !authorities.is_empty() {
        output::note(
            "note: receivers with these attestations refuse the authorities' lists until those are co-signed too",
        );
    }
    let mut outcomes = Vec::new();
    for path in bar.wrap_iter(tickets.iter()) {
        interrupt::check()?;
        outcomes.push(migration.attest_ticket(path, out_passphrase.as_ref())?);
    }
    drop(bar);

    let count = |kind| outcomes.iter().filter(|outcome| **outcome == kind).count();
    let (with_key, without_key, already) = (
        count(Attested::WithKey),
        count(Attested::WithoutKey),
        count(Attested::Already),
    );
    if args.json {
        let tickets = json!({"with_key": with_key, "without_key": without_key, "already": already});
        return output::json(&json!({"authorities": authorities, "tickets": tickets}))
            .map(|()| Status::Done);
    }
    let trust = args.dir.join("trust");
    let lines = [
        (
            authorities.len(),
            format!(
                "Attested {}. Give receivers {} again.",
                authorities.join(", "),
                trust.display()
            ),
        ),
        (
            with_key,
            format!(
                "Attested {} for pq-message, each with a new key.",
                counted(with_key, "ticket")
            ),
        ),
        (
            without_key,
            format!(
                "Attested {} for pq-certificate.",
                counted(without_key, "ticket")
            ),
        ),
        (
            already,
            format!(
                "Left {} with the attestation that it had.",
                counted(already, "ticket")
            ),
        ),
        (
            usize::from(authorities.is_empty() && outcomes.is_empty()),
            "The authorities are attested already.".into(),
        ),
    ];
    lines
        .iter()
        .filter(|(count, _)| *count > 0)
        .try_for_each(|(_, line)| output::line(line))?;
    Ok(Status::Done)
}

fn check_suite(before: Suite, settings: &Settings) -> Result<(), Error> {
    if matches!(before.mode(), Mode::Inline | Mode::Pure) {
        return Err(Error::new(format_args!(
            "under {before} the certificates themselves are post-quantum signed"
        )));
    } else if !matches!(settings.suite().mode(), Mode::Partial | Mode::Hybrid) {
        return Err(Error::new(
            "give --suite partial:ALGORITHM or hybrid:ALGORITHM; the other modes need new certificates",
        ));
    }
    Ok(settings.check()?)
}

/// Receivers refuse an ECDSA-only list from an authority that has a post-quantum key.
fn renew_lists(pki: &PkiFolder, passphrase: Option<&Passphrase>) -> Result<(), Error> {
    let publisher = Publisher::open(pki, passphrase)?;
    for kind in [ListKind::Crl, ListKind::Ctl, ListKind::TicketCrl]
        .into_iter()
        .filter(|kind| kind.path(pki).exists())
    {
        publisher.issue(kind, &[], now())?;
    }
    Ok(())
}

fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            let folder = TicketFolder::open(path)?;
            files.extend(
                folder
                    .numbers()
                    .iter()
                    .map(|&number| folder.certificate_path(number)),
            );
        } else {
            files.push(path.clone());
        }
    }
    Ok(files)
}
