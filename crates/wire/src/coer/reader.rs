use super::{DecodeError, Problem, Result};
use alloc::vec::Vec;
use core::ops::{Range, RangeInclusive};

/// Messages can hold messages; without a limit a short input would exhaust the stack.
pub const MAX_NESTING: u8 = 8;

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

    /// The start of a SEQUENCE: its extension bit, if it has a marker, then one bit for each
    /// OPTIONAL or DEFAULT field.
    #[inline]
    pub fn preamble<const N: usize>(&mut self, field: &'static str) -> Result<[bool; N]> {
        let bytes = self.bytes(field, N.div_ceil(8))?;
        if !N.is_multiple_of(8) && bytes[N / 8] << (N % 8) != 0 {
            return Err(self.error_behind(bytes.len(), field, Problem::NotCanonical));
        }
        Ok(core::array::from_fn(|index| bit(bytes, index)))
    }

    #[inline]
    pub fn optional<T>(
        &mut self,
        present: bool,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        if present {
            read(self).map(Some)
        } else {
            Ok(None)
        }
    }

    /// A value behind a length, which it must fill.
    #[inline]
    pub fn open_type<T>(
        &mut self,
        field: &'static str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut inner = self.enter(field)?;
        let value = read(&mut inner)?;
        inner.finish(field)?;
        Ok(value)
    }

    #[inline]
    fn enter(&mut self, field: &'static str) -> Result<Self> {
        let rest = self.octets(field)?;
        Ok(Self {
            input: &self.input[..self.position()],
            rest,
            ..*self
        })
    }

    /// The extension additions of a SEQUENCE whose extension bit is set. `read` gets the index of
    /// each one present, and either reads all of it or, to skip it, nothing.
    pub fn extensions(
        &mut self,
        field: &'static str,
        mut read: impl FnMut(usize, &mut Self) -> Result<()>,
    ) -> Result<()> {
        let encoded = self.octets(field)?;
        let bitmap = match encoded {
            [0] => &[],
            [unused @ 0..8, bitmap @ ..]
                if bitmap
                    .last()
                    .is_some_and(|last| last.trailing_zeros() >= u32::from(*unused)) =>
            {
                bitmap
            }
            _ => {
                let problem = Problem::Invalid("has a broken extension bitmap");
                return Err(self.error_behind(encoded.len(), field, problem));
            }
        };
        for index in (0..bitmap.len() * 8).filter(|&index| bit(bitmap, index)) {
            let mut inner = self.enter(field)?;
            let start = inner.position();
            read(index, &mut inner)?;
            if inner.position() != start {
                inner.finish(field)?;
            }
        }
        Ok(())
    }

    /// Passes over all extension additions, if the preamble announced any.
    pub fn skip_extensions(&mut self, field: &'static str, extended: bool) -> Result<()> {
        if extended {
            self.extensions(field, |_, _| Ok(()))
        } else {
            Ok(())
        }
    }

    /// The number of elements in a SEQUENCE OF, at most the number of bytes left.
    #[inline]
    pub fn quantity(&mut self, field: &'static str) -> Result<usize> {
        let needed = usize::try_from(self.unsigned(field)?).unwrap_or(usize::MAX);
        let left = self.rest.len();
        if needed > left {
            return Err(self.error(field, Problem::Truncated { needed, left }));
        }
        Ok(needed)
    }

    #[inline]
    pub fn sequence_of<T>(
        &mut self,
        field: &'static str,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        // Grown as elements arrive: the quantity alone is only a claim.
        let mut elements = Vec::new();
        for _ in 0..self.quantity(field)? {
            let element = read(self)?;
            if !self.skimming {
                elements.push(element);
            }
        }
        Ok(elements)
    }

    /// Wraps each step of a recursive type.
    #[inline]
    pub fn nested<T>(
        &mut self,
        field: &'static str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(self.error(field, Problem::TooDeep));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// Checks a value and returns its bytes. Meanwhile `sequence_of` and `keep` give empty values,
    /// so that one grammar serves both for parsing and for delimiting without allocation.
    #[inline]
    pub(crate) fn skim<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<&'a [u8]> {
        let start = self.position();
        let before = core::mem::replace(&mut self.skimming, true);
        let outcome = read(self).map(drop);
        self.skimming = before;
        outcome.map(|()| self.since(start))
    }

    pub(crate) fn is_skimming(&self) -> bool {
        self.skimming
    }

    /// Reads a value and notes where it lay.
    #[inline]
    pub(crate) fn located<T>(
        &mut self,
        place: &mut Range<usize>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let start = self.position();
        let value = read(self)?;
        *place = start..self.position();
        Ok(value)
    }

    /// An owned copy of something borrowed from the input; see [`skim`](Self::skim).
    #[inline]
    pub(crate) fn keep<B, T: Default + From<B>>(&self, borrowed: B) -> T {
        if self.skimming {
            T::default()
        } else {
            borrowed.into()
        }
    }
}

#[inline]
fn bit(bytes: &[u8], index: usize) -> bool {
    bytes[index / 8] & (0x80 >> (index % 8)) != 0
}

#[inline]
fn big_endian(digits: &[u8]) -> u64 {
    digits
        .iter()
        .fold(0, |value, &digit| value << 8 | u64::from(digit))
}
