//! `postroad migrate`.
