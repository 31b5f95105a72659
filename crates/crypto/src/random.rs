//! The system's random generator, through AWS-LC.

/// Fills `bytes` with output fit for keys and nonces.
///
/// Returns no error because AWS-LC has none: it ends the process when the system gives it no entropy.
pub fn random_bytes(bytes: &mut [u8]) {
    aws_lc_rs::rand::fill(bytes).expect("AWS-LC's generator aborts rather than fail");
}
