//! `postroad bench receive`.

use crate::outcome::{Error, Outcome};

/// Measure messages a second, from bytes to verdict
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
