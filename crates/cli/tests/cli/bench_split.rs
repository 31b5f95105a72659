//! `postroad bench split`.
