//! Short identifiers: of certificates and of applications.

use crate::coer::{Problem, Reader, Result, Writer};
use core::fmt;

macro_rules! hashed_id {
    ($name:ident, $len:literal) => {
        #[doc = concat!("The last ", $len, " bytes of a hash, as a name for a certificate or a key.")]
        ///
        /// Several may share one, so it helps to find a thing and proves nothing about it.
        /// It is displayed in lower-case hexadecimal.
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub [u8; $len]);

        impl $name {
            /// The last bytes of a digest, or of a longer identifier. Too few are preceded by zeros.
            pub fn from_hash(hash: &[u8]) -> Self {
                let mut id = [0; $len];
                let kept = hash.len().min($len);
                id[$len - kept..].copy_from_slice(&hash[hash.len() - kept..]);
                Self(id)
            }

            #[inline]
            pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self> {
                reader.array(stringify!($name)).map(Self)
            }

            pub(crate) fn write(&self, writer: &mut Writer) {
                writer.bytes(&self.0);
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({self})", stringify!($name))
            }
        }
    };
}

hashed_id!(HashedId3, 3);
hashed_id!(HashedId8, 8);
hashed_id!(HashedId10, 10);

#[doc(hidden)]
impl From<HashedId8> for HashedId3 {
    fn from(id: HashedId8) -> Self {
        Self::from_hash(&id.0)
    }
}

#[doc(hidden)]
impl From<HashedId10> for HashedId8 {
    fn from(id: HashedId10) -> Self {
        Self::from_hash(&id.0)
    }
}

/// A Provider Service Identifier, which ETSI calls ITS-AID: the application that a message is for.
///
/// It holds the number, not WSMP's encoding of it, and is displayed in decimal.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Psid(pub u32);

impl Psid {
    /// SAE J2735 Basic Safety Messages.
    pub const BSM: Self = Self(32);
    /// ETSI Cooperative Awareness Messages.
    pub const CAM: Self = Self(36);
    /// ETSI Decentralized Environmental Notification Messages.
    pub const DENM: Self = Self(37);
    /// IEEE 1609.2 revocation lists.
    pub const IEEE_CRL: Self = Self(256);
    /// ETSI TS 102 941 revocation lists.
    pub const CRL: Self = Self(622);
    /// ETSI TS 102 941 enrolment and authorisation.
    pub const CERTIFICATE_REQUEST: Self = Self(623);
    /// ETSI TS 102 941 trust lists.
    pub const CTL: Self = Self(624);

    /// ETSI Vulnerable Road User Awareness Messages.
    #[doc(hidden)]
    pub const VAM: Self = Self(638);
    /// ETSI Collective Perception Messages.
    #[doc(hidden)]
    pub const CPM: Self = Self(639);

    /// The usual short name of a well-known application. Later releases may know more.
    pub const fn name(self) -> Option<&'static str> {
        Some(match self.0 {
            32 => "BSM",
            36 => "CAM",
            37 => "DENM",
            137 => "SPATEM",
            138 => "MAPEM",
            139 => "IVIM",
            140 => "SREM",
            141 => "GN-MGMT",
            256 | 622 => "CRL",
            623 => "certificate request",
            624 => "CTL",
            637 => "SSEM",
            638 => "VAM",
            639 => "CPM",
            _ => return None,
        })
    }

    #[inline]
    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let value = u32::try_from(reader.unsigned("psid")?);
        value
            .map(Self)
            .map_err(|_| reader.error("psid", Problem::Unsupported("exceeds 32 bits")))
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.unsigned(self.0.into());
    }
}

impl fmt::Display for Psid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
