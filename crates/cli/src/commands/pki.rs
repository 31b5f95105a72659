//! `postroad pki`.

use crate::outcome::{Error, Outcome};

/// Run a PKI: authorities, tickets, revocation and enrolment
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
