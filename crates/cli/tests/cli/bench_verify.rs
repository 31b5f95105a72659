//! `postroad bench verify`.
