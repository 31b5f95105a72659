//! What an algorithm must achieve. `requirements/lonc.toml` explains each key.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::path::Path;

use postroad_files::{FileError, line_of_toml_key, parse_versioned_toml, read_document};
use postroad_model::airtime::OfdmMode;
use postroad_model::airtime::sidelink::{self, Generation, Pool};
use postroad_station::SenderConfig;
use postroad_wire::{Psid, wsmp};
use serde::{Deserialize, Serialize};

use crate::ArrivalRates;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Requirements {
    format: u32,
    /// The built-in name, or the file's.
    #[serde(skip_deserializing)]
    pub name: String,
    pub nist_level: u8,
    pub size: SizeLimits,
    pub speed: SpeedLimits,
    pub traffic: Traffic,
    pub queue: QueueSettings,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of size limits")]
#[non_exhaustive]
pub struct SizeLimits {
    pub frame_bytes: usize,
    pub payload_bytes: Vec<usize>,
    pub kem_ticket_bytes: usize,
    pub band_bytes: [usize; 2],
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of speed limits")]
#[non_exhaustive]
pub struct SpeedLimits {
    pub sign_ms: f64,
    pub verify_per_s: f64,
    pub verify_wanted_per_s: f64,
    pub kem_ms: f64,
    pub cores: NonZeroU32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table of traffic settings"
)]
#[non_exhaustive]
pub struct Traffic {
    pub messages_per_s: f64,
    pub tickets_per_s: f64,
    pub payload_bytes: usize,
    /// In place of 802.11p. The duty cycle is then a share of the sidelink's sub-channels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sidelink: Option<Sidelink>,
    pub rate_mbps: f64,
    pub duty_cycle_percent: f64,
    pub frames_per_s: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of queue settings")]
#[non_exhaustive]
pub struct QueueSettings {
    pub arrivals_per_s: ArrivalRates,
    pub deadline_ms: f64,
}

/// A C-V2X radio, with the resource pool that `simulate` has by default.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sidelink {
    LteV2x,
    NrV2x,
}

impl Sidelink {
    pub fn name(self) -> &'static str {
        match self {
            Self::LteV2x => "LTE-V2X",
            Self::NrV2x => "NR-V2X",
        }
    }

    pub(crate) fn pool(self) -> Pool {
        Pool::standard(match self {
            Self::LteV2x => Generation::Lte,
            Self::NrV2x => Generation::Nr,
        })
    }

    /// The most of a secured message that one transport block carries, behind the WSMP header of a BSM.
    fn frame_bytes(self) -> usize {
        let header = wsmp::header_len(Psid::BSM, wsmp::MAX_DATA_LEN);
        self.pool().largest_frame_bytes() - sidelink::LINK_HEADER_BYTES - header
    }
}

/// A requirement that cannot be meant.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{key}: {problem}")]
pub struct BadRequirement {
    pub key: &'static str,
    pub problem: String,
}

impl Requirements {
    /// The default as a file to edit, with comments.
    pub const TEMPLATE: &str = include_str!("../requirements/lonc.toml");

    /// `lonc`; `wave`, which is the same with WAVE's frames of 2000 bytes; `c-v2x` or `nr-v2x`; or else a TOML file.
    pub fn load(name_or_path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = name_or_path.as_ref();
        let mut built_in = Self::default();
        match path.to_string_lossy().to_ascii_lowercase().as_str() {
            "lonc" => {}
            "wave" => (built_in.name, built_in.size.frame_bytes) = ("wave".to_owned(), 2000),
            "c-v2x" | "cv2x" | "lte-v2x" => built_in.move_to("c-v2x", Sidelink::LteV2x),
            "nr-v2x" => built_in.move_to("nr-v2x", Sidelink::NrV2x),
            _ => return Self::read(path),
        }
        Ok(built_in)
    }

    /// A US vehicle on a sidelink. Sizes of payloads and speeds stay Lonc's.
    fn move_to(&mut self, name: &str, sidelink: Sidelink) {
        self.name = name.into();
        self.size.frame_bytes = sidelink.frame_bytes();
        self.traffic.sidelink = Some(sidelink);
        // The ticket is due every 450 ms, which is every fifth BSM.
        self.traffic.tickets_per_s = 2.0;
        // SAE J3161's limit on a vehicle's occupancy when the channel is busiest.
        self.traffic.duty_cycle_percent = 1.5;
        // One frame in each of the shortest reservations of LTE-V2X, of 20 ms.
        self.traffic.frames_per_s = 50.0;
    }

    fn read(path: &Path) -> Result<Self, FileError> {
        let text = read_document(path).map_err(|error| match error.io_kind {
            Some(std::io::ErrorKind::NotFound) => FileError::new(
                path,
                "no such file or built-in requirements; choose lonc, wave, c-v2x or nr-v2x, or start a file with \
                 `postroad assess --print-requirements`",
            ),
            _ => error,
        })?;
        // More likely a failed export than a wish for the default.
        if text.trim().is_empty() {
            return Err(FileError::new(
                path,
                "the file is empty; start one with `postroad assess --print-requirements`",
            ));
        }
        let mut requirements: Self = parse_versioned_toml(path, &text, FORMAT)?;
        requirements.name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        requirements
            .check()
            .map_err(|bad| match line_of_toml_key(&text, bad.key) {
                Some(line) => FileError::at_line(path, line, bad),
                None => FileError::new(path, bad),
            })?;
        Ok(requirements)
    }

