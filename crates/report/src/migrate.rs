//! A capture before and after re-signing.
