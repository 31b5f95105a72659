//! Encrypting to a certificate, and decrypting.
