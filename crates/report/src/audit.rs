//! Verdicts on a capture, and what a file holds.
