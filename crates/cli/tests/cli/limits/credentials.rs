//! Keys, certificates, the PKI and TLS.
