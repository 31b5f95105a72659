//! `postroad migrate`.

use std::path::PathBuf;

use postroad_audit::migrate::{Migration, Settings};
use postroad_capture::Capture;
use postroad_files::{FileError, OutputSet};
use postroad_report::migrate::{answer, page, remarks, table};
use postroad_station::{Schedule, SenderConfig, Split, Suite};

use crate::outcome::{Outcome, Status};
use crate::{interrupt, output, progress};

const CAPTURE: &str = "migrated.pcapng";

/// Sign a capture anew under another suite, and show what that costs
///
/// Keeps payloads, timing, senders and pseudonym changes, and drops duplicates. Writes migrated.pcapng, the trust
/// folder of a new test PKI, report.html and results.json.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A pcap or pcapng capture, hex lines or one raw message; - is standard input
    capture: PathBuf,
    /// Such as partial:falcon-512 or hybrid:ml-dsa-44
    #[arg(long)]
    suite: Suite,
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The limit on a secured message and its trailer [default: 1428 under GeoNetworking, 2000 under WSMP]
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u16).range(100..))]
    mtu: Option<u16>,
    /// How large objects are cut: plain, structured or coded
    #[arg(long, default_value_t)]
    split: Split,
    /// When attestations are sent: continuous, periodic or adaptive
    #[arg(long, default_value_t)]
    schedule: Schedule,
    /// Repair pieces for a coded message or co-signature, per hundred needed
    #[arg(long, value_name = "PERCENT", default_value_t = 0)]
    redundancy: u16,
    /// Put the whole message beside each piece of its signature
    #[arg(long)]
    repeat_message: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let mut capture = Capture::open(&args.capture)?;
    let mut files = OutputSet::replacing(&args.out)?;
    let mut sender = SenderConfig::default();
    (sender.split, sender.schedule) = (args.split, args.schedule);
    (sender.redundancy_percent, sender.repeat_message) = (args.redundancy, args.repeat_message);
    let settings = Settings {
        suite: args.suite,
        mtu: args.mtu.map(Into::into),
        sender,
    };

    interrupt::check()?;
    let spinner = progress::spinner("signing");
    let mut migration = Migration::new(settings, files.stream(CAPTURE)?, postroad_capture::now())?;
    for frame in &mut capture {
        interrupt::check()?;
        migration
            .add(&frame?)
            .map_err(|error| FileError::new(&args.capture, error))?;
        spinner.inc(1);
    }
    let migrated = migration.finish()?;
    drop(spinner);
    capture
        .warnings()
        .iter()
        .for_each(|warning| output::note(format_args!("warning: {warning}")));

    let summary = migrated.summary;
    if summary.after.messages == 0 {
        let problem = "there is no V2X message with a readable payload to migrate; postroad inspect shows what there is";
        return Err(FileError::new(&args.capture, problem).into());
    }
    files.adopt(migrated.output)?;
    for (name, bytes) in &migrated.trust_files {
        files.add(format!("trust/{name}"), bytes)?;
    }
    let name = args
        .capture
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    files.add("report.html", page(&summary, &name))?;
    files.add("results.json", output::json_document(&summary)?)?;
    files.commit()?;

    if args.json {
        output::json(&summary)?;
    } else {
        output::line(format_args!("{}\n", answer(&summary)))?;
        output::table(&table(&summary))?;
        output::line(format_args!("\n{}\n", remarks(&summary).join("\n")))?;
        output::line(format_args!(
            "Wrote {CAPTURE}, trust and report.html in {}.",
            args.out.display()
        ))?;
    }
    Ok(Status::Done)
}
