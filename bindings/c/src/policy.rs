//! A receiver's settings, as C gives them.

use std::ffi::c_char;
use std::num::NonZeroUsize;
use std::time::Duration;

use postroad::{Policy, RequiredFrom, Time64, Verification};

use crate::boundary::{Outcome, check_reserved, invalid, micros, named, optional_name};

/// What a receiver demands, how much it holds and how it verifies. Start from `postroad_policy_default`.
#[repr(C)]
pub struct PostroadPolicy {
    /// The least protection: "classical", "pq-certificate" or "pq-message". Null means the first.
    pub require: *const c_char,
    /// The least protection from `required_from_unix_us` on, or null.
    pub required_later: *const c_char,
    pub required_from_unix_us: i64,
    /// The oldest CAM, BSM and other message that is fresh.
    pub cam_age_us: u64,
    pub bsm_age_us: u64,
    pub other_age_us: u64,
    /// How far a sender's clock may be ahead.
    pub future_tolerance_us: u64,
    /// How long a message below the required protection waits after its latest piece, and in all.
    pub piece_wait_us: u64,
    pub total_wait_us: u64,
    /// Certificates learned from the air.
    pub max_signers: usize,
    /// For protocol state, and for prepared keys.
    pub memory_bytes: usize,
    pub prepared_key_bytes: usize,
    /// "tuned" or "library". Null means the first.
    pub backend: *const c_char,
    /// Threads that verify, the caller's included. With more than 1, see `postroad_receiver_flush`.
    pub threads: usize,
    /// For captures: checks every signature that it can, and forgets only when a table is full.
    pub forensic: bool,
    /// Receives as today's stations do, and ignores trailers.
    pub legacy: bool,
    /// Rejects a message that departs from its ETSI or SAE security profile.
    pub strict: bool,
    /// How far this receiver's clock may be behind any sender's. With 0, the tags of tesla are ignored.
    /// Otherwise the time given with each frame must be read after its last byte.
    pub clock_bound_us: u64,
    /// Zeros. Later releases add their fields here.
    pub reserved: [u64; 8],
}

/// The defaults.
#[unsafe(no_mangle)]
pub extern "C" fn postroad_policy_default() -> PostroadPolicy {
    let policy = Policy::default();
    let verification = Verification::default();
    PostroadPolicy {
        require: std::ptr::null(),
        required_later: std::ptr::null(),
        required_from_unix_us: 0,
        cam_age_us: micros(policy.cam_age),
        bsm_age_us: micros(policy.bsm_age),
        other_age_us: micros(policy.other_age),
        future_tolerance_us: micros(policy.future_tolerance),
        piece_wait_us: micros(policy.piece_wait),
        total_wait_us: micros(policy.total_wait),
        max_signers: policy.max_signers,
        memory_bytes: policy.memory_bytes,
        prepared_key_bytes: verification.prepared_key_bytes,
        backend: std::ptr::null(),
        threads: verification.threads.get(),
        forensic: policy.forensic,
        legacy: policy.legacy,
        strict: policy.strict,
        clock_bound_us: 0,
        reserved: [0; 8],
    }
}

impl PostroadPolicy {
    /// The caller vouches for the strings.
    pub(crate) unsafe fn read(&self) -> Outcome<(Policy, Verification)> {
        check_reserved(&self.reserved, "policy")?;
        let mut policy = Policy::default();
        let mut verification = Verification::default();
        // SAFETY: the caller's word is passed on.
        let later = unsafe {
            policy.require = named(self.require, "require")?;
            verification.backend = named(self.backend, "backend")?;
            optional_name(self.required_later, "required_later")?
        };
        if later.is_none() && self.required_from_unix_us != 0 {
            return Err(invalid("required_from_unix_us", "set required_later too"));
        }
        policy.required_from = later.map(|protection| RequiredFrom {
            time: Time64::from_unix_micros(self.required_from_unix_us).to_time32(),
            protection,
        });
        policy.cam_age = Duration::from_micros(self.cam_age_us);
        policy.bsm_age = Duration::from_micros(self.bsm_age_us);
        policy.other_age = Duration::from_micros(self.other_age_us);
        policy.future_tolerance = Duration::from_micros(self.future_tolerance_us);
        policy.piece_wait = Duration::from_micros(self.piece_wait_us);
        policy.total_wait = Duration::from_micros(self.total_wait_us);
        policy.max_signers = self.max_signers;
        policy.memory_bytes = self.memory_bytes;
        policy.forensic = self.forensic;
        policy.legacy = self.legacy;
        policy.strict = self.strict;
        policy.clock_bound =
            (self.clock_bound_us != 0).then(|| Duration::from_micros(self.clock_bound_us));
        verification.prepared_key_bytes = self.prepared_key_bytes;
        verification.threads = NonZeroUsize::new(self.threads)
            .ok_or_else(|| invalid("threads", "at least 1; start from postroad_policy_default"))?;
        Ok((policy, verification))
    }
}
