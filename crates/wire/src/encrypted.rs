//! `EncryptedData` of IEEE 1609.2, with our alternatives for post-quantum key encapsulation.
//!
//! Ours are numbered from 48, clear of the numbers that IEEE will assign next.

use crate::coer::{self, Reader, Result, Writer};
use crate::{CompressedPoint, HashedId8, PROTOCOL_VERSION};
use alloc::vec::Vec;

const ENCRYPTED_DATA: u8 = 2;
const AES_256_CCM: u8 = 48;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EncryptedData<'a> {
    pub recipients: Vec<RecipientInfo<'a>>,
    pub ciphertext: Ciphertext<'a>,
}

impl<'a> EncryptedData<'a> {
    /// Reads the bytes of [`Content::Encrypted`](crate::Content::Encrypted).
    pub fn decode(input: &'a [u8]) -> Result<Self> {
        coer::decode("encryptedData", input, Self::read)
    }

    pub fn read(reader: &mut Reader<'a>) -> Result<Self> {
        Ok(Self {
            recipients: reader.sequence_of("recipients", RecipientInfo::read)?,
            ciphertext: Ciphertext::read(reader)?,
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.sequence_of(&self.recipients, RecipientInfo::write);
        self.ciphertext.write(writer);
    }

    /// A whole `Ieee1609Dot2Data` with this content.
    pub fn encode_message(&self) -> Vec<u8> {
        coer::encode(|writer| {
            writer.u8(PROTOCOL_VERSION);
            writer.choice(ENCRYPTED_DATA);
            self.write(writer);
        })
    }
}

/// How one recipient comes by the data's key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RecipientInfo<'a> {
    /// It has the key already.
    PreSharedKey(HashedId8),
    /// The key is encrypted under one that it has.
    Symmetric(HashedId8, Ciphertext<'a>),
    /// The key is encrypted to its certificate.
    Certificate(HashedId8, EncryptedKey<'a>),
    /// The key is encrypted to the public key in the header of its message.
    SignedData(HashedId8, EncryptedKey<'a>),
    /// The key is encrypted to a public key from elsewhere.
    ResponseKey(HashedId8, EncryptedKey<'a>),
}

impl<'a> RecipientInfo<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let kind = reader.choice("recipientInfo")?;
        if kind > 4 {
            return Err(reader.impossible("recipientInfo"));
        }
        let id = HashedId8::read(reader)?;
        Ok(match kind {
            0 => Self::PreSharedKey(id),
            1 => Self::Symmetric(id, Ciphertext::read(reader)?),
            2 => Self::Certificate(id, EncryptedKey::read(reader)?),
            3 => Self::SignedData(id, EncryptedKey::read(reader)?),
            _ => Self::ResponseKey(id, EncryptedKey::read(reader)?),
        })
    }

    fn write(&self, writer: &mut Writer) {
        let mut start = |kind, id: &HashedId8| {
            writer.choice(kind);
            id.write(writer);
        };
        match self {
            Self::PreSharedKey(id) => start(0, id),
            Self::Symmetric(id, _) => start(1, id),
            Self::Certificate(id, _) => start(2, id),
            Self::SignedData(id, _) => start(3, id),
            Self::ResponseKey(id, _) => start(4, id),
        }
        match self {
            Self::PreSharedKey(_) => {}
            Self::Symmetric(_, ciphertext) => ciphertext.write(writer),
            Self::Certificate(_, key) | Self::SignedData(_, key) | Self::ResponseKey(_, key) => {
                key.write(writer)
            }
        }
    }
}

/// `EncryptedDataEncryptionKey`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EncryptedKey<'a> {
    EciesP256(EciesKey),
    EciesBrainpoolP256(EciesKey),
    /// An alternative from 2 to 62: one of our KEM ciphertexts, or one that we do not know.
    Extension {
        alternative: u8,
        bytes: &'a [u8],
    },
}

/// `EciesP256EncryptedKey`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EciesKey {
    pub v: CompressedPoint,
    pub c: [u8; 16],
    pub t: [u8; 16],
}

impl<'a> EncryptedKey<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let ecies = |reader: &mut Reader<'a>| {
            Ok(EciesKey {
                v: CompressedPoint::read(reader)?,
                c: reader.array("c")?,
                t: reader.array("t")?,
            })
        };
        match reader.choice("encKey")? {
            0 => ecies(reader).map(Self::EciesP256),
            1 => ecies(reader).map(Self::EciesBrainpoolP256),
            alternative => Ok(Self::Extension {
                alternative,
                bytes: reader.octets("encKey")?,
            }),
        }
    }

    fn write(&self, writer: &mut Writer) {
        match self {
            Self::EciesP256(key) | Self::EciesBrainpoolP256(key) => {
                writer.choice(matches!(self, Self::EciesBrainpoolP256(_)).into());
                key.v.write(writer);
                writer.bytes(&key.c);
                writer.bytes(&key.t);
            }
            Self::Extension { alternative, bytes } => {
                writer.choice(*alternative);
                writer.octets(bytes);
            }
        }
    }
}

