//! Keys as bytes: what signature keys and encapsulation keys have in common.

use alloc::vec::Vec;
use core::fmt;

use crate::error::expect_length;
use crate::{Algorithm, Error, Family};

/// The first byte of a point with both coordinates (SEC 1, section 2.3.3).
const UNCOMPRESSED: u8 = 4;

fn is_sec1_point(algorithm: Algorithm) -> bool {
    matches!(algorithm.family(), Family::Ecdsa | Family::Ecies)
}

/// Checks the length and, of a curve point, the first byte.
pub(crate) fn check_public_key(algorithm: Algorithm, key: &[u8]) -> Result<(), Error> {
    let len = algorithm.public_key_len();
    let expected = match key.first() {
        _ if !is_sec1_point(algorithm) => len,
        Some(&UNCOMPRESSED) => 2 * len - 1,
        Some(2 | 3) | None => len,
        Some(_) => return Err(Error::InvalidPublicKey(algorithm)),
    };
    expect_length(algorithm, "public key", expected, key)
}

/// Leaves all but uncompressed curve points as they are.
pub(crate) fn compress(algorithm: Algorithm, key: &mut Vec<u8>) {
    if let ([UNCOMPRESSED, .., last_of_y], true) = (&key[..], is_sec1_point(algorithm)) {
        key[0] = 2 | (last_of_y & 1);
        key.truncate(key.len().div_ceil(2));
    }
}

/// Gives a stored secret to its back end's `load`, which may rely on the length.
pub(crate) fn load_secret<Key>(
    algorithm: Algorithm,
    secret: &[u8],
    load: impl FnOnce(&[u8]) -> Option<Key>,
) -> Result<Key, Error> {
    if !algorithm.has_storable_keys() {
        return Err(Error::NotStorable(algorithm));
    }
    expect_length(algorithm, "secret key", algorithm.secret_key_len(), secret)?;
    load(secret).ok_or(Error::InvalidSecretKey(algorithm))
}

/// Shows enough of a public key to tell it from others.
pub(crate) fn debug_key(
    f: &mut fmt::Formatter<'_>,
    kind: &str,
    algorithm: Algorithm,
    bytes: &[u8],
) -> fmt::Result {
    write!(f, "{kind}({algorithm}, ")?;
    for byte in bytes.iter().take(8) {
        write!(f, "{byte:02x}")?;
    }
    f.write_str("..)")
}
