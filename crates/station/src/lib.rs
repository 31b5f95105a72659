//! The Sender and the Receiver, without input or output.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
