//! `postroad bench algorithms`.
