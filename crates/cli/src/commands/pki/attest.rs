//! `postroad pki attest`.

use std::path::{Path, PathBuf};

use postroad_files::FileError;
use postroad_pki::enrolment::post_quantum_fingerprint;
use postroad_pki::files::{Attested, Migration, PkiFolder, Role, oer_files, read_certified};
use postroad_pki::settings::{Settings, Spelt};
use postroad_pki_service::batches::Sealed;
use postroad_pki_service::now;
use postroad_pki_service::operator::{Supplementer, migrate_authorities};
use postroad_report::number::counted;
use postroad_station::Suite;
use postroad_wire::Time64;
use serde_json::json;

use super::options::{AlgorithmArgs, OutPassphraseArg, PassphraseArg, replace};
use super::{seal, stopped, warn};
use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output, progress};

/// Give existing certificates post-quantum attestations, so that a fleet migrates without new tickets
///
/// Run it again to set or move --required-from and --upgrade-until. Another algorithm needs `pki rotate`.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A PKI's folder; or, for another PKI's authorities, a folder for their new keys and attestations
    dir: PathBuf,
    /// Tickets, another PKI's root and authorities, or folders of them
    certificate: Vec<PathBuf>,
    /// partial:ALGORITHM, hybrid:ALGORITHM or tesla:ALGORITHM, with or without +batch [default: the PKI's, once it has migrated]
    #[arg(long)]
    suite: Option<Spelt<Suite>>,
    #[command(flatten)]
    algorithms: AlgorithmArgs,
    /// Until this time, classical vehicles may run `pki upgrade` [default: until --required-from]
    #[arg(long, value_name = "TIME")]
    upgrade_until: Option<Spelt<Time64>>,
    #[command(flatten)]
    passphrase: PassphraseArg,
    #[command(flatten)]
    out_passphrase: OutPassphraseArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let passphrase = args.passphrase.read()?;
    let out_passphrase = args.out_passphrase.read()?;
    let is_pki = PkiFolder::is_at(&args.dir);
    let mut settings = match is_pki {
        true => PkiFolder::open(&args.dir)?.settings().clone(),
        false => Settings::default(),
    };
    if !is_pki && args.certificate.is_empty() {
        return Err(Error::new(format_args!(
            "{} is not a PKI; name the certificates to attest",
            args.dir.display()
        )));
    }
    let before = settings.clone();
    match args.suite {
        // Between partial, hybrid and tesla, or to and from +batch. Another algorithm is refused further on.
        Some(suite)
            if suite.value != before.suite()
                && suite.value.algorithm() == before.suite().algorithm() =>
        {
            settings.change_ticket_suite(suite.value);
        }
        suite => replace(&mut settings.suite, suite),
    }
    args.algorithms.apply(&mut settings);
    replace(&mut settings.upgrade_until, args.upgrade_until);

    let mut adopted = Vec::new();
    let mut tickets = Vec::new();
    for path in expand(&args.certificate)? {
        let certificate = read_certified(&path)?.certificate;
        match Migration::is_authority(&certificate) {
            true => adopted.push(certificate),
            false => tickets.push(path),
        }
    }
    interrupt::check()?;
    let bar = progress::bar(tickets.len() as u64 + 1, "attesting");
    let migrated = migrate_authorities(&args.dir, &settings, adopted, passphrase.as_ref(), now())?;
    warn(&migrated.warnings);
    let mut migration = migrated.migration;
    let authorities = migrated.attested;
    if !is_pki && !authorities.is_empty() {
        output::note(
            "note: receivers with these attestations refuse the authorities' lists until those are co-signed too",
        );
    }
    let mut outcomes = Vec::new();
    for path in bar.wrap_iter(tickets.iter()) {
        interrupt::check()?;
        let outcome = migration.attest_ticket(path, out_passphrase.as_ref())?;
        if let Attested::Refused(rejection) = &outcome {
            bar.suspend(|| {
                output::note(format_args!(
                    "{}: not attested ({}): {rejection}",
                    path.display(),
                    rejection.reason()
                ))
            });
        }
        outcomes.push(outcome);
    }
    drop(bar);
    let supplementer = Supplementer {
        folder: &args.dir,
        suite: settings.suite(),
        passphrase: out_passphrase.as_ref(),
        cancel: &interrupt::flag(),
    };
    let mut sealed = Sealed::default();
    if supplementer.has_work() {
        let bar = progress::bar(tickets.len() as u64, "making delayed keys and batches");
        let work = (&tickets[..], &mut outcomes[..]);
        sealed = (supplementer.run(&mut migration, work, now(), || bar.inc(1))).map_err(stopped)?;
    }
    warn(&sealed.warnings);
    let pki = is_pki.then(|| PkiFolder::open(&args.dir)).transpose()?;
    let root = pki
        .as_ref()
        .map(|pki| pki.certified(Role::Root))
        .transpose()?;
    let fingerprint = root
        .as_ref()
        .and_then(post_quantum_fingerprint)
        .map(hex::encode);
    let status = report(
        &args.dir,
        &authorities,
        &outcomes,
        &sealed,
        fingerprint.as_deref(),
        args.json,
    )?;
    let has_changed = migrated.has_new_cut_over || settings.to_toml() != before.to_toml();
    if has_changed
        && !args.json
        && let Some(pki) = pki
    {
        output::line(format_args!(
            "Tickets are of {} from now on.",
            settings.suite()
        ))?;
        output::line(super::list::describe_migration(&pki)?)?;
        if migrated.has_new_cut_over {
            output::line(format_args!(
                "Vehicles learn of the date at their next update; give other receivers {} again.",
                pki.trust_path().display()
            ))?;
        }
    }
    Ok(status)
}

