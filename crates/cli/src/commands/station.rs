//! `postroad station`.

use crate::outcome::{Error, Outcome};

/// Run a live station on sockets and the real clock
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
