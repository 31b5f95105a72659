//! A station on sockets and the real clock.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

mod applications;
mod gpsd;
mod inbox;
mod latest_fix;
mod link;
mod neighbours;
mod nmea;
mod recorder;
mod report;
mod settings;
mod station;
mod transmitter;
mod trust_watch;

pub use applications::application_payloads;
pub use gpsd::{follow_gpsd, gpsd_fix};
pub use link::{Framing, LinkSettings};
pub use neighbours::Neighbour;
pub use nmea::{follow_nmea, nmea_fixes};
pub use postroad_wire::Fix;
pub use report::{Counters, Line, Observer};
pub use settings::{Positions, Sending, Settings, SupplyNews};
pub use station::Station;

/// Why a station could not start, or had to stop.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] postroad_files::FileError),
    #[error("{doing}: {cause}")]
    System {
        doing: String,
        cause: std::io::Error,
    },
    #[error(transparent)]
    Send(#[from] postroad_station::SendError),
    #[error("{0}")]
    Wrap(#[from] postroad_wire::network::WrapError),
    #[error("{0}")]
    Framing(#[from] postroad_wire::framing::FramingError),
    #[error("{0}")]
    Unsendable(&'static str),
    /// A station that is to send has stopped, since nothing would come of going on.
    #[error("the station can no longer send: {0}")]
    CannotSend(String),
}

/// For `map_err`: says what the system refused.
fn failed(doing: impl std::fmt::Display) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::System {
        doing: doing.to_string(),
        cause,
    }
}

/// No holder of our locks leaves their contents half changed, so a panic elsewhere does not spoil them.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
