//! The splitting experiment.
