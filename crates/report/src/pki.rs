//! What a PKI has issued and revoked.
