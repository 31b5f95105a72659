//! The time and memory that a simulation will take, so that it can warn, use fewer threads or refuse before it starts.

mod crowd;
mod memory;
mod time;

use postroad_model::memory::Allowance;
use postroad_station::Suite;

use self::crowd::Crowd;
use self::memory::Footprint;
use self::time::Effort;
use crate::error::Error;
use crate::mobility::Source;
use crate::scenario::{Level, Scenario};

/// Footprints err on the low side, so a run gets this much more room before another is started beside it.
const ELBOW_ROOM: f64 = 2.0;

pub(crate) struct Forecast {
    effort: Effort,
    footprint: Footprint,
}

impl Forecast {
    /// Of a scenario that has been validated.
    pub(crate) fn new(scenario: &Scenario, source: &Source) -> Self {
        let crowd = Crowd::new(scenario, source);
        // Raw frames have no suite.
        let suites: Vec<Option<Suite>> = match scenario.raw_frames {
            Some(_) => vec![None],
            None => scenario
                .parsed_suites()
                .into_iter()
                .flatten()
                .map(Some)
                .collect(),
        };
        let policies = if scenario.has_forgers() {
            Level::ALL.len()
        } else {
            1
        };
        let runs = scenario.runs * policies;
        Self {
            effort: Effort::new(scenario, &suites, runs, &crowd),
            footprint: Footprint::new(scenario, &suites, runs, &crowd, source.bytes()),
        }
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
        let [shared, each] = [self.footprint.shared(), self.footprint.run].map(roomy);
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
            roomy(self.footprint.total()),
        ))
    }

    fn admit(&self, memory: &Allowance) -> Result<(), Error> {
        let mend = self.footprint.mend();
        memory
            .admit(self.footprint.total() as u64)
            .map_err(|shortage| Error::Memory { shortage, mend })
    }
}

fn roomy(bytes: f64) -> u64 {
    (bytes * ELBOW_ROOM) as u64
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
        let built_in = forecast(json!({"vehicles": 2000, "road": {"length_m": 16000}}));
        for ratio in [
            recorded.seconds(1) / built_in.seconds(1),
            recorded.footprint.total() / built_in.footprint.total(),
        ] {
            assert!((0.9..1.1).contains(&ratio), "{ratio}");
        }
    }

    /// The peaks are resident memory of a release build on x86-64 Linux, on one thread.
    #[test]
    fn the_footprint_is_a_little_under_measured_peaks() {
        for (suite, radio, vehicles, length_m, duration, peak_mib) in [
            ("classical", "its-g5", 1000, 200_000, 0.5, 68.0),
            ("classical", "its-g5", 200, 2000, 4.0, 67.0),
            ("classical", "its-g5", 1000, 2000, 0.5, 278.0),
            ("classical", "its-g5", 500, 500, 3.0, 335.0),
            ("classical", "its-g5", 5000, 41_700, 1.0, 1230.0),
            ("classical", "lte-v2x", 200, 2000, 1.0, 82.0),
            ("partial:falcon-512", "its-g5", 200, 2000, 2.0, 90.0),
            ("hybrid:falcon-512", "its-g5", 200, 2000, 2.0, 138.0),
            ("hybrid:ml-dsa-44", "its-g5", 1000, 2000, 0.5, 286.0),
            ("hybrid:ml-dsa-44", "dsrc", 400, 1000, 3.0, 320.0),
            ("pure:ml-dsa-87", "its-g5", 200, 2000, 2.0, 81.0),
        ] {
            let forecast = forecast(json!({
                "suites": [suite], "radio": radio, "vehicles": vehicles,
                "duration": duration, "road": {"length_m": length_m},
            }));
            let ratio = forecast.footprint.total() / (peak_mib * 1048576.0);
            assert!((0.6..1.05).contains(&ratio), "{suite}, {vehicles}: {ratio}");
        }
    }
}
