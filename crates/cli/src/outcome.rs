//! How a command ends, and the exit status that says so.

use std::fmt::Display;
use std::process::ExitCode;

use crate::output;

/// The exit status after Ctrl-C, as shells report it.
pub const INTERRUPTED: u8 = 130;

pub type Outcome = Result<Status, Error>;

/// A command that ran to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// Exit status 0.
    Done,
    /// Exit status 1.
    NotAccepted,
}

/// A command that stopped early. `?` makes one from any standard error.
#[derive(Debug)]
pub enum Error {
    /// Wrong usage, unreadable input or unwritable output: exit status 2.
    Failed(String),
    /// Ctrl-C.
    Interrupted,
    /// Whoever read our output has had enough (`| head`). Silent; exit status 141, as for SIGPIPE, because
    /// 0 would claim that input we never reached was accepted.
    PipeClosed,
}

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            let cause = cause.to_string();
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self::Failed(message)
    }
}

pub fn exit_code(outcome: Outcome) -> ExitCode {
    ExitCode::from(match outcome {
        Ok(Status::Done) => 0,
        Ok(Status::NotAccepted) => 1,
        Err(Error::Failed(message)) => {
            output::note(format_args!("error: {message}"));
            2
        }
        Err(Error::Interrupted) => {
            output::note("interrupted");
            INTERRUPTED
        }
        Err(Error::PipeClosed) => 141,
    })
}
