//! `postroad simulate`.

use crate::outcome::{Error, Outcome};

/// Compare suites on a simulated road, and write a report
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
