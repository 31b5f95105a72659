//! Verification with prepared keys.
