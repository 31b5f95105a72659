//! The fleet as it is today: from its captures, or as is usual in its region.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use postroad_audit::migrate::{self, Migration, Summary};
use postroad_capture::{Frame, Merged, MergedItem};
use postroad_files::FileError;
use postroad_pki::TICKET_LIFETIME;
use postroad_sim::scenario::{Radio, Traffic};
use postroad_station::{SenderConfig, Suite};
use serde::Serialize;

use crate::{Candidate, Control, Error, Region, Settings};

/// Each is signed anew under every candidate. A ratio of airtime has settled long before so many.
const MOST_FRAMES: usize = 5000;

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Situation {
    pub region: Region,
    pub region_from: Origin,
    pub radio: Radio,
    pub radio_from: Origin,
    /// As `simulate --traffic` takes it.
    pub traffic: Traffic,
    pub traffic_from: Origin,
    /// The longest, since an attacker picks the ticket.
    pub ticket_lifetime_s: u64,
    pub ticket_lifetime_from: Origin,
    pub captured: Option<Captured>,
}

/// Where a value comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Given,
    Captures,
    /// What is usual in the region.
    Assumed,
}

/// What the captures gave.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Captured {
    pub files: Vec<String>,
    pub messages: u64,
    /// The share of the frames read that hold those messages.
    pub coverage: f64,
}

impl Situation {
    /// Also gives each candidate its airtime on the captures.
    pub(crate) fn find(
        captures: &[PathBuf],
        settings: &Settings,
        candidates: &mut [Candidate],
        notes: &mut Vec<String>,
        control: Control<'_>,
    ) -> Result<Self, Error> {
        if captures.is_empty() {
            return Ok(Self::usual(settings));
        }
        let frames = Frames::read(captures, notes, control)?;
        let today = frames.migrate(Suite::CLASSICAL, None, settings)?;
        if today.after.messages == 0 {
            let problem = "there is no V2X message with a readable payload to plan for; postroad inspect shows what there is";
            return Err(FileError::new(&captures[0], problem).into());
        }
        let situation = Self::seen(&today, &frames, settings, notes);
        let radio = situation.radio.name().parse().ok();
        for candidate in candidates {
            control.check()?;
            (control.progress)("signing the captures anew", 0.0);
            let summary = frames.migrate(candidate.suite, radio, settings)?;
            candidate.capture_airtime_ratio = Some(summary.airtime_ratio());
        }
        Ok(situation)
    }

    pub fn ticket_lifetime(&self) -> Duration {
        Duration::from_secs(self.ticket_lifetime_s)
    }

    fn usual(settings: &Settings) -> Self {
        let (region, region_from) = given_or(settings.region, Region::Eu, Origin::Assumed);
        let radio = match region {
            Region::Eu => Radio::ItsG5,
            Region::Us => Radio::LteV2x,
        };
        let (radio, radio_from) = given_or(settings.radio, radio, Origin::Assumed);
        let lifetime = settings.ticket_lifetime.as_ref().map(|it| it.value.0);
        let (lifetime, ticket_lifetime_from) = given_or(lifetime, TICKET_LIFETIME, Origin::Assumed);
        Self {
            region,
            region_from,
            radio,
            radio_from,
            traffic: usual_traffic(region),
            traffic_from: Origin::Assumed,
            ticket_lifetime_s: lifetime.as_secs(),
            ticket_lifetime_from,
            captured: None,
        }
    }

