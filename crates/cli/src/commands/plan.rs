//! `postroad plan`.

mod flags;

use std::path::PathBuf;

use postroad_files::{OutputSet, inert};
use postroad_plan::{Control, Plan, Settings};
use postroad_report::plan::{self as report, Answer};

use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output, progress};
use flags::Flags;

const PROGRESS_STEPS: u64 = 1000;

/// Recommend a suite for a fleet, with its cost and the earliest year to require it
///
/// Runs the candidates on your captures, or on the region's usual traffic, at three densities. The report lists every
/// assumption.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  postroad plan
  postroad plan today.pcapng --device unit.json --approved-only
  postroad plan --region us --break-time 30d --start-year 2029 --updatable-share 0.8
  postroad plan --print-config > fleet.toml")]
pub struct Args {
    /// Today's traffic, in any form that `verify` reads
    #[arg(value_name = "CAPTURE")]
    captures: Vec<PathBuf>,
    /// Constraints and assumptions in TOML; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    /// The folder for report.html, the results, the settings and the scenarios
    #[arg(
        long,
        value_name = "DIR",
        default_value = "postroad-plan",
        help_heading = "Output"
    )]
    out: PathBuf,
    /// Print the plan as JSON
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Print every setting as a file for --config, and plan nothing
    #[arg(long, conflicts_with = "json", help_heading = "Output")]
    print_config: bool,
    /// Worker threads; no result depends on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Output")]
    threads: Option<u16>,
}

pub fn run(args: Args) -> Outcome {
    let mut settings = args
        .config
        .as_deref()
        .map(Settings::read)
        .transpose()?
        .unwrap_or_default();
    args.flags.apply(&mut settings);
    settings
        .check()
        .map_err(|error| Error::new(flags::name_flag(&error)))?;
    if args.print_config {
        output::bytes(settings.to_toml()?.as_bytes())?;
        return Ok(Status::Done);
    }
    interrupt::check()?;
    let mut files = OutputSet::replacing(&args.out)?;
    let bar = progress::bar(PROGRESS_STEPS, "preparing");
    let control = Control {
        progress: &|activity, done| {
            bar.set_message(activity.to_owned());
            bar.set_position((done * PROGRESS_STEPS as f64) as u64);
        },
        cancel: &interrupt::flag(),
        threads: args.threads.map(Into::into),
    };
    let planned = postroad_plan::plan(&args.captures, &settings, control);
    drop(bar);
    interrupt::check()?;
    let plan = planned?;
    let document = report::add_files(&plan, &mut files)?;
    files.commit()?;
    if args.json {
        output::bytes(document.as_bytes())?;
    } else {
        print(&plan)?;
        output::line(format_args!(
            "\nReport, with the timeline and the commands: {}",
            args.out.join("report.html").display()
        ))?;
    }
    Ok(Status::Done)
}

fn print(plan: &Plan) -> Result<(), Error> {
    let answer = Answer::of(plan);
    output::paragraph(inert(&report::describe(plan)), 0)?;
    for paragraph in [&answer.headline].into_iter().chain(&answer.reasons) {
        output::line("")?;
        output::paragraph(paragraph, 0)?;
    }
    for (heading, sentences) in answer.lists() {
        output::line(format_args!("\n{heading}:"))?;
        for sentence in sentences {
            output::paragraph(format_args!("- {sentence}"), 2)?;
        }
    }
    output::line("")?;
    output::table(&report::candidates_table(plan))?;
    output::line(
        "The last three figures are the messages that each road delivers in time, with their protection.\n",
    )?;
    output::table(&report::assumptions_table(plan))?;
    for note in &answer.notes {
        output::paragraph(format_args!("Note: {}", inert(note)), 6)?;
    }
    Ok(())
}
