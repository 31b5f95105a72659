use super::{VERSION, read_version};
use crate::coer::{Reader, Result, Writer};
use crate::{HashedId8, HashedId10, Time32};
use alloc::vec::Vec;

/// ETSI TS 102 941 `ToBeSignedCrl`: the authorities that a root has revoked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EtsiCrl {
    pub this_update: Time32,
    pub next_update: Time32,
    pub entries: Vec<HashedId8>,
}

impl EtsiCrl {
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let [extended] = reader.preamble("ToBeSignedCrl")?;
        read_version(reader, "ToBeSignedCrl")?;
        let crl = Self {
            this_update: Time32::read(reader)?,
            next_update: Time32::read(reader)?,
            entries: reader.sequence_of("entries", HashedId8::read)?,
        };
        reader.skip_extensions("ToBeSignedCrl", extended)?;
        Ok(crl)
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.preamble([false]);
        writer.signed(VERSION.into());
        self.this_update.write(writer);
        self.next_update.write(writer);
        writer.sequence_of(&self.entries, HashedId8::write);
    }
}

/// IEEE 1609.2 `CrlContents` of type `fullHashCrl` or `deltaHashCrl`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HashCrl {
    /// The list applies to certificates with this `crlSeries` whose `cracaId` ends `craca`.
    pub series: u16,
    pub craca: HashedId8,
    pub issue_date: Time32,
    pub next_crl: Time32,
    pub priority: Option<u8>,
    /// A delta list adds to the one whose serial is one less.
    pub is_full: bool,
    pub serial: u32,
    pub entries: Vec<RevokedHash>,
}

/// `HashBasedRevocationInfo`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RevokedHash {
    pub id: HashedId10,
    /// When the certificate ends, so that the entry can be forgotten.
    pub expiry: Time32,
}

/// The fields of `CrlContents` before `typeSpecific`.
#[derive(Clone, Copy)]
pub(super) struct CrlHead {
    pub series: u16,
    pub craca: HashedId8,
    pub issue_date: Time32,
    pub next_crl: Time32,
    pub priority: Option<u8>,
}

impl CrlHead {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        reader.version("CrlContents", VERSION)?;
        let series = reader.u16("crlSeries")?;
        let craca = HashedId8::read(reader)?;
        let issue_date = Time32::read(reader)?;
        let next_crl = Time32::read(reader)?;
        let [extended, has_priority] = reader.preamble("priorityInfo")?;
        let priority = reader.optional(has_priority, |reader| reader.u8("priority"))?;
        reader.skip_extensions("priorityInfo", extended)?;
        Ok(Self {
            series,
            craca,
            issue_date,
            next_crl,
            priority,
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.u8(VERSION);
        writer.u16(self.series);
        self.craca.write(writer);
        self.issue_date.write(writer);
        self.next_crl.write(writer);
        writer.preamble([false, self.priority.is_some()]);
        writer.bytes(self.priority.as_slice());
    }
}

impl HashCrl {
    pub(super) fn read(head: CrlHead, is_full: bool, reader: &mut Reader<'_>) -> Result<Self> {
        let [extended] = reader.preamble("ToBeSignedHashIdCrl")?;
        let serial = reader.u32("crlSerial")?;
        let entries = reader.sequence_of("entries", |reader| {
            reader.extensible("HashBasedRevocationInfo", |reader| {
                Ok(RevokedHash {
                    id: HashedId10::read(reader)?,
                    expiry: Time32::read(reader)?,
                })
            })
        })?;
        reader.skip_extensions("ToBeSignedHashIdCrl", extended)?;
        Ok(Self {
            series: head.series,
            craca: head.craca,
            issue_date: head.issue_date,
            next_crl: head.next_crl,
            priority: head.priority,
            is_full,
            serial,
            entries,
        })
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        let head = CrlHead {
            series: self.series,
            craca: self.craca,
            issue_date: self.issue_date,
            next_crl: self.next_crl,
            priority: self.priority,
        };
        head.write(writer);
        writer.choice((!self.is_full).into());
        writer.preamble([false]);
        writer.u32(self.serial);
        writer.sequence_of(&self.entries, |entry, writer| {
            writer.preamble([false]);
            entry.id.write(writer);
            entry.expiry.write(writer);
        });
    }
}

/// IEEE 1609.2 `CrlSsp`: which revocation lists a certificate's holder may sign (7.4.3.3).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CrlSsp {
    /// The holder is the revocation authority (CRACA) itself. Otherwise its issuer is.
    pub is_craca: bool,
    pub series: Vec<u16>,
}

impl CrlSsp {
    pub fn decode(ssp: &[u8]) -> Result<Self> {
        crate::coer::decode("CrlSsp", ssp, |reader| {
            let [extended] = reader.preamble("CrlSsp")?;
            reader.version("CrlSsp", VERSION)?;
            let is_craca = match reader.enumerated("associatedCraca")? {
                0 => true,
                1 => false,
                _ => return Err(reader.impossible("associatedCraca")),
            };
            let series = reader.sequence_of("crls", |reader| reader.u16("crlSeries"))?;
            reader.skip_extensions("CrlSsp", extended)?;
            Ok(Self { is_craca, series })
        })
    }
}
