//! The part of a certificate that its issuer signs.

use crate::coer::{self, Problem, Reader, Result, Writer};
use crate::{
    HashedId3, KeyIndicator, PsidGroupPermissions, PsidSsp, PublicEncryptionKey, Region, Signature,
    ValidityPeriod, VerificationKey,
};
use alloc::{string::String, vec::Vec};
use core::ops::Range;

const FLAGS: usize = 0;
/// IEEE 1609.2-2022 has four extension additions; the inline profile's two follow them.
const STANDARD_EXTENSIONS: usize = 4;
const ALT_VERIFICATION_KEY: usize = 4;
pub(crate) const ALT_SIGNATURE: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToBeSignedCertificate {
    pub id: CertificateId,
    pub craca_id: HashedId3,
    pub crl_series: u16,
    pub validity: ValidityPeriod,
    /// `None` inherits the issuer's.
    pub region: Option<Region>,
    pub assurance_level: Option<u8>,
    /// Each of the three lists is left out of the encoding when it is empty.
    pub app_permissions: Vec<PsidSsp>,
    pub issue_permissions: Vec<PsidGroupPermissions>,
    pub request_permissions: Vec<PsidGroupPermissions>,
    pub can_request_rollover: bool,
    pub encryption_key: Option<PublicEncryptionKey>,
    pub key: KeyIndicator,
    pub flags: Option<u8>,
    /// The inline profile's post-quantum key of an authority.
    pub alt_verification_key: Option<VerificationKey>,
    /// The inline profile's post-quantum signature by the issuer.
    pub alt_signature: Option<Signature<'static>>,
}

/// Where the fields that canonicalisation touches lie in the reader's input.
#[derive(Debug, Clone, Default)]
pub(crate) struct Layout {
    pub encryption_key: Range<usize>,
    /// The extension bitmap, if there is one, follows at once.
    pub key: Range<usize>,
    /// With its length determinant.
    pub alt_signature: Range<usize>,
}

impl ToBeSignedCertificate {
    /// With no permissions and no optional field.
    pub fn new(id: CertificateId, validity: ValidityPeriod, key: KeyIndicator) -> Self {
        Self {
            id,
            craca_id: HashedId3::default(),
            crl_series: 0,
            validity,
            region: None,
            assurance_level: None,
            app_permissions: Vec::new(),
            issue_permissions: Vec::new(),
            request_permissions: Vec::new(),
            can_request_rollover: false,
            encryption_key: None,
            key,
            flags: None,
            alt_verification_key: None,
            alt_signature: None,
        }
    }

    /// The bytes to sign. To check a received signature use [`crate::Certificate::canonical_tbs`],
    /// which keeps extensions that this type does not hold.
    pub fn encode(&self) -> Vec<u8> {
        coer::encode(|writer| self.write(writer))
    }

