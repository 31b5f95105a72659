//! `postroad sweep`.

use crate::outcome::{Error, Outcome};

/// Simulate a grid of suites, radios, densities and seeds
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
