//! Public keys.
//!
//! Curve points are compressed as they are read. Signatures cover only that form, so the rest of
//! an uncompressed `y` is unauthenticated and must never reach a verifier or a cache.

use crate::Algorithm;
use crate::coer::{Problem, Reader, Result, Writer};
use alloc::vec::Vec;

/// A point of a 256-bit curve in compressed SEC 1 form: 2 or 3, then `x`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CompressedPoint(pub [u8; 33]);

impl CompressedPoint {
    /// From either SEC 1 form. `None` if the bytes are neither.
    pub fn from_sec1(sec1: &[u8]) -> Option<Self> {
        split_sec1(sec1, 32).map(|(prefix, x)| Self::join(prefix, x))
    }

    fn join(prefix: u8, x: &[u8]) -> Self {
        let mut bytes = [prefix; 33];
        bytes[1..].copy_from_slice(x);
        Self(bytes)
    }

    /// An `EccP256CurvePoint`.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        read_point(reader, "EccP256CurvePoint", 32).map(|(prefix, x)| Self::join(prefix, x))
    }

    pub fn write(&self, writer: &mut Writer) {
        write_point(writer, &self.0);
    }
}

/// The compressed form's prefix, and `x`.
fn split_sec1(sec1: &[u8], coordinate_len: usize) -> Option<(u8, &[u8])> {
    match sec1 {
        [prefix @ (2 | 3), x @ ..] if x.len() == coordinate_len => Some((*prefix, x)),
        [4, both @ ..] if both.len() == 2 * coordinate_len => {
            Some((2 | (both.last()? & 1), &both[..coordinate_len]))
        }
        _ => None,
    }
}

/// The alternatives of a curve point have the numbers of SEC 1's prefixes.
fn read_point<'a>(
    reader: &mut Reader<'a>,
    field: &'static str,
    coordinate_len: usize,
) -> Result<(u8, &'a [u8])> {
    match reader.choice(field)? {
        prefix @ (2 | 3) => Ok((prefix, reader.bytes(field, coordinate_len)?)),
        4 => {
            let (x, y) = reader
                .bytes(field, 2 * coordinate_len)?
                .split_at(coordinate_len);
            Ok((2 | (y[coordinate_len - 1] & 1), x))
        }
        0 | 1 => Err(reader.error_behind(1, field, Problem::Invalid("is a key without its y"))),
        _ => Err(reader.impossible(field)),
    }
}

fn write_point(writer: &mut Writer, compressed: &[u8]) {
    writer.choice(2 | (compressed[0] & 1));
    writer.bytes(&compressed[1..]);
}

/// `PublicVerificationKey`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VerificationKey {
    algorithm: Algorithm,
    bytes: Vec<u8>,
}

impl VerificationKey {
    /// Takes an ECDSA key in either SEC 1 form, others in their standard's form. `None` if the
    /// length or prefix is wrong.
    pub fn new(algorithm: Algorithm, key: &[u8]) -> Option<Self> {
        let bytes = if algorithm.is_post_quantum() {
            (key.len() == algorithm.key_len()).then(|| key.to_vec())?
        } else {
            let (prefix, x) = split_sec1(key, algorithm.key_len() - 1)?;
            [&[prefix], x].concat()
        };
        Some(Self { algorithm, bytes })
    }

    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// Always [`Algorithm::key_len`] bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        const FIELD: &str = "verificationKey";
        Algorithm::read_choice(reader, FIELD, |algorithm, reader| {
            let bytes = if algorithm.is_post_quantum() {
                let key = reader.bytes(FIELD, algorithm.key_len())?;
                reader.keep(key)
            } else {
                let (prefix, x) = read_point(reader, FIELD, algorithm.key_len() - 1)?;
                let mut compressed = [prefix; Algorithm::EcdsaP384.key_len()];
                compressed[1..=x.len()].copy_from_slice(x);
                reader.keep(&compressed[..=x.len()])
            };
            Ok(Self { algorithm, bytes })
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        self.algorithm.write_choice(writer, |writer| {
            if self.algorithm.is_post_quantum() {
                writer.bytes(&self.bytes);
            } else {
                write_point(writer, &self.bytes);
            }
        });
    }
}

/// `VerificationKeyIndicator`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum KeyIndicator {
    Key(VerificationKey),
    /// Of an implicit (ECQV) certificate, on its issuer's curve.
    ReconstructionValue(CompressedPoint),
}

