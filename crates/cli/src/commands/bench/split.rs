//! `postroad bench split`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use postroad_assess::split_bench::{self, ALGORITHMS, FRAME_LIMITS, Plan, Report};
use postroad_crypto::SignatureAlgorithm;
use postroad_files::OutputSet;
use postroad_report::split::{Contact, method, page, tables};
use postroad_station::key::wire_algorithm;
use postroad_station::{SenderConfig, Split};
use postroad_threads::MAX_THREADS;
use postroad_wire::Algorithm;

use crate::outcome::{Error, Outcome, Status};
use crate::values::count;
use crate::{interrupt, output, progress};

/// Run Kim and Seo's splitting experiment
///
/// Several senders sign for one receiver, whose blocks arrive in random order. Shows first contact and steady state
/// beside the paper's tables, how long contacts last, and from what length on Falcon costs less than ML-DSA.
#[derive(Debug, clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// Run only this signature algorithm; may be repeated [default: ECDSA P-256, and all of ML-DSA and Falcon]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = algorithm)]
    algorithm: Vec<Algorithm>,
    /// The most bytes of secured message and trailer in a frame; may be repeated
    #[arg(long, value_name = "BYTES", value_delimiter = ',', default_values_t = FRAME_LIMITS, value_parser = frame_limit)]
    mtu: Vec<usize>,
    /// Vehicles that send
    #[arg(long, value_name = "N", default_value = "10", value_parser = count::<500>)]
    senders: NonZeroUsize,
    /// Messages from each sender after its first
    #[arg(long, value_name = "N", default_value = "300", value_parser = count::<100_000>)]
    messages: NonZeroUsize,
    /// Threads for the run that signs on several [default: all cores]
    #[arg(long, value_name = "N", value_parser = count::<MAX_THREADS>)]
    threads: Option<NonZeroUsize>,
    /// How signatures are cut: plain, structured or coded
    #[arg(long, default_value_t = Split::Structured)]
    split: Split,
    /// Fixes the order of the blocks
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Also write report.html and results.json into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    report: &'a Report,
    contacts: &'a [Contact],
}

pub fn run(args: Args) -> Outcome {
    let plan = Plan {
        algorithms: if args.algorithm.is_empty() {
            ALGORITHMS.into()
        } else {
            args.algorithm
        },
        frame_limits: args.mtu,
        senders: args.senders,
        messages: args.messages,
        threads: args
            .threads
            .or(std::thread::available_parallelism().ok())
            .unwrap_or(NonZeroUsize::MIN),
        split: args.split,
        seed: args.seed,
    };
    if plan.algorithms.contains(&Algorithm::SlhDsaShake128s) {
        output::note(
            "SLH-DSA takes about a second for each message: consider fewer --messages and --senders.",
        );
    }
    let files = args.out.map(OutputSet::replacing).transpose()?;

    let bar = progress::bar((plan.algorithms.len() * plan.frame_limits.len()) as u64, "");
    let measured = split_bench::run(&plan, &interrupt::flag(), &|algorithm, limit| {
        bar.set_message(format!("{algorithm} in {limit} bytes"));
        bar.inc(1);
    });
    drop(bar);
    interrupt::check()?;
    let report = measured?;
    let contacts = contacts()?;

    let document = Document {
        report: &report,
        contacts: &contacts,
    };
    if let Some(mut files) = files {
        files.add("report.html", page(&report, &contacts))?;
        files.add("results.json", output::json_document(&document)?)?;
        files.commit()?;
    }
    if args.json {
        output::json(&document)?;
    } else {
        for (title, table) in tables(&report, &contacts) {
            output::line(format_args!("{title}\n"))?;
            output::table(&table)?;
            output::line("")?;
        }
        output::line(method(&report))?;
    }
    match report
        .results
        .iter()
        .find(|row| row.accepted < row.messages)
    {
        Some(row) => {
            let accepted = row.accepted;
            let messages = row.messages;
            let name = row.algorithm;
            output::note(format_args!(
                "Only {accepted} of {messages} messages were accepted under {name}: lower --senders."
            ));
            Ok(Status::NotAccepted)
        }
        None => Ok(Status::Done),
    }
}

fn frame_limit(text: &str) -> Result<usize, String> {
    let range = SenderConfig::MTU_RANGE;
    let bytes = text.parse().ok().filter(|bytes| range.contains(bytes));
    bytes.ok_or_else(|| format!("give {} to {} bytes", range.start(), range.end()))
}

fn algorithm(name: &str) -> Result<Algorithm, String> {
    let known = name
        .parse::<SignatureAlgorithm>()
        .ok()
        .and_then(wire_algorithm);
    let usable =
        known.filter(|algorithm| algorithm.is_post_quantum() || *algorithm == Algorithm::EcdsaP256);
    let names = ALGORITHMS.map(Algorithm::name).join(", ");
    usable.ok_or_else(|| format!("use one of {names}, {}", Algorithm::SlhDsaShake128s))
}

#[cfg(feature = "sim")]
fn contacts() -> Result<Vec<Contact>, Error> {
    use postroad_sim::scenario::Layout;
    use postroad_sim::{Control, Scenario, simulate};

    let _spinner = progress::spinner("simulating contacts");
    let cancel = interrupt::flag();
    let mut contacts = Vec::new();
    for layout in [Layout::Highway, Layout::Junction, Layout::Platoon] {
        let mut control = Control::default();
        control.cancel = Some(&cancel);
        let simulated = simulate(&Scenario::for_contacts(layout), control);
        interrupt::check()?;
        contacts.extend(Contact::of(&simulated?));
    }
    Ok(contacts)
}

#[cfg(not(feature = "sim"))]
fn contacts() -> Result<Vec<Contact>, Error> {
    output::note("This build has no simulator, so it cannot show how long contacts last.");
    Ok(Vec::new())
}
