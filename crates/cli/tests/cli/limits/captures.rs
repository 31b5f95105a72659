//! Captures, frames and live stations.
