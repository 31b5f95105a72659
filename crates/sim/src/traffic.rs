//! When each station wants to send, and what.

mod cam;
mod sample;

use postroad_wire::Psid;
use postroad_wire::network::Network;

use self::cam::CamService;
pub(crate) use self::sample::Sample;
use crate::mobility::{Mobility, VehicleState};
use crate::random::Random;
use crate::scenario::{Scenario, Traffic};
use crate::time::{self, Nanos};

/// Signal phase and timing, and collective perception (ETSI TS 102 965).
const SPAT: Psid = Psid(137);
const CPM: Psid = Psid(639);

/// A message before it is signed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Content {
    pub psid: Psid,
    /// Without GeoNetworking's headers.
    pub body_bytes: usize,
    /// Whether the whole ticket goes with it even if that is not due.
    pub with_certificate: bool,
}

impl Content {
    fn new(psid: Psid, body_bytes: usize) -> Self {
        Self {
            psid,
            body_bytes,
            with_certificate: false,
        }
    }

    pub(crate) fn is_beacon(self) -> bool {
        matches!(self.psid, Psid::CAM | Psid::BSM)
    }
}

/// The name of an application in results.
pub(crate) fn message_type(psid: Psid) -> String {
    match psid {
        Psid::CAM => "cam".into(),
        Psid::BSM => "bsm".into(),
        Psid::DENM => "denm".into(),
        SPAT => "spat".into(),
        CPM => "cpm".into(),
        Psid(other) => format!("psid-{other}"),
    }
}

/// One of a station's sources of messages. Each has turns of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stream {
    /// What `traffic` names.
    Main,
    Roadside,
    /// With the DENMs that are left of the present hazard.
    Hazard {
        left: u64,
    },
    Perception,
}

/// What the traffic asks of the stack, and about how much it sends.
pub(crate) struct Demands {
    /// In place of the radio's usual one.
    pub network: Option<Network>,
    /// Makes the tickets implicit, and of this size.
    pub ticket_bytes: Option<usize>,
    /// Whether a capture shows when tickets are sent, in place of the Sender's own timer.
    pub shows_tickets: bool,
    /// Every application, which tickets must permit, with its messages a second from an average vehicle.
    pub rates_hz: Vec<(Psid, f64)>,
}

impl Demands {
    pub(crate) fn new(scenario: &Scenario, sample: Option<&Sample>) -> Self {
        let messages = &scenario.messages;
        let usual = |network, psid, rate_hz| Self {
            network,
            ticket_bytes: None,
            shows_tickets: false,
            rates_hz: vec![(psid, rate_hz)],
        };
        let mut demands = match (&scenario.traffic, sample) {
            (_, Some(sample)) => sample.demands(),
            (Traffic::Cam, _) => {
                let rate_hz = 1.0 / time::seconds(cam::interval_at(scenario.road.speed_kmh / 3.6));
                usual(Some(Network::GeoNetworking), Psid::CAM, rate_hz)
            }
            (Traffic::Bsm, _) => Self {
                ticket_bytes: Some(messages.bsm_ticket_bytes),
                ..usual(Some(Network::Wsmp), Psid::BSM, scenario.rate_hz)
            },
            _ => usual(None, Psid::CAM, scenario.rate_hz),
        };
        let hazards_hz = messages.denm_events_per_hour / 3600.0;
        let reporting = (hazards_hz * messages.denm_duration_s.max(0.1)).min(1.0);
        let roadside = messages.roadside_units as f64 / scenario.vehicle_count() as f64;
        let extras = [
            (SPAT, roadside * messages.roadside_rate_hz),
            (Psid::DENM, reporting * messages.denm_rate_hz),
            (CPM, messages.perception_share * messages.perception_rate_hz),
        ];
        demands
            .rates_hz
            .extend(extras.into_iter().filter(|&(_, rate_hz)| rate_hz > 0.0));
        demands
    }

    pub(crate) fn psids(&self) -> impl Iterator<Item = Psid> {
        self.rates_hz.iter().map(|&(psid, _)| psid)
    }
}

/// How many messages may wait for a station's signature. With one kind at a steady rate, a newer one would
/// only repeat the one that waits; otherwise two may fall due together by chance.
pub(crate) fn signing_queue(scenario: &Scenario) -> u8 {
    let messages = &scenario.messages;
    let is_steady = !matches!(scenario.traffic, Traffic::Capture(_))
        && messages.new_phase_every == 0
        && messages.denm_events_per_hour == 0.0
        && messages.perception_share == 0.0;
    if is_steady { 1 } else { 4 }
}

/// The turns of all stations in one run.
pub(crate) struct Generator<'a> {
    scenario: &'a Scenario,
    sample: Option<&'a Sample>,
    /// The stations from this number on are roadside units.
    vehicles: usize,
    perceives: Vec<bool>,
    /// For each vehicle, as far as the traffic has them.
    cam_services: Vec<CamService>,
    places: Vec<sample::Place>,
    random: Random,
}

