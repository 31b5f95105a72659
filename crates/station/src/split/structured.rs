//! Kim and Seo's split: an ML-DSA signature cut between the polynomials of z.
//!
//! A signature is challenge, polynomials, hints. The first piece is challenge, hints and the first
//! polynomials. Every other piece is polynomials alone.

use alloc::vec::Vec;
use core::ops::Range;

use postroad_kernels::ml_dsa::Parameters;
use postroad_wire::trailer::ObjectKind;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout(Parameters);

impl Layout {
    /// The three parameter sets differ in length, so a piece needs no algorithm of its own.
    pub fn of(kind: ObjectKind, len: usize) -> Option<Self> {
        match kind {
            ObjectKind::CoSignature | ObjectKind::MessageSignature => Self::of_signature(len),
            _ => None,
        }
    }

    pub fn of_signature(len: usize) -> Option<Self> {
        Parameters::ALL
            .into_iter()
            .find(|set| set.signature_len() == len)
            .map(Self)
    }

    /// Challenge and hints.
    pub fn head_len(self) -> usize {
        self.0.challenge_len() + self.0.hints_len()
    }

    pub fn polynomial_len(self) -> usize {
        self.0.polynomial_len()
    }

    pub fn polynomials_len(self) -> usize {
        self.0.signature_len() - self.head_len()
    }

    /// As many whole polynomials as the first piece can hold in `room`, if that is any.
    pub fn piece_len(self, room: usize) -> Option<usize> {
        let count = room.checked_sub(self.head_len())? / self.polynomial_len();
        (count > 0).then(|| (count * self.polynomial_len()).min(self.polynomials_len()))
    }

    /// The piece that holds this range of the polynomials' bytes.
    pub fn block(self, signature: &[u8], range: Range<usize>) -> Vec<u8> {
        let (challenge, rest) = signature.split_at(self.0.challenge_len());
        let (polynomials, hints) = rest.split_at(self.polynomials_len());
        match range.start {
            0 => [challenge, hints, &polynomials[range]].concat(),
            _ => polynomials[range].to_vec(),
        }
    }

    /// The polynomials in a piece of the right length.
    pub fn polynomials(self, index: u8, data: &[u8]) -> &[u8] {
        &data[if index == 0 { self.head_len() } else { 0 }..]
    }

    /// Whether every coefficient in a piece is within the bound that FIPS 204 sets for z.
    pub fn in_range(self, index: u8, data: &[u8]) -> bool {
        let mut polynomials = self.polynomials(index, data).chunks(self.polynomial_len());
        polynomials.all(|polynomial| self.0.check_polynomial(polynomial).is_ok())
    }

    /// The signature, from all its pieces in order.
    pub fn join<'a>(self, pieces: impl Iterator<Item = &'a Vec<u8>>) -> Vec<u8> {
        let mut signature = Vec::with_capacity(self.0.signature_len());
        pieces.for_each(|piece| signature.extend(piece));
        signature[self.0.challenge_len()..].rotate_left(self.0.hints_len());
        signature
    }
}
