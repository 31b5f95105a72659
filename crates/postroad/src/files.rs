//! Reading what `postroad pki` writes.

use alloc::vec::Vec;
use std::path::{Path, PathBuf};

use postroad_files::FileError;
use postroad_pki::files::{KeyFile, Passphrase, read_certified};

use crate::encryption::DecryptionKey;
use crate::{Certificate, Credentials, Error, ErrorKind, Sender, Time64, TrustStore};

/// The tickets in a folder, one after another.
///
/// A key file may be another PKI's, in any form that [`Key::from_bytes`](crate::Key::from_bytes)
/// takes. If it refers to a PKCS #11 token, the PIN comes from `POSTROAD_PIN`.
///
/// ```no_run
/// use postroad::{Policy, Receiver, Sender, SenderConfig, Tickets, TrustStore};
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let now = "2026-12-01T12:00:00Z".parse()?;
/// let mut tickets = Tickets::new("tickets", None);
/// let mut sender = Sender::new(tickets.next_valid(now)?, SenderConfig::default())?;
/// sender.change_pseudonym(tickets.next_valid(now)?);
///
/// let (trust, warnings) = TrustStore::load(["pki/trust"])?;
/// warnings.iter().for_each(|warning| eprintln!("{warning}"));
/// let receiver = Receiver::new(trust, Policy::default());
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Tickets(postroad_pki::files::Tickets);

impl Tickets {
    /// Reads nothing yet. The passphrase is for keys that were locked with one.
    pub fn new(folder: impl Into<PathBuf>, passphrase: Option<&str>) -> Self {
        Self(postroad_pki::files::Tickets::new(
            folder,
            to_passphrase(passphrase),
        ))
    }

    /// The next ticket that is valid at `now`. After the last comes the first again.
    pub fn next_valid(&mut self, now: Time64) -> Result<Credentials, Error> {
        self.0.next_valid(now).map(Credentials).map_err(in_file)
    }

    /// Under `tesla`, stores which of its ticket's keys the sender has released, so that a later run
    /// can tell a clock that has fallen behind them. Call it after each
    /// [`declare_clock`](Sender::declare_clock), and send nothing if it fails. It writes about once a
    /// second, and under other suites never.
    pub fn keep_record(&mut self, sender: &Sender) -> Result<(), Error> {
        self.0.keep_record(sender.0.credentials()).map_err(in_file)
    }
}

impl TrustStore {
    /// Loads files, raw or as hex lines, and folders without their subfolders. With the store
    /// come warnings about what was passed over or grants nothing: show them to the user.
    pub fn load(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<(Self, Vec<Error>), Error> {
        let trust = postroad_pki::files::load_trust(paths).map_err(in_file)?;
        let warnings = trust.warnings.into_iter().map(in_file).collect();
        Ok((Self(trust.store), warnings))
    }
}

impl Certificate {
    /// Reads `NAME.oer`, and `NAME.att` if that lies beside it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        read_certified(path.as_ref()).map(Self).map_err(in_file)
    }
}

impl DecryptionKey {
    /// Reads a key file such as `tickets/0.key`.
    pub fn load(path: impl AsRef<Path>, passphrase: Option<&str>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = KeyFile::read_with_addition(path, to_passphrase(passphrase).as_ref())
            .map_err(in_file)?;
        let keys = file.decryption_keys(path).map_err(in_file)?;
        Ok(Self {
            certificate: keys.certificate.clone(),
            ecies: keys.ecies.cloned(),
            kem: keys.kem.cloned(),
        })
    }
}

pub(crate) fn to_passphrase(passphrase: Option<&str>) -> Option<Passphrase> {
    Passphrase::new(passphrase?.into())
}

pub(crate) fn in_file(error: FileError) -> Error {
    Error::new(ErrorKind::File, error)
}
