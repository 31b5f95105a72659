//! `postroad tls cert`.

use std::path::PathBuf;

use postroad_files::OutputSet;
use postroad_tls::{Authority, Identity, Signature, Time, Usage, Validity};
use serde_json::json;

use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output, progress};

const ROOT: &str = "root";
const ROOT_DAYS: u32 = 3650;

/// Issue a certificate, under the folder's root or a new one
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Gets root.pem and root.key unless it has them, and server.pem and server.key
    #[arg(value_name = "DIR", default_value = "tls")]
    folder: PathBuf,
    /// rsa-2048, ecdsa-p256, ml-dsa-44, ml-dsa-65, ml-dsa-87, falcon-512, falcon-1024 or
    /// slh-dsa-shake-128s [default: the root's, else ml-dsa-44]
    #[arg(long, value_name = "NAME")]
    signature: Option<Signature>,
    /// The algorithm of a new root, if it is to differ
    #[arg(long, value_name = "NAME")]
    root_signature: Option<Signature>,
    /// A host name or IP address; may be repeated [default: localhost, 127.0.0.1, ::1]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    name: Vec<String>,
    /// Issue for a client, as client.pem and client.key
    #[arg(long)]
    client: bool,
    /// Write STEM.pem and STEM.key instead
    #[arg(long, value_name = "STEM", value_parser = stem)]
    file: Option<String>,
    /// How long the certificate lasts
    #[arg(long, value_name = "N", default_value_t = 365)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=36_500))]
    days: u32,
    /// When it starts, as 2030-01-31 or 2030-01-31T12:00:00Z [default: an hour ago]
    #[arg(long, value_name = "TIME")]
    not_before: Option<Time>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn stem(text: &str) -> Result<String, &'static str> {
    if text.is_empty() || text.contains(std::path::is_separator) {
        Err("give a file name without a folder")
    } else if text.eq_ignore_ascii_case(ROOT) {
        Err("that is the root's name")
    } else {
        Ok(text.into())
    }
}

pub fn run(args: Args) -> Outcome {
    interrupt::check()?;
    let (usage, default_stem, default_names) = match args.client {
        true => (Usage::Client, "client", &["client"][..]),
        false => (
            Usage::Server,
            "server",
            &["localhost", "127.0.0.1", "::1"][..],
        ),
    };
    let names = match args.name.is_empty() {
        true => default_names.to_vec(),
        false => args.name.iter().map(String::as_str).collect(),
    };
    let stem = args.file.as_deref().unwrap_or(default_stem);
    if let Some(taken) = args.paths(stem).iter().find(|path| path.exists()) {
        return Err(Error::new(format_args!(
            "{} exists already, and keys are never replaced; choose another name with --file, or another folder",
            taken.display()
        )));
    }

    let mut files = OutputSet::creating(&args.folder)?;
    let spinner = progress::spinner("Making keys");
    let existing = args.existing_root()?;
    let root_is_new = existing.is_none();
    let root = existing.map_or_else(|| args.new_root(), Ok)?;
    let signature = args.signature.unwrap_or(root.algorithm());
    let leaf = root.issue(signature, usage, &names, args.validity())?;
    drop(spinner);

    let mut written = Vec::from_iter(root_is_new.then_some((ROOT, root.identity())));
    written.push((stem, &leaf));
    for (stem, identity) in &written {
        files.add(format!("{stem}.pem"), identity.certificate_pem())?;
        files.add_private(format!("{stem}.key"), identity.key_pem())?;
    }
    interrupt::check()?;
    files.commit()?;
    if signature.is_experimental() || root.algorithm().is_experimental() {
        output::note("note: Falcon has no assigned OID or TLS code point; ours are experimental");
    }
    args.print(&written)?;
    Ok(Status::Done)
}

impl Args {
    fn paths(&self, stem: &str) -> [PathBuf; 2] {
        ["pem", "key"].map(|ending| self.folder.join(format!("{stem}.{ending}")))
    }

    fn validity(&self) -> Validity {
        let from = |not_before: Time| Validity {
            not_before,
            not_after: not_before.plus_days(self.days.into()),
        };
        self.not_before
            .map_or_else(|| Validity::days_from_now(self.days), from)
    }

    fn existing_root(&self) -> Result<Option<Authority>, Error> {
        let [certificate, key] = self.paths(ROOT);
        if !certificate.exists() && !key.exists() {
            return Ok(None);
        }
        let root = Authority::load(&certificate, key)?;
        match self.root_signature {
            Some(wanted) if wanted != root.algorithm() => Err(Error::new(format_args!(
                "{} is {}, not {wanted}; a new root needs a new folder",
                certificate.display(),
                root.algorithm()
            ))),
            _ => Ok(Some(root)),
        }
    }

    fn new_root(&self) -> Result<Authority, Error> {
        let usual = Validity::days_from_now(ROOT_DAYS);
        let leaf = self.validity();
        let validity = Validity {
            not_before: usual.not_before.min(leaf.not_before),
            // A day more, since the leaf's dates are taken again once the root is made.
            not_after: usual.not_after.max(leaf.not_after.plus_days(1)),
        };
        let algorithm = self.root_signature.or(self.signature);
        let root = Authority::generate(algorithm.unwrap_or(Signature::MlDsa44), validity)?;
        Ok(root)
    }

    fn print(&self, written: &[(&str, &Identity)]) -> Result<(), Error> {
        let shown = |stem| self.paths(stem).map(|path| path.display().to_string());
        let described = written
            .iter()
            .map(|(stem, identity)| (shown(stem), identity.certificate()));
        if self.json {
            let entries = described.map(|([file, key_file], certificate)| {
                json!({"file": file, "key_file": key_file, "certificate": certificate})
            });
            return output::json(&json!({"written": entries.collect::<Vec<_>>()}));
        }
        output::table(&postroad_report::tls::certificate_files(described))
    }
}
