//! `postroad verify`.

use crate::outcome::{Error, Outcome};

/// Check the messages in a capture, or a certificate or list
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
