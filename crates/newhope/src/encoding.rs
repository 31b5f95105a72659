//! Polynomials to bytes and back. Fields are packed from the least significant bit up.

use crate::parameters::Seed;
use crate::ring::{Q, divide_by_q, modulo_q};

#[inline(never)]
pub(crate) fn pack(polynomial: &[u16], bytes: &mut [u8]) {
    write_fields::<14, 4, 7>(polynomial, bytes, |coefficient| coefficient);
}

/// The specification lets a field hold q or more, so it is reduced and not refused.
#[inline(never)]
pub(crate) fn unpack(bytes: &[u8], polynomial: &mut [u16]) {
    read_fields::<14, 4, 7>(bytes, polynomial, modulo_q);
}

/// Leaves coefficients below 2^14.
#[inline(never)]
pub(crate) fn unpack_unreduced(bytes: &[u8], polynomial: &mut [u16]) {
    read_fields::<14, 4, 7>(bytes, polynomial, |field| field as u16);
}

#[inline(never)]
pub(crate) fn compress(polynomial: &[u16], bytes: &mut [u8]) {
    write_fields::<3, 8, 3>(polynomial, bytes, |coefficient| {
        divide_by_q(8 * coefficient + Q / 2) & 7
    });
}

#[inline(never)]
pub(crate) fn decompress(bytes: &[u8], polynomial: &mut [u16]) {
    read_fields::<3, 8, 3>(bytes, polynomial, |field| ((field * Q + 4) >> 3) as u16);
}

/// Each bit becomes 0 or q/2 in every 256th coefficient.
#[inline(never)]
pub(crate) fn encode_message(message: &Seed, polynomial: &mut [u16]) {
    // Hidden from the optimiser, which would turn a product of a bit and a constant into a branch.
    let one = core::hint::black_box(1);
    for (byte, group) in message.iter().zip(polynomial.as_chunks_mut::<8>().0) {
        for (index, coefficient) in group.iter_mut().enumerate() {
            *coefficient = u16::from((byte >> index) & one) * (Q as u16 / 2);
        }
    }
    for start in (256..polynomial.len()).step_by(256) {
        polynomial.copy_within(..256, start);
    }
}

/// A bit is set if its coefficients lie, on average, within q/4 of q/2.
#[inline(never)]
pub(crate) fn decode_message(polynomial: &[u16], message: &mut Seed) {
    let threshold = (polynomial.len() / 256) as i32 * Q as i32 / 4;
    message.fill(0);
    for index in 0..256 {
        let mut total = 0i32;
        for &coefficient in polynomial[index..].iter().step_by(256) {
            let offset = i32::from(coefficient) - Q as i32 / 2;
            total = total.wrapping_add((offset ^ (offset >> 31)).wrapping_sub(offset >> 31));
        }
        let bit = (total.wrapping_sub(threshold) as u32 >> 31) as u8;
        message[index / 8] |= bit << (index % 8);
    }
}

fn write_fields<const BITS: usize, const FIELDS: usize, const BYTES: usize>(
    polynomial: &[u16],
    bytes: &mut [u8],
    to_field: impl Fn(u32) -> u32,
) {
    let groups = polynomial.as_chunks::<FIELDS>().0;
    for (group, output) in groups.iter().zip(bytes.as_chunks_mut::<BYTES>().0) {
        let mut word = 0;
        for (index, &coefficient) in group.iter().enumerate() {
            word |= u64::from(to_field(coefficient.into())) << (BITS * index);
        }
        output.copy_from_slice(&word.to_le_bytes()[..BYTES]);
    }
}

fn read_fields<const BITS: usize, const FIELDS: usize, const BYTES: usize>(
    bytes: &[u8],
    polynomial: &mut [u16],
    from_field: impl Fn(u32) -> u16,
) {
    let groups = polynomial.as_chunks_mut::<FIELDS>().0;
    for (group, input) in groups.iter_mut().zip(bytes.as_chunks::<BYTES>().0) {
        let mut word = [0; 8];
        word[..BYTES].copy_from_slice(input);
        for (index, coefficient) in group.iter_mut().enumerate() {
            let field = (u64::from_le_bytes(word) >> (BITS * index)) & ((1 << BITS) - 1);
            *coefficient = from_field(field as u32);
        }
    }
}
