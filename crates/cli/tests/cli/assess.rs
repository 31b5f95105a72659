//! `postroad assess`.
