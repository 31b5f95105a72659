//! Encrypting to a certificate, and decrypting: `EncryptedData` of IEEE 1609.2.
//!
//! ```
//! use postroad::encryption::{Plaintext, Recipient, Scheme};
//! use postroad::TestPki;
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let now = "2026-12-01T12:00:00Z".parse()?;
//! let pki = TestPki::new("partial:falcon-512".parse()?, now)?;
//! let (credentials, key) = pki.ticket_with_encryption()?;
//!
//! let recipient = Recipient::new(&credentials.ticket(), &pki.trust(), now)?;
//! let message = recipient.encrypt(Scheme::default(), b"a secret")?;
//!
//! assert_eq!(key.decrypt(&message)?, Plaintext::Unsigned(b"a secret".to_vec()));
//! # Ok(())
//! # }
//! ```

use std::{fmt, str::FromStr};

use postroad_crypto::{KemSecretKey, Zeroizing};
use postroad_station::encryption as internal;
use postroad_wire::{Content, Ieee1609Dot2Data, encode_unsecured};

use crate::{Certificate, Credentials, Error, ErrorKind, Outgoing, Time64, TrustStore};

/// How a message's key reaches its recipient, by the name that `postroad encrypt --kem` takes.
///
/// The default is `ml-kem-768+p256`, which is safe while either half is. The others are
/// `ml-kem-512`, `ml-kem-768`, `ml-kem-1024`, the standard's `ecies-p256` and
/// `ecies-brainpool-p256`, and for research `newhope-512-cca` and `newhope-1024-cca`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scheme(internal::Scheme);

impl Scheme {
    /// Whether a recording stays secret from a quantum computer.
    pub fn is_post_quantum(self) -> bool {
        self.0.is_post_quantum()
    }
}

impl FromStr for Scheme {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        name.parse().map(Self).map_err(Error::usage)
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A validated certificate to encrypt to.
#[derive(Clone, Debug)]
pub struct Recipient(internal::Recipient);

impl Recipient {
    /// A KEM key is taken only if every link of the chain is post-quantum.
    pub fn new(certificate: &Certificate, trust: &TrustStore, now: Time64) -> Result<Self, Error> {
        let chain = trust.chain(certificate, now)?;
        Ok(Self(internal::Recipient::new(&chain)))
    }

    /// The schemes for which it has keys, the best first.
    pub fn schemes(&self) -> Vec<Scheme> {
        self.0.schemes().map(Scheme).collect()
    }

    /// Gives an encoded `Ieee1609Dot2Data`. A missing key is an error, never a fall back to ECIES.
    pub fn encrypt(&self, scheme: Scheme, payload: &[u8]) -> Result<Vec<u8>, Error> {
        self.seal(scheme, encode_unsecured(payload))
    }

    /// Signs first, with ticket, co-signature and attestation all inside the ciphertext.
    ///
    /// The signature does not name the recipient, who can encrypt the same message to someone
    /// else: put the name in the payload if that matters.
    pub fn sign_and_encrypt(
        &self,
        scheme: Scheme,
        signer: &Credentials,
        outgoing: &Outgoing<'_>,
        now: Time64,
    ) -> Result<Vec<u8>, Error> {
        let signed = internal::sign_whole(signer.0.clone(), outgoing, now);
        self.seal(scheme, signed.map_err(Error::usage)?)
    }

    fn seal(&self, scheme: Scheme, plaintext: Vec<u8>) -> Result<Vec<u8>, Error> {
        let encrypted = self.0.encrypt(scheme.0, &Zeroizing::new(plaintext));
        Ok(encrypted.map_err(Error::usage)?.message)
    }
}

/// The secret keys behind a [`Recipient`]. They are wiped when the last clone is dropped.
#[derive(Clone, Debug)]
pub struct DecryptionKey {
    pub(crate) certificate: postroad_wire::Certificate,
    pub(crate) ecies: Option<KemSecretKey>,
    pub(crate) kem: Option<KemSecretKey>,
}

/// What an encrypted message held. Wiping it is left to the caller.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Plaintext {
    /// A payload that anyone may have sent.
    Unsigned(Vec<u8>),
    /// A secured message, not yet verified. Give it to a [`Receiver`](crate::Receiver) like any frame.
    Secured(Vec<u8>),
}

impl DecryptionKey {
    /// Fails with [`ErrorKind::Undecryptable`] alone.
    pub fn decrypt(&self, message: &[u8]) -> Result<Plaintext, Error> {
        let failure = || Error::new(ErrorKind::Undecryptable, internal::DecryptError);
        let keys = internal::DecryptionKeys {
            certificate: &self.certificate,
            ecies: self.ecies.as_ref(),
            kem: self.kem.as_ref(),
        };
        let opened = internal::decrypt(message, keys).map_err(|_| failure())?;
        let (inner, _) = Ieee1609Dot2Data::decode(&opened.plaintext).map_err(|_| failure())?;
        Ok(match inner.content {
            Content::Unsecured(payload) => Plaintext::Unsigned(payload.to_vec()),
            _ => Plaintext::Secured(opened.plaintext.to_vec()),
        })
    }
}
