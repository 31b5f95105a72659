//! Tuned verification against the libraries'.
