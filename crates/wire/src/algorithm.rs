//! Signature and hash algorithms, with the numbers and sizes that they have on the wire.

use crate::coer::{Reader, Result, Writer};
use core::fmt;

/// A signature algorithm. Its number is the alternative of `PublicVerificationKey` and `Signature`.
///
/// IEEE 1609.2 assigns 0 to 3, and Vanetza's inline profile 5. Ours start at 48, clear of the
/// numbers that IEEE will assign next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Algorithm {
    EcdsaP256 = 0,
    EcdsaBrainpoolP256 = 1,
    EcdsaBrainpoolP384 = 2,
    EcdsaP384 = 3,
    Falcon512 = 5,
    Falcon1024 = 48,
    MlDsa44 = 49,
    MlDsa65 = 50,
    MlDsa87 = 51,
    SlhDsaShake128s = 52,
}

impl Algorithm {
    pub const ALL: [Self; 10] = [
        Self::EcdsaP256,
        Self::EcdsaBrainpoolP256,
        Self::EcdsaBrainpoolP384,
        Self::EcdsaP384,
        Self::Falcon512,
        Self::Falcon1024,
        Self::MlDsa44,
        Self::MlDsa65,
        Self::MlDsa87,
        Self::SlhDsaShake128s,
    ];

    pub const fn id(self) -> u8 {
        self as u8
    }

    #[inline]
    pub fn from_id(id: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|algorithm| algorithm.id() == id)
    }

    pub const fn name(self) -> &'static str {
        self.facts().0
    }

    /// Bytes in a public key; for ECDSA, in the compressed SEC 1 form.
    pub const fn key_len(self) -> usize {
        self.facts().1
    }

    /// Bytes in a signature; for ECDSA, in `r` and `s` together; for Falcon, padded.
    pub const fn signature_len(self) -> usize {
        self.facts().2
    }

    /// The hash under which IEEE 1609.2's double hash is taken for a key of this algorithm.
    pub const fn hash(self) -> HashAlgorithm {
        self.facts().3
    }

    pub const fn is_post_quantum(self) -> bool {
        self.id() >= Self::Falcon512.id()
    }

    const fn facts(self) -> (&'static str, usize, usize, HashAlgorithm) {
        use HashAlgorithm::{Sha256, Sha384, Sha512};
        match self {
            Self::EcdsaP256 => ("ecdsa-p256", 33, 64, Sha256),
            Self::EcdsaBrainpoolP256 => ("ecdsa-brainpool-p256", 33, 64, Sha256),
            Self::EcdsaBrainpoolP384 => ("ecdsa-brainpool-p384", 49, 96, Sha384),
            Self::EcdsaP384 => ("ecdsa-p384", 49, 96, Sha384),
            Self::Falcon512 => ("falcon-512", 897, 666, Sha256),
            Self::Falcon1024 => ("falcon-1024", 1793, 1280, Sha512),
            Self::MlDsa44 => ("ml-dsa-44", 1312, 2420, Sha256),
            Self::MlDsa65 => ("ml-dsa-65", 1952, 3309, Sha384),
            Self::MlDsa87 => ("ml-dsa-87", 2592, 4627, Sha512),
            Self::SlhDsaShake128s => ("slh-dsa-shake-128s", 32, 7856, Sha256),
        }
    }

    /// Reads a CHOICE of algorithm, with `read` for the alternative's value.
    #[inline]
    pub(crate) fn read_choice<'a, T>(
        reader: &mut Reader<'a>,
        field: &'static str,
        read: impl FnOnce(Self, &mut Reader<'a>) -> Result<T>,
    ) -> Result<T> {
        let id = reader.choice(field)?;
        let algorithm = Self::from_id(id).ok_or_else(|| reader.unknown(field, id))?;
        if algorithm.is_extension() {
            reader.open_type(field, |reader| read(algorithm, reader))
        } else {
            read(algorithm, reader)
        }
    }

    pub(crate) fn write_choice(self, writer: &mut Writer, write: impl FnOnce(&mut Writer)) {
        writer.choice(self.id());
        if self.is_extension() {
            writer.open_type(write)
        } else {
            write(writer)
        }
    }

    /// Whether the alternative follows the CHOICE's extension marker.
    pub(crate) const fn is_extension(self) -> bool {
        self.id() > Self::EcdsaBrainpoolP256.id()
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// `HashAlgorithm`. SHA-512 is our addition, for the algorithms of NIST level 5.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HashAlgorithm {
    Sha256 = 0,
    Sha384 = 1,
    Sha512 = 48,
}

impl HashAlgorithm {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sha256 => "sha-256",
            Self::Sha384 => "sha-384",
            Self::Sha512 => "sha-512",
        }
    }

    pub const fn digest_len(self) -> usize {
        match self {
            Self::Sha256 => 32,
            Self::Sha384 => 48,
            Self::Sha512 => 64,
        }
    }

    #[inline]
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        match reader.enumerated("hashId")? {
            0 => Ok(Self::Sha256),
            1 => Ok(Self::Sha384),
            48 => Ok(Self::Sha512),
            other => Err(reader.unknown("hashId", other)),
        }
    }

    pub fn write(self, writer: &mut Writer) {
        writer.enumerated(self as u8);
    }
}

impl fmt::Display for HashAlgorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
