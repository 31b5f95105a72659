//! `postroad encrypt`.
