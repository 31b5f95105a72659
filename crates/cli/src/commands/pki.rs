//! `postroad pki`.

mod attest;
mod bench;
mod certify;
mod init;
mod list;
mod moving;
pub mod options;
mod register;
mod revoke;
mod rotate;
mod seal;
mod serve;
mod ticket;
mod token;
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
    Certify(certify::Args),
    Revoke(revoke::Args),
    List(list::Args),
    Attest(attest::Args),
    Rotate(rotate::Args),
    Register(register::Args),
    Serve(serve::Args),
    Seal(seal::Args),
    Move(moving::Args),
    #[command(alias = "enroll")]
    Enrol(vehicle::EnrolArgs),
    Refill(vehicle::RefillArgs),
    Update(vehicle::UpdateArgs),
    Upgrade(vehicle::UpgradeArgs),
    Bench(bench::Args),
}

pub fn run(args: Args) -> Outcome {
    match *args.command {
        Command::Init(args) => init::run(*args),
        Command::Ticket(args) => ticket::run(args),
        Command::Certify(args) => certify::run(args),
        Command::Revoke(args) => revoke::run(args),
        Command::List(args) => list::run(args),
        Command::Attest(args) => attest::run(args),
        Command::Rotate(args) => rotate::run(args),
        Command::Register(args) => register::run(args),
        Command::Serve(args) => serve::run(args),
        Command::Seal(args) => seal::run(args),
        Command::Move(args) => moving::run(args),
        Command::Enrol(args) => vehicle::enrol(args),
        Command::Refill(args) => vehicle::refill(args),
        Command::Update(args) => vehicle::update(args),
        Command::Upgrade(args) => vehicle::upgrade(args),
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

fn warn(warnings: impl IntoIterator<Item: std::fmt::Display>) {
    for warning in warnings {
        crate::output::warning(warning);
    }
}

/// For JSON.
fn profile(settings: &postroad_pki::settings::Settings) -> &'static str {
    if settings.is_us() { "us" } else { "eu" }
}
