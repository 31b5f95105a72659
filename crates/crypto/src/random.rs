//! The system's random generator, through AWS-LC.

/// Fills `bytes` with output fit for keys and nonces.
///
/// Returns no error because AWS-LC has none: it ends the process when the system gives it no entropy.
pub fn random_bytes(bytes: &mut [u8]) {
    aws_lc_rs::rand::fill(bytes).expect("AWS-LC's generator aborts rather than fail");
}

/// Draws `N` random bytes until `accept` takes them. Over half of all draws lie below a curve's order.
pub(crate) fn sample_scalar<const N: usize, T>(accept: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
    let mut candidate = zeroize::Zeroizing::new([0; N]);
    (0..256).find_map(|_| {
        random_bytes(&mut *candidate);
        accept(&*candidate)
    })
}
