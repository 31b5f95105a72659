//! A capture as it would be under another suite.
