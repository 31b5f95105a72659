//! `postroad bench algorithms`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use postroad_assess::bench::{self, Plan};
use postroad_crypto::Algorithm;
use postroad_files::{AtomicFile, FileError};
use postroad_model::device::{Device, LONGEST_NAME};
use postroad_report::assess::{describe_device, profile_table};

use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output, progress};

/// Time key generation, signing, verification and encapsulation
///
/// Run it on the target unit with --out, then give the file to `assess --device` on any machine.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Time only this algorithm; may be repeated [default: all that this build has]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    algorithm: Vec<Algorithm>,
    /// Time to spend on each operation; a slower operation still runs once
    #[arg(long, value_name = "SECONDS", default_value = "0.3", value_parser = budget, allow_negative_numbers = true)]
    budget: Duration,
    /// Save the device profile
    #[arg(long, value_name = "DEVICE.json")]
    out: Option<PathBuf>,
    /// The device's name in the profile [default: the name of --out]
    #[arg(long, value_parser = name)]
    name: Option<String>,
    /// Print the profile as JSON
    #[arg(long)]
    json: bool,
}

fn name(text: &str) -> Result<String, String> {
    match text.chars().count() <= LONGEST_NAME {
        true => Ok(text.to_owned()),
        false => Err(format!("give at most {LONGEST_NAME} characters")),
    }
}

fn budget(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds| (0.001..=3600.0).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("give a number of seconds from 0.001 to 3600")
}

pub fn run(mut args: Args) -> Outcome {
    if args.out.as_deref() == Some(Path::new("-")) {
        args.out = None;
        args.json = true;
    }
    let cancel = interrupt::flag();
    // Opened first, so that a wrong path does not cost a minute of measuring.
    let file = args.out.as_ref().map(AtomicFile::create).transpose()?;
    let plan = plan(&args);

    let bar = progress::bar(plan.steps() as u64, "");
    let measured = bench::run(&plan, &cancel, &|algorithm, operation| {
        bar.set_message(format!("{algorithm} {operation}"));
        bar.inc(1);
    });
    drop(bar);
    interrupt::check()?;
    let device = measured?;

    if let Some(mut file) = file {
        let written = file.write_all(output::json_document(&device)?.as_bytes());
        written.map_err(|error| FileError::writing(file.path(), &error))?;
        file.commit()?;
    }
    if args.json {
        output::json(&device)?;
    } else {
        show(&device, args.out.as_deref())?;
    }
    let not_built: Vec<_> = bench::not_built()
        .into_iter()
        .map(Algorithm::name)
        .collect();
    if args.algorithm.is_empty() && !not_built.is_empty() {
        output::note(format_args!(
            "Not timed: {}. For these, {}.",
            not_built.join(", "),
            bench::SURVEY_ADVICE
        ));
    }
    Ok(Status::Done)
}

fn plan(args: &Args) -> Plan {
    let mut plan = Plan::default();
    plan.budget = args.budget;
    if !args.algorithm.is_empty() {
        plan.algorithms.clone_from(&args.algorithm);
    }
    let file_name = args.out.as_deref().and_then(Path::file_stem);
    if let Some(name) = args
        .name
        .clone()
        .or(file_name.map(|name| name.to_string_lossy().into_owned()))
    {
        plan.name = name;
    }
    plan
}

fn show(device: &Device, saved_in: Option<&Path>) -> Result<(), Error> {
    output::line(format_args!("{}\n", describe_device(device)))?;
    output::table(&profile_table(device))?;
    let libraries: Vec<_> = device
        .libraries
        .iter()
        .map(|(name, version)| format!("{name} {version}"))
        .collect();
    output::line(format_args!("\nLibraries: {}", libraries.join(", ")))?;
    for note in &device.notes {
        output::line(note)?;
    }
    match saved_in {
        Some(path) => output::line(format_args!(
            "Saved. Next: postroad assess --device {}",
            path.display()
        )),
        None => output::line(
            "To judge this machine, add --out FILE, then run: postroad assess --device FILE",
        ),
    }
}
