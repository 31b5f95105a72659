//! The specification's GenA and Sample. Both hash anew for each block of 64 coefficients.

use shake::{ExtendableOutput, Shake128, Update, XofReader};

use crate::parameters::Seed;
use crate::ring::{Q, modulo_q};
use crate::scheme::library_shake256;
use crate::secret::Wiped;

/// The public polynomial, already in the transformed domain. Rejection may branch: the seed is public.
#[inline(never)]
pub(super) fn uniform(seed: &Seed, polynomial: &mut [u16]) {
    for (index, block) in polynomial.chunks_exact_mut(64).enumerate() {
        let mut hasher = Shake128::default();
        hasher.update(seed);
        hasher.update(&[index as u8]);
        let mut reader = hasher.finalize_xof();
        let mut filled = 0;
        while filled < block.len() {
            let mut bytes = [0; 168];
            reader.read(&mut bytes);
            for &pair in bytes.as_chunks().0 {
                let candidate = u32::from(u16::from_le_bytes(pair));
                if candidate < 5 * Q && filled < block.len() {
                    block[filled] = modulo_q(candidate);
                    filled += 1;
                }
            }
        }
    }
}

/// Centred binomial noise: each coefficient is the difference of two bytes' weights.
#[inline(never)]
pub(super) fn noise(seed: &Seed, nonce: u8, polynomial: &mut [u16]) {
    let mut bytes = Wiped::<u8, 128>::zero();
    for (index, block) in polynomial.chunks_exact_mut(64).enumerate() {
        library_shake256(&[seed, &[nonce, index as u8]], &mut *bytes);
        for (coefficient, [a, b]) in block.iter_mut().zip(bytes.as_chunks().0) {
            *coefficient = modulo_q(weight(*a) + Q - weight(*b));
        }
    }
}

/// Not `count_ones`, which becomes a table look-up by the secret on processors that cannot count bits.
fn weight(byte: u8) -> u32 {
    let byte = u32::from(byte);
    let pairs = (byte & 0x55) + ((byte >> 1) & 0x55);
    let nibbles = (pairs & 0x33) + ((pairs >> 2) & 0x33);
    (nibbles & 0x0f) + (nibbles >> 4)
}
