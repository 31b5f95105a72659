//! Percentiles in bounded memory.

use std::collections::BTreeMap;
use std::time::Duration;

/// Counts of durations, each cut to three significant digits of its microseconds.
#[derive(Debug, Clone, Default)]
pub struct Latencies(BTreeMap<u128, u64>);

impl Latencies {
    pub(super) fn record(&mut self, latency: Duration) {
        let micros = latency.as_micros();
        let unit = 10u128.pow(micros.max(100).ilog10() - 2);
        *self.0.entry(micros / unit * unit).or_default() += 1;
    }

    pub(super) fn absorb(&mut self, other: Self) {
        for (micros, count) in other.0 {
            *self.0.entry(micros).or_default() += count;
        }
    }

    /// By nearest rank; `None` if nothing was recorded.
    pub fn percentile_ms(&self, percent: u64) -> Option<f64> {
        let rank = (self.0.values().sum::<u64>() * percent).div_ceil(100);
        let mut seen = 0;
        self.0.iter().find_map(|(&micros, count)| {
            seen += count;
            (seen >= rank).then_some(micros as f64 / 1e3)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_take_the_nearest_rank_across_threads() {
        let mut halves = [Latencies::default(), Latencies::default()];
        assert_eq!(halves[0].percentile_ms(50), None);
        for ms in 1..=200 {
            halves[ms % 2].record(Duration::from_micros(ms as u64 * 1000 + 7));
        }
        let [mut all, other] = halves;
        all.absorb(other);
        assert_eq!(all.percentile_ms(50), Some(100.0));
        assert_eq!(all.percentile_ms(99), Some(198.0));
    }
}
