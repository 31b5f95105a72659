//! Verifying many signatures from the same few keys: prepared keys, batches and half-finished verifications.

mod cache;
mod form;
mod partial;
#[cfg(all(test, feature = "host"))]
mod tests;

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

pub use postroad_kernels::Path;
use postroad_kernels::{falcon, ml_dsa, p256};

use crate::hash::sha256;
use crate::{PublicKey, VerifyError};
pub use cache::CacheUsage;
use cache::KeyCache;
use form::Form;
pub use form::ml_dsa_parameters;
pub use partial::PartialVerification;

/// Whose arithmetic verifies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Postroad's own, with prepared keys, for P-256, ML-DSA and Falcon; the libraries for everything else.
    #[default]
    Tuned,
    /// The outside libraries alone. Their parsed keys are kept.
    Library,
}

/// A signature to verify, in the format of [`PublicKey::verify`].
#[derive(Clone, Copy, Debug)]
pub struct Check<'a> {
    /// A collision-resistant hash of the algorithm and the key: checks with one id are verified under one key.
    pub key_id: &'a [u8; 32],
    pub key: &'a PublicKey,
    pub message: &'a [u8],
    pub signature: &'a [u8],
    /// The key's chain has verified. Only such keys are given memory.
    pub trusted: bool,
}

/// Verifies signatures, and keeps trusted keys in the form that verifies fastest.
pub struct Verifier {
    keys: KeyCache,
}

impl Verifier {
    /// Room for about 900 P-256 keys.
    pub const DEFAULT_MEMORY_CAP_BYTES: usize = 32 << 20;

    /// Keys that do not fit in `memory_cap_bytes` still verify, at the library's speed.
    pub fn new(backend: Backend, memory_cap_bytes: usize) -> Self {
        Self::on_path(Path::fastest(), backend, memory_cap_bytes)
    }

    /// A verifier whose tuned arithmetic uses the given instruction set.
    pub fn on_path(path: Path, backend: Backend, memory_cap_bytes: usize) -> Self {
        Self {
            keys: KeyCache::new(path, backend, memory_cap_bytes),
        }
    }

    pub fn verify(&mut self, check: &Check) -> Result<(), VerifyError> {
        self.form_for(check)?.verify(check.message, check.signature)
    }

    /// Gives for each check, in order, what [`Self::verify`] gives, and shares inversions and hashing between them.
    pub fn verify_batch(&mut self, checks: &[Check]) -> Vec<Result<(), VerifyError>> {
        if let [only] = checks {
            return alloc::vec![self.verify(only)];
        }
        // Each form lives until its group is done, so the group's size bounds what evicted keys hold beyond the cap.
        let mut results = Vec::with_capacity(checks.len());
        for group in checks.chunks(Self::GROUP) {
            let forms: Vec<_> = group.iter().map(|check| self.form_for(check)).collect();
            verify_group(group, &forms, &mut results);
        }
        results
    }

    /// A longer batch saves nothing more.
    pub const GROUP: usize = 32;

    /// Begins to verify an ML-DSA signature whose polynomials will arrive one by one.
    ///
    /// The work is done as they arrive if the key is prepared, and otherwise at the end.
    pub fn begin(
        &mut self,
        key_id: &[u8; 32],
        key: &PublicKey,
        trusted: bool,
    ) -> Result<PartialVerification, VerifyError> {
        let algorithm = key.algorithm();
        let parameters = ml_dsa_parameters(algorithm).ok_or(VerifyError::Unsupported(algorithm))?;
        let form = self.keys.form(key_id, key, trusted)?;
        Ok(PartialVerification::new(parameters, form, self.backend()))
    }

    pub fn backend(&self) -> Backend {
        self.keys.backend()
    }

    pub fn cache_usage(&self) -> CacheUsage {
        self.keys.usage()
    }

    fn form_for(&mut self, check: &Check) -> Result<Form, VerifyError> {
        let expected = check.key.algorithm().signature_len();
        let found = check.signature.len();
        if found != expected {
            return Err(VerifyError::WrongLength { expected, found });
        }
        self.keys.form(check.key_id, check.key, check.trusted)
    }
}

fn verify_group(
    checks: &[Check],
    forms: &[Result<Form, VerifyError>],
    results: &mut Vec<Result<(), VerifyError>>,
) {
    let mut p256_checks = Vec::new();
    let mut ml_dsa_checks = Vec::new();
    let mut shared_curve = None;
    let mut falcon_checks = Vec::new();
    for (
        &Check {
            message, signature, ..
        },
        form,
    ) in checks.iter().zip(forms)
    {
        match form {
            Ok(Form::P256(curve, key)) => {
                shared_curve = Some(curve);
                p256_checks.push(p256::Check {
                    key,
                    digest: sha256(&[message]),
                    signature,
                });
            }
            Ok(Form::MlDsa(key)) => ml_dsa_checks.push(ml_dsa::Check {
                key,
                message,
                signature,
            }),
            Ok(Form::Falcon(key)) => falcon_checks.push(falcon::Check {
                key,
                message,
                signature,
            }),
            _ => {}
        }
    }
    let p256_results = shared_curve.map(|curve| curve.verify_batch(&p256_checks));
    let mut p256_results = p256_results.into_iter().flatten();
    let mut ml_dsa_results = ml_dsa::verify_batch(&ml_dsa_checks).into_iter();
    let mut falcon_results = falcon::verify_batch(&falcon_checks).into_iter();
    results.extend(checks.iter().zip(forms).map(|(check, form)| {
        let valid = match form.as_ref().map_err(|error| *error)? {
            Form::P256(..) => p256_results.next() == Some(Ok(())),
            Form::MlDsa(_) => ml_dsa_results.next() == Some(Ok(())),
            Form::Falcon(_) => falcon_results.next() == Some(Ok(())),
            other => return other.verify(check.message, check.signature),
        };
        valid.then_some(()).ok_or(VerifyError::BadSignature)
    }));
}

impl fmt::Debug for Verifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Verifier({}, {:?})", self.backend(), self.cache_usage())
    }
}

impl Backend {
    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Tuned => "tuned",
            Self::Library => "library",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that is neither of the back ends'.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown back end {0:?}: choose tuned or library")]
pub struct UnknownBackend(String);

impl FromStr for Backend {
    type Err = UnknownBackend;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let mut all = [Self::Tuned, Self::Library].into_iter();
        all.find(|backend| backend.name().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| UnknownBackend(name.to_string()))
    }
}
