//! `postroad verify`.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Stdout, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::ProgressBar;
use postroad_audit::verify::{self, ClockOffset, Corrected, Options, Record, Summary, Verifier};
use postroad_capture::{Merged, MergedItem};
use postroad_pki::files::{TrustItem, load_trust};
use postroad_report::audit as report;
use postroad_station::{Backend, Material, Protection};
use postroad_wire::Time64;

use crate::outcome::{Error, Outcome, Status};
use crate::{output, progress};

/// Lines shown for each verdict and reason, without `--all`.
const EXAMPLES: u64 = 5;
/// It is hashed for each message that omits its payload.
const MAX_OMITTED_DATA: u64 = 1 << 20;
const FRAMES_PER_PROGRESS: u64 = 4096;

/// Check the messages in a capture, or a certificate or list
///
/// Gives each message a verdict: accepted with its protection, or undecided or rejected with the reason. Several
/// files count as one stream, merged by time. Without --trust nothing is accepted, but signatures are still checked.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Exit status: 0 if all was accepted, 1 if not, 2 if a file is unreadable.

Examples:
  postroad verify drive.pcapng --trust pki/trust --require pq-certificate
  postroad verify tickets/0.oer --trust pki/trust --at now"
)]
pub struct Args {
    /// pcap, pcapng or a US DOT log (gzipped too), hex lines or dumps, or raw messages, certificates or lists; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Certificates, attestations, and trust, revocation and batch lists; self-signed certificates are the anchors; may be repeated
    #[arg(long, value_name = "FILE|DIR")]
    trust: Vec<PathBuf>,
    /// Time of reception, such as 2026-12-01T12:00:00Z or now [default: the capture's, else each message's own]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    at: Option<Time64>,
    /// Seconds to add to the capture's timestamps, or auto to take them from the first messages' generation times
    #[arg(
        long,
        value_name = "SECONDS|auto",
        allow_hyphen_values = true,
        conflicts_with = "at"
    )]
    clock_offset: Option<ClockOffset>,
    /// How far the capture's timestamps may be behind any sender's clock; without it the tags of tesla are ignored
    #[arg(long, value_name = "MS", value_parser = parse_clock_bound)]
    clock_bound: Option<Duration>,
    /// The least protection: classical, pq-certificate or pq-message
    #[arg(long, value_name = "LEVEL", default_value = "classical")]
    require: Protection,
    /// Reject a message that departs from its ETSI or SAE security profile, which is otherwise only a finding
    #[arg(long)]
    strict: bool,
    /// The data that was signed, for messages whose payload is omitted
    #[arg(long, value_name = "FILE")]
    omitted_data: Option<PathBuf>,
    /// Whose arithmetic verifies: tuned (Postroad's own, with prepared keys) or library
    #[arg(long, default_value_t)]
    backend: Backend,
    /// Threads that verify signatures; at most 32 are used
    #[arg(long, value_name = "N", default_value = "1")]
    threads: NonZeroUsize,
    /// Show every message, and not only the first few of each verdict and reason
    #[arg(long)]
    all: bool,
    /// Print JSON Lines: one for each message, then a summary
    #[arg(long)]
    json: bool,
}

fn parse_time(text: &str) -> Result<Time64, postroad_wire::ParseTimeError> {
    if text.eq_ignore_ascii_case("now") {
        Ok(postroad_host::now())
    } else {
        text.parse()
    }
}

/// Milliseconds. No tag could be in time under a larger bound.
pub(super) fn parse_clock_bound(text: &str) -> Result<Duration, &'static str> {
    match text.trim().parse::<f64>() {
        Ok(ms @ 0.0..=1275.0) => Ok(Duration::from_micros((ms * 1e3).ceil() as u64)),
        _ => Err("give milliseconds from 0 to 1275, such as 5 for clocks that follow GNSS"),
    }
}

