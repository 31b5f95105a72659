//! Certificates, kept as received, and the forms of them that get hashed.

use crate::coer::{self, Problem, Reader, Result, Writer};
use crate::to_be_signed::{ALT_SIGNATURE, Layout};
use crate::{
    CertificateId, HashAlgorithm, HashedId8, KeyIndicator, PROTOCOL_VERSION, Signature,
    ToBeSignedCertificate, VerificationKey,
};
use alloc::vec::Vec;
use core::ops::Range;

/// No message could carry a longer certificate, and its lists would take megabytes once parsed.
const MAX_LEN: usize = 65_535;

/// An explicit or implicit certificate. Two are equal if their canonical forms are.
///
/// The canonical form is the received bytes with the keys compressed and `r` x-only. Everything
/// else is copied, because encoding again would lose unknown extensions and the sender's bitmap.
#[derive(Debug, Clone)]
pub struct Certificate {
    received: Vec<u8>,
    /// `None` where the received bytes are canonical already.
    spliced: Option<Vec<u8>>,
    fields: Fields<'static>,
}

/// Places are offsets into the received bytes.
#[derive(Debug, Clone)]
struct Fields<'a> {
    issuer: Issuer,
    tbs: ToBeSignedCertificate,
    signature: Option<Signature<'a>>,
    tbs_place: Range<usize>,
    layout: Layout,
}

/// Bytes that parts of a certificate took as received.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CertificateSizes {
    pub to_be_signed: usize,
    pub encryption_key: usize,
    pub key: usize,
    pub extensions: usize,
    pub signature: usize,
}

impl Certificate {
    /// Reads a certificate that fills `input`.
    pub fn decode(input: &[u8]) -> Result<Self> {
        if input.len() > MAX_LEN {
            // This finds the fault, and takes no memory for what precedes it.
            coer::decode("certificate", input, Self::delimit)?;
        }
        let Fields {
            issuer,
            tbs,
            signature,
            tbs_place,
            layout,
        } = coer::decode("certificate", input, Fields::read)?;
        let signature = signature.map(Signature::into_owned);
        let fields = Fields {
            issuer,
            tbs,
            signature,
            tbs_place,
            layout,
        };
        let spliced = Some(fields.splice(input)).filter(|canonical| canonical != input);
        Ok(Self {
            received: input.to_vec(),
            spliced,
            fields,
        })
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Self::decode(Self::delimit(reader)?)
    }

