//! `postroad decrypt`.
