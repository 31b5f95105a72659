//! `postroad bench receive`.
