//! The neighbours of a live station.
