//! What benchmarks read the time from.

use std::time::{Duration, Instant};

/// The calling thread's CPU time where the system keeps it finely, so that other programs do not count.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    /// Set where only the wall clock will do.
    wall_start: Option<Instant>,
    /// What reading the clock costs.
    overhead: Duration,
}

impl Clock {
    pub fn best() -> Self {
        let thread = Self::calibrated(None);
        // Some systems count CPU time in ticks of milliseconds, or not at all: it then seems to stand still.
        if thread.overhead.is_zero() {
            Self::calibrated(Some(Instant::now()))
        } else {
            thread
        }
    }

    fn calibrated(wall_start: Option<Instant>) -> Self {
        let raw = Self {
            wall_start,
            overhead: Duration::ZERO,
        };
        let mut readings = [(); 101].map(|()| raw.time(|| ()).1);
        readings.sort();
        Self {
            overhead: readings[50],
            ..raw
        }
    }

    pub fn name(&self) -> &'static str {
        match self.wall_start {
            None => "thread CPU time",
            Some(_) => "wall clock",
        }
    }

    /// Runs `work`, and returns its result and how long it took.
    pub fn time<T>(&self, work: impl FnOnce() -> T) -> (T, Duration) {
        let start = self.now();
        let result = std::hint::black_box(work());
        (result, self.now().saturating_sub(start + self.overhead))
    }

    fn now(&self) -> Duration {
        self.wall_start
            .map_or_else(thread_cpu_time, |start| start.elapsed())
    }
}

#[cfg(unix)]
fn thread_cpu_time() -> Duration {
    use rustix::time::{ClockId, clock_gettime};
    clock_gettime(ClockId::ThreadCPUTime)
        .try_into()
        .unwrap_or_default()
}

#[cfg(not(unix))]
fn thread_cpu_time() -> Duration {
    Duration::ZERO
}
