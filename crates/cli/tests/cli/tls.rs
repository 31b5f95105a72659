//! `postroad tls`.
