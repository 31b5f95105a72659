//! The NewHope key encapsulation mechanism, specification 1.1 (Alkim and others, 2020).
//!
//! NIST did not select NewHope: it is here for research, and ML-KEM is the one to deploy. A CPA key
//! is for **one** decapsulation, since chosen ciphertexts reveal a key that is used again.
//!
//! Nothing here uses a heap, or a branch or address that depends on a secret. The caller supplies
//! buffers and randomness, and wipes the secret key and the seeds when done with them.
//!
//! ```
//! use postroad_newhope::{Kem, ParameterSet};
//!
//! const SET: ParameterSet = ParameterSet::Cca1024;
//! # let (key_seed, message_seed) = ([1; 64], [2; 32]);
//! let kem = Kem::new(SET);
//! let mut public_key = [0; SET.public_key_len()];
//! let mut secret_key = [0; SET.secret_key_len()];
//! let mut ciphertext = [0; SET.ciphertext_len()];
//! kem.generate(&key_seed, &mut public_key, &mut secret_key)?;
//! let sent = kem.encapsulate(&public_key, &message_seed, &mut ciphertext)?;
//! let received = kem.decapsulate(&secret_key, &ciphertext)?;
//! assert_eq!(sent.as_bytes(), received.as_bytes());
//! # Ok::<(), postroad_newhope::LengthError>(())
//! ```
//!
//! Internal to Postroad: only the `postroad` crate has a stable interface.

#![no_std]

mod encoding;
mod implementation;
mod kem;
mod parameters;
mod plain;
mod ring;
mod scheme;
mod secret;
mod tuned;
#[cfg(all(feature = "valgrind", target_arch = "x86_64"))]
pub mod valgrind;

pub use implementation::Implementation;
pub use kem::{ENCAPSULATION_SEED_LEN, KEY_SEED_LEN, Kem, LengthError};
pub use parameters::ParameterSet;
pub use secret::{SHARED_SECRET_LEN, SharedSecret};