    pub(crate) fn read(reader: &mut Reader<'_>, layout: &mut Layout) -> Result<Self> {
        let [
            extended,
            region,
            assurance,
            app,
            issue,
            request,
            rollover,
            encryption,
        ] = reader.preamble("toBeSigned")?;
        let groups = |reader: &mut Reader<'_>, present, field| {
            reader.optional(present, |reader| {
                reader.sequence_of(field, PsidGroupPermissions::read)
            })
        };
        let mut tbs = Self {
            id: CertificateId::read(reader)?,
            craca_id: HashedId3::read(reader)?,
            crl_series: reader.u16("crlSeries")?,
            validity: ValidityPeriod::read(reader)?,
            region: reader.optional(region, Region::read)?,
            assurance_level: reader.optional(assurance, |reader| reader.u8("assuranceLevel"))?,
            app_permissions: reader
                .optional(app, |reader| {
                    reader.sequence_of("appPermissions", PsidSsp::read)
                })?
                .unwrap_or_default(),
            issue_permissions: groups(reader, issue, "certIssuePermissions")?.unwrap_or_default(),
            request_permissions: groups(reader, request, "certRequestPermissions")?
                .unwrap_or_default(),
            can_request_rollover: rollover,
            encryption_key: reader.located(&mut layout.encryption_key, |reader| {
                reader.optional(encryption, PublicEncryptionKey::read)
            })?,
            key: reader.located(&mut layout.key, KeyIndicator::read)?,
            flags: None,
            alt_verification_key: None,
            alt_signature: None,
        };
        if extended {
            reader.extensions("toBeSigned", |index, reader| {
                tbs.read_extension(index, reader, layout)
            })?;
        }
        Ok(tbs)
    }

    /// IEEE may give the inline profile's two places to something else. What is not a post-quantum
    /// key or signature there is skipped like any unknown extension, and so grants nothing.
    fn read_extension(
        &mut self,
        index: usize,
        reader: &mut Reader<'_>,
        layout: &mut Layout,
    ) -> Result<()> {
        let mut trial = reader.clone();
        match index {
            FLAGS => self.flags = Some(reader.u8("flags")?),
            ALT_VERIFICATION_KEY => {
                self.alt_verification_key = VerificationKey::read(&mut trial)
                    .ok()
                    .filter(|key| key.algorithm().is_post_quantum() && trial.is_empty());
            }
            ALT_SIGNATURE if !reader.is_skimming() => {
                self.alt_signature = Signature::read(&mut trial)
                    .ok()
                    .filter(|signature| signature.algorithm().is_post_quantum() && trial.is_empty())
                    .map(Signature::into_owned);
                let start = reader.position();
                let len = reader.rest().len();
                layout.alt_signature = start - Writer::length_len(len)..start + len;
            }
            _ => {}
        }
        Ok(())
    }

    pub fn write(&self, writer: &mut Writer) {
        let mut extensions: [coer::Extension; ALT_SIGNATURE + 1] = Default::default();
        extensions[FLAGS] = self.flags.map(|flags| [flags].into());
        extensions[ALT_VERIFICATION_KEY] = self
            .alt_verification_key
            .as_ref()
            .map(|key| coer::encode(|writer| key.write(writer)));
        extensions[ALT_SIGNATURE] = self
            .alt_signature
            .as_ref()
            .map(|value| coer::encode(|writer| value.write(writer)));
        let inline = self.alt_verification_key.is_some() || self.alt_signature.is_some();

        writer.preamble([
            inline || self.flags.is_some(),
            self.region.is_some(),
            self.assurance_level.is_some(),
            !self.app_permissions.is_empty(),
            !self.issue_permissions.is_empty(),
            !self.request_permissions.is_empty(),
            self.can_request_rollover,
            self.encryption_key.is_some(),
        ]);
        self.id.write(writer);
        self.craca_id.write(writer);
        writer.u16(self.crl_series);
        self.validity.write(writer);
        if let Some(region) = &self.region {
            region.write(writer);
        }
        if let Some(level) = self.assurance_level {
            writer.u8(level);
        }
        if !self.app_permissions.is_empty() {
            writer.sequence_of(&self.app_permissions, PsidSsp::write);
        }
        for groups in [&self.issue_permissions, &self.request_permissions] {
            if !groups.is_empty() {
                writer.sequence_of(groups, PsidGroupPermissions::write);
            }
        }
        if let Some(key) = &self.encryption_key {
            key.write(writer);
        }
        self.key.write(writer);
        writer.extensions(if inline {
            &extensions
        } else {
            &extensions[..STANDARD_EXTENSIONS]
        });
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CertificateId {
    Linkage(LinkageData),
    /// At most 255 characters, of the issuer's choosing: never print it raw.
    Name(String),
    /// 1 to 64 bytes.
    Binary(Vec<u8>),
    None,
}

/// What ties a US pseudonym certificate to its siblings for revocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LinkageData {
    pub i_cert: u16,
    pub linkage_value: [u8; 9],
    /// `jValue` and `value`.
    pub group: Option<([u8; 4], [u8; 9])>,
}

impl CertificateId {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(match reader.choice("id")? {
            0 => {
                let [has_group] = reader.preamble("linkageData")?;
                Self::Linkage(LinkageData {
                    i_cert: reader.u16("iCert")?,
                    linkage_value: reader.array("linkage-value")?,
                    group: reader.optional(has_group, |reader| {
                        Ok((
                            reader.array("jValue")?,
                            reader.array("group-linkage-value")?,
                        ))
                    })?,
                })
            }
            1 => {
                let name = reader.text("name")?;
                if name.chars().count() > 255 {
                    let problem = Problem::Invalid("is longer than 255 characters");
                    return Err(reader.error_behind(name.len(), "name", problem));
                }
                Self::Name(reader.keep(name))
            }
            2 => {
                let bytes = reader.sized_octets("binaryId", 1..=64)?;
                Self::Binary(reader.keep(bytes))
            }
            3 => Self::None,
            other => return Err(reader.unknown("id", other)),
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        match self {
            Self::Linkage(data) => {
                writer.choice(0);
                writer.preamble([data.group.is_some()]);
                writer.u16(data.i_cert);
                writer.bytes(&data.linkage_value);
                if let Some((j_value, value)) = &data.group {
                    writer.bytes(j_value);
                    writer.bytes(value);
                }
            }
            Self::Name(name) => {
                writer.choice(1);
                writer.text(name);
            }
            Self::Binary(bytes) => {
                writer.choice(2);
                writer.octets(bytes);
            }
            Self::None => writer.choice(3),
        }
    }
}
