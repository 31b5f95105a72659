//! `postroad pki`.

mod attest;
mod bench;
mod init;
mod list;
pub mod options;
mod register;
mod revoke;
mod serve;
mod ticket;
mod vehicle;
mod written;

use crate::outcome::{Error, Outcome};

/// Run a PKI: authorities, tickets, revocation and enrolment
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Box<Command>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Init(Box<init::Args>),
    Ticket(ticket::Args),
    Revoke(revoke::Args),
    List(list::Args),
    Attest(attest::Args),
    Register(register::Args),
    Serve(serve::Args),
    #[command(alias = "enroll")]
    Enrol(vehicle::EnrolArgs),
    Refill(vehicle::RefillArgs),
    Bench(bench::Args),
}

pub fn run(args: Args) -> Outcome {
    match *args.command {
        Command::Init(args) => init::run(*args),
        Command::Ticket(args) => ticket::run(args),
        Command::Revoke(args) => revoke::run(args),
        Command::List(args) => list::run(args),
        Command::Attest(args) => attest::run(args),
        Command::Register(args) => register::run(args),
        Command::Serve(args) => serve::run(args),
        Command::Enrol(args) => vehicle::enrol(args),
        Command::Refill(args) => vehicle::refill(args),
        Command::Bench(args) => bench::run(args),
    }
}

/// As `?`, but Ctrl-C keeps its own exit status.
fn stopped(error: postroad_pki_service::Error) -> Error {
    match error {
        postroad_pki_service::Error::Interrupted => Error::Interrupted,
        other => other.into(),
    }
}
