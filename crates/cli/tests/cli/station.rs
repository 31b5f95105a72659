//! `postroad station`.
