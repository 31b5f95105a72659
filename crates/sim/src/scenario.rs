//! Every setting of a simulation, with its default.
//!
//! The top level has the names of the command line's flags. Where a default depends on the radio or
//! the layout the field is an `Option`, and a method gives the value in force.

mod fleet;
mod names;
mod radio;
mod road;
mod validate;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use fleet::{CapacityGoal, Forgers, Measure, Processing, Security};
pub use names::{
    AccessCategory, Fading, Layout, Level, PathLoss, Radio, RawFrames, Schedule, Split, Switch,
    TraceUnits,
};
pub use radio::{Channel, Etsi, Sidelink, Wifi};
pub use road::Road;
pub use validate::SettingError;

/// What to simulate. Start from [`Scenario::for_layout`] or the default, the highway.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Scenario {
    /// The version of the scenario format.
    pub format: u32,
    /// A title for the report.
    pub name: String,
    /// Such as `classical` or `partial:falcon-512`. Each gives one result.
    pub suites: Vec<String>,
    pub radio: Radio,
    /// 50 on a built-in layout. Of a trace, the first so many; all by default.
    pub vehicles: Option<usize>,
    /// Seconds measured, after the warm-up. A trace that ends sooner ends the run.
    pub duration: f64,
    /// Seconds that run before anything is counted: see [`Scenario::warm_up_s`].
    pub warm_up: Option<f64>,
    /// Messages a second from each vehicle.
    pub rate_hz: f64,
    /// Bytes of each message's body: a CAM, padded.
    pub payload: usize,
    /// Most bytes of secured message and trailer in a frame. By default the radio's own limit.
    pub mtu: Option<usize>,
    /// `coded` by default.
    pub split: Option<Split>,
    pub schedule: Schedule,
    pub congestion_control: Switch,
    /// An independent loss per frame and receiver, on top of the radio's.
    pub loss: f64,
    /// The share of vehicles that send classical messages and know nothing of trailers.
    pub legacy_share: f64,
    /// A built-in device profile's name, or a profile's file. `epyc-zen3` by default.
    pub device: Option<String>,
    /// Send unsigned frames in place of messages; `suites` is then ignored.
    pub raw_frames: Option<RawFrames>,
    /// A SUMO FCD export, or V2Verifier traces, in place of `road.layout`.
    pub trace: Option<PathBuf>,
    pub seed: u64,
    /// Repetitions with seeds `seed`, `seed + 1`, ...; two or more give confidence intervals.
    pub runs: usize,
    /// Worker threads; by default one per core. No result depends on it.
    pub threads: Option<usize>,
    pub road: Road,
    pub channel: Channel,
    pub wifi: Wifi,
    pub etsi: Etsi,
    pub sidelink: Sidelink,
    pub security: Security,
    pub processing: Processing,
    pub forgers: Forgers,
    pub measure: Measure,
    /// Also search for the most vehicles with which each suite meets this goal.
    pub capacity: Option<CapacityGoal>,
}

impl Default for Scenario {
    fn default() -> Self {
        let suites = [
            "classical",
            "partial:falcon-512",
            "hybrid:falcon-512",
            "hybrid:ml-dsa-44",
        ];
        Self {
            format: Self::FORMAT,
            name: Layout::Highway.to_string(),
            suites: suites.map(String::from).to_vec(),
            radio: Radio::ItsG5,
            vehicles: None,
            duration: 10.0,
            warm_up: None,
            rate_hz: 10.0,
            payload: 100,
            mtu: None,
            split: None,
            schedule: Schedule::Periodic,
            congestion_control: Switch::On,
            loss: 0.0,
            legacy_share: 0.0,
            device: None,
            raw_frames: None,
            trace: None,
            seed: 1,
            runs: 1,
            threads: None,
            road: Road::default(),
            channel: Channel::default(),
            wifi: Wifi::default(),
            etsi: Etsi::default(),
            sidelink: Sidelink::default(),
            security: Security::default(),
            processing: Processing::default(),
            forgers: Forgers::default(),
            measure: Measure::default(),
            capacity: None,
        }
    }
}

impl Scenario {
    /// The newest scenario format that this version reads.
    pub const FORMAT: u32 = 1;

    /// The built-in scenario of a layout.
    pub fn for_layout(layout: Layout) -> Self {
        let mut scenario = Self {
            name: layout.to_string(),
            road: Road::for_layout(layout),
            ..Self::default()
        };
        match layout {
            Layout::Highway | Layout::Junction | Layout::Platoon => {}
            Layout::Line => {
                scenario.congestion_control = Switch::Off;
                scenario.measure.zone = Some([0.25, 0.75]);
            }
            Layout::Bench => {
                scenario.congestion_control = Switch::Off;
                scenario.channel.ideal = true;
            }
        }
        scenario
    }

    /// For measuring how long contacts last on a layout: cheap frames, for long enough that few are cut off.
    pub fn for_contacts(layout: Layout) -> Self {
        Self {
            duration: 300.0,
            raw_frames: Some(RawFrames {
                count: 1,
                bytes: 100,
            }),
            ..Self::for_layout(layout)
        }
    }

    /// The number of vehicles on a built-in layout.
    pub fn vehicle_count(&self) -> usize {
        self.vehicles.unwrap_or(50)
    }

    /// No warm-up by default, since first contact is what costs time. `line` has that of the
    /// radio's reference: on a sidelink, long enough for every first reservation to be replaced.
    pub fn warm_up_s(&self) -> f64 {
        self.warm_up
            .unwrap_or(match (self.is_line(), self.radio.is_sidelink()) {
                (false, _) => 0.0,
                (true, false) => 0.3,
                (true, true) => 2.0,
            })
    }

    /// Raw frames have no signatures to forge.
    pub(crate) fn has_forgers(&self) -> bool {
        self.forgers.share > 0.0 && self.raw_frames.is_none()
    }

    /// Whether this is the set-up of the ns-3 reference.
    pub(crate) fn is_wifi_reference(&self) -> bool {
        let is_bare = self.raw_frames.is_some() && self.congestion_control == Switch::Off;
        self.is_line() && is_bare && !self.radio.is_sidelink()
    }

    /// Whether the defaults are those of the published LTE-V2X curves.
    pub(crate) fn is_sidelink_reference(&self) -> bool {
        self.is_line() && self.radio.is_sidelink()
    }

    fn is_line(&self) -> bool {
        self.road.layout == Layout::Line && self.trace.is_none()
    }
}
