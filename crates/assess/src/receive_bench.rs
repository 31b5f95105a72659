//! Messages a second, from bytes to verdict.
