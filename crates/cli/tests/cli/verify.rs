//! `postroad verify`.
