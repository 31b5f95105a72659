//! `postroad bench verify`.

use std::num::NonZeroUsize;

use postroad_assess::verify_bench::{self, Plan};
use postroad_crypto::{Family, SignatureAlgorithm};
use postroad_report::speed::{verify_notes, verify_table};

use crate::outcome::{Outcome, Status};
use crate::values::count;
use crate::{interrupt, output, progress};

/// Compare tuned verification with the libraries'
///
/// Both verify the same fresh signatures in the same run, with many keys in rotation as on a busy road.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Time only this signature algorithm; may be repeated [default: P-256, ML-DSA, Falcon-512]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    algorithm: Vec<SignatureAlgorithm>,
    /// Keys in rotation
    #[arg(long, value_name = "N", default_value_t = Plan::default().keys, value_parser = count::<5000>, allow_negative_numbers = true)]
    keys: NonZeroUsize,
    /// Timed signatures from each key
    #[arg(long, value_name = "N", default_value_t = Plan::default().rounds, value_parser = count::<1000>, allow_negative_numbers = true)]
    rounds: NonZeroUsize,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let mut plan = Plan::default();
    plan.keys = args.keys;
    plan.rounds = args.rounds;
    if !args.algorithm.is_empty() {
        plan.algorithms = args.algorithm;
    }
    let is_slow = |algorithm: &&SignatureAlgorithm| {
        algorithm.family() == Family::SlhDsa || algorithm.is_stateful()
    };
    if let Some(slow) = plan.algorithms.iter().find(is_slow) {
        output::note(format_args!(
            "{slow} takes up to seconds for each key or signature: lower --keys and --rounds for a short run."
        ));
    }

    let bar = progress::bar(plan.steps(), "");
    let measured = verify_bench::run(&plan, &interrupt::flag(), &|algorithm| {
        bar.set_message(algorithm.name());
        bar.inc(1);
    });
    drop(bar);
    interrupt::check()?;
    let report = measured?;

    if args.json {
        output::json(&report)?;
    } else {
        output::table(&verify_table(&report))?;
        output::line(format_args!("\n{}", verify_notes(&report).join("\n")))?;
    }
    Ok(Status::Done)
}
