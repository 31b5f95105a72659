//! `postroad bench verify`.

use crate::outcome::{Error, Outcome};

/// Compare tuned verification with the libraries'
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
