//! `postroad bench receive`.

use std::num::NonZeroUsize;

use postroad_assess::receive_bench::{self, MAX_REVOKED, Plan, Stage};
use postroad_report::speed::{receive_notes, receive_table};
use postroad_station::{Split, Suite};
use postroad_threads::MAX_THREADS;
use postroad_wire::Algorithm;

use crate::outcome::{Outcome, Status};
use crate::values::count;
use crate::{interrupt, output, progress};

/// Measure messages a second, from bytes to verdict
///
/// Signs a crowd's CAMs, then times a new receiver on them, with the tuned back end and with the libraries alone.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Receive only this suite; may be repeated [default: classical, partial:falcon-512, hybrid:falcon-512, hybrid:ml-dsa-44]
    #[arg(long, value_delimiter = ',')]
    suite: Vec<Suite>,
    /// Neighbours, each sending ten messages a second
    #[arg(long, value_name = "N", default_value_t = Plan::default().senders, value_parser = count::<2000>, allow_negative_numbers = true)]
    senders: NonZeroUsize,
    /// Messages from each sender
    #[arg(long, value_name = "N", default_value_t = Plan::default().messages, value_parser = count::<100_000>, allow_negative_numbers = true)]
    messages: NonZeroUsize,
    /// Threads that verify, the receiver's own included; more than 1 is also compared with 1
    #[arg(long, value_name = "N", default_value_t = Plan::default().threads, value_parser = count::<MAX_THREADS>, allow_negative_numbers = true)]
    threads: NonZeroUsize,
    /// How large signatures are cut: plain, structured or coded
    #[arg(long, default_value_t = Plan::default().split)]
    split: Split,
    /// Finish each frame before reading the next, instead of verifying in batches
    #[arg(long, conflicts_with = "threads")]
    no_batches: bool,
    /// How often each back end receives the traffic
    #[arg(long, value_name = "N", default_value_t = Plan::default().rounds, value_parser = count::<1000>, allow_negative_numbers = true)]
    rounds: NonZeroUsize,
    /// Use implicit US tickets, and give the receiver a list that revokes N other vehicles by linkage value; also
    /// compared with no list
    #[arg(long, value_name = "N", value_parser = count::<MAX_REVOKED>, allow_negative_numbers = true)]
    revoked: Option<NonZeroUsize>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let plan = plan(&args);
    warn_of_pitfalls(&plan);

    let bar = progress::bar(plan.steps(), "");
    let measured = receive_bench::run(&plan, &interrupt::flag(), &|stage, suite, steps| {
        bar.set_message(match stage {
            Stage::Signing => format!("signing {suite}"),
            Stage::Receiving => "receiving".to_owned(),
        });
        bar.inc(steps);
    });
    drop(bar);
    interrupt::check()?;
    let report = measured?;

    if args.json {
        output::json(&report)?;
    } else {
        output::table(&receive_table(&report))?;
        output::line(format_args!("\n{}", receive_notes(&report).join("\n")))?;
    }
    match report
        .results
        .iter()
        .find(|row| row.accepted < row.messages)
    {
        Some(row) => {
            output::note(format_args!(
                "Under {}, only {} of {} messages were accepted, so its rates are too high. The receiver's memory may not hold so many senders: lower --senders.",
                row.suite, row.accepted, row.messages
            ));
            Ok(Status::NotAccepted)
        }
        None => Ok(Status::Done),
    }
}

fn plan(args: &Args) -> Plan {
    let mut plan = Plan::default();
    if !args.suite.is_empty() {
        plan.suites.clone_from(&args.suite);
    }
    plan.senders = args.senders;
    plan.messages = args.messages;
    plan.split = args.split;
    plan.threads = args.threads;
    plan.batches = !args.no_batches;
    plan.rounds = args.rounds;
    plan.revoked = args.revoked;
    plan
}

fn warn_of_pitfalls(plan: &Plan) {
    if plan
        .suites
        .iter()
        .any(|suite| suite.algorithm() == Some(Algorithm::SlhDsaShake128s))
    {
        output::note(
            "SLH-DSA takes about a second for each signature: lower --senders and --messages for a short run.",
        );
    }
    if let Some(cores) = std::thread::available_parallelism()
        .ok()
        .filter(|cores| *cores < plan.threads)
    {
        output::note(format_args!(
            "The {} threads will take turns: this machine runs {cores} at a time.",
            plan.threads
        ));
    }
}
