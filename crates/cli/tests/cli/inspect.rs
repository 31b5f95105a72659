//! `postroad inspect`.
