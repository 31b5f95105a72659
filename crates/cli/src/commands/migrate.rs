//! `postroad migrate`.

use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use postroad_audit::migrate::{self, CAPTURE_FILE, Migrated, Migration, Settings};
use postroad_capture::{Capture, Frame};
use postroad_files::{AtomicFile, FileError, OutputSet};
use postroad_report::migrate as report;
use postroad_station::Suite;

use super::sender_flags::SenderFlags;
use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output, progress};

/// Frames read ahead of the one being signed.
const READ_AHEAD: usize = 16;
/// How soon Ctrl-C is noticed while a pipe is silent.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Sign a capture anew under another suite, and show what that costs
///
/// Keeps payloads, timing, senders and pseudonym changes, and drops duplicates. It needs no keys: the new tickets
/// come from a PKI that is made for the run.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  postroad migrate today.pcapng --suite partial:falcon-512 --out partial",
    mut_arg("mtu", |mtu| mtu.help(
        "The most bytes of secured message and trailer in a frame [default: 1428 under GeoNetworking, 2000 under WSMP]"
    ))
)]
pub struct Args {
    /// pcap or pcapng (gzipped too), hex lines, or one raw message; - is standard input
    capture: PathBuf,
    /// classical, or MODE:ALGORITHM such as partial:falcon-512 or hybrid:ml-dsa-44
    #[arg(long)]
    suite: Suite,
    /// The folder for migrated.pcapng, its trust files, report.html and results.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sender: SenderFlags,
}

pub fn run(args: Args) -> Outcome {
    let capture = Capture::open(&args.capture)?;
    report::check_trust_folder(&args.out)?;
    interrupt::check()?;
    let mut files = OutputSet::replacing(&args.out)?;
    let migrated = sign_anew(&args, capture, files.stream(CAPTURE_FILE)?)?;
    let summary = migrated.summary;
    if summary.after.messages == 0 {
        let problem = "there is no V2X message with a readable payload to migrate; postroad inspect shows what there is";
        return Err(FileError::new(&args.capture, problem).into());
    }

    files.adopt(migrated.output)?;
    report::add_trust_files(&migrated.trust_files, &mut files)?;
    let name = args
        .capture
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    files.add("report.html", report::page(&summary, &name))?;
    files.add("results.json", output::json_document(&summary)?)?;
    interrupt::check()?;
    files.commit()?;

    if args.json {
        output::json(&summary)?;
    } else {
        output::line(format_args!("{}\n", report::answer(&summary)))?;
        output::table(&report::table(&summary))?;
        output::line(format_args!(
            "\n{}\n\nCheck the capture: {}\nReport: {}",
            report::remarks(&summary).join("\n"),
            report::check_command(&summary, &args.out),
            args.out.join("report.html").display()
        ))?;
    }
    Ok(Status::Done)
}

fn sign_anew(
    args: &Args,
    capture: Capture,
    file: AtomicFile,
) -> Result<Migrated<AtomicFile>, Error> {
    let written = file.path().to_owned();
    let blame = |error| match error {
        migrate::Error::Write(error) => FileError::writing(&written, &error),
        error => FileError::new(&args.capture, error),
    };
    let settings = Settings {
        suite: args.suite,
        mtu: args.sender.mtu(),
        sender: args.sender.config(),
    };
    let spinner = progress::spinner("signing");
    let mut migration = Migration::new(settings, file, postroad_capture::now()).map_err(blame)?;
    let warnings = read_until_interrupted(capture, |frame| {
        if frame.number.is_multiple_of(64) {
            spinner.set_message(format!("signing frame {}", frame.number));
        }
        migration.add(frame).map_err(blame)
    })?;
    drop(spinner);
    for warning in warnings {
        output::note(format_args!("warning: {warning}"));
    }
    Ok(migration.finish().map_err(blame)?)
}

/// Reads on another thread, since Ctrl-C does not end a read from a silent pipe. Gives the warnings.
fn read_until_interrupted(
    mut capture: Capture,
    mut take: impl FnMut(&Frame) -> Result<(), FileError>,
) -> Result<Vec<FileError>, Error> {
    let (sender, frames) = sync_channel(READ_AHEAD);
    let reader = std::thread::Builder::new().spawn(move || {
        let _ = capture.try_for_each(|frame| sender.send(frame).map_err(drop));
        capture.warnings()
    })?;
    loop {
        interrupt::check()?;
        match frames.recv_timeout(POLL_INTERVAL) {
            Ok(frame) => take(&frame?)?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    Ok(reader
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}
