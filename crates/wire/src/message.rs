//! `Ieee1609Dot2Data`: the secured message. Values borrow from the received bytes.

use crate::coer::{Problem, Reader, Result, Writer};
use crate::{Certificate, EncryptionKey, HashAlgorithm, HeaderInfo, Signature, Signer, encrypted};
use alloc::{borrow::Cow, vec::Vec};
use core::ops::Range;

/// The first byte of every message.
pub const PROTOCOL_VERSION: u8 = 3;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ieee1609Dot2Data<'a> {
    /// The whole message, without what followed it.
    pub bytes: &'a [u8],
    pub content: Content<'a>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(
    clippy::large_enum_variant,
    reason = "a box would allocate for every message"
)]
pub enum Content<'a> {
    Unsecured(&'a [u8]),
    Signed(SignedData<'a>),
    /// An encoded `EncryptedData`.
    Encrypted(&'a [u8]),
    SignedCertificateRequest(&'a [u8]),
}

impl<'a> Ieee1609Dot2Data<'a> {
    /// Reads the message at the start of `input`. Also returns what follows: a trailer, perhaps.
    #[inline]
    pub fn decode(input: &'a [u8]) -> Result<(Self, &'a [u8])> {
        let mut reader = Reader::new(input);
        Ok((Self::read(&mut reader)?, reader.rest()))
    }

    pub fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let start = reader.position();
        reader.version("Ieee1609Dot2Data", PROTOCOL_VERSION)?;
        let content = match reader.choice("content")? {
            0 => Content::Unsecured(reader.octets("unsecuredData")?),
            1 => Content::Signed(reader.nested("signedData", SignedData::read)?),
            2 => Content::Encrypted(reader.skim(encrypted::skip)?),
            3 => Content::SignedCertificateRequest(reader.octets("signedCertificateRequest")?),
            other => return Err(reader.unknown("content", other)),
        };
        Ok(Self {
            bytes: reader.since(start),
            content,
        })
    }

    pub fn signed(&self) -> Option<&SignedData<'a>> {
        match &self.content {
            Content::Signed(signed) => Some(signed),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SignedData<'a> {
    pub hash: HashAlgorithm,
    /// `tbsData` as received. Signatures cover [`canonical_tbs_data`](Self::canonical_tbs_data).
    pub tbs_data: &'a [u8],
    pub payload: Payload<'a>,
    pub header: HeaderInfo<'a>,
    pub signer: Signer<'a>,
    pub signature: Signature<'a>,
    /// The signature also covers the hash of data that travels some other way (`omitted`).
    pub omits_data: bool,
    /// Where the header's encryption key lies in `tbs_data`.
    key_place: Range<usize>,
}

impl<'a> SignedData<'a> {
    /// `tbsData` in canonical form (IEEE 1609.2, 6.3.6): the header's encryption key is compressed,
    /// and so is any signed data inside. It is borrowed unless that changes it.
    pub fn canonical_tbs_data(&self) -> Cow<'a, [u8]> {
        let inner = self.payload.canonical_signed_data();
        let key = match &self.header.encryption_key {
            Some(key @ EncryptionKey::Public(_)) => Some(key),
            _ => None,
        };
        if inner.is_none() && key.is_none() {
            return Cow::Borrowed(self.tbs_data);
        }
        let mut writer = Writer::with_capacity(self.tbs_data.len());
        let mut copied = 0;
        if let (Some(canonical), Some(InnerData::Secured(received))) = (&inner, self.payload.data) {
            // The data follows the payload's one byte of preamble.
            writer.u8(self.tbs_data[0]);
            writer.bytes(canonical);
            copied = 1 + received.len();
        }
        if let Some(key) = key {
            writer.bytes(&self.tbs_data[copied..self.key_place.start]);
            key.write(&mut writer);
            copied = self.key_place.end;
        }
        writer.bytes(&self.tbs_data[copied..]);
        if writer.as_bytes() == self.tbs_data {
            Cow::Borrowed(self.tbs_data)
        } else {
            Cow::Owned(writer.into_bytes())
        }
    }

    /// The whole message with its `tbsData`, certificates and signature canonical (6.3.4).
    fn canonical_message(&self) -> Result<Vec<u8>> {
        let tbs_data = self.canonical_tbs_data();
        let encode = |signer| encode_signed(self.hash, &tbs_data, &signer, &self.signature);
        let Signer::Certificates(chain) = self.signer else {
            return Ok(encode(self.signer));
        };
        let mut issuers = Vec::new();
        for issuer in chain.iter().skip(1) {
            issuers.extend(Certificate::decode(issuer)?.canonical());
        }
        let first = Certificate::decode(chain.first())?;
        Ok(encode(Signer::chain(first.canonical(), &issuers)?))
    }

    #[inline]
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let hash = HashAlgorithm::read(reader)?;
        let start = reader.position();
        let mut key_place = 0..0;
        let (payload, omits_data) = Payload::read(reader)?;
        Ok(Self {
            hash,
            payload,
            omits_data,
            header: HeaderInfo::read(reader, &mut key_place)?,
            tbs_data: reader.since(start),
            signer: Signer::read(reader)?,
            signature: Signature::read(reader)?,
            key_place: key_place.start - start..key_place.end - start,
        })
    }
}

/// `SignedDataPayload`. With neither field it is `omitted`: the application supplies the data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Payload<'a> {
    pub data: Option<InnerData<'a>>,
    pub external_hash: Option<ExternalHash<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InnerData<'a> {
    /// The application's bytes.
    Unsecured(&'a [u8]),
    /// An encoded `Ieee1609Dot2Data` of any other kind.
    Secured(&'a [u8]),
}

/// `HashedData`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExternalHash<'a> {
    Sha256(&'a [u8; 32]),
    Sha384(&'a [u8; 48]),
}

impl<'a> Payload<'a> {
    pub fn unsecured(bytes: &'a [u8]) -> Self {
        Self {
            data: Some(InnerData::Unsecured(bytes)),
            external_hash: None,
        }
    }

    pub fn external(hash: ExternalHash<'a>) -> Self {
        Self {
            data: None,
            external_hash: Some(hash),
        }
    }

    /// The application's bytes, in the usual case that the message holds them in the clear.
    pub fn unsecured_data(&self) -> Option<&'a [u8]> {
        match self.data {
            Some(InnerData::Unsecured(bytes)) => Some(bytes),
            _ => None,
        }
    }

    /// The canonical form of the data, if that is a signed message itself.
    pub fn canonical_signed_data(&self) -> Option<Vec<u8>> {
        let Some(InnerData::Secured(encoded)) = self.data else {
            return None;
        };
        let (inner, _) = Ieee1609Dot2Data::decode(encoded).ok()?;
        inner.signed()?.canonical_message().ok()
    }

    /// Also says whether `omitted` is present, which it may be beside the other two fields.
    #[inline]
    fn read(reader: &mut Reader<'a>) -> Result<(Self, bool)> {
        let [extended, has_data, has_hash] = reader.preamble("payload")?;
        if !(extended || has_data || has_hash) {
            return Err(reader.error_behind(1, "payload", Problem::Invalid("is empty")));
        }
        let data = reader.optional(has_data, |reader| {
            let inner = Ieee1609Dot2Data::read(reader)?;
            Ok(match inner.content {
                Content::Unsecured(bytes) => InnerData::Unsecured(bytes),
                _ => InnerData::Secured(inner.bytes),
            })
        })?;
        let external_hash = reader.optional(has_hash, ExternalHash::read)?;
        let mut omits_data = false;
        if extended {
            reader.extensions("payload", |index, _| {
                omits_data |= index == 0;
                Ok(())
            })?;
        }
        if !(has_data || has_hash || omits_data) {
            let problem = Problem::Unsupported("holds nothing but unknown extensions");
            return Err(reader.error("payload", problem));
        }
        let payload = Self {
            data,
            external_hash,
        };
        Ok((payload, omits_data))
    }

    pub fn write(&self, writer: &mut Writer) {
        let omitted = self.data.is_none() && self.external_hash.is_none();
        writer.preamble([omitted, self.data.is_some(), self.external_hash.is_some()]);
        match self.data {
            Some(InnerData::Unsecured(bytes)) => write_unsecured(writer, bytes),
            Some(InnerData::Secured(encoded)) => writer.bytes(encoded),
            None => {}
        }
        match self.external_hash {
            Some(ExternalHash::Sha256(digest)) => {
                writer.choice(0);
                writer.bytes(digest);
            }
            Some(ExternalHash::Sha384(digest)) => {
                writer.choice(1);
                writer.octets(digest);
            }
            None => {}
        }
        writer.extensions(&[omitted.then(Vec::new)]);
    }
}

impl<'a> ExternalHash<'a> {
    pub fn as_bytes(&self) -> &'a [u8] {
        match *self {
            Self::Sha256(digest) => digest,
            Self::Sha384(digest) => digest,
        }
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        const FIELD: &str = "extDataHash";
        match reader.choice(FIELD)? {
            0 => Ok(Self::Sha256(&reader.bytes(FIELD, 32)?.as_chunks().0[0])),
            1 => Ok(Self::Sha384(
                &reader.sized_octets(FIELD, 48..=48)?.as_chunks().0[0],
            )),
            other => Err(reader.unknown(FIELD, other)),
        }
    }
}

/// The bytes that a sender hashes and signs.
pub fn encode_tbs_data(payload: &Payload<'_>, header: &HeaderInfo<'_>) -> Vec<u8> {
    encode_tbs_data_with_bitmap(payload, header, HeaderInfo::BITMAP_2017)
}

/// The same with a choice of the header's extension bitmap: see [`HeaderInfo::write`].
pub fn encode_tbs_data_with_bitmap(
    payload: &Payload<'_>,
    header: &HeaderInfo<'_>,
    bitmap_bits: u8,
) -> Vec<u8> {
    const USUAL_OVERHEAD: usize = 48;
    let mut writer =
        Writer::with_capacity(payload.unsecured_data().map_or(0, <[u8]>::len) + USUAL_OVERHEAD);
    payload.write(&mut writer);
    header.write(&mut writer, bitmap_bits);
    writer.into_bytes()
}

/// A whole signed message, around the result of [`encode_tbs_data`].
pub fn encode_signed(
    hash: HashAlgorithm,
    tbs_data: &[u8],
    signer: &Signer<'_>,
    signature: &Signature<'_>,
) -> Vec<u8> {
    let len =
        3 + tbs_data.len() + signer.encoded_len() + Signature::encoded_len(signature.algorithm());
    let mut writer = Writer::with_capacity(len);
    writer.u8(PROTOCOL_VERSION);
    writer.choice(1);
    hash.write(&mut writer);
    writer.bytes(tbs_data);
    signer.write(&mut writer);
    signature.write(&mut writer);
    writer.into_bytes()
}

/// A whole message without protection.
pub fn encode_unsecured(bytes: &[u8]) -> Vec<u8> {
    crate::coer::encode(|writer| write_unsecured(writer, bytes))
}

fn write_unsecured(writer: &mut Writer, bytes: &[u8]) {
    writer.u8(PROTOCOL_VERSION);
    writer.choice(0);
    writer.octets(bytes);
}
