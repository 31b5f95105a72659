//! Whether a message is recent enough, and not ahead of the receiver's clock.

use postroad_wire::{HeaderInfo, Psid, Time64};

use super::policy::Policy;
use crate::rejection::Rejection;

/// From when until when a message is fresh.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Lifetime {
    pub generated: Time64,
    pub ends: Time64,
}

pub(super) fn check(
    header: &HeaderInfo<'_>,
    policy: &Policy,
    now: Time64,
) -> Result<Lifetime, Rejection> {
    let generated = header.generation_time.ok_or(Rejection::NoGenerationTime)?;
    let limit = match header.psid {
        Psid::CAM => policy.cam_age,
        Psid::BSM => policy.bsm_age,
        _ => policy.other_age,
    };
    if generated > now + policy.future_tolerance {
        return Err(Rejection::FromFuture {
            generated,
            now,
            limit: policy.future_tolerance,
        });
    }
    if generated + limit < now {
        return Err(Rejection::Stale {
            generated,
            now,
            limit,
        });
    }
    match header.expiry_time {
        Some(expiry) if expiry < now => Err(Rejection::Lapsed { expiry, now }),
        expiry => Ok(Lifetime {
            generated,
            ends: (generated + limit).min(expiry.unwrap_or(Time64::MAX)),
        }),
    }
}
