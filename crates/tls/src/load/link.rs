//! A narrow, slow link between the clients and the server, modelled in the clients.

use std::ops::RangeInclusive;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::Error;

/// All clients share it, first come, first served, with a queue for each direction.
///
/// It carries TLS bytes only, loses none, and knows nothing of TCP's slow start.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Link {
    /// In each direction; `None` for no limit.
    pub bandwidth_mbps: Option<f64>,
    /// One way.
    pub delay_ms: f64,
}

impl Link {
    /// With less bandwidth or more delay, the largest handshake would time out.
    const BANDWIDTH_MBIT_S: RangeInclusive<f64> = 0.01..=1e6;
    const DELAY_MS: RangeInclusive<f64> = 0.0..=5000.0;

    pub(crate) fn check(&self) -> Result<(), Error> {
        let within = |what: &str, value: f64, range: RangeInclusive<f64>, unit: &str| {
            let (least, most) = (range.start(), range.end());
            range.contains(&value).then_some(()).ok_or_else(|| {
                Error::Setup(format!(
                    "the {what} must be from {least} to {most} {unit}, not {value}"
                ))
            })
        };
        if let Some(bandwidth) = self.bandwidth_mbps {
            within("bandwidth", bandwidth, Self::BANDWIDTH_MBIT_S, "Mbit/s")?;
        }
        within("delay", self.delay_ms, Self::DELAY_MS, "ms")
    }

    /// How long `bytes` occupy one direction.
    pub(crate) fn sending_time(&self, bytes: u64) -> Duration {
        let seconds = |rate: f64| 8.0 * bytes as f64 / (rate * 1e6);
        Duration::from_secs_f64(self.bandwidth_mbps.map_or(0.0, seconds))
    }

    fn delay(&self) -> Duration {
        Duration::from_secs_f64(self.delay_ms / 1e3)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Up,
    Down,
}

pub(super) struct SharedLink {
    link: Link,
    /// By direction.
    busy_until: [Mutex<Instant>; 2],
}

impl SharedLink {
    pub fn new(link: Link) -> Result<Self, Error> {
        link.check()?;
        let busy_until = [Instant::now(); 2].map(Mutex::new);
        Ok(Self { link, busy_until })
    }

    pub fn round_trip(&self) -> Duration {
        2 * self.link.delay()
    }

    /// Queues bytes, and returns when the last of them arrives.
    pub fn carry(&self, direction: Direction, bytes: usize) -> Instant {
        self.carry_at(direction, bytes, Instant::now())
    }

    fn carry_at(&self, direction: Direction, bytes: usize, now: Instant) -> Instant {
        let queue = self.busy_until[direction as usize].lock();
        let mut busy_until = queue.unwrap_or_else(PoisonError::into_inner);
        *busy_until = now.max(*busy_until) + self.link.sending_time(bytes as u64);
        *busy_until + self.link.delay()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flights_queue_by_direction_and_their_delays_overlap() {
        let link = SharedLink::new(Link {
            bandwidth_mbps: Some(1.0),
            delay_ms: 250.0,
        });
        let (link, start) = (link.unwrap(), Instant::now());
        let arrival_ms = |direction, at_s| {
            let now = start + Duration::from_secs(at_s);
            (link.carry_at(direction, 125_000, now) - start).as_millis()
        };
        assert_eq!(arrival_ms(Direction::Down, 0), 1250);
        assert_eq!(arrival_ms(Direction::Down, 0), 2250);
        assert_eq!(arrival_ms(Direction::Up, 0), 1250);
        assert_eq!(arrival_ms(Direction::Down, 5), 6250);
    }
}
