//! Encrypted data.
