//! Verification and reception speed.
