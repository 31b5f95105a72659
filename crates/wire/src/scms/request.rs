//! What a vehicle sends.

use alloc::{string::String, vec::Vec};

use super::{Pdu, VERSION};
use crate::coer::{self, Reader, Result, Writer};
use crate::enrolment::{read_addition, write_addition};
use crate::to_be_signed::Layout;
use crate::{
    HashAlgorithm, PROTOCOL_VERSION, PublicEncryptionKey, Signature, Signer, Time32,
    ToBeSignedCertificate, VerificationKey,
};

/// `SignedCertificateRequest`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SignedRequest<'a> {
    pub hash: HashAlgorithm,
    /// `tbsRequest` as received, which the signature covers.
    pub tbs_request: &'a [u8],
    pub content: Pdu,
    pub signer: Signer<'a>,
    pub signature: Signature<'a>,
}

impl<'a> SignedRequest<'a> {
    /// Reads the bytes of [`Content::SignedCertificateRequest`](crate::Content::SignedCertificateRequest).
    pub fn decode(input: &'a [u8]) -> Result<Self> {
        coer::decode("SignedCertificateRequest", input, |reader| {
            let hash = HashAlgorithm::read(reader)?;
            let start = reader.position();
            Ok(Self {
                hash,
                content: Pdu::read(reader)?,
                tbs_request: reader.since(start),
                signer: Signer::read(reader)?,
                signature: Signature::read(reader)?,
            })
        })
    }

    /// A whole `Ieee1609Dot2Data` around an encoded [`Pdu`].
    pub fn encode_message(
        tbs_request: &[u8],
        signer: &Signer<'_>,
        signature: &Signature<'_>,
    ) -> Vec<u8> {
        const SIGNED_CERTIFICATE_REQUEST: u8 = 3;
        coer::encode(|writer| {
            writer.u8(PROTOCOL_VERSION);
            writer.choice(SIGNED_CERTIFICATE_REQUEST);
            writer.open_type(|writer| {
                signature.algorithm().hash().write(writer);
                writer.bytes(tbs_request);
                signer.write(writer);
                signature.write(writer);
            });
        })
    }
}

/// `EeEcaCertRequest`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CredentialRequest {
    pub generated: Time32,
    pub is_implicit: bool,
    pub tbs: ToBeSignedCertificate,
    /// Names the canonical key that has signed the request. Without it, the key in `tbs` has.
    pub canonical_id: Option<Vec<u8>>,
    /// Our addition: the credential's second key.
    pub post_quantum_key: Option<VerificationKey>,
}

impl CredentialRequest {
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        const FIELD: &str = "EeEcaCertRequest";
        let [extended, has_id] = reader.preamble(FIELD)?;
        let (generated, is_implicit, tbs) = read_subject(reader, FIELD)?;
        Ok(Self {
            generated,
            is_implicit,
            tbs,
            canonical_id: reader.optional(has_id, |it| it.octets("canonicalId").map(Vec::from))?,
            post_quantum_key: read_addition(reader, FIELD, extended, VerificationKey::read)?,
        })
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        let addition = self.post_quantum_key.as_ref();
        writer.preamble([addition.is_some(), self.canonical_id.is_some()]);
        write_subject(writer, self.generated, self.is_implicit, &self.tbs);
        self.canonical_id.iter().for_each(|id| writer.octets(id));
        write_addition(writer, addition, VerificationKey::write);
    }
}

/// `EeRaCertRequest`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TicketRequest {
    pub generated: Time32,
    pub is_implicit: bool,
    /// Its key is the caterpillar key for signing, and its validity spans the periods that are asked for.
    pub tbs: ToBeSignedCertificate,
    /// `additionalParams`.
    pub expansion: Option<Expansion>,
    /// Our addition: the vehicle wants no more tickets than this, although its periods would have more.
    pub most_tickets: Option<u32>,
}

/// `AdditionalParams`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Expansion {
    Original(Butterfly),
    Unified([u8; 16]),
    CompactUnified([u8; 16]),
    /// One certificate without expansion, encrypted to this key.
    None(PublicEncryptionKey),
}

