//! A certificate as others see it, and a ticket as its holder does.

use postroad_station::Certified;
use postroad_station::signing::hashed_id8;
use postroad_wire::attestation::Attestation;

use crate::{Error, HashedId8, Suite};

/// A ticket with its secret keys, for a [`Sender`](crate::Sender). The keys are wiped when the last
/// clone is dropped, and `Debug` shows none.
#[derive(Clone, Debug)]
pub struct Credentials(pub(crate) postroad_station::Credentials);

impl Credentials {
    /// The suite of the messages that they sign.
    pub fn suite(&self) -> Suite {
        Suite(self.0.suite())
    }

    /// The public part.
    pub fn ticket(&self) -> Certificate {
        Certificate(Certified {
            certificate: self.0.ticket().clone(),
            attestation: self.0.attestation().cloned(),
        })
    }
}

/// A certificate, with its attestation if it has one. Neither has been validated.
#[derive(Clone, Debug)]
pub struct Certificate(pub(crate) Certified);

impl Certificate {
    /// From their encodings, as in `NAME.oer` and `NAME.att`.
    pub fn decode(certificate: &[u8], attestation: Option<&[u8]>) -> Result<Self, Error> {
        let certificate = postroad_wire::Certificate::decode(certificate);
        let attestation = attestation.map(Attestation::decode).transpose();
        Ok(Self(Certified {
            certificate: certificate.map_err(Error::not_accepted)?,
            attestation: attestation.map_err(Error::not_accepted)?,
        }))
    }

    /// The name by which messages and lists know it.
    pub fn id(&self) -> HashedId8 {
        hashed_id8(&self.0.certificate)
    }

    /// The certificate's encoding.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.certificate.as_bytes()
    }

    /// The attestation's encoding.
    pub fn attestation(&self) -> Option<&[u8]> {
        self.0.attestation.as_ref().map(Attestation::as_bytes)
    }
}
