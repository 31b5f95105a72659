//! The cursor, its errors, and the types that hold no other.

mod constructed;

pub use constructed::MAX_NESTING;

use super::{DecodeError, Problem, Result};
use core::ops::RangeInclusive;

/// A cursor over borrowed bytes. Each method takes the field's name for its error.
#[derive(Debug, Clone)]
pub struct Reader<'a> {
    /// From the start of the outermost input, so that offsets stay absolute in open types.
    input: &'a [u8],
    rest: &'a [u8],
    depth: u8,
    skimming: bool,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(input: &'a [u8]) -> Self {
        Self {
            input,
            rest: input,
            depth: 0,
            skimming: false,
        }
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.input.len() - self.rest.len()
    }

    /// What has not been read yet.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// What has been read since an earlier [`position`](Self::position).
    #[inline]
    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.input[start..self.position()]
    }

    /// An error at the present position.
    #[cold]
    pub fn error(&self, field: &'static str, problem: Problem) -> DecodeError {
        self.error_behind(0, field, problem)
    }

    /// An error about the last `len` bytes read.
    #[cold]
    pub fn error_behind(&self, len: usize, field: &'static str, problem: Problem) -> DecodeError {
        DecodeError {
            field,
            offset: self.position().saturating_sub(len),
            problem,
        }
    }

    /// The error for the alternative just read, of a CHOICE or ENUMERATED with an extension marker.
    #[cold]
    pub fn unknown(&self, field: &'static str, alternative: u8) -> DecodeError {
        self.error_behind(1, field, Problem::UnknownAlternative(alternative))
    }

    /// The error for the alternative just read, of a CHOICE without an extension marker.
    #[cold]
    pub fn impossible(&self, field: &'static str) -> DecodeError {
        self.error_behind(
            1,
            field,
            Problem::Invalid("has an alternative that does not exist"),
        )
    }

    /// Fails unless everything has been read.
    #[inline]
    pub fn finish(&self, field: &'static str) -> Result<()> {
        match self.rest.len() {
            0 => Ok(()),
            count => Err(self.error(field, Problem::TrailingBytes(count))),
        }
    }

    #[inline]
    pub fn bytes(&mut self, field: &'static str, len: usize) -> Result<&'a [u8]> {
        let Some((bytes, rest)) = self.rest.split_at_checked(len) else {
            let left = self.rest.len();
            return Err(self.error(field, Problem::Truncated { needed: len, left }));
        };
        self.rest = rest;
        Ok(bytes)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self, field: &'static str) -> Result<[u8; N]> {
        let mut array = [0; N];
        array.copy_from_slice(self.bytes(field, N)?);
        Ok(array)
    }

    #[inline]
    pub fn u8(&mut self, field: &'static str) -> Result<u8> {
        self.array(field).map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self, field: &'static str) -> Result<u16> {
        self.array(field).map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self, field: &'static str) -> Result<u32> {
        self.array(field).map(u32::from_be_bytes)
    }

    #[inline]
    pub fn u64(&mut self, field: &'static str) -> Result<u64> {
        self.array(field).map(u64::from_be_bytes)
    }

    #[inline]
    pub fn i32(&mut self, field: &'static str) -> Result<i32> {
        self.array(field).map(i32::from_be_bytes)
    }

    pub fn boolean(&mut self, field: &'static str) -> Result<bool> {
        match self.u8(field)? {
            0 => Ok(false),
            0xff => Ok(true),
            _ => Err(self.error_behind(1, field, Problem::NotCanonical)),
        }
    }

    /// A one-byte version that must be `expected`.
    #[inline]
    pub fn version(&mut self, field: &'static str, expected: u8) -> Result<()> {
        match self.u8(field)? {
            version if version == expected => Ok(()),
            version => Err(self.error_behind(1, field, Problem::UnknownVersion(version))),
        }
    }

    /// The version of one of our own formats, which count from 1. `name` is the format's.
    pub fn format(&mut self, name: &'static str, newest: u8) -> Result<u8> {
        let problem = match self.u8(name)? {
            0 => Problem::Invalid("has format 0, which does not exist"),
            found if found > newest => Problem::NewerFormat { found, newest },
            found => return Ok(found),
        };
        Err(self.error_behind(1, name, problem))
    }

    /// A length determinant.
    #[inline]
    pub fn length(&mut self, field: &'static str) -> Result<usize> {
        let first = self.u8(field)?;
        if first < 0x80 {
            return Ok(first.into());
        }
        let digits = self.bytes(field, usize::from(first & 0x7f))?;
        let problem = match digits {
            [] | [0, ..] | [0..0x80] => Problem::NotCanonical,
            _ if digits.len() > 4 => Problem::OutOfRange,
            _ => return Ok(big_endian(digits) as usize),
        };
        Err(self.error_behind(digits.len() + 1, field, problem))
    }

    /// An OCTET STRING of variable size, or the bytes of an open type.
    #[inline]
    pub fn octets(&mut self, field: &'static str) -> Result<&'a [u8]> {
        let len = self.length(field)?;
        self.bytes(field, len)
    }

    /// An OCTET STRING with a SIZE constraint.
    pub fn sized_octets(
        &mut self,
        field: &'static str,
        size: RangeInclusive<usize>,
    ) -> Result<&'a [u8]> {
        let bytes = self.octets(field)?;
        if !size.contains(&bytes.len()) {
            let problem = Problem::Invalid("has a length that the standard does not allow");
            return Err(self.error_behind(bytes.len(), field, problem));
        }
        Ok(bytes)
    }

    /// A UTF8String or IA5String.
    pub fn text(&mut self, field: &'static str) -> Result<&'a str> {
        let bytes = self.octets(field)?;
        core::str::from_utf8(bytes)
            .map_err(|_| self.error_behind(bytes.len(), field, Problem::Invalid("is not UTF-8")))
    }

    /// An INTEGER (0..MAX).
    #[inline]
    pub fn unsigned(&mut self, field: &'static str) -> Result<u64> {
        let digits = self.octets(field)?;
        let problem = match digits {
            [] | [0, _, ..] => Problem::NotCanonical,
            _ if digits.len() > 8 => Problem::OutOfRange,
            _ => return Ok(big_endian(digits)),
        };
        Err(self.error_behind(digits.len() + 1, field, problem))
    }

    /// An INTEGER without bounds.
    pub fn signed(&mut self, field: &'static str) -> Result<i64> {
        let digits = self.octets(field)?;
        let problem = match digits {
            [] | [0, 0..0x80, ..] | [0xff, 0x80..=0xff, ..] => Problem::NotCanonical,
            _ if digits.len() > 8 => Problem::OutOfRange,
            _ => {
                let spare_bits = 64 - 8 * digits.len();
                return Ok((big_endian(digits) << spare_bits) as i64 >> spare_bits);
            }
        };
        Err(self.error_behind(digits.len() + 1, field, problem))
    }

    /// The number of a CHOICE's alternative. Those after the extension marker hold an open type.
    #[inline]
    pub fn choice(&mut self, field: &'static str) -> Result<u8> {
        match self.u8(field)? {
            tag @ 0x80..0xbf => Ok(tag & 0x3f),
            0xbf => Err(self.unknown(field, 63)),
            _ => Err(self.error_behind(1, field, Problem::Invalid("does not start with a tag"))),
        }
    }

    /// An ENUMERATED value below 128.
    #[inline]
    pub fn enumerated(&mut self, field: &'static str) -> Result<u8> {
        match self.u8(field)? {
            value @ 0..0x80 => Ok(value),
            _ => Err(self.error_behind(1, field, Problem::OutOfRange)),
        }
    }
}

#[inline]
fn big_endian(digits: &[u8]) -> u64 {
    digits
        .iter()
        .fold(0, |value, &digit| value << 8 | u64::from(digit))
}
