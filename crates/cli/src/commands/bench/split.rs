//! `postroad bench split`.

use crate::outcome::{Error, Outcome};

/// Run Kim and Seo's splitting experiment
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