    fn seen(
        today: &Summary,
        frames: &Frames<'_>,
        settings: &Settings,
        notes: &mut Vec<String>,
    ) -> Self {
        // `migrate` takes ITS-G5 under GeoNetworking, and DSRC under WSMP.
        let (region, radio) = match today.radio {
            migrate::Radio::ItsG5 => (Region::Eu, Radio::ItsG5),
            _ => (Region::Us, Radio::Dsrc),
        };
        let mut situation = Self::usual(settings);
        (situation.region, situation.region_from) =
            given_or(settings.region, region, Origin::Captures);
        (situation.radio, situation.radio_from) = given_or(settings.radio, radio, Origin::Captures);
        if situation.region != region {
            notes.push(format!(
                "The region is given as {}, but the captures' messages are those of {region}.",
                situation.region
            ));
        }
        if settings.radio.is_none() && radio == Radio::Dsrc {
            notes.push("WSMP does not show which radio carried it. This plan takes DSRC; for C-V2X give --radio lte-v2x.".into());
        }
        if let (None, Some(seen)) = (&settings.ticket_lifetime, today.ticket_lifetimes) {
            situation.ticket_lifetime_s = seen.longest_s;
            situation.ticket_lifetime_from = Origin::Captures;
        }
        let busiest = frames.busiest();
        if frames.captures.len() > 1 {
            notes.push(format!(
                "The simulated vehicles repeat the senders of {}, which gave the most frames.",
                name_of(busiest)
            ));
        }
        // The scenarios are written into another folder, and must find it from there.
        situation.traffic =
            Traffic::Capture(std::path::absolute(busiest).unwrap_or(busiest.into()));
        situation.traffic_from = Origin::Captures;
        situation.captured = Some(Captured {
            files: frames.captures.iter().map(|path| name_of(path)).collect(),
            messages: today.after.messages,
            coverage: today.coverage.share,
        });
        situation
    }
}

pub(crate) fn usual_traffic(region: Region) -> Traffic {
    match region {
        Region::Eu => Traffic::Cam,
        Region::Us => Traffic::Bsm,
    }
}

fn given_or<T>(given: Option<T>, otherwise: T, origin: Origin) -> (T, Origin) {
    given.map_or((otherwise, origin), |value| (value, Origin::Given))
}

fn name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// The first frames of the captures, merged by time, each with the number of its file.
struct Frames<'a> {
    captures: &'a [PathBuf],
    frames: Vec<(usize, Frame)>,
}

impl<'a> Frames<'a> {
    fn read(
        captures: &'a [PathBuf],
        notes: &mut Vec<String>,
        control: Control<'_>,
    ) -> Result<Self, Error> {
        /// Far more than so many frames of any radio have.
        const MOST_BYTES: usize = 64 << 20;
        const MOST_WARNINGS: usize = 20;
        let is_stream = |path: &&PathBuf| {
            *path == Path::new("-") || (path.exists() && !path.is_file() && !path.is_dir())
        };
        if let Some(stream) = captures.iter().find(is_stream) {
            return Err(FileError::new(
                stream,
                "a plan reads its captures many times, so save this one to a file first",
            )
            .into());
        }
        (control.progress)("reading the captures", 0.0);
        let mut frames = Vec::new();
        let mut bytes = 0;
        for item in Merged::new(captures) {
            control.check()?;
            match item {
                MergedItem::Frame(..) if frames.len() == MOST_FRAMES || bytes > MOST_BYTES => {
                    notes.push(format!(
                        "The region, the tickets' lifetime and the airtime on the captures are from their first {} frames.",
                        frames.len()
                    ));
                    break;
                }
                MergedItem::Frame(file, frame) => {
                    bytes += frame.len;
                    frames.push((
                        captures.iter().position(|it| *it == *file).unwrap_or(0),
                        frame,
                    ));
                }
                MergedItem::Warning(warning) if notes.len() < MOST_WARNINGS => {
                    notes.push(format!("{warning}."))
                }
                MergedItem::Warning(_) => {}
                MergedItem::Failure(error) => return Err(error.into()),
            }
        }
        Ok(Self { captures, frames })
    }

    fn busiest(&self) -> &Path {
        let count = |file: &usize| self.frames.iter().filter(|(own, _)| own == file).count();
        &self.captures[(0..self.captures.len())
            .rev()
            .max_by_key(count)
            .unwrap_or(0)]
    }

    fn migrate(
        &self,
        suite: Suite,
        radio: Option<migrate::Radio>,
        settings: &Settings,
    ) -> Result<Summary, FileError> {
        let mut sender = SenderConfig::default();
        sender.schedule = settings.schedule;
        let settings = migrate::Settings {
            key_margin: None,
            suite,
            mtu: None,
            sender,
        };
        let in_file = |file: usize| move |error| FileError::new(&self.captures[file], error);
        let mut migration =
            Migration::new(settings, io::sink(), postroad_host::now()).map_err(in_file(0))?;
        if let Some(radio) = radio {
            migration = migration.on_radio(radio);
        }
        for (file, frame) in &self.frames {
            migration.add(frame).map_err(in_file(*file))?;
        }
        Ok(migration.finish().map_err(in_file(0))?.summary)
    }
}
