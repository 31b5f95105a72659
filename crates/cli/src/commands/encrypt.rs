//! `postroad encrypt`.

use crate::outcome::{Error, Outcome};

/// Encrypt to the holder of a certificate
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
