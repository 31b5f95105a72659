//! Going round the tickets of a folder, for pseudonym changes.

use std::path::PathBuf;

use postroad_files::FileError;
use postroad_station::Credentials;
use postroad_wire::Time64;

use super::{Passphrase, TicketFolder};

/// The tickets that `pki ticket` or `pki refill` put in a folder, one after another.
#[derive(Debug)]
pub struct Tickets {
    folder: PathBuf,
    passphrase: Option<Passphrase>,
    current: Option<u32>,
}

impl Tickets {
    /// Reads nothing yet.
    pub fn new(folder: impl Into<PathBuf>, passphrase: Option<Passphrase>) -> Self {
        Self {
            folder: folder.into(),
            passphrase,
            current: None,
        }
    }

    /// The next ticket that is valid at `now`, and after the last the first again. The folder is
    /// read each time, so it can be refilled meanwhile.
    pub fn next_valid(&mut self, now: Time64) -> Result<Credentials, FileError> {
        let folder = TicketFolder::open(&self.folder)?;
        let mut numbers = folder
            .valid_at(now)?
            .into_iter()
            .map(|(number, _)| number)
            .peekable();
        let first = numbers.peek().copied().unwrap_or_default();
        let number = numbers
            .find(|number| Some(*number) > self.current)
            .unwrap_or(first);
        self.current = Some(number);
        folder.credentials(number, self.passphrase.as_ref())
    }
}
