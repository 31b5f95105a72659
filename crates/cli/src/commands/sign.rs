//! `postroad sign`.

use crate::outcome::{Error, Outcome};

/// Sign payloads into frames
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
