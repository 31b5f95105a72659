//! `postroad decrypt`.

use crate::outcome::{Error, Outcome};

/// Decrypt with a ticket's key
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
