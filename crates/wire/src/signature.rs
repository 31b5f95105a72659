//! Signatures on messages and certificates.

use crate::Algorithm;
use crate::coer::{Problem, Reader, Result, Writer};
use alloc::borrow::Cow;

/// `Signature`. For ECDSA the bytes are `r` then `s`, in whichever form `r` was sent; it is
/// written x-only, which is the canonical form.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signature<'a> {
    algorithm: Algorithm,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Signature<'a> {
    /// `None` unless there are [`Algorithm::signature_len`] bytes.
    pub fn new(algorithm: Algorithm, bytes: impl Into<Cow<'a, [u8]>>) -> Option<Self> {
        let bytes = bytes.into();
        (bytes.len() == algorithm.signature_len()).then_some(Self { algorithm, bytes })
    }

    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// `r` and `s`, if this is ECDSA.
    pub fn r_and_s(&self) -> Option<(&[u8], &[u8])> {
        (!self.algorithm.is_post_quantum()).then(|| self.bytes.split_at(self.bytes.len() / 2))
    }

    pub fn into_owned(self) -> Signature<'static> {
        Signature {
            algorithm: self.algorithm,
            bytes: Cow::Owned(self.bytes.into_owned()),
        }
    }

    /// How many bytes [`write`](Self::write) writes for a signature of `algorithm`.
    pub const fn encoded_len(algorithm: Algorithm) -> usize {
        let value = algorithm.signature_len() + !algorithm.is_post_quantum() as usize;
        1 + value
            + if algorithm.is_extension() {
                Writer::length_len(value)
            } else {
                0
            }
    }

    #[inline]
    pub fn read(reader: &mut Reader<'a>) -> Result<Self> {
        const FIELD: &str = "signature";
        Algorithm::read_choice(reader, FIELD, |algorithm, reader| {
            let len = algorithm.signature_len();
            let form = if algorithm.is_post_quantum() {
                0
            } else {
                reader.choice("rSig")?
            };
            let bytes = match form {
                0 | 2 | 3 => Cow::Borrowed(reader.bytes(FIELD, len)?),
                4 => {
                    let x_y_s = reader.bytes(FIELD, len / 2 * 3)?;
                    Cow::Owned([&x_y_s[..len / 2], &x_y_s[len..]].concat())
                }
                1 => return Err(reader.error_behind(1, "rSig", Problem::Invalid("is empty"))),
                _ => return Err(reader.impossible("rSig")),
            };
            Ok(Self { algorithm, bytes })
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        self.algorithm.write_choice(writer, |writer| {
            if !self.algorithm.is_post_quantum() {
                writer.choice(0);
            }
            writer.bytes(&self.bytes);
        });
    }
}
