//! Post-quantum security for vehicle communication (IEEE 1609.2 and ETSI TS 103 097).
//!
//! A [`Sender`] turns payloads into frames, and a [`Receiver`] turns frames into verified payloads.
//! Neither reads a clock or touches a socket: the caller brings the time and moves the frames.
//!
//! ```
//! use postroad::pki::TestPki;
//! use postroad::{Event, Outgoing, Policy, Protection, Psid, Receiver, Reception, Sender, SenderConfig, TrustStore};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let now = "2026-12-01T12:00:00Z".parse()?;
//! let pki = TestPki::new("partial:falcon-512".parse()?, now)?;
//! let mut trust = TrustStore::new();
//! trust.add_all(pki.trust_files().iter().map(|(_name, bytes)| &bytes[..]));
//!
//! let mut sender = Sender::new(pki.ticket()?, SenderConfig::default())?;
//! let mut receiver = Receiver::new(trust, Policy::requiring(Protection::PqCertificate));
//!
//! let sent = sender.send(&Outgoing::new(Psid::CAM, b"hello"), now)?;
//! let events = receiver.receive(&sent.frames[0], Reception::default(), now);
//! let Some(Event::Accepted(delivery)) = events.last() else { panic!("{events:?}") };
//! assert_eq!(delivery.payload(), b"hello");
//! assert_eq!(delivery.protection(), Protection::PqCertificate);
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

mod receiver;

pub use postroad_station::{
    Backend, Credentials, Delivery, Event, Finding, Material, Mode, Outgoing, PayloadKind, Policy,
    Protection, Reason, Reception, Refusal, Rejection, Schedule, SendError, Sender, SenderConfig,
    SenderEvent, SignatureState, Sizes, Split, Suite, SuiteError, Transmission, TrustStore, Usage,
};
pub use postroad_wire::attestation::RequiredFrom;
pub use postroad_wire::trailer::is_continuation;
pub use postroad_wire::{HashedId8, Location, Psid, Time32, Time64};
pub use receiver::Receiver;

/// Encrypting to a certificate, and decrypting.
pub mod encryption {
    pub use postroad_station::encryption::{
        DecryptError, Decrypted, DecryptionKeys, EncryptError, Encrypted, Recipient, Scheme,
        decrypt,
    };
}

/// A PKI in memory, for tests and experiments.
#[cfg(feature = "pki")]
pub mod pki {
    pub use postroad_pki::{Error, TestPki};
}

/// The tickets and trust folders that the command line writes.
#[cfg(feature = "files")]
pub mod files {
    pub use postroad_capture::{Trust, load_trust};
    pub use postroad_files::FileError;
    pub use postroad_pki::files::{Passphrase, Tickets};
}
