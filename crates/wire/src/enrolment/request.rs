//! Requests.

use super::{
    PostQuantumKeys, PublicKeys, SubjectAttributes, read_addition, read_certificate_format,
    write_addition,
};
use crate::coer::{self, Reader, Result, Writer};
use crate::{HashedId8, Ieee1609Dot2Data, Signature};
use alloc::{borrow::Cow, vec::Vec};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InnerEcRequest<'a> {
    /// The canonical identifier or, to renew a credential, its HashedId8.
    pub its_id: &'a [u8],
    pub keys: PublicKeys,
    pub attributes: SubjectAttributes,
}

impl<'a> InnerEcRequest<'a> {
    pub fn decode(input: &'a [u8]) -> Result<Self> {
        const FIELD: &str = "InnerEcRequest";
        coer::decode(FIELD, input, |reader| {
            let [extended] = reader.preamble(FIELD)?;
            let its_id = reader.octets("itsId")?;
            read_certificate_format(reader)?;
            let mut keys = PublicKeys::read(reader)?;
            let attributes = SubjectAttributes::read(reader)?;
            keys.post_quantum =
                read_addition(reader, FIELD, extended, PostQuantumKeys::read)?.unwrap_or_default();
            Ok(Self {
                its_id,
                keys,
                attributes,
            })
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        coer::encode(|writer| {
            writer.preamble([self.keys.addition().is_some()]);
            writer.octets(self.its_id);
            writer.u8(1);
            self.keys.write(writer);
            self.attributes.write(writer);
            write_addition(writer, self.keys.addition(), PostQuantumKeys::write);
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InnerAtRequest<'a> {
    pub keys: PublicKeys,
    pub hmac_key: [u8; 32],
    /// All that the enrolment authority gets to see.
    pub validation: ValidationRequest<'a>,
}

impl<'a> InnerAtRequest<'a> {
    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        const FIELD: &str = "InnerAtRequest";
        let [extended] = reader.preamble(FIELD)?;
        let mut request = Self {
            keys: PublicKeys::read(reader)?,
            hmac_key: reader.array("hmacKey")?,
            validation: ValidationRequest::read_fields(reader)?,
        };
        request.keys.post_quantum =
            read_addition(reader, FIELD, extended, PostQuantumKeys::read)?.unwrap_or_default();
        Ok(request)
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.preamble([self.keys.addition().is_some()]);
        self.keys.write(writer);
        writer.bytes(&self.hmac_key);
        self.validation.write_fields(writer);
        write_addition(writer, self.keys.addition(), PostQuantumKeys::write);
    }
}

/// The part of a ticket request that both authorities read. Keeps its bytes, whose hash the vehicle signs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SharedAtRequest<'a> {
    bytes: Cow<'a, [u8]>,
    ea_id: HashedId8,
    key_tag: [u8; 16],
    attributes: SubjectAttributes,
}

impl<'a> SharedAtRequest<'a> {
    pub fn new(ea_id: HashedId8, key_tag: [u8; 16], attributes: SubjectAttributes) -> Self {
        let bytes = coer::encode(|writer| {
            writer.preamble([false]);
            ea_id.write(writer);
            writer.bytes(&key_tag);
            writer.u8(1);
            attributes.write(writer);
        });
        Self {
            bytes: bytes.into(),
            ea_id,
            key_tag,
            attributes,
        }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn ea_id(&self) -> HashedId8 {
        self.ea_id
    }

    pub fn key_tag(&self) -> &[u8; 16] {
        &self.key_tag
    }

    pub fn attributes(&self) -> &SubjectAttributes {
        &self.attributes
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let start = reader.position();
        let [extended] = reader.preamble("SharedAtRequest")?;
        let ea_id = HashedId8::read(reader)?;
        let key_tag = reader.array("keyTag")?;
        read_certificate_format(reader)?;
        let attributes = SubjectAttributes::read(reader)?;
        reader.skip_extensions("SharedAtRequest", extended)?;
        Ok(Self {
            bytes: reader.since(start).into(),
            ea_id,
            key_tag,
            attributes,
        })
    }
}

/// The enrolment credential's signature on a [`SharedAtRequest`]: an encoded `Ieee1609Dot2Data`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EcSignature<'a> {
    Encrypted(&'a [u8]),
    /// For stations that need no privacy, such as roadside units.
    Plain(&'a [u8]),
}

/// `AuthorizationValidationRequest`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ValidationRequest<'a> {
    pub shared: SharedAtRequest<'a>,
    pub ec_signature: EcSignature<'a>,
}

impl<'a> ValidationRequest<'a> {
    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        const FIELD: &str = "AuthorizationValidationRequest";
        let [extended] = reader.preamble(FIELD)?;
        let request = Self::read_fields(reader)?;
        reader.skip_extensions(FIELD, extended)?;
        Ok(request)
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.preamble([false]);
        self.write_fields(writer);
    }

    fn read_fields(reader: &mut Reader<'a>) -> Result<Self> {
        let shared = SharedAtRequest::read(reader)?;
        let kind = match reader.choice("ecSignature")? {
            0 => EcSignature::Encrypted,
            1 => EcSignature::Plain,
            _ => return Err(reader.impossible("ecSignature")),
        };
        Ok(Self {
            shared,
            ec_signature: kind(Ieee1609Dot2Data::read(reader)?.bytes),
        })
    }

    fn write_fields(&self, writer: &mut Writer) {
        let (EcSignature::Encrypted(message) | EcSignature::Plain(message)) = self.ec_signature;
        writer.bytes(self.shared.as_bytes());
        writer.choice(matches!(self.ec_signature, EcSignature::Plain(_)).into());
        writer.bytes(message);
    }
}

/// Further signatures on a request, which follow it inside the ciphertext. With none, nothing follows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Proofs<'a> {
    /// By the post-quantum key of the request's signer.
    pub co_signature: Option<Signature<'a>>,
    /// By the post-quantum verification key that is to be certified.
    pub verification_key: Option<Signature<'a>>,
    /// ECDSA by the encryption key that is to be certified.
    pub encryption_key: Option<Signature<'a>>,
}

impl<'a> Proofs<'a> {
    const VERSION: u8 = 1;

    pub fn decode(input: &'a [u8]) -> Result<Self> {
        const FIELD: &str = "RequestProofs";
        if input.is_empty() {
            return Ok(Self::default());
        }
        coer::decode(FIELD, input, |reader| {
            // A later version may have more fields, so its number is judged before the preamble.
            let mut preamble = reader.clone();
            reader.u8(FIELD)?;
            reader.format(FIELD, Self::VERSION)?;
            let [co_signature, verification_key, encryption_key] = preamble.preamble(FIELD)?;
            Ok(Self {
                co_signature: reader.optional(co_signature, Signature::read)?,
                verification_key: reader.optional(verification_key, Signature::read)?,
                encryption_key: reader.optional(encryption_key, Signature::read)?,
            })
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        let signatures = [
            &self.co_signature,
            &self.verification_key,
            &self.encryption_key,
        ];
        if *self == Self::default() {
            return Vec::new();
        }
        coer::encode(|writer| {
            writer.preamble(signatures.map(Option::is_some));
            writer.u8(Self::VERSION);
            signatures
                .into_iter()
                .flatten()
                .for_each(|signature| signature.write(writer));
        })
    }
}
