//! TLS handshake rates and sizes.
