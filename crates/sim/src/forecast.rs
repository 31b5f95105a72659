//! The time and memory that a simulation will take, so that it can warn, use fewer threads or refuse before it starts.

mod crowd;
mod memory;
mod time;

use postroad_host::memory::Allowance;
use postroad_station::{Mode, Suite};

use self::crowd::Crowd;
use self::memory::Footprint;
use self::time::Effort;
use crate::error::Error;
use crate::mobility::Source;
use crate::scenario::{Protection, Radio, Scenario, Switch};
use crate::study::least_warm_up;

/// A footprint may be too low, so it is multiplied by this when deciding how many runs may go side by side.
const SAFETY_FACTOR: f64 = 2.0;
/// The usual warm-up of a run with reservations, or with so many messages that ETSI's control holds senders back.
const SETTLING_S: f64 = 2.0;
const CROWDED_MESSAGES_PER_S: f64 = 1200.0;

pub(crate) struct Forecast {
    effort: Effort,
    footprint: Footprint,
}

/// The runs of one suite, or of raw frames.
struct Load {
    suite: Option<Suite>,
    runs: usize,
    crowd: Crowd,
}

impl Forecast {
    /// Of a scenario that has been validated.
    pub(crate) fn new(scenario: &Scenario, source: &Source) -> Self {
        let crowd = Crowd::new(scenario, source);
        let mut suites = Vec::new();
        if scenario.raw_frames.is_none() {
            suites = scenario.parsed_suites().unwrap_or_default();
            if !suites.contains(&Suite::CLASSICAL) {
                suites.push(Suite::CLASSICAL);
            }
        }
        let load = |suite: Option<Suite>| {
            let best = suite.map(|suite| suite.protection());
            let policies = match best {
                _ if scenario.has_forgers() && suite.is_some_and(|it| it.mode() == Mode::Tesla) => {
                    Protection::ALL.len() + scenario.attacked_lags_ms().len()
                }
                _ if scenario.has_forgers() => Protection::ALL.len(),
                // The scenario's own, and the one that requires the suite's protection.
                Some(Protection::PqCertificate | Protection::PqMessage) => 2,
                _ => 1,
            };
            let mut crowd = crowd;
            crowd.seconds += match (scenario.warm_up, &scenario.trace) {
                (None, None) if takes_time_to_settle(scenario, &crowd) => SETTLING_S,
                (None, None) => crate::time::seconds(least_warm_up(scenario, best)).ceil(),
                _ => 0.0,
            };
            Load {
                suite,
                runs: scenario.runs * policies,
                crowd,
            }
        };
        let mut loads: Vec<_> = suites.into_iter().map(Some).map(load).collect();
        loads.extend(scenario.raw_frames.map(|_| load(None)));
        Self {
            effort: Effort::new(scenario, &loads),
            footprint: Footprint::new(scenario, &loads, source.bytes()),
        }
    }

    /// At the peak, on one thread.
    pub(crate) fn bytes(&self) -> u64 {
        self.footprint.total() as u64
    }

    /// Of wall time on a current desktop processor: right to a factor of about three.
    pub(crate) fn seconds(&self, threads: usize) -> f64 {
        (self.effort.total_s / threads as f64).max(self.effort.longest_s)
    }

    /// How many runs may go side by side: `wanted`, or one per core, as far as memory allows. Fails if not one fits.
    pub(crate) fn threads(
        &self,
        wanted: Option<usize>,
        memory: &Allowance,
    ) -> Result<usize, Error> {
        self.admit(memory)?;
        let [shared, each] = [self.footprint.shared(), self.footprint.run].map(with_margin);
        Ok(memory.threads(wanted.unwrap_or_else(cores), shared, each))
    }

    /// The same for whole simulations like this one, which share nothing.
    pub(crate) fn simulations(
        &self,
        wanted: Option<usize>,
        memory: &Allowance,
    ) -> Result<usize, Error> {
        self.admit(memory)?;
        Ok(memory.threads(
            wanted.unwrap_or_else(cores),
            0,
            with_margin(self.footprint.total()),
        ))
    }

    fn admit(&self, memory: &Allowance) -> Result<(), Error> {
        let mend = self.footprint.mend();
        memory
            .admit(self.footprint.total() as u64)
            .map_err(|shortage| Error::Memory { shortage, mend })
    }
}

fn takes_time_to_settle(scenario: &Scenario, crowd: &Crowd) -> bool {
    let is_crowded = crowd.neighbours.decoded * crowd.rate_hz > CROWDED_MESSAGES_PER_S;
    let is_controlled = scenario.congestion_control == Switch::On && scenario.radio != Radio::Dsrc;
    (scenario.radio.is_sidelink() && !scenario.channel.ideal) || (is_controlled && is_crowded)
}

fn with_margin(bytes: f64) -> u64 {
    (bytes * SAFETY_FACTOR) as u64
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario_file::overlay;
    use serde_json::{Value, json};

    fn forecast(settings: Value) -> Forecast {
        let scenario = overlay(&Scenario::default(), settings).unwrap();
        Forecast::new(&scenario, &Source::load(&scenario).unwrap())
    }

    #[test]
    fn slh_dsa_on_every_message_is_foreseen_to_take_minutes() {
        assert!(forecast(json!({})).seconds(2) < 30.0);
        assert!(forecast(json!({"suites": ["hybrid:slh-dsa-shake-128s"]})).seconds(2) > 120.0);
    }

    #[test]
    fn a_trace_counts_with_its_own_vehicles() {
        let folder = tempfile::tempdir().unwrap();
        let trace = folder.path().join("t.csv");
        let row = |id, time| format!("{id},{time},{},0\n", 8 * id);
        let rows: String = (0..2000).flat_map(|id| [row(id, 0), row(id, 10)]).collect();
        std::fs::write(&trace, format!("id,time,x,y\n{rows}")).unwrap();
        let recorded = forecast(json!({"trace": trace}));
        let built_in = forecast(
            json!({"vehicles": 2000, "warm_up": 0, "road": {"length_m": 16000, "speed_kmh": 0, "speed_spread_kmh": 0}}),
        );
        for ratio in [
            recorded.seconds(1) / built_in.seconds(1),
            recorded.footprint.total() / built_in.footprint.total(),
        ] {
            assert!((0.9..1.1).contains(&ratio), "{ratio}");
        }
    }
}