    pub fn check(&self) -> Result<(), BadRequirement> {
        const PAYLOAD: RangeInclusive<usize> = 1..=60_000;
        const POSITIVE: RangeInclusive<f64> = 0.001..=1e9;
        let Self {
            size,
            speed,
            traffic,
            queue,
            ..
        } = self;
        within("nist_level", self.nist_level, 0..=5)?;
        within(
            "size.frame_bytes",
            size.frame_bytes,
            SenderConfig::MTU_RANGE,
        )?;
        demand(
            "size.payload_bytes",
            (1..=12).contains(&size.payload_bytes.len()),
            "give 1 to 12 sizes",
        )?;
        for &payload in &size.payload_bytes {
            within("size.payload_bytes", payload, PAYLOAD)?;
        }
        let rising = size.payload_bytes.is_sorted_by(|a, b| a < b);
        demand(
            "size.payload_bytes",
            rising,
            "give the sizes once each, smallest first",
        )?;
        within("size.kem_ticket_bytes", size.kem_ticket_bytes, PAYLOAD)?;
        demand(
            "size.band_bytes",
            size.band_bytes.is_sorted(),
            "give the smaller size first",
        )?;
        within("speed.sign_ms", speed.sign_ms, POSITIVE)?;
        within("speed.verify_per_s", speed.verify_per_s, POSITIVE)?;
        within(
            "speed.verify_wanted_per_s",
            speed.verify_wanted_per_s,
            POSITIVE,
        )?;
        within("speed.kem_ms", speed.kem_ms, POSITIVE)?;
        within("speed.cores", speed.cores.get(), 1..=1024)?;
        within(
            "traffic.messages_per_s",
            traffic.messages_per_s,
            0.001..=10_000.0,
        )?;
        within(
            "traffic.tickets_per_s",
            traffic.tickets_per_s,
            0.001..=10_000.0,
        )?;
        let rides_along = traffic.tickets_per_s <= traffic.messages_per_s;
        demand(
            "traffic.tickets_per_s",
            rides_along,
            "a ticket travels in a message, so give at most messages_per_s",
        )?;
        within("traffic.payload_bytes", traffic.payload_bytes, PAYLOAD)?;
        traffic.radio()?;
        if let Some(sidelink) = traffic.sidelink {
            let name = sidelink.name();
            let most = sidelink.frame_bytes();
            demand(
                "size.frame_bytes",
                size.frame_bytes <= most,
                format_args!("{name} carries at most {most} bytes in a frame"),
            )?;
        }
        within(
            "traffic.duty_cycle_percent",
            traffic.duty_cycle_percent,
            0.001..=100.0,
        )?;
        within("traffic.frames_per_s", traffic.frames_per_s, POSITIVE)?;
        within("queue.deadline_ms", queue.deadline_ms, POSITIVE)
    }
}

impl Traffic {
    pub(crate) fn radio(&self) -> Result<OfdmMode, BadRequirement> {
        OfdmMode::ieee80211p(self.rate_mbps).ok_or_else(|| BadRequirement {
            key: "traffic.rate_mbps",
            problem: format!(
                "802.11p has 3, 4.5, 6, 9, 12, 18, 24 and 27, not {}",
                self.rate_mbps
            ),
        })
    }
}

fn demand(key: &'static str, holds: bool, problem: impl ToString) -> Result<(), BadRequirement> {
    holds.then_some(()).ok_or_else(|| BadRequirement {
        key,
        problem: problem.to_string(),
    })
}

fn within<T: PartialOrd + std::fmt::Display>(
    key: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), BadRequirement> {
    let problem = format!("{value} is not from {} to {}", range.start(), range.end());
    demand(key, range.contains(&value), problem)
}

impl Default for Requirements {
    fn default() -> Self {
        Self {
            format: FORMAT,
            name: "lonc".to_owned(),
            nist_level: 1,
            size: SizeLimits::default(),
            speed: SpeedLimits::default(),
            traffic: Traffic::default(),
            queue: QueueSettings::default(),
        }
    }
}

impl Default for SizeLimits {
    fn default() -> Self {
        Self {
            frame_bytes: 1428,
            payload_bytes: vec![160, 480, 1120],
            kem_ticket_bytes: 160,
            band_bytes: [750, 1400],
        }
    }
}

impl Default for SpeedLimits {
    fn default() -> Self {
        Self {
            sign_ms: 5.0,
            verify_per_s: 1000.0,
            verify_wanted_per_s: 2000.0,
            kem_ms: 20.0,
            cores: NonZeroU32::MIN,
        }
    }
}

impl Default for Traffic {
    fn default() -> Self {
        Self {
            messages_per_s: 10.0,
            tickets_per_s: 1.0,
            payload_bytes: 160,
            sidelink: None,
            rate_mbps: 6.0,
            duty_cycle_percent: 3.0,
            frames_per_s: 40.0,
        }
    }
}

impl Default for QueueSettings {
    fn default() -> Self {
        Self {
            arrivals_per_s: ArrivalRates::CHEN,
            deadline_ms: 10.0,
        }
    }
}
