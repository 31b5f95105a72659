//! The two encodings of a curve point in SEC 1, section 2.3.3.

use alloc::vec::Vec;

use crate::error::expect_length;
use crate::{Algorithm, Error};

const UNCOMPRESSED: u8 = 4;

pub(crate) fn check_shape(
    algorithm: Algorithm,
    compressed_len: usize,
    point: &[u8],
) -> Result<(), Error> {
    let expected = match point.first() {
        Some(&UNCOMPRESSED) => 2 * compressed_len - 1,
        Some(2 | 3) | None => compressed_len,
        Some(_) => return Err(Error::InvalidPublicKey(algorithm)),
    };
    expect_length(algorithm, "public key", expected, point)
}

pub(crate) fn compress(point: &mut Vec<u8>) {
    if let [UNCOMPRESSED, .., last_of_y] = point[..] {
        point[0] = 2 | (last_of_y & 1);
        point.truncate(point.len().div_ceil(2));
    }
}
