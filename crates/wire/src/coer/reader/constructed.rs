//! The types that hold others: SEQUENCE, its extensions, SEQUENCE OF and open types.

use super::{Problem, Reader, Result};
use alloc::vec::Vec;
use core::ops::Range;

/// Messages can hold messages; without a limit a short input would exhaust the stack.
pub const MAX_NESTING: u8 = 8;

impl<'a> Reader<'a> {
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

    /// A SEQUENCE that has an extension marker and no optional field. Its additions are skipped.
    pub(crate) fn extensible<T>(
        &mut self,
        field: &'static str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let [extended] = self.preamble(field)?;
        let value = read(self)?;
        self.skip_extensions(field, extended)?;
        Ok(value)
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
