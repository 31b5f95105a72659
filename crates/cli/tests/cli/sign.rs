//! `postroad sign`.
