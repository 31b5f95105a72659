//! `postroad inspect`.

use crate::outcome::{Error, Outcome};

/// Show what a message, certificate or list holds
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
