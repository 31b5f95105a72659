//! Ctrl-C as a flag, for commands that have something to tidy up.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::outcome::Error;

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let requested = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // In this order, a second signal ends a command that is slow to notice the first. If
        // registering fails, the signal keeps its usual effect.
        let _ = flag::register_conditional_shutdown(signal, 130, Arc::clone(&requested));
        let _ = flag::register(signal, Arc::clone(&requested));
    }
    requested
});

/// From the first call on, Ctrl-C and SIGTERM set this flag instead of ending the process.
pub fn flag() -> Arc<AtomicBool> {
    Arc::clone(&REQUESTED)
}

/// Fails if the user has asked to stop. Like [`flag`], the first call starts catching the signals.
pub fn check() -> Result<(), Error> {
    match REQUESTED.load(Ordering::Relaxed) {
        true => Err(Error::Interrupted),
        false => Ok(()),
    }
}
