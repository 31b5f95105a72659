//! Handing a position from the thread that reads it to the station.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use crate::{Fix, Positions, lock};

/// Without a newer one, a fix is lost after this long, and beacons stop.
const FIX_LIFETIME: Duration = Duration::from_secs(3);

type Latest = Mutex<Option<(Instant, Fix)>>;

/// The reading thread's end.
pub(crate) struct FixWriter(Weak<Latest>);

/// The station's end gives the last fix that was written, while that is fresh.
pub(crate) fn channel() -> (FixWriter, Positions) {
    let latest = Arc::new(Latest::default());
    let writer = FixWriter(Arc::downgrade(&latest));
    let positions = move |_: Duration| {
        let (written, fix) = (*lock(&latest))?;
        (written.elapsed() < FIX_LIFETIME).then_some(fix)
    };
    (writer, Box::new(positions))
}

impl FixWriter {
    /// False once the station has gone, and the thread should end.
    pub fn is_read(&self) -> bool {
        self.0.strong_count() > 0
    }

    pub fn write(&self, fix: Fix) {
        if let Some(latest) = self.0.upgrade() {
            *lock(&latest) = Some((Instant::now(), fix));
        }
    }
}
