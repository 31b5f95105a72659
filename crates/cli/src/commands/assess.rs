//! `postroad assess`.

use crate::outcome::{Error, Outcome};

/// Judge which algorithms fit a device and its requirements
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