pub fn run(args: Args) -> Outcome {
    let trust = load_trust(&args.trust)?;
    trust.warnings.iter().for_each(output::warning);
    let omitted_data = args.omitted_data.as_deref();
    let omitted_data = omitted_data.map(|path| postroad_files::read_bytes(path, MAX_OMITTED_DATA));
    let options = Options {
        at: args.at,
        require: args.require,
        clock_bound: args.clock_bound,
        has_fitted_times: matches!(args.clock_offset, Some(ClockOffset::Auto)),
        strict: args.strict,
        omitted_data: omitted_data.transpose()?,
        backend: args.backend,
        threads: args.threads,
    };
    let mut verifier = Verifier::new(trust.store, &options)?;
    let mut printer = Printer::new(&args);

    // The next frame from a pipe may be long in coming.
    let is_live = args
        .files
        .iter()
        .any(|path| path == Path::new("-") || (path.exists() && !path.is_file()));
    let mut input = Corrected::new(Merged::new(&args.files), args.clock_offset, is_live);
    // An unreadable file costs neither the verdicts before it nor those of the other files.
    let mut failures = Vec::new();
    for item in input.by_ref() {
        match item {
            MergedItem::Frame(file, frame) => verifier.feed(&file, &frame),
            MergedItem::Warning(warning) => printer.progress.suspend(|| output::warning(warning)),
            MergedItem::Failure(error) => failures.push(error.to_string()),
        }
        if is_live {
            verifier.flush();
        }
        printer.records(&mut verifier)?;
        if is_live {
            printer.flush()?;
        }
    }
    verifier.finish();
    printer.records(&mut verifier)?;
    let mut summary = verifier.summary().clone();
    summary.clock_offset_us = input.offset_us();
    summary.implicit_tickets = verifier.implicit_tickets();
    summary.unread = input.unread().clone();
    if summary.frames > 0 || failures.is_empty() {
        printer.summary(&summary)?;
        warn_about_run(&summary, &args, &trust.items);
    }
    match failures.as_slice() {
        [] if summary.all_accepted() => Ok(Status::Done),
        [] => Ok(Status::NotAccepted),
        _ => Err(Error::new(failures.join("\nerror: "))),
    }
}

fn warn_about_run(summary: &Summary, args: &Args, trust: &[TrustItem]) {
    if args.clock_offset.is_some() && summary.measured_offset.is_none() {
        output::warning("--clock-offset: no signed message has a timestamp to correct");
    }
    // Without --json it is part of the conclusion.
    if args.json
        && let Some(advice) = report::clock_advice(summary)
    {
        output::warning(advice);
    }
    if summary.messages() == 0 {
        output::warning("the input holds no V2X message");
    }
    if summary.unreadable_continuation_frames > 0 {
        let count = summary.unreadable_continuation_frames;
        output::warning(format_args!(
            "continuation frames that are damaged or of a later version: {count}"
        ));
    }
    for item in trust.iter().filter(|item| item.finding.result.is_ok()) {
        if let Material::List { next_update, .. } = item.finding.material
            && summary.latest_time > Some(next_update)
        {
            output::warning(item.remark(format_args!(
                "applied, but its successor was due {next_update}"
            )));
        }
    }
}

struct Printer<'a> {
    args: &'a Args,
    stdout: BufWriter<Stdout>,
    progress: ProgressBar,
    seen: BTreeMap<verify::Outcome, u64>,
}

impl<'a> Printer<'a> {
    fn new(args: &'a Args) -> Self {
        let is_listing = (args.json || args.all) && io::IsTerminal::is_terminal(&io::stdout());
        let progress = if is_listing {
            ProgressBar::hidden()
        } else {
            progress::spinner("verifying")
        };
        Self {
            args,
            stdout: BufWriter::with_capacity(1 << 16, io::stdout()),
            progress,
            seen: BTreeMap::new(),
        }
    }

    fn records(&mut self, verifier: &mut Verifier) -> Result<(), Error> {
        let frames = verifier.summary().frames;
        if frames.is_multiple_of(FRAMES_PER_PROGRESS) {
            self.progress.set_message(format!("{frames} frames"));
        }
        std::iter::from_fn(|| verifier.poll()).try_for_each(|record| self.record(&record))
    }

    fn record(&mut self, record: &Record) -> Result<(), Error> {
        if self.args.json {
            return self.json_line(record);
        }
        let seen = self.seen.entry(record.outcome()).or_default();
        *seen += 1;
        if self.args.all || *seen <= EXAMPLES {
            let text = report::verdict(record, self.args.files.len() > 1);
            self.progress.suspend(|| output::line(text))?;
        }
        Ok(())
    }

    fn json_line(&mut self, value: &impl serde::Serialize) -> Result<(), Error> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        self.stdout.write_all(&line).map_err(output::write_failure)
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.stdout.flush().map_err(output::write_failure)
    }

    fn summary(&mut self, summary: &Summary) -> Result<(), Error> {
        #[derive(serde::Serialize)]
        struct Line<'a> {
            r#type: &'static str,
            format: u32,
            #[serde(flatten)]
            summary: &'a Summary,
        }

        self.progress.finish_and_clear();
        if self.args.json {
            self.json_line(&Line {
                r#type: "summary",
                format: output::FORMAT,
                summary,
            })?;
            return self.flush();
        }
        let hidden: u64 = self
            .seen
            .values()
            .map(|seen| seen.saturating_sub(EXAMPLES))
            .sum();
        if hidden > 0 && !self.args.all {
            output::line(format_args!(
                "... and {hidden} more like these; --all shows every one"
            ))?;
        }
        if summary.messages() > 1 {
            output::line("")?;
            output::table(&report::outcomes(summary))?;
        }
        if summary.messages() > 0 {
            output::line("")?;
        }
        output::line(report::conclusion(summary, !self.args.trust.is_empty()).join("\n"))
    }
}
