//! `postroad sweep`.
