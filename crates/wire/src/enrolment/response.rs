//! Responses.

use super::{ResponseCode, SubjectAttributes, ValidationCode, read_addition, write_addition};
use crate::Certificate;
use crate::coer::{Problem, Reader, Result, Writer};
use alloc::vec::Vec;

/// The first 16 bytes of the SHA-256 of the encrypted request.
pub type RequestHash = [u8; 16];

/// `InnerEcResponse` and `InnerAtResponse`, which differ in their codes only.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CertificateResponse<Code> {
    pub request_hash: RequestHash,
    /// The code is never `ok` in an error.
    pub outcome: core::result::Result<(Certificate, Option<Delivery>), Code>,
}

/// How a new certificate's attestation comes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Delivery {
    Plain(Vec<u8>),
    /// Encrypted to the KEM key that it certifies, so that only that key's holder can use it.
    Sealed(Vec<u8>),
}

impl<Code: ResponseCode> CertificateResponse<Code> {
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        const FIELD: &str = "response";
        let [extended, granted] = reader.preamble(FIELD)?;
        let (request_hash, code) = read_start::<Code>(reader, granted)?;
        let certificate = reader.optional(granted, Certificate::read)?;
        let attestation = read_addition(reader, FIELD, extended, Delivery::read)?;
        Ok(Self {
            request_hash,
            outcome: certificate
                .map(|certificate| (certificate, attestation))
                .ok_or(code),
        })
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        let attestation = self
            .outcome
            .as_ref()
            .ok()
            .and_then(|(_, attestation)| attestation.as_ref());
        writer.preamble([attestation.is_some(), self.outcome.is_ok()]);
        write_start(writer, &self.request_hash, self.outcome.as_ref().err());
        if let Ok((certificate, _)) = &self.outcome {
            certificate.write(writer);
        }
        write_addition(writer, attestation, Delivery::write);
    }
}

impl Delivery {
    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let kind = match reader.choice("attestation")? {
            0 => Self::Plain,
            1 => Self::Sealed,
            other => return Err(reader.unknown("attestation", other)),
        };
        Ok(kind(reader.octets("attestation")?.to_vec()))
    }

    fn write(&self, writer: &mut Writer) {
        let (Self::Plain(bytes) | Self::Sealed(bytes)) = self;
        writer.choice(matches!(self, Self::Sealed(_)).into());
        writer.octets(bytes);
    }
}

/// `AuthorizationValidationResponse`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ValidationResponse {
    pub request_hash: RequestHash,
    /// The confirmed attributes, or a code other than `ok`.
    pub outcome: core::result::Result<SubjectAttributes, ValidationCode>,
}

impl ValidationResponse {
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        const FIELD: &str = "AuthorizationValidationResponse";
        let [extended, confirmed] = reader.preamble(FIELD)?;
        let (request_hash, code) = read_start(reader, confirmed)?;
        let outcome = reader
            .optional(confirmed, SubjectAttributes::read)?
            .ok_or(code);
        reader.skip_extensions(FIELD, extended)?;
        Ok(Self {
            request_hash,
            outcome,
        })
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.preamble([false, self.outcome.is_ok()]);
        write_start(writer, &self.request_hash, self.outcome.as_ref().err());
        self.outcome
            .iter()
            .for_each(|attributes| attributes.write(writer));
    }
}

fn read_start<Code: ResponseCode>(
    reader: &mut Reader<'_>,
    granted: bool,
) -> Result<(RequestHash, Code)> {
    let request_hash = reader.array("requestHash")?;
    let code = Code::read(reader)?;
    if granted != (code == Code::OK) {
        return Err(reader.error_behind(
            1,
            "responseCode",
            Problem::Invalid("contradicts the rest of the response"),
        ));
    }
    Ok((request_hash, code))
}

fn write_start<Code: ResponseCode>(
    writer: &mut Writer,
    request_hash: &RequestHash,
    refusal: Option<&Code>,
) {
    writer.bytes(request_hash);
    writer.enumerated(refusal.unwrap_or(&Code::OK).number());
}