    /// Checks a certificate's form and returns its bytes, without allocating.
    /// [`decode`](Self::decode) succeeds on what this returns.
    pub fn delimit<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8]> {
        let bytes = reader.skim(Fields::read)?;
        if bytes.len() > MAX_LEN {
            let problem = Problem::Unsupported("is longer than 65535 bytes");
            return Err(reader.error_behind(bytes.len(), "certificate", problem));
        }
        Ok(bytes)
    }

    /// Puts a certificate together: explicit with a signature, implicit without. Fails if the
    /// fields break a constraint of the standard.
    pub fn assemble(
        issuer: Issuer,
        tbs: &ToBeSignedCertificate,
        signature: Option<&Signature<'_>>,
    ) -> Result<Self> {
        Self::decode(&coer::encode(|writer| {
            writer.preamble([signature.is_some()]);
            writer.u8(PROTOCOL_VERSION);
            writer.enumerated(signature.is_none().into());
            issuer.write(writer);
            tbs.write(writer);
            if let Some(signature) = signature {
                signature.write(writer);
            }
        }))
    }

    /// Writes the bytes as received.
    pub fn write(&self, writer: &mut Writer) {
        writer.bytes(&self.received);
    }

    /// As received.
    pub fn as_bytes(&self) -> &[u8] {
        &self.received
    }

    pub fn issuer(&self) -> Issuer {
        self.fields.issuer
    }

    pub fn tbs(&self) -> &ToBeSignedCertificate {
        &self.fields.tbs
    }

    /// `None` for an implicit certificate.
    pub fn signature(&self) -> Option<&Signature<'static>> {
        self.fields.signature.as_ref()
    }

    /// `None` for an implicit certificate.
    pub fn verification_key(&self) -> Option<&VerificationKey> {
        match &self.tbs().key {
            KeyIndicator::Key(key) => Some(key),
            KeyIndicator::ReconstructionValue(_) => None,
        }
    }

    pub fn is_implicit(&self) -> bool {
        self.fields.signature.is_none()
    }

    pub fn is_self_signed(&self) -> bool {
        matches!(self.issuer(), Issuer::SelfSigned(_))
    }

    /// The holder's name, which may hold control characters.
    pub fn name(&self) -> Option<&str> {
        match &self.tbs().id {
            CertificateId::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The hash that gives this certificate's HashedId8, and under which its holder signs.
    pub fn hash_algorithm(&self) -> HashAlgorithm {
        self.verification_key()
            .map_or(HashAlgorithm::Sha256, |key| key.algorithm().hash())
    }

    pub fn canonical(&self) -> &[u8] {
        self.spliced.as_ref().unwrap_or(&self.received)
    }

    /// What the issuer signed.
    pub fn canonical_tbs(&self) -> &[u8] {
        let signature_len = self
            .signature()
            .map_or(0, |value| Signature::encoded_len(value.algorithm()));
        let canonical = self.canonical();
        &canonical[self.fields.tbs_place.start..canonical.len() - signature_len]
    }

    /// What the inline profile's `altSignatureValue` signs; `None` if there is none.
    pub fn canonical_tbs_without_alt_signature(&self) -> Option<Vec<u8>> {
        self.tbs().alt_signature.as_ref()?;
        let Fields {
            layout, tbs_place, ..
        } = &self.fields;
        // Canonicalisation changes nothing after the key, so distances from the end carry over.
        let mut tbs = self.canonical_tbs().to_vec();
        let len = tbs.len();
        let moved = |offset: usize| len - (tbs_place.end - offset);
        tbs.drain(moved(layout.alt_signature.start)..moved(layout.alt_signature.end));

        let extensions = moved(layout.key.end);
        let mut reader = Reader::new(&tbs[extensions..]);
        let bitmap_len = reader.octets("extensions").ok()?.len() - 1;
        let bitmap_end = extensions + reader.position();
        let bitmap = &mut tbs[bitmap_end - bitmap_len..bitmap_end];
        bitmap[0] &= !(0x80 >> ALT_SIGNATURE);
        if bitmap.iter().all(|&byte| byte == 0) {
            tbs.truncate(extensions);
            tbs[0] &= 0x7f;
        }
        Some(tbs)
    }

    /// The canonical form with another ECDSA `s`: anyone can negate it, which gives the same
    /// certificate a second HashedId8. `None` unless it has an `s` of that length.
    pub fn canonical_with_s(&self, s: &[u8]) -> Option<Vec<u8>> {
        self.signature()?
            .r_and_s()
            .filter(|(_, own)| own.len() == s.len())?;
        let canonical = self.canonical();
        Some([&canonical[..canonical.len() - s.len()], s].concat())
    }

    pub fn sizes(&self) -> CertificateSizes {
        let Fields {
            layout, tbs_place, ..
        } = &self.fields;
        CertificateSizes {
            to_be_signed: tbs_place.len(),
            encryption_key: layout.encryption_key.len(),
            key: layout.key.len(),
            extensions: tbs_place.end - layout.key.end,
            signature: self.received.len() - tbs_place.end,
        }
    }
}

impl PartialEq for Certificate {
    fn eq(&self, other: &Self) -> bool {
        self.canonical() == other.canonical()
    }
}

impl Eq for Certificate {}

impl<'a> Fields<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let start = reader.position();
        let [signed] = reader.preamble("certificate")?;
        reader.version("certificate", PROTOCOL_VERSION)?;
        let explicit = match reader.enumerated("type")? {
            0 => true,
            1 => false,
            other => return Err(reader.unknown("type", other)),
        };
        let issuer = Issuer::read(reader)?;
        let mut tbs_place = 0..0;
        let mut layout = Layout::default();
        let tbs = reader.located(&mut tbs_place, |reader| {
            ToBeSignedCertificate::read(reader, &mut layout)
        })?;
        let signature = reader.optional(signed, Signature::read)?;

        let has_key = matches!(tbs.key, KeyIndicator::Key(_));
        let fault = match (explicit, issuer) {
            (true, _) if !(signed && has_key) => "is explicit but lacks a key or a signature",
            (false, _) if signed || has_key => "is implicit but has a key or a signature",
            (false, Issuer::SelfSigned(_)) => "is implicit and so cannot be self-signed",
            _ => {
                return Ok(Self {
                    issuer,
                    tbs,
                    signature,
                    tbs_place,
                    layout,
                });
            }
        };
        Err(reader.error_behind(
            reader.position() - start,
            "certificate",
            Problem::Invalid(fault),
        ))
    }

    fn splice(&self, received: &[u8]) -> Vec<u8> {
        let mut writer = Writer::with_capacity(received.len());
        writer.bytes(&received[..self.layout.encryption_key.start]);
        if let Some(key) = &self.tbs.encryption_key {
            key.write(&mut writer);
        }
        self.tbs.key.write(&mut writer);
        writer.bytes(&received[self.layout.key.end..self.tbs_place.end]);
        if let Some(signature) = &self.signature {
            signature.write(&mut writer);
        }
        writer.into_bytes()
    }
}

/// `IssuerIdentifier`. The hash is the one under which the issuer signed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Issuer {
    Digest(HashAlgorithm, HashedId8),
    SelfSigned(HashAlgorithm),
}

impl Issuer {
    pub fn hash(self) -> HashAlgorithm {
        match self {
            Self::Digest(hash, _) | Self::SelfSigned(hash) => hash,
        }
    }

    pub fn digest(self) -> Option<HashedId8> {
        match self {
            Self::Digest(_, id) => Some(id),
            Self::SelfSigned(_) => None,
        }
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(match reader.choice("issuer")? {
            0 => Self::Digest(HashAlgorithm::Sha256, HashedId8::read(reader)?),
            1 => Self::SelfSigned(HashAlgorithm::read(reader)?),
            2 => Self::Digest(
                HashAlgorithm::Sha384,
                reader.open_type("issuer", HashedId8::read)?,
            ),
            48 => Self::Digest(
                HashAlgorithm::Sha512,
                reader.open_type("issuer", HashedId8::read)?,
            ),
            other => return Err(reader.unknown("issuer", other)),
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        match *self {
            Self::Digest(HashAlgorithm::Sha256, id) => {
                writer.choice(0);
                id.write(writer);
            }
            Self::SelfSigned(hash) => {
                writer.choice(1);
                hash.write(writer);
            }
            Self::Digest(hash, id) => {
                writer.choice(if hash == HashAlgorithm::Sha384 { 2 } else { 48 });
                writer.octets(&id.0);
            }
        }
    }
}
