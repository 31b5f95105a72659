//! Errors, sorted by whose fault they are: a file's, the caller's, the network's or the peer's.

use std::io;

use postroad_files::FileError;
use serde::Serialize;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    /// Settings that cannot work.
    #[error("{0}")]
    Setup(String),
    #[error("cannot {action}: {source}")]
    Network { action: String, source: io::Error },
    #[error(transparent)]
    Connection(#[from] Failure),
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn network(action: impl ToString) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Network {
            action: action.to_string(),
            source,
        }
    }
}

/// Why a connection ended early. The message may quote the peer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
}

impl Failure {
    pub(crate) fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self {
            cause,
            message: message.into(),
        }
    }
}

/// The kind of a [`Failure`], for programs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    WrongName,
    Expired,
    NotYetValid,
    Untrusted,
    BadSignature,
    /// The peer's certificate is unfit in some other way.
    BadCertificate,
    /// The client sent no certificate, and one is required.
    NoCertificate,
    /// Nothing post-quantum is in common, and the policy requires it.
    PqRequired,
    NothingInCommon,
    /// The peer sent an alert.
    Refused,
    /// Not TLS, or TLS against the rules.
    Protocol,
    TimedOut,
    /// The server was full and gave the place to a newer connection.
    Evicted,
    Network,
}
