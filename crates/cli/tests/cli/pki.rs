//! `postroad pki`.