impl<'a> Generator<'a> {
    pub(crate) fn new(
        scenario: &'a Scenario,
        sample: Option<&'a Sample>,
        mobility: &dyn Mobility,
        seed: u64,
    ) -> Self {
        let vehicles = mobility.vehicles() - mobility.roadside_units();
        let share = scenario.messages.perception_share;
        let mut perceives = vec![true; (share * vehicles as f64).ceil() as usize];
        perceives.resize(vehicles, false);
        Random::new(seed, "perception").shuffle(&mut perceives);
        Self {
            scenario,
            sample,
            vehicles,
            perceives,
            cam_services: vec![CamService::default(); vehicles],
            places: vec![sample::Place::default(); vehicles],
            random: Random::new(seed, "phases"),
        }
    }

    /// The first turn of each of a station's streams, about the time `from`.
    pub(crate) fn first_turns(&mut self, station: usize, from: Nanos) -> Vec<(Stream, Nanos)> {
        let messages = &self.scenario.messages;
        if station >= self.vehicles {
            let turn = self.any_phase(1.0 / messages.roadside_rate_hz, from);
            return vec![(Stream::Roadside, turn)];
        }
        let main = match self.sample {
            Some(sample) => from + sample.start(&mut self.places[station], &mut self.random),
            None => self.any_phase(self.scenario.interval_s(), from),
        };
        let mut turns = vec![(Stream::Main, main)];
        if messages.denm_events_per_hour > 0.0 {
            turns.push(self.next_hazard(from));
        }
        if self.perceives[station] {
            let turn = self.any_phase(1.0 / messages.perception_rate_hz, from);
            turns.push((Stream::Perception, turn));
        }
        turns
    }

    /// What a station sends at its turn, and its next turn. `state` is `None` off the road.
    pub(crate) fn take_turn(
        &mut self,
        station: usize,
        stream: Stream,
        now: Nanos,
        state: Option<VehicleState>,
    ) -> (Option<Content>, (Stream, Nanos)) {
        let messages = &self.scenario.messages;
        let after = |rate_hz: f64| now + time::from_seconds(1.0 / rate_hz);
        match stream {
            Stream::Main => {
                let (content, next) = self.main_turn(station, now, state);
                (content, (stream, next))
            }
            Stream::Roadside => (
                Some(Content::new(SPAT, messages.roadside_bytes)),
                (stream, after(messages.roadside_rate_hz)),
            ),
            Stream::Perception => (
                Some(Content::new(CPM, messages.perception_bytes)),
                (stream, after(messages.perception_rate_hz)),
            ),
            Stream::Hazard { left } => {
                let repeat = after(messages.denm_rate_hz);
                let next = match left {
                    ..=1 => self.next_hazard(repeat),
                    _ => (Stream::Hazard { left: left - 1 }, repeat),
                };
                (Some(Content::new(Psid::DENM, messages.denm_bytes)), next)
            }
        }
    }

    fn main_turn(
        &mut self,
        vehicle: usize,
        now: Nanos,
        state: Option<VehicleState>,
    ) -> (Option<Content>, Nanos) {
        let scenario = self.scenario;
        if let Some(sample) = self.sample {
            let (content, wait) = sample.next(&mut self.places[vehicle]);
            return (Some(content), now + wait);
        }
        if scenario.traffic == Traffic::Cam {
            let service = &mut self.cam_services[vehicle];
            let body_bytes = state
                .and_then(|state| service.check(state, now, &scenario.messages, &mut self.random));
            let content = body_bytes.map(|bytes| Content::new(Psid::CAM, bytes));
            return (content, now + cam::CHECK_INTERVAL);
        }
        let psid = match scenario.traffic {
            Traffic::Bsm => Psid::BSM,
            _ => Psid::CAM,
        };
        let interval = time::from_seconds(scenario.interval_s());
        let number = now / interval + 1;
        let next = match number.is_multiple_of(scenario.messages.new_phase_every) {
            true => number * interval + self.random.below(interval),
            false => now + interval,
        };
        (Some(Content::new(psid, scenario.payload)), next)
    }

    /// A random moment of the interval in which `from` lies.
    fn any_phase(&mut self, interval_s: f64, from: Nanos) -> Nanos {
        let interval = time::from_seconds(interval_s);
        from / interval * interval + self.random.below(interval)
    }

    /// Hazards come at random, each independently of the last.
    fn next_hazard(&mut self, from: Nanos) -> (Stream, Nanos) {
        let messages = &self.scenario.messages;
        let wait_s = -(1.0 - self.random.unit()).ln() * 3600.0 / messages.denm_events_per_hour;
        let left = (messages.denm_duration_s * messages.denm_rate_hz).round() as u64;
        let time = from.saturating_add(time::from_seconds(wait_s));
        (Stream::Hazard { left }, time)
    }
}
