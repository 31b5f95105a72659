//! What a certificate's holder may sign, issue and request.

use crate::Psid;
use crate::coer::{Reader, Result, Writer};
use alloc::vec::Vec;

/// Permission to sign one application's messages.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PsidSsp {
    pub psid: Psid,
    pub ssp: Option<Ssp>,
}

/// `ServiceSpecificPermissions`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ssp {
    Opaque(Vec<u8>),
    /// At most 31 bytes.
    Bitmap(Vec<u8>),
}

impl Ssp {
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Opaque(bytes) | Self::Bitmap(bytes) => bytes,
        }
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        match reader.choice("ssp")? {
            0 => reader
                .octets("ssp")
                .map(|bytes| Self::Opaque(reader.keep(bytes))),
            1 => reader.open_type("bitmapSsp", |reader| {
                let bytes = reader.sized_octets("bitmapSsp", 0..=31)?;
                Ok(Self::Bitmap(reader.keep(bytes)))
            }),
            other => Err(reader.unknown("ssp", other)),
        }
    }
}

impl PsidSsp {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let [has_ssp] = reader.preamble("PsidSsp")?;
        Ok(Self {
            psid: Psid::read(reader)?,
            ssp: reader.optional(has_ssp, Ssp::read)?,
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.preamble([self.ssp.is_some()]);
        self.psid.write(writer);
        match &self.ssp {
            None => {}
            Some(Ssp::Opaque(bytes)) => {
                writer.choice(0);
                writer.octets(bytes);
            }
            Some(Ssp::Bitmap(bytes)) => {
                writer.choice(1);
                writer.open_type(|writer| writer.octets(bytes));
            }
        }
    }
}

/// Permission to grant one application's permissions. No range means all.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PsidSspRange {
    pub psid: Psid,
    pub range: Option<SspRange>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SspRange {
    Opaque(Vec<Vec<u8>>),
    All,
    /// Where `mask` has a one, a subject's bit must equal `value`'s. Each has 1 to 32 bytes.
    Bitmap {
        value: Vec<u8>,
        mask: Vec<u8>,
    },
}

impl SspRange {
    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        match reader.choice("sspRange")? {
            0 => reader
                .sequence_of("sspRange", |reader| {
                    reader.octets("ssp").map(|ssp| reader.keep(ssp))
                })
                .map(Self::Opaque),
            1 => Ok(Self::All),
            2 => reader.open_type("bitmapSspRange", |reader| {
                let value = reader.sized_octets("sspValue", 1..=32)?;
                let mask = reader.sized_octets("sspBitmask", 1..=32)?;
                Ok(Self::Bitmap {
                    value: reader.keep(value),
                    mask: reader.keep(mask),
                })
            }),
            other => Err(reader.unknown("sspRange", other)),
        }
    }
}

impl PsidSspRange {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let [has_range] = reader.preamble("PsidSspRange")?;
        Ok(Self {
            psid: Psid::read(reader)?,
            range: reader.optional(has_range, SspRange::read)?,
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.preamble([self.range.is_some()]);
        self.psid.write(writer);
        match &self.range {
            None => {}
            Some(SspRange::Opaque(choices)) => {
                writer.choice(0);
                writer.sequence_of(choices, |ssp, writer| writer.octets(ssp));
            }
            Some(SspRange::All) => writer.choice(1),
            Some(SspRange::Bitmap { value, mask }) => {
                writer.choice(2);
                writer.open_type(|writer| {
                    writer.octets(value);
                    writer.octets(mask);
                });
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SubjectPermissions {
    Explicit(Vec<PsidSspRange>),
    All,
}

/// The kinds of certificate that may end a chain, as bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EndEntityType(pub u8);

impl EndEntityType {
    pub const APP: Self = Self(0x80);
    pub const ENROL: Self = Self(0x40);
    pub const BOTH: Self = Self(0xc0);

    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

/// One entry of `certIssuePermissions` or `certRequestPermissions`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PsidGroupPermissions {
    pub subject_permissions: SubjectPermissions,
    /// Certificates below this one, the end entity included.
    pub min_chain_length: i64,
    /// How many more there may be; -1 for any number.
    pub chain_length_range: i64,
    pub ee_type: EndEntityType,
}

impl PsidGroupPermissions {
    /// With the standard's defaults: issuing tickets directly.
    pub fn new(subject_permissions: SubjectPermissions) -> Self {
        Self {
            subject_permissions,
            min_chain_length: 1,
            chain_length_range: 0,
            ee_type: EndEntityType::APP,
        }
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let [has_min, has_range, has_type] = reader.preamble("PsidGroupPermissions")?;
        let mut group = Self::new(match reader.choice("subjectPermissions")? {
            0 => SubjectPermissions::Explicit(
                reader.sequence_of("subjectPermissions", PsidSspRange::read)?,
            ),
            1 => SubjectPermissions::All,
            other => return Err(reader.unknown("subjectPermissions", other)),
        });
        // Editions differ in their defaults, so one that is spelled out is no fault.
        if has_min {
            group.min_chain_length = reader.signed("minChainLength")?;
        }
        if has_range {
            group.chain_length_range = reader.signed("chainLengthRange")?;
        }
        if has_type {
            group.ee_type = EndEntityType(reader.u8("eeType")?);
        }
        Ok(group)
    }

    pub fn write(&self, writer: &mut Writer) {
        let default = Self::new(SubjectPermissions::All);
        let has_min = self.min_chain_length != default.min_chain_length;
        let has_range = self.chain_length_range != default.chain_length_range;
        let has_type = self.ee_type != default.ee_type;
        writer.preamble([has_min, has_range, has_type]);
        match &self.subject_permissions {
            SubjectPermissions::Explicit(ranges) => {
                writer.choice(0);
                writer.sequence_of(ranges, PsidSspRange::write);
            }
            SubjectPermissions::All => writer.choice(1),
        }
        if has_min {
            writer.signed(self.min_chain_length);
        }
        if has_range {
            writer.signed(self.chain_length_range);
        }
        if has_type {
            writer.u8(self.ee_type.0);
        }
    }
}
