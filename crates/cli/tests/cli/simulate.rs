//! `postroad simulate`.
