//! The radios. Each chooses a medium, a congestion control and its framing.
//!
//! A radio sees lengths and never bytes. The 802.11 radios share [`csma`], and the 3GPP radios
//! [`sidelink`].

mod congestion;
mod csma;
mod dsrc;
mod ideal;
mod ieee80211bd;
mod its_g5;
mod propagation;
mod rate_control;
mod shadowing;
mod sidelink;

pub(crate) use congestion::{Congestion, Request};
use postroad_model::airtime::sidelink::Generation;
use postroad_wire::network::Network;

use crate::results::Cause;
use crate::scenario::{Radio, Scenario, SettingError, Switch};
use crate::time::Nanos;
use crate::world::World;

/// One access technology, configured.
pub(crate) trait Technology: Send + Sync {
    fn framing(&self) -> Framing;

    /// The channel time that a frame takes, its link headers included in `bytes`.
    fn airtime(&self, bytes: usize) -> Nanos;

    /// How long after the start of a run its first, uninformed reservations may last.
    fn reservation_time(&self) -> Nanos {
        0
    }

    fn medium(&self, scenario: &Scenario, vehicles: usize, seed: u64) -> Box<dyn Medium>;

    fn congestion(&self, scenario: &Scenario, vehicles: usize) -> Box<dyn Congestion>;
}

/// What surrounds a secured message on this radio, and how large it may be.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Framing {
    pub network: Network,
    pub link_header_bytes: usize,
    /// The limit on a secured message when the user sets none.
    pub usual_limit_bytes: usize,
    /// The most that the radio can send in one frame, all headers included.
    pub largest_frame_bytes: usize,
}

/// The shared channel, with every vehicle's transmitter and receiver.
pub(crate) trait Medium {
    /// Takes the frames of one message, in order. Each is later reported as dropped, or as
    /// ended once for each copy of it.
    fn send(&mut self, sender: usize, frames: &[Frame], now: Nanos);

    /// Frees a sender from the pause that congestion control demands between its frames.
    fn lift_gap(&mut self, _sender: usize) {}

    fn next_time(&self) -> Option<Nanos>;

    /// Does the one thing that is due at [`Medium::next_time`].
    fn step(&mut self, world: &World, reports: &mut Vec<Report>);

    /// For how long, in all, the vehicle has found the channel busy.
    fn busy_time(&self, vehicle: usize, now: Nanos) -> Nanos;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Frame {
    /// The number of the message that it belongs to.
    pub message: u64,
    /// Its place among that message's frames.
    pub index: usize,
    /// With all headers.
    pub bytes: usize,
}

/// What became of a frame.
#[derive(Debug)]
pub(crate) enum Report {
    Dropped(Frame),
    Ended {
        frame: Frame,
        started: Nanos,
        airtime: Nanos,
        repetition: Repetition,
        /// For vehicles that are not listed the signal was too weak.
        receptions: Vec<Reception>,
    },
}

/// Which transmission of a frame this is. A receiver decodes a frame at most once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repetition {
    Only,
    First,
    Second,
}

/// A receiver, and whether it decoded the frame.
pub(crate) type Reception = (usize, Result<(), Cause>);

pub(crate) fn technology(scenario: &Scenario) -> Result<Box<dyn Technology>, SettingError> {
    Ok(match scenario.radio {
        Radio::ItsG5 => Box::new(its_g5::ItsG5::new(scenario)?),
        Radio::Dsrc => Box::new(dsrc::Dsrc::new(scenario)?),
        Radio::Ieee80211bd => Box::new(ieee80211bd::configure(scenario)?),
        Radio::LteV2x => Box::new(sidelink::Sidelink::new(scenario, Generation::Lte)?),
        Radio::NrV2x => Box::new(sidelink::Sidelink::new(scenario, Generation::Nr)?),
    })
}

/// The medium and congestion control of one run, as the scenario's switches leave them.
pub(crate) fn open<'a>(
    technology: &'a dyn Technology,
    scenario: &Scenario,
    vehicles: usize,
    seed: u64,
) -> (Box<dyn Medium + 'a>, Box<dyn Congestion>) {
    let medium: Box<dyn Medium> = if scenario.channel.ideal {
        Box::new(ideal::Ideal::new(technology, vehicles))
    } else {
        technology.medium(scenario, vehicles, seed)
    };
    let congestion = match scenario.congestion_control {
        Switch::On => technology.congestion(scenario, vehicles),
        Switch::Off => Box::new(congestion::Unlimited),
    };
    (medium, congestion)
}

/// About who decodes a vehicle's frames on a quiet channel, and with whom it interferes.
pub(crate) fn audience(scenario: &Scenario, world: &World, vehicle: usize) -> [Vec<usize>; 2] {
    let channel = &scenario.channel;
    let weakest_dbm = match scenario.radio.is_sidelink() {
        true => scenario
            .sidelink
            .sensing_threshold_dbm
            .max(channel.noise_dbm),
        false => scenario
            .wifi
            .lock_dbm
            .max(channel.noise_dbm + scenario.wifi.lock_sinr_db),
    };
    let propagation = propagation::Propagation::new(scenario, scenario.seed);
    [
        weakest_dbm.max(channel.ignore_below_dbm),
        channel.ignore_below_dbm,
    ]
    .map(|dbm| propagation.reached(world, vehicle, dbm))
}

/// Decibels as a ratio, or dBm as milliwatts.
fn linear(decibels: f64) -> f64 {
    10f64.powf(decibels / 10.0)
}