impl KeyIndicator {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        match reader.choice("verifyKeyIndicator")? {
            0 => VerificationKey::read(reader).map(Self::Key),
            1 => CompressedPoint::read(reader).map(Self::ReconstructionValue),
            other => Err(reader.unknown("verifyKeyIndicator", other)),
        }
    }

    pub fn write(&self, writer: &mut Writer) {
        match self {
            Self::Key(key) => {
                writer.choice(0);
                key.write(writer);
            }
            Self::ReconstructionValue(point) => {
                writer.choice(1);
                point.write(writer);
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PublicEncryptionKey {
    /// `SymmAlgorithm`: 0 is AES-128-CCM.
    pub symmetric_algorithm: u8,
    pub key: BaseEncryptionKey,
}

/// `BasePublicEncryptionKey`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BaseEncryptionKey {
    EciesP256(CompressedPoint),
    EciesBrainpoolP256(CompressedPoint),
    /// A later alternative (2 to 62), which does not keep a signature from being checked.
    Other {
        alternative: u8,
        bytes: Vec<u8>,
    },
}

impl PublicEncryptionKey {
    /// For use with AES-128-CCM.
    pub fn new(key: BaseEncryptionKey) -> Self {
        Self {
            symmetric_algorithm: 0,
            key,
        }
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let symmetric_algorithm = reader.enumerated("supportedSymmAlg")?;
        let key = match reader.choice("encryptionKey")? {
            0 => BaseEncryptionKey::EciesP256(CompressedPoint::read(reader)?),
            1 => BaseEncryptionKey::EciesBrainpoolP256(CompressedPoint::read(reader)?),
            alternative => {
                let bytes = reader.octets("encryptionKey")?;
                BaseEncryptionKey::Other {
                    alternative,
                    bytes: reader.keep(bytes),
                }
            }
        };
        Ok(Self {
            symmetric_algorithm,
            key,
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.enumerated(self.symmetric_algorithm);
        match &self.key {
            BaseEncryptionKey::EciesP256(point) => {
                writer.choice(0);
                point.write(writer);
            }
            BaseEncryptionKey::EciesBrainpoolP256(point) => {
                writer.choice(1);
                point.write(writer);
            }
            BaseEncryptionKey::Other { alternative, bytes } => {
                writer.choice(*alternative);
                writer.octets(bytes);
            }
        }
    }
}

/// The key with which to encrypt a reply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EncryptionKey {
    Public(PublicEncryptionKey),
    Aes128Ccm([u8; 16]),
    /// A later alternative (1 to 62) of `SymmetricEncryptionKey`.
    OtherSymmetric {
        alternative: u8,
        bytes: Vec<u8>,
    },
}

impl EncryptionKey {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        const FIELD: &str = "encryptionKey";
        match reader.choice(FIELD)? {
            0 => PublicEncryptionKey::read(reader).map(Self::Public),
            1 => match reader.choice(FIELD)? {
                0 => reader.array(FIELD).map(Self::Aes128Ccm),
                alternative => {
                    let bytes = reader.octets(FIELD)?;
                    Ok(Self::OtherSymmetric {
                        alternative,
                        bytes: reader.keep(bytes),
                    })
                }
            },
            _ => Err(reader.impossible(FIELD)),
        }
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.choice(u8::from(!matches!(self, Self::Public(_))));
        match self {
            Self::Public(key) => key.write(writer),
            Self::Aes128Ccm(key) => {
                writer.choice(0);
                writer.bytes(key);
            }
            Self::OtherSymmetric { alternative, bytes } => {
                writer.choice(*alternative);
                writer.octets(bytes);
            }
        }
    }
}
