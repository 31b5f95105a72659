//! `postroad completions`.

use clap::CommandFactory;

use crate::outcome::{Outcome, Status};
use crate::{Cli, output};

/// Print a shell's completion script
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Whose syntax to print
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "postroad", &mut script);
    output::bytes(&script)?;
    Ok(Status::Done)
}
