//! From w and the hints to the bytes that the signer committed to: HintBitUnpack, UseHint and w1Encode.

use super::arithmetic::Arithmetic;
use super::modular::{Polynomial, Q};
use super::{Error, Parameters, expect_length};
use crate::keccak::Shake256;

/// Hints whose encoding has been checked.
pub(super) struct Hints<'a> {
    /// The places of the hinted coefficients, row after row.
    places: &'a [u8],
    /// Where each row's places end.
    ends: &'a [u8],
}

impl<'a> Hints<'a> {
    /// Allows one encoding only, or else anybody could make a second signature from a first.
    pub(super) fn parse(parameters: Parameters, bytes: &'a [u8]) -> Result<Self, Error> {
        expect_length("hint field", parameters.hints_len(), bytes)?;
        let (places, ends) = bytes.split_at(parameters.max_hints());
        let mut start = 0;
        for end in ends.iter().copied().map(usize::from) {
            let row = places.get(start..end).ok_or(Error::MalformedHints)?;
            if !row.is_sorted_by(|earlier, later| earlier < later) {
                return Err(Error::MalformedHints);
            }
            start = end;
        }
        if places[start..].iter().any(|unused| *unused != 0) {
            return Err(Error::MalformedHints);
        }
        Ok(Self { places, ends })
    }

    fn of_row(&self, row: usize) -> &'a [u8] {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.places[usize::from(start)..usize::from(self.ends[row])]
    }
}

/// The packed high bits of w, which grow row by row.
pub(super) struct Commitment {
    bytes: [u8; 1024],
    len: usize,
}

impl Commitment {
    pub(super) const EMPTY: Self = Self {
        bytes: [0; 1024],
        len: 0,
    };

    /// Appends the next row of w, given in its transformed form. Overwrites `w`.
    pub(super) fn push_row(
        &mut self,
        parameters: Parameters,
        arithmetic: &Arithmetic,
        w: &mut Polynomial,
        hints: &Hints,
    ) {
        (arithmetic.inverse_transform)(w);
        let mut high = [0; 256];
        (arithmetic.high_bits)(parameters, w, &mut high);
        let row_len = parameters.high_bits_len();
        for place in hints
            .of_row(self.len / row_len)
            .iter()
            .copied()
            .map(usize::from)
        {
            high[place] = follow_hint(parameters, w.0[place], high[place]);
        }
        let packed = &mut self.bytes[self.len..][..row_len];
        match parameters {
            Parameters::MlDsa44 => pack_6_bits(&high, packed),
            _ => pack_4_bits(&high, packed),
        }
        self.len += row_len;
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

/// Compares the hash of μ and the commitment with the signature's challenge.
pub(super) fn expect_challenge(hash: &Shake256, challenge: &[u8]) -> Result<(), Error> {
    if hash.output::<64>().starts_with(challenge) {
        Ok(())
    } else {
        Err(Error::Mismatch)
    }
}

/// The value of the high bits next to `high`, on the side where `coefficient` lies.
fn follow_hint(parameters: Parameters, coefficient: i32, high: u8) -> u8 {
    let (high, values) = (i32::from(high), parameters.high_values());
    let low = coefficient - high * parameters.high_step();
    // A large remainder belongs to a coefficient just below q, whose high bits wrapped to zero.
    let upwards = (1..=Q / 2).contains(&low);
    let moved = high + if upwards { 1 } else { values - 1 };
    (if moved < values {
        moved
    } else {
        moved - values
    }) as u8
}

fn pack_4_bits(high: &[u8; 256], packed: &mut [u8]) {
    for (byte, pair) in packed.iter_mut().zip(high.as_chunks().0) {
        let pair = u16::from_le_bytes(*pair);
        *byte = (pair | pair >> 4) as u8;
    }
}

fn pack_6_bits(high: &[u8; 256], packed: &mut [u8]) {
    for (six, eight) in packed
        .as_chunks_mut::<6>()
        .0
        .iter_mut()
        .zip(high.as_chunks().0)
    {
        let word = u64::from_le_bytes(*eight);
        let word = (word & 0x003f_003f_003f_003f) | (word & 0x3f00_3f00_3f00_3f00) >> 2;
        let word = (word & 0x0000_0fff_0000_0fff) | (word & 0x0fff_0000_0fff_0000) >> 4;
        let word = (word & 0x00ff_ffff) | (word >> 32) << 24;
        six.copy_from_slice(&word.to_le_bytes()[..6]);
    }
}