/// `SymmetricCiphertext`. The tag is the last 16 of the bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ciphertext<'a> {
    Aes128Ccm { nonce: [u8; 12], bytes: &'a [u8] },
    Aes256Ccm { nonce: [u8; 12], bytes: &'a [u8] },
    Unknown { alternative: u8, bytes: &'a [u8] },
}

impl<'a> Ciphertext<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        const FIELD: &str = "ciphertext";
        let ccm = |reader: &mut Reader<'a>| Ok((reader.array("nonce")?, reader.octets(FIELD)?));
        match reader.choice(FIELD)? {
            0 => ccm(reader).map(|(nonce, bytes)| Self::Aes128Ccm { nonce, bytes }),
            AES_256_CCM => reader
                .open_type(FIELD, ccm)
                .map(|(nonce, bytes)| Self::Aes256Ccm { nonce, bytes }),
            alternative => Ok(Self::Unknown {
                alternative,
                bytes: reader.octets(FIELD)?,
            }),
        }
    }

    fn write(&self, writer: &mut Writer) {
        match *self {
            Self::Aes128Ccm { nonce, bytes } => {
                writer.choice(0);
                writer.bytes(&nonce);
                writer.octets(bytes);
            }
            Self::Aes256Ccm { nonce, bytes } => {
                writer.choice(AES_256_CCM);
                writer.open_type(|writer| {
                    writer.bytes(&nonce);
                    writer.octets(bytes);
                });
            }
            Self::Unknown { alternative, bytes } => {
                writer.choice(alternative);
                writer.octets(bytes);
            }
        }
    }
}

/// What comes before a key of `key_len` bytes in a `SymmetricEncryptionKey`, whose hash names a pre-shared key.
pub const fn symmetric_key_prefix(key_len: usize) -> &'static [u8] {
    if key_len == 16 {
        &[0x80]
    } else {
        &[0x80 | AES_256_CCM, 32]
    }
}

/// Finds the end of an `EncryptedData`, whichever algorithms it uses.
///
/// Unlike [`EncryptedData::read`] it takes any form of ephemeral point: a message for someone else
/// is not malformed because we could not decrypt it.
pub(crate) fn skip(reader: &mut Reader<'_>) -> Result<()> {
    for _ in 0..reader.quantity("recipients")? {
        let kind = reader.choice("recipientInfo")?;
        if kind > 4 {
            return Err(reader.impossible("recipientInfo"));
        }
        reader.bytes("recipientId", 8)?;
        match kind {
            0 => {}
            1 => skip_ciphertext(reader)?,
            _ => skip_wrapped_key(reader)?,
        }
    }
    skip_ciphertext(reader)
}

fn skip_wrapped_key(reader: &mut Reader<'_>) -> Result<()> {
    if reader.choice("encKey")? > 1 {
        return reader.octets("encKey").map(drop);
    }
    let point_len = match reader.choice("encKey")? {
        1 => 0,
        0 | 2 | 3 => 32,
        4 => 64,
        _ => return Err(reader.impossible("encKey")),
    };
    reader.bytes("encKey", point_len + 16 + 16).map(drop)
}

fn skip_ciphertext(reader: &mut Reader<'_>) -> Result<()> {
    if reader.choice("ciphertext")? == 0 {
        reader.bytes("nonce", 12)?;
    }
    reader.octets("ciphertext").map(drop)
}
