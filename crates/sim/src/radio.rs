//! The radios. Each is a file that chooses a medium, a congestion control and its framing.
//!
//! A radio sees lengths and never bytes. The 802.11 radios share [`csma`], and the 3GPP radios
//! [`sidelink`].

mod congestion;
mod csma;
mod dsrc;
mod ideal;
mod ieee80211bd;
mod its_g5;
mod lte_v2x;
mod nr_v2x;
mod propagation;
mod sidelink;

pub(crate) use congestion::Congestion;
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
    /// Takes the frames of one message, in order. Each is later reported as ended or dropped.
    fn send(&mut self, sender: usize, frames: &[Frame], now: Nanos);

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
        /// For vehicles that are not listed the signal was too weak.
        receptions: Vec<Reception>,
    },
}

/// A receiver, and whether it decoded the frame.
pub(crate) type Reception = (usize, Result<(), Cause>);

pub(crate) fn technology(scenario: &Scenario) -> Result<Box<dyn Technology>, SettingError> {
    Ok(match scenario.radio {
        Radio::ItsG5 => Box::new(its_g5::ItsG5::new(scenario)?),
        Radio::Dsrc => Box::new(dsrc::Dsrc::new(scenario)?),
        Radio::Ieee80211bd => Box::new(ieee80211bd::configure(scenario)?),
        Radio::LteV2x => Box::new(lte_v2x::configure(scenario)?),
        Radio::NrV2x => Box::new(nr_v2x::configure(scenario)?),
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

/// About how far a frame is decoded on a quiet channel, and how far it interferes.
pub(crate) fn reach_m(scenario: &Scenario) -> [f64; 2] {
    let (channel, wifi) = (&scenario.channel, &scenario.wifi);
    if channel.ideal {
        return [f64::INFINITY; 2];
    }
    let weakest_dbm = match scenario.radio.is_sidelink() {
        true => scenario
            .sidelink
            .sensing_threshold_dbm
            .max(channel.noise_dbm),
        false => wifi.lock_dbm.max(channel.noise_dbm + wifi.lock_sinr_db),
    };
    let propagation = propagation::Propagation::new(scenario, scenario.seed);
    [
        weakest_dbm.max(channel.ignore_below_dbm),
        channel.ignore_below_dbm,
    ]
    .map(|dbm| propagation.reach_m(dbm))
}

/// Decibels as a ratio, or dBm as milliwatts.
fn linear(decibels: f64) -> f64 {
    10f64.powf(decibels / 10.0)
}