/// `ButterflyParamsOriginal`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Butterfly {
    pub signing_expansion: [u8; 16],
    /// The caterpillar key for encryption.
    pub encryption_key: PublicEncryptionKey,
    pub encryption_expansion: [u8; 16],
}

impl TicketRequest {
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        const FIELD: &str = "EeRaCertRequest";
        let [extended, has_parameters] = reader.preamble(FIELD)?;
        let (generated, is_implicit, tbs) = read_subject(reader, FIELD)?;
        Ok(Self {
            generated,
            is_implicit,
            tbs,
            expansion: reader.optional(has_parameters, Expansion::read)?,
            most_tickets: read_addition(reader, FIELD, extended, |it| it.u32("mostTickets"))?,
        })
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.preamble([self.most_tickets.is_some(), self.expansion.is_some()]);
        write_subject(writer, self.generated, self.is_implicit, &self.tbs);
        self.expansion.iter().for_each(|it| it.write(writer));
        write_addition(writer, self.most_tickets.as_ref(), |most, writer| {
            writer.u32(*most);
        });
    }
}

impl Expansion {
    /// The alternative's name in the standard.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Original(_) => "original",
            Self::Unified(_) => "unified",
            Self::CompactUnified(_) => "compactUnified",
            Self::None(_) => "encryptionKey",
        }
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let aes_key = |reader: &mut Reader<'_>| match reader.choice("ButterflyExpansion")? {
            0 => reader.array("aes128"),
            other => Err(reader.unknown("ButterflyExpansion", other)),
        };
        Ok(match reader.choice("additionalParams")? {
            0 => Self::Original(Butterfly {
                signing_expansion: aes_key(reader)?,
                encryption_key: PublicEncryptionKey::read(reader)?,
                encryption_expansion: aes_key(reader)?,
            }),
            1 => Self::Unified(aes_key(reader)?),
            2 => Self::CompactUnified(aes_key(reader)?),
            3 => Self::None(PublicEncryptionKey::read(reader)?),
            other => return Err(reader.unknown("additionalParams", other)),
        })
    }

    fn write(&self, writer: &mut Writer) {
        let aes_key = |writer: &mut Writer, key: &[u8; 16]| {
            writer.choice(0);
            writer.bytes(key);
        };
        match self {
            Self::Original(butterfly) => {
                writer.choice(0);
                aes_key(writer, &butterfly.signing_expansion);
                butterfly.encryption_key.write(writer);
                aes_key(writer, &butterfly.encryption_expansion);
            }
            Self::Unified(key) => {
                writer.choice(1);
                aes_key(writer, key);
            }
            Self::CompactUnified(key) => {
                writer.choice(2);
                aes_key(writer, key);
            }
            Self::None(key) => {
                writer.choice(3);
                key.write(writer);
            }
        }
    }
}

/// `EeRaDownloadRequest`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DownloadRequest {
    pub generated: Time32,
    /// The sender's text: never print it raw.
    pub file_name: String,
}

impl DownloadRequest {
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        reader.extensible("EeRaDownloadRequest", |reader| {
            Ok(Self {
                generated: Time32::read(reader)?,
                file_name: reader.text("filename")?.into(),
            })
        })
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.preamble([false]);
        self.generated.write(writer);
        writer.text(&self.file_name);
    }
}

/// The fields with which both requests for certificates begin: the time, whether the type is implicit, and `tbsCert`.
fn read_subject(
    reader: &mut Reader<'_>,
    field: &'static str,
) -> Result<(Time32, bool, ToBeSignedCertificate)> {
    reader.version(field, VERSION)?;
    let generated = Time32::read(reader)?;
    let is_implicit = match reader.enumerated("type")? {
        0 => false,
        1 => true,
        other => return Err(reader.unknown("type", other)),
    };
    let tbs = ToBeSignedCertificate::read(reader, &mut Layout::default())?;
    Ok((generated, is_implicit, tbs))
}

fn write_subject(
    writer: &mut Writer,
    generated: Time32,
    is_implicit: bool,
    tbs: &ToBeSignedCertificate,
) {
    writer.u8(VERSION);
    generated.write(writer);
    writer.enumerated(is_implicit.into());
    tbs.write(writer);
}
