//! `postroad migrate`.

use crate::outcome::{Error, Outcome};

/// Re-sign a capture under a suite, and report the cost
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
