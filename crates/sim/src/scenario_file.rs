//! Scenarios as TOML files, and the built-in ones.