fn report(
    dir: &Path,
    authorities: &[String],
    outcomes: &[Attested],
    sealed: &Sealed,
    fingerprint: Option<&str>,
    json: bool,
) -> Outcome {
    let count = |kind| outcomes.iter().filter(|outcome| **outcome == kind).count();
    let [with_key, without_key, already] =
        [Attested::WithKey, Attested::WithoutKey, Attested::Already].map(count);
    let refused = outcomes.len() - with_key - without_key - already;
    let status = if refused == 0 {
        Status::Done
    } else {
        Status::NotAccepted
    };
    if json {
        let tickets = json!({"with_key": with_key, "without_key": without_key, "already": already, "refused": refused, "sealed": sealed.tickets});
        return output::json(&json!({"authorities": authorities, "tickets": tickets, "root_fingerprint": fingerprint}))
            .map(|()| status);
    }
    if !authorities.is_empty() {
        let names = authorities.join(", ");
        let trust = dir.join("trust");
        output::line(format_args!(
            "Attested {names}. Give receivers {} again.",
            trust.display()
        ))?;
    } else if outcomes.is_empty() {
        output::line("The authorities are attested already.")?;
    }
    let tallies = [
        (with_key, "attested for pq-message, with new keys"),
        (without_key, "attested for pq-certificate"),
        (already, "attested already"),
        (refused, "refused"),
    ];
    for (count, what) in tallies.into_iter().filter(|(count, _)| *count > 0) {
        output::line(format_args!("{} {what}.", counted(count, "ticket")))?;
    }
    if sealed.tickets > 0 {
        output::line(seal::describe(sealed, dir))?;
    }
    Ok(status)
}

/// A folder stands for its certificates.
fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for file in oer_files(path)? {
            match read_certified(&file) {
                Ok(_) => files.push(file),
                Err(error) => output::warning(format_args!("passed over {error}")),
            }
        }
        if files.len() == before {
            return Err(FileError::new(path, "it holds no certificate (NAME.oer)").into());
        }
    }
    Ok(files)
}
