//! The NewHope key encapsulation mechanism.
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.
