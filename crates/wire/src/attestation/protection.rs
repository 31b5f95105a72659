//! The levels of protection, and the date from which one is required.

use core::{fmt, str::FromStr};

use crate::Time32;
use crate::coer::{Reader, Result, Writer};

/// A cut-over rule: from `time` on, by the receiver's clock, messages must reach `protection`.
///
/// It comes from an authority's attestation or from the receiver's own policy. The attestation's
/// format fixes its two fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RequiredFrom {
    /// The cut-over date.
    pub time: Time32,
    /// The least protection from then on.
    pub protection: Protection,
}

impl RequiredFrom {
    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let time = Time32::read(reader)?;
        let level = reader.enumerated("protection")?;
        let protection = Protection::ALL.get(usize::from(level)).copied();
        Ok(Self {
            time,
            protection: protection.ok_or_else(|| reader.unknown("protection", level))?,
        })
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        self.time.write(writer);
        writer.enumerated(self.protection as u8);
    }
}

/// What a verified message is worth against someone who can break any ECDSA key.
///
/// The levels are ordered, weakest first. The set is closed: the attestation's format fixes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Protection {
    /// Nothing.
    #[default]
    Classical = 0,
    /// They cannot invent tickets or permissions, but can forge messages under a real ticket
    /// whose key they break before it expires.
    PqCertificate = 1,
    /// They cannot forge the message.
    PqMessage = 2,
}

impl Protection {
    /// Every level, weakest first.
    pub const ALL: [Self; 3] = [Self::Classical, Self::PqCertificate, Self::PqMessage];

    /// The name on the command line and in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Classical => "classical",
            Self::PqCertificate => "pq-certificate",
            Self::PqMessage => "pq-message",
        }
    }
}

impl fmt::Display for Protection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Protection {
    type Err = UnknownProtection;

    fn from_str(name: &str) -> core::result::Result<Self, UnknownProtection> {
        let name = name.trim().replace('_', "-");
        let named = |level: &Self| level.name().eq_ignore_ascii_case(&name);
        Self::ALL.into_iter().find(named).ok_or(UnknownProtection)
    }
}

/// A name that is not that of a [`Protection`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownProtection;

impl fmt::Display for UnknownProtection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the levels of protection are classical, pq-certificate and pq-message")
    }
}

impl core::error::Error for UnknownProtection {}
