//! Vehicles that each run the real Sender and Receiver, on simulated cores.

mod air;
mod audience;
mod forging;
mod key_frames;
mod listener;
mod sending;

use postroad_station::Suite;
use rayon::ThreadPoolBuilder;

use self::air::HeardFrame;
use self::audience::{Audience, Listeners};
use self::key_frames::ChangeDelay;
use self::listener::{Listener, RunContext};
pub(super) use self::sending::Pseudonym;
use super::forger::Theft;
use super::framing::Map;
use super::shared_checks::SharedChecks;
use super::{Blueprint, Effort, Finding, Fleet, FleetEvent, Outbound, Packet};
use crate::engine::{self, Observer, Setup};
use crate::error::Error;
use crate::ledger::Tally;
use crate::mobility::Mobility;
use crate::random::Random;
use crate::results::{Cause, Role};
use crate::scenario::Scenario;
use crate::time::{self, Agenda, Nanos};
use crate::traffic::{self, Content};
use crate::world::{TICK, World};

/// The run's own thread has two fifths of the work, so more would only wait.
const MOST_HELPERS: usize = 3;

struct SecuredFleet<'a, 'scope> {
    blueprint: &'a Blueprint,
    scenario: &'a Scenario,
    map: Map,
    vehicles: Vec<Vehicle>,
    audience: Audience<'a, 'scope>,
    agenda: Agenda<(usize, Event)>,
    events: Vec<FleetEvent>,
    pseudonym_changes: u64,
    random: Random,
}

struct Vehicle {
    role: Role,
    /// Its own number at first, and a new one after each change.
    ticket: u32,
    next_change: Option<Nanos>,
    /// Its pseudonym has made its last message, and the change waits for that one's key.
    is_changing: bool,
    /// When its Sender will next be asked for keys.
    key_alarm: Option<Nanos>,
    /// Made at the vehicle's first turn.
    pseudonym: Option<Box<Pseudonym>>,
    theft: Option<Box<Theft>>,
    /// The messages that wait for their signatures.
    unsigned: u8,
    /// When its processor will next be asked for them.
    signing_alarm: Option<Nanos>,
}

enum Event {
    /// Its processor may have finished signing.
    Signing,
    KeyAlarm,
}

/// One run under a suite.
pub(crate) fn run_secured(
    blueprint: &Blueprint,
    setup: &Setup<'_>,
    observer: &mut dyn Observer,
) -> Result<Tally, Error> {
    let scenario = setup.scenario;
    let mobility = &*setup.mobility;
    let roles = roles(scenario, mobility, setup.seed);
    let mut all = Vec::from_iter(roles.iter().map(|role| Listener::new(*role, scenario)));
    let moving_vehicles = mobility.vehicles() - mobility.roadside_units();
    for vehicle in stale(&roles[..moving_vehicles], scenario.stale_share, setup.seed) {
        all[vehicle].is_stale = true;
    }
    let context = RunContext {
        blueprint,
        scenario,
        current_trust: blueprint.current_trust(most_tickets(setup), observer)?,
        ticket_numbers: Default::default(),
        checks: SharedChecks::new(),
    };
    let listeners = Listeners::new(all, context);
    let helpers = (observer.threads_per_run() - 1).min(MOST_HELPERS);
    let pool = (helpers > 0).then(|| ThreadPoolBuilder::new().num_threads(helpers).build());
    let run = |audience: Audience<'_, '_>| {
        engine::run(
            setup,
            &mut SecuredFleet::new(blueprint, setup, roles, audience),
            observer,
        )
    };
    match pool {
        Some(Ok(pool)) => {
            pool.in_place_scope(|scope| run(Audience::new(&listeners, Some((scope, helpers)))))
        }
        // If the system refuses the threads, this one does all.
        _ => run(Audience::new(&listeners, None)),
    }
}

impl<'a, 'scope> SecuredFleet<'a, 'scope> {
    fn new(
        blueprint: &'a Blueprint,
        setup: &Setup<'a>,
        roles: Vec<Role>,
        audience: Audience<'a, 'scope>,
    ) -> Self {
        let scenario = setup.scenario;
        let mobility = &*setup.mobility;
        let seed = setup.seed;
        let mut phases = Random::new(seed, "pseudonym changes");
        let change_period = scenario.security.pseudonym_change_s.map(time::from_seconds);
        let vehicle = |(role, number)| Vehicle {
            role,
            is_changing: false,
            key_alarm: None,
            ticket: number,
            next_change: match role {
                Role::Forger => None,
                _ => change_period.map(|period| phases.below(period)),
            },
            pseudonym: None,
            theft: None,
            unsigned: 0,
            signing_alarm: None,
        };
        Self {
            blueprint,
            scenario,
            map: Map::new(mobility.origin_degrees()),
            vehicles: roles.into_iter().zip(0..).map(vehicle).collect(),
            audience,
            agenda: Agenda::new(),
            events: Vec::new(),
            pseudonym_changes: 0,
            random: Random::new(seed, "addresses"),
        }
    }

    /// The radio needs a message the moment that it is signed, so until then the processor is followed step by step.
    fn follow_signing(&mut self, vehicle: usize, now: Nanos) {
        let mut listener = self.audience.at(vehicle, now);
        let Vehicle {
            unsigned,
            signing_alarm,
            ..
        } = &mut self.vehicles[vehicle];
        for message in listener.signed.drain(..) {
            *unsigned -= 1;
            self.events.push(FleetEvent::Signed { message });
        }
        signing_alarm.take_if(|alarm| *alarm <= now);
        if let Some(time) = listener.next_time()
            && *unsigned > 0
            && signing_alarm.is_none_or(|alarm| time < alarm)
        {
            *signing_alarm = Some(time);
            self.agenda.add(time, (vehicle, Event::Signing));
        }
    }
}

