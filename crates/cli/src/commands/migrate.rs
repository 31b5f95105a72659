//! `postroad migrate`.

use std::path::PathBuf;

use postroad_audit::migrate::{Progress, Radio, Request, RequestError};
use postroad_report::migrate as report;
use postroad_station::Suite;

use super::sender_flags::SenderFlags;
use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output, progress};

/// Sign a capture anew under other suites, and show what that costs
///
/// Keeps payloads, timing, senders and pseudonym changes, and counts repeats on both sides. It needs no keys: the new tickets
/// come from a PKI that is made for the run.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  postroad migrate today.pcapng --suite partial:falcon-512 --out partial\n  postroad migrate today.pcapng --suite partial:falcon-512,hybrid:falcon-512 --radio lte-v2x --out both",
    mut_arg("mtu", |mtu| mtu.help(
        "The most bytes of secured message and trailer in a frame [default: 1428 under GeoNetworking, 2000 under WSMP, or what the sidelink holds]"
    ))
)]
pub struct Args {
    /// pcap, pcapng or a US DOT log (gzipped too), hex lines or dumps, or raw messages; - is standard input; several are merged by time
    #[arg(required = true, value_name = "CAPTURE")]
    captures: Vec<PathBuf>,
    /// classical, or MODE:ALGORITHM such as partial:falcon-512 or hybrid:ml-dsa-44; may be repeated, or a list with commas
    #[arg(long, required = true, value_delimiter = ',')]
    suite: Vec<Suite>,
    /// The radio whose airtime is counted: its-g5, dsrc, 802.11bd, lte-v2x or nr-v2x [default: its-g5 under GeoNetworking, dsrc under WSMP]
    #[arg(long)]
    radio: Option<Radio>,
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
    let mut request = Request::new(&args.captures, &args.suite, postroad_host::now())?;
    request.radio = args.radio;
    request.mtu = args.sender.mtu();
    request.key_margin = args.sender.key_margin();
    request.sender = args.sender.config();
    let spinner = progress::spinner("signing");
    let show = |progress| match progress {
        Progress::Frame(number) if u64::is_multiple_of(number, 64) => {
            spinner.set_message(format!("signing frame {number}"));
        }
        Progress::Frame(_) => {}
        Progress::Warning(warning) => {
            spinner.suspend(|| output::warning(warning));
        }
    };
    let (summaries, json) = match report::run_into(&args.out, &request, &interrupt::flag(), show) {
        Err(RequestError::Interrupted) => return Err(Error::Interrupted),
        other => other?,
    };
    drop(spinner);

    if args.json {
        output::bytes(json.as_bytes())?;
        return Ok(Status::Done);
    }
    output::line(format_args!("{}\n", report::answer(&summaries).join("\n")))?;
    output::table(&report::table(&summaries))?;
    output::line(format_args!(
        "\n{}\n",
        report::remarks(&summaries).join("\n")
    ))?;
    for &suite in request.suites() {
        let subfolder = report::subfolder(suite, summaries.len());
        output::line(format_args!(
            "Check the capture: {}",
            report::check_command(suite, request.sender.key_margin, &args.out.join(subfolder))
        ))?;
    }
    output::line(format_args!(
        "Report: {}",
        args.out.join("report.html").display()
    ))?;
    Ok(Status::Done)
}
