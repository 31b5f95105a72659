//! `postroad assess`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use postroad_assess::{ArrivalRates, Assessment, Basis, Requirements, assess};
use postroad_crypto::Algorithm;
use postroad_files::OutputSet;
use postroad_model::device::Device;
use postroad_report::assess as report;

use crate::outcome::{Error, Outcome, Status};
use crate::{interrupt, output};

/// Judge which algorithms fit a device and its requirements
///
/// To judge your own unit, first run `postroad bench algorithms --out my-unit.json` on it.
#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(long, value_name = "NAME|FILE", default_value = "rpi4", help = device_help())]
    device: PathBuf,
    /// What must be met: lonc (ITS-G5), wave (the same with 2000-byte frames), c-v2x (LTE-V2X), nr-v2x, or a TOML file
    #[arg(long, value_name = "NAME|FILE", default_value = "lonc")]
    requirements: PathBuf,
    /// Where sizes come from: encoded (Postroad's real bytes) or published (the arithmetic of Lonc's paper)
    #[arg(long, value_name = "published|encoded", default_value = "encoded")]
    sizes: Basis,
    /// Judge only this algorithm; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    algorithm: Vec<Algorithm>,
    /// Cores set aside for security [default: the requirements']
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    cores: Option<u32>,
    /// Packets a second, for the queues [default: the requirements']
    #[arg(long, value_name = "FIRST:LAST[:STEP]")]
    arrivals: Option<ArrivalRates>,
    /// The time within which 99% of neighbours' messages must be verified [default: the requirements']
    #[arg(long, value_name = "MS", value_parser = milliseconds, allow_negative_numbers = true)]
    deadline: Option<f64>,
    /// Write report.html, report.md, results.json and CSV tables into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the assessment as JSON
    #[arg(long)]
    json: bool,
    /// Print the default requirements as a file to edit
    #[arg(long, exclusive = true)]
    print_requirements: bool,
}

fn device_help() -> String {
    let names: Vec<_> = Device::built_in_names().collect();
    format!(
        "A profile from `bench algorithms`, or one of {}",
        names.join(", ")
    )
}

fn milliseconds(text: &str) -> Result<f64, &'static str> {
    let value = text
        .parse()
        .ok()
        .filter(|value| (0.001..=1e9).contains(value));
    value.ok_or("give a number of milliseconds, at least 0.001")
}

pub fn run(args: Args) -> Outcome {
    if args.print_requirements {
        output::bytes(Requirements::TEMPLATE.as_bytes())?;
        return Ok(Status::Done);
    }
    if args.device == Path::new("-") && args.requirements == args.device {
        return Err(Error::new(
            "--device and --requirements cannot both be standard input",
        ));
    }
    let device = Device::load(&args.device)?;
    let assessment = assess(device, requirements(&args)?, args.sizes, &args.algorithm)?;
    if let Some(folder) = &args.out {
        save(&assessment, folder)?;
    }
    if args.json {
        output::json(&assessment)?;
        return Ok(Status::Done);
    }
    output::bytes(report::terminal(&assessment, output::wants_colour()).as_bytes())?;
    match &args.out {
        Some(folder) => output::line(format_args!(
            "\nReport: {}",
            folder.join("report.html").display()
        ))?,
        None => output::line("\nFor all sizes, transmission times and queues, add --out DIR.")?,
    }
    Ok(Status::Done)
}

fn requirements(args: &Args) -> Result<Requirements, Error> {
    let mut requirements = Requirements::load(&args.requirements)?;
    let speed = &mut requirements.speed;
    let queue = &mut requirements.queue;
    speed.cores = args.cores.and_then(NonZeroU32::new).unwrap_or(speed.cores);
    queue.arrivals_per_s = args.arrivals.unwrap_or(queue.arrivals_per_s);
    queue.deadline_ms = args.deadline.unwrap_or(queue.deadline_ms);
    Ok(requirements)
}

fn save(assessment: &Assessment, folder: &Path) -> Result<(), Error> {
    interrupt::check()?;
    let mut files = OutputSet::replacing(folder)?;
    for (name, text) in report::files(assessment) {
        files.add(name, text)?;
    }
    files.add("results.json", output::json_document(assessment)?)?;
    interrupt::check()?;
    Ok(files.commit()?)
}
