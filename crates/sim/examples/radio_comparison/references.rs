//! Runs the set-ups of the outside references, and pairs our curves with theirs.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use postroad_sim::results::DistanceBin;
use postroad_sim::scenario::{Radio, RawFrames};
use postroad_sim::scenario_file::ScenarioFile;
use postroad_sim::{Control, Scenario, SuiteResult, simulate};

type Row = BTreeMap<String, f64>;
type Outcome<T> = Result<T, Box<dyn Error>>;

/// One quantity against distance, in one set-up.
pub struct Curve {
    pub name: String,
    pub points: Vec<Point>,
}

pub struct Point {
    pub distance_m: f64,
    pub ours: f64,
    pub reference: f64,
}

/// One set-up of ns-3.
pub struct WifiCase {
    pub frames: Curve,
    pub messages: Curve,
    pub busy_ratio: f64,
    pub reference_busy_ratio: f64,
}

impl Curve {
    pub fn largest_error(&self) -> f64 {
        self.errors().fold(0.0, f64::max)
    }

    pub fn mean_error(&self) -> f64 {
        self.errors().sum::<f64>() / self.points.len() as f64
    }

    fn errors(&self) -> impl Iterator<Item = f64> {
        self.points
            .iter()
            .map(|point| (point.ours - point.reference).abs())
    }
}

/// Every set-up of `ns3-80211p.csv` up to a busy ratio, with `effort` times ns-3's number of runs.
pub fn wifi(folder: &Path, most_busy: f64, effort: usize) -> Outcome<Vec<WifiCase>> {
    let mut rows = read(&folder.join("ns3-80211p.csv"))?;
    rows.retain(|row| row["cbr"] < most_busy);
    let case = |rows: &[Row]| {
        let mut scenario = set_up(
            ("line", Radio::ItsG5),
            rows[0]["vehicles"],
            rows[0]["frames_per_beacon"],
            rows[0]["payload_bytes"],
        )?;
        scenario.runs = effort * rows[0]["runs"] as usize;
        let result = run(&scenario)?;
        let curve = |column: &str, ratio: fn(&DistanceBin) -> Option<f64>| Curve {
            name: format!(
                "{} vehicles, {}",
                result.vehicles,
                result.suite.trim_start_matches("raw:")
            ),
            points: (rows.iter().zip(&result.by_distance))
                .map(|(row, bin)| Point {
                    distance_m: row["dist_hi_m"],
                    ours: ratio(bin)
                        .filter(|_| bin.to_m == row["dist_hi_m"])
                        .unwrap_or(f64::INFINITY),
                    reference: row[column],
                })
                .collect(),
        };
        Ok(WifiCase {
            frames: curve("frame_pdr", |bin| bin.frame_ratio),
            messages: curve("beacon_complete", |bin| bin.message_ratio),
            busy_ratio: result.channel_busy_ratio,
            reference_busy_ratio: rows[0]["cbr"],
        })
    };
    rows.chunk_by(same(&["vehicles", "frames_per_beacon", "payload_bytes"]))
        .map(case)
        .collect()
}

/// Every simulated curve of `lte-mode4-published.csv` at one message rate.
pub fn lte(folder: &Path, rate_hz: f64, runs: usize) -> Outcome<Vec<Curve>> {
    let mut rows = read(&folder.join("lte-mode4-published.csv"))?;
    rows.retain(|row| row["rate_hz"] == rate_hz);
    let curve = |rows: &[Row]| {
        let [density, power, subchannels] =
            ["density_veh_per_m", "tx_dbm", "subchannels"].map(|key| rows[0][key]);
        let mut scenario = set_up(
            ("line", Radio::LteV2x),
            (density * 2000.0).round(),
            1.0,
            rows[0]["bytes"],
        )?;
        scenario.rate_hz = rate_hz;
        scenario.runs = runs;
        scenario.channel.tx_power_dbm = power;
        scenario.sidelink.subchannels = Some(subchannels as usize);
        // The paper codes at rate 0.7 with four sub-channels and 0.5 with two; these give 0.74 and 0.48.
        scenario.sidelink.mcs = Some(if subchannels == 4.0 { 9 } else { 6 });
        scenario.measure.bin_m = 12.5;
        scenario.measure.range_m = 512.5;
        let bins = run(&scenario)?.by_distance;
        let point = |row: &Row| {
            let distance_m = row["distance_m"];
            let around = bins
                .iter()
                .filter(|bin| bin.from_m == distance_m || bin.to_m == distance_m);
            let (arrived, due) = around.fold((0.0, 0.0), |(arrived, due), bin| {
                let count = bin.deliveries as f64;
                (
                    arrived + count * bin.message_ratio.unwrap_or(0.0),
                    due + count,
                )
            });
            Point {
                distance_m,
                ours: arrived / due,
                reference: row["pdr_simulated"],
            }
        };
        Ok(Curve {
            name: format!("{density}/m, {power} dBm, {subchannels} sub-channels"),
            points: rows.iter().map(point).collect(),
        })
    };
    rows.chunk_by(same(&["density_veh_per_m", "tx_dbm", "subchannels"]))
        .map(curve)
        .collect()
}

/// Every curve of `nr-v2x-wilab.csv`.
pub fn nr(folder: &Path, runs: usize) -> Outcome<Vec<Curve>> {
    let rows = read(&folder.join("nr-v2x-wilab.csv"))?;
    let curve = |rows: &[Row]| {
        let [vehicles, bytes] = ["vehicles_per_km", "bytes"].map(|key| rows[0][key]);
        let mut scenario = set_up(("nr-reference", Radio::NrV2x), vehicles, 1.0, bytes)?;
        scenario.duration = rows[0]["measured_s"];
        scenario.runs = runs;
        let bins = run(&scenario)?.by_distance;
        let point = |(row, bin): (&Row, &DistanceBin)| Point {
            distance_m: row["to_m"],
            ours: (bin.message_ratio.filter(|_| bin.to_m == row["to_m"])).unwrap_or(f64::INFINITY),
            reference: row["delivery"],
        };
        Ok(Curve {
            name: format!("{vehicles}/km, {bytes} bytes"),
            points: rows.iter().zip(&bins).map(point).collect(),
        })
    };
    rows.chunk_by(same(&["vehicles_per_km", "bytes"]))
        .map(curve)
        .collect()
}

/// A built-in scenario with its settings for one radio.
fn set_up(
    (name, radio): (&str, Radio),
    vehicles: f64,
    frames: f64,
    bytes: f64,
) -> Outcome<Scenario> {
    let mut scenario = ScenarioFile::load(name)?.scenario;
    scenario.radio = radio;
    let mut scenario = scenario.for_its_radio()?;
    scenario.vehicles = Some(vehicles as usize);
    scenario.raw_frames = Some(RawFrames {
        count: frames as usize,
        bytes: bytes as usize,
    });
    scenario.duration = 2.0;
    scenario.measure.playback = false;
    Ok(scenario)
}

fn run(scenario: &Scenario) -> Outcome<SuiteResult> {
    Ok(simulate(scenario, Control::default())?.results.remove(0))
}

fn same(keys: &[&str]) -> impl Fn(&Row, &Row) -> bool {
    move |a, b| keys.iter().all(|&key| a[key] == b[key])
}

fn read(path: &Path) -> Outcome<Vec<Row>> {
    let rows = csv::Reader::from_path(path).and_then(|reader| reader.into_deserialize().collect());
    rows.map_err(|error| format!("{}: {error}", path.display()).into())
}
