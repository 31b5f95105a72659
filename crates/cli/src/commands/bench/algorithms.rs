//! `postroad bench algorithms`.

use crate::outcome::{Error, Outcome};

/// Time key generation, signing, verification and encapsulation
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
