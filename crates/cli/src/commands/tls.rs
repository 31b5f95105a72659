//! `postroad tls`.

use crate::outcome::{Error, Outcome};

/// Make certificates for, serve, connect with and measure post-quantum TLS 1.3
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Error::new("this command is not built yet"))
}