/// The shares, to the nearest vehicle, at random places. Any share of forgers gives at least one.
/// Roadside units are upgraded.
fn roles(scenario: &Scenario, mobility: &dyn Mobility, seed: u64) -> Vec<Role> {
    let vehicles = mobility.vehicles() - mobility.roadside_units();
    let count = |share: f64| (share * vehicles as f64).round() as usize;
    let forgers = count(scenario.forgers.share).max(usize::from(scenario.forgers.share > 0.0));
    let mut roles = vec![Role::Forger; forgers];
    roles.extend(vec![Role::Legacy; count(scenario.legacy_share)]);
    roles.resize(vehicles, Role::Upgraded);
    Random::new(seed, "roles").shuffle(&mut roles);
    roles.resize(mobility.vehicles(), Role::Upgraded);
    roles
}

/// The share of the upgraded vehicles, to the nearest one, at random places.
fn stale(roles: &[Role], share: f64, seed: u64) -> Vec<usize> {
    let mut upgraded = Vec::from_iter((0..roles.len()).filter(|&it| roles[it] == Role::Upgraded));
    Random::new(seed, "batch lists").shuffle(&mut upgraded);
    upgraded.truncate((share * upgraded.len() as f64).round() as usize);
    upgraded
}

/// One for each vehicle, and one for each change that can fall due while it is on the road.
fn most_tickets(setup: &Setup<'_>) -> u32 {
    let (_, end) = engine::measured_period(setup.scenario, &*setup.mobility);
    let end_s = time::seconds(end + setup.follow_up);
    let of_vehicle = |vehicle| {
        let Some(period_s) = setup.scenario.security.pseudonym_change_s else {
            return 1.0;
        };
        let [from_s, to_s] = setup.mobility.span_s(vehicle);
        // A vehicle stays where it was at the last tick, also after a trace has ended.
        let last_s = to_s + time::seconds(2 * TICK + setup.follow_up);
        1.0 + ((last_s.min(end_s) - from_s).max(0.0) / period_s).ceil()
    };
    (0..setup.mobility.vehicles()).map(of_vehicle).sum::<f64>() as u32
}

impl Fleet for SecuredFleet<'_, '_> {
    fn role(&self, vehicle: usize) -> Role {
        self.vehicles[vehicle].role
    }

    fn ticket(&self, vehicle: usize) -> Option<u32> {
        let vehicle = &self.vehicles[vehicle];
        (vehicle.role == Role::Upgraded && self.blueprint.suite != Suite::CLASSICAL)
            .then_some(vehicle.ticket)
    }

    fn prepare(
        &mut self,
        vehicle: usize,
        is_radio_idle: bool,
        now: Nanos,
    ) -> Result<Option<Cause>, Error> {
        let unsigned = self.vehicles[vehicle].unsigned;
        match self.delay_change(vehicle, is_radio_idle, now) {
            Some(ChangeDelay::Silence) => return Ok(Some(Cause::PseudonymChange)),
            None if unsigned == 0 => self.renew_pseudonym(vehicle, now)?,
            Some(ChangeDelay::LastMessage) | None => {}
        }
        let is_busy = unsigned >= traffic::signing_queue(self.scenario);
        Ok(is_busy.then_some(Cause::SignerBusy))
    }

    fn compose(
        &mut self,
        vehicle: usize,
        message: u64,
        content: Content,
        now: Nanos,
        world: &World,
    ) -> Result<Outbound, Error> {
        self.sign(vehicle, message, content, now, world)
    }

    fn hear(&mut self, receivers: &[usize], message: u64, packet: &Packet, now: Nanos) {
        if receivers.is_empty() {
            return;
        }
        for &receiver in receivers {
            self.overhear(receiver, packet);
        }
        self.audience
            .hear(receivers, HeardFrame::new(message, packet.secured(), now));
    }

    fn collect(&mut self, now: Nanos, take: &mut dyn FnMut(usize, Nanos, Finding)) {
        self.audience.each_at(now, |vehicle, listener| {
            for (time, finding) in listener.findings.drain(..) {
                take(vehicle, time, finding);
            }
        });
        self.audience.context().checks.forget_old(now);
    }

    fn park(&mut self, vehicle: usize, is_gone_for_good: bool, now: Nanos) -> bool {
        if is_gone_for_good {
            self.vehicles[vehicle].pseudonym = None;
            self.vehicles[vehicle].theft = None;
        }
        let is_at_rest =
            |usage: postroad_station::Usage| usage.messages + usage.unanswered_jobs == 0;
        let mut listener = self.audience.at(vehicle, now);
        listener
            .receiver
            .take_if(|receiver| is_at_rest(receiver.usage()));
        listener.receiver.is_none()
    }

    fn next_time(&self) -> Option<Nanos> {
        self.agenda.next_time()
    }

    fn step(&mut self) {
        match self.agenda.pop() {
            Some((now, (vehicle, Event::Signing))) => self.follow_signing(vehicle, now),
            Some((now, (vehicle, Event::KeyAlarm))) => self.send_keys(vehicle, now),
            None => {}
        }
    }

    fn events(&mut self) -> &mut Vec<FleetEvent> {
        &mut self.events
    }

    fn effort(&self) -> Effort {
        Effort {
            pseudonym_changes: self.pseudonym_changes,
            processor_time: (0..self.vehicles.len())
                .map(|vehicle| u128::from(self.audience.lock(vehicle).processor.busy_time))
                .sum(),
        }
    }
}
