//! The `postroad` command: arguments in, a library call, output.

// A build with only some of the tools leaves some shared helpers unused.
#![cfg_attr(
    not(all(
        feature = "sim",
        feature = "audit",
        feature = "assess",
        feature = "pki",
        feature = "tls",
        feature = "live"
    )),
    allow(dead_code)
)]
// These macros panic on a closed pipe; `output` does not.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod commands;
mod interrupt;
mod outcome;
mod output;
mod progress;
#[cfg(test)]
mod reference;
mod side_output;
mod values;

use std::process::ExitCode;

use clap::Parser;

/// Post-quantum security for vehicle communication (IEEE 1609.2, ETSI TS 103 097)
#[derive(Debug, Parser)]
#[command(name = "postroad", version, max_term_width = 110, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const AFTER_HELP: &str = "Start with `postroad plan`. A file named `-` is standard input.
Exit status: 0 done; 1 done, but something was not accepted; 2 wrong usage or unreadable input.";

fn main() -> ExitCode {
    let command = Cli::parse().command;
    interrupt::watch();
    outcome::exit_code(command.run())
}
