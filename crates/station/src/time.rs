//! The station's own reckoning of time, for timers and rate limits.

/// Microseconds on the caller's clock: a `Time64` as a number.
pub(crate) type Instant = u64;

pub(crate) const MILLISECOND: u64 = 1_000;
pub(crate) const SECOND: u64 = 1_000_000;

pub(crate) fn microseconds(duration: core::time::Duration) -> u64 {
    duration.as_micros().try_into().unwrap_or(u64::MAX)
}

/// Whether a periodic duty is due. Messages jitter, so it may come a little early, and a clock
/// that was set back does not put it off.
pub(crate) fn is_due(last: Option<Instant>, period: u64, now: Instant) -> bool {
    const JITTER: u64 = 20 * MILLISECOND;
    last.and_then(|last| now.checked_sub(last))
        .is_none_or(|elapsed| elapsed.saturating_add(JITTER) >= period)
}
