//! How the handling of a request ends.

use postroad_station::Certified;
use postroad_station::encryption::{self, DecryptError, EncryptError, SessionKey};
use postroad_wire::enrolment::PkiMessage;
use postroad_wire::{Payload, Time64};

use super::RecordsError;
use super::envelope::Signed;
use crate::{Error, Holder};

/// An authority's encrypted response.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Answer<Code> {
    pub response: Vec<u8>,
    pub code: Code,
    /// A ticket that the response hands out: store it before sending.
    pub ticket: Option<Certified>,
}

/// Why a request gets no response of the standard's.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unanswerable {
    /// A response is encrypted under its request's key, so without that there can be none.
    #[error(transparent)]
    Undecryptable(#[from] DecryptError),
    #[error(transparent)]
    Records(#[from] RecordsError),
    #[error(transparent)]
    Signing(#[from] Error),
    #[error(transparent)]
    Encrypting(#[from] EncryptError),
}

/// Ends the handling of a request, with a response code or without.
pub(super) enum Stop<Code> {
    Refused(Code),
    Failed(Unanswerable),
}

impl<Code, Cause: Into<Unanswerable>> From<Cause> for Stop<Code> {
    fn from(cause: Cause) -> Self {
        Self::Failed(cause.into())
    }
}

impl<Code> Stop<Code> {
    /// Sorts a result into what the response says, and what prevents one.
    pub fn sort<T>(result: Result<T, Self>) -> Result<Result<T, Code>, Unanswerable> {
        match result {
            Ok(granted) => Ok(Ok(granted)),
            Err(Self::Refused(code)) => Ok(Err(code)),
            Err(Self::Failed(failure)) => Err(failure),
        }
    }
}

pub(super) fn require<Code>(condition: bool, otherwise: Code) -> Result<(), Stop<Code>> {
    if condition {
        Ok(())
    } else {
        Err(Stop::Refused(otherwise))
    }
}

impl Holder {
    /// Signs a response, and encrypts it under its request's key.
    pub(super) fn reply(
        &self,
        content: &PkiMessage<'_>,
        key: &SessionKey,
        now: Time64,
    ) -> Result<Vec<u8>, Unanswerable> {
        let signed = Signed::new(
            &Payload::unsecured(&content.encode()),
            &self.keys.signing,
            Some(&self.certificate),
            now,
        )?;
        Ok(encryption::encrypt_reply(key, &signed.message)?)
    }
}
