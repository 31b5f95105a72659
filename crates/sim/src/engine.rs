//! The event loop of one run. It joins movement, vehicles, radio and bookkeeping, and owns the clock.

mod sending;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::sending::Underway;
use crate::error::Error;
use crate::fleet::{Effort, Finding, Fleet, FleetEvent, Packet};
use crate::ledger::{Ledger, Tally};
use crate::mobility::Mobility;
use crate::radio::{self, Congestion, Frame, Medium, Reception, Repetition, Report, Technology};
use crate::random::Random;
use crate::results::Cause;
use crate::scenario::{Protection, Scenario};
use crate::time::{self, Agenda, Nanos, SECOND};
use crate::traffic::{Generator, Sample, Stream};
use crate::world::{TICK, World};

/// The most memory that a frame keeps at one receiver, beside its own bytes.
const RECEPTION_BYTES: usize = 2 << 10;
/// Congestion control is judged by so much of the counted time.
const WATCHED_TIME: Nanos = 2 * SECOND;
/// A run that may be repeated is also judged after this, which is enough to see senders held back.
const EARLY_SETTLING_CHECK: Nanos = SECOND;

/// What one run is made of.
pub(crate) struct Setup<'a> {
    pub scenario: &'a Scenario,
    pub technology: &'a dyn Technology,
    pub mobility: Arc<dyn Mobility>,
    pub sample: Option<&'a Sample>,
    pub seed: u64,
    /// The most that honest upgraded vehicles can reach; `None` for raw frames.
    pub best: Option<Protection>,
    pub records_playback: bool,
    /// The part of the warm-up that comes before the road's own time zero.
    pub lead_in: Nanos,
    /// For how long vehicles go on sending after the counted time.
    pub follow_up: Nanos,
    /// Whether to stop as soon as the run proves not to have settled.
    pub stops_unless_settled: bool,
}

/// The caller's view of a run. An error from any method ends it.
pub(crate) trait Observer {
    /// Called before each message, with the share of the run that is done.
    fn advance(&mut self, done: f64) -> Result<(), Error>;

    /// Called before each step that may keep memory, with about the most that it will keep.
    fn allow(&mut self, bytes: usize) -> Result<(), Error>;

    /// At least one. No result depends on it.
    fn threads_per_run(&self) -> usize;

    /// Called for each frame that has been sent.
    fn capture(&mut self, time: Nanos, packet: &Packet) -> Result<(), Error>;
}

enum Event {
    Tick,
    /// After the counted time, when there are no more ticks.
    Collect,
    Turn {
        vehicle: usize,
        stream: Stream,
    },
    JudgeSettling,
}

struct Engine<'a> {
    technology: &'a dyn Technology,
    world: World,
    medium: Box<dyn Medium + 'a>,
    congestion: Box<dyn Congestion>,
    fleet: &'a mut dyn Fleet,
    ledger: Ledger,
    observer: &'a mut dyn Observer,
    agenda: Agenda<Event>,
    /// Messages that are being signed or sent.
    underway: BTreeMap<u64, Underway>,
    /// How many of them each vehicle has.
    underway_counts: Vec<u32>,
    generator: Generator<'a>,
    stops_unless_settled: bool,
    is_settled: bool,
    /// Of the counted time.
    end: Nanos,
    /// No message is made from then on; those underway still finish.
    last_turn: Nanos,
    /// What the fleet had done at `end`, if it goes on sending.
    counted_effort: Option<Effort>,
    loss: f64,
    loss_random: Random,
}

pub(crate) fn run(
    setup: &Setup<'_>,
    fleet: &mut dyn Fleet,
    observer: &mut dyn Observer,
) -> Result<Tally, Error> {
    let scenario = setup.scenario;
    let world = World::new(setup.mobility.clone());
    let (start, end) = measured_period(scenario, &*setup.mobility);
    let (medium, mut congestion) =
        radio::open(setup.technology, scenario, world.vehicles(), setup.seed);
    let watched = start..(start + WATCHED_TIME).min(end);
    congestion.watch(watched.clone());
    let mut generator = Generator::new(scenario, setup.sample, &*setup.mobility, setup.seed);
    let mut agenda = Agenda::new();
    agenda.add(0, Event::Tick);
    agenda.add(watched.end, Event::JudgeSettling);
    if setup.stops_unless_settled && start == 0 {
        agenda.add(EARLY_SETTLING_CHECK.min(end), Event::JudgeSettling);
    }
    for vehicle in 0..world.vehicles() {
        for (stream, time) in generator.first_turns(vehicle, world.earliest(vehicle)) {
            if time < end {
                agenda.add(time, Event::Turn { vehicle, stream });
            }
        }
    }
    let roles = (0..world.vehicles())
        .map(|vehicle| fleet.role(vehicle))
        .collect();
    let mut engine = Engine {
        technology: setup.technology,
        ledger: Ledger::new(setup, roles, start..end),
        underway_counts: vec![0; world.vehicles()],
        world,
        medium,
        congestion,
        fleet,
        observer,
        agenda,
        underway: BTreeMap::new(),
        generator,
        stops_unless_settled: setup.stops_unless_settled,
        is_settled: start >= reservation_time(scenario, setup.technology),
        end,
        last_turn: end + setup.follow_up,
        counted_effort: None,
        loss: scenario.loss,
        loss_random: Random::new(setup.seed, "loss"),
    };
    engine.run_to_the_end()?;
    let effort = engine
        .counted_effort
        .unwrap_or_else(|| engine.fleet.effort());
    let mut tally = engine.ledger.finish(effort);
    tally.is_settled = engine.is_settled;
    Ok(tally)
}

/// How long after the start of a run its reservations take to settle.
pub(crate) fn reservation_time(scenario: &Scenario, technology: &dyn Technology) -> Nanos {
    match scenario.channel.ideal {
        true => 0,
        false => technology.reservation_time(),
    }
}

/// From the end of the warm-up to the end of the run or the trace.
pub(crate) fn measured_period(scenario: &Scenario, mobility: &dyn Mobility) -> (Nanos, Nanos) {
    let start_s = scenario.warm_up_s();
    let end_s = (start_s + scenario.duration).min(mobility.end_s().unwrap_or(f64::INFINITY));
    (time::from_seconds(start_s), time::from_seconds(end_s))
}

impl Engine<'_> {
    fn run_to_the_end(&mut self) -> Result<(), Error> {
        let mut reports = Vec::new();
        let mut events = Vec::new();
        loop {
            let radio = self.medium.next_time();
            let vehicles = self.fleet.next_time();
            let Some(now) = [radio, vehicles, self.agenda.next_time()]
                .into_iter()
                .flatten()
                .min()
            else {
                self.collect(Nanos::MAX);
                return Ok(());
            };
            if vehicles == Some(now) {
                self.fleet.step();
            } else if radio == Some(now) {
                self.medium.step(&self.world, &mut reports);
                for report in reports.drain(..) {
                    self.take_report(report, now)?;
                }
            } else if let Some((_, event)) = self.agenda.pop() {
                match event {
                    Event::Tick => self.tick(now),
                    Event::Collect => self.collect_during_follow_up(now),
                    Event::Turn { vehicle, stream } => self.take_turn(vehicle, stream, now)?,
                    Event::JudgeSettling => {
                        self.is_settled &= self.congestion.is_settled();
                        if self.stops_unless_settled && !self.is_settled {
                            return Ok(());
                        }
                    }
                }
            }
            std::mem::swap(&mut events, self.fleet.events());
            for event in events.drain(..) {
                self.take_fleet_event(event, now)?;
            }
        }
    }

    /// The ledger gets the vehicles' findings only here, and always in the same order. It looks at them at ticks alone.
    fn collect(&mut self, now: Nanos) {
        let ledger = &mut self.ledger;
        self.fleet
            .collect(now, &mut |receiver, time, finding| match finding {
                Finding::TicketProtected { ticket } => ledger.protect(ticket, receiver, time),
                Finding::Verdict {
                    message,
                    outcome,
                    work,
                } => ledger.judge(message, receiver, outcome, work, time),
            });
    }

    fn collect_during_follow_up(&mut self, now: Nanos) {
        self.collect(now);
        if now < self.last_turn {
            self.agenda.add(now + TICK, Event::Collect);
        }
    }

    fn tick(&mut self, now: Nanos) {
        self.collect(now);
        self.ledger.measure_channel(&self.world, &*self.medium, now);
        self.ledger.close_settled(now);
        if now < self.end {
            self.world.move_to(now);
            self.ledger
                .survey(&self.world, &*self.fleet, &*self.medium, now);
            self.agenda.add((now + TICK).min(self.end), Event::Tick);
        } else if self.last_turn > self.end {
            self.counted_effort = Some(self.fleet.effort());
            self.agenda.add(now + TICK, Event::Collect);
        }
    }

    fn take_turn(&mut self, vehicle: usize, stream: Stream, now: Nanos) -> Result<(), Error> {
        let state = self.world.state(vehicle);
        if state.is_none() {
            let is_gone = self.world.is_gone(vehicle, now);
            if self.fleet.park(vehicle, is_gone, now) && is_gone {
                return Ok(());
            }
        }
        let (content, (next, time)) = self.generator.take_turn(vehicle, stream, now, state);
        if time < self.last_turn {
            let stream = next;
            self.agenda.add(time, Event::Turn { vehicle, stream });
        }
        match content {
            Some(content) if state.is_some() => self.send(vehicle, stream, content, now),
            _ => Ok(()),
        }
    }

    fn take_fleet_event(&mut self, event: FleetEvent, now: Nanos) -> Result<(), Error> {
        match event {
            FleetEvent::Signed { message } => self.hand_to_radio(message, now),
            FleetEvent::Unscheduled {
                sender,
                psid,
                outbound,
            } => {
                self.send_unscheduled(sender, psid, *outbound, now)?;
            }
        }
        Ok(())
    }

    fn take_report(&mut self, report: Report, now: Nanos) -> Result<(), Error> {
        let frame = match report {
            Report::Dropped(frame) => {
                self.ledger.drop_frame(frame);
                frame
            }
            Report::Ended {
                frame,
                started,
                airtime,
                repetition,
                receptions,
            } => {
                let is_repeat = repetition == Repetition::Second;
                self.ledger
                    .send_frame(frame, started..now, airtime, is_repeat);
                if !is_repeat {
                    let packet = self.underway[&frame.message].packet(frame);
                    self.observer.capture(now, packet)?;
                }
                self.deliver(frame, receptions, now)?;
                if repetition == Repetition::First {
                    return Ok(());
                }
                frame
            }
        };
        let underway = self
            .underway
            .get_mut(&frame.message)
            .expect("a frame's message is underway");
        underway.frames_left -= 1;
        if underway.frames_left == 0 {
            self.underway_counts[underway.sender] -= 1;
            self.underway.remove(&frame.message);
            self.ledger.finish_sending(frame.message, now);
        }
        Ok(())
    }

    fn deliver(
        &mut self,
        frame: Frame,
        receptions: Vec<Reception>,
        now: Nanos,
    ) -> Result<(), Error> {
        let packet = self.underway[&frame.message].packet(frame);
        let decoded = receptions.iter().filter(|(_, outcome)| outcome.is_ok());
        self.observer
            .allow(decoded.count() * (RECEPTION_BYTES + packet.bytes.len()))?;
        let mut receivers = Vec::with_capacity(receptions.len());
        for (receiver, mut outcome) in receptions {
            if outcome.is_ok() && self.loss > 0.0 && self.loss_random.unit() < self.loss {
                outcome = Err(Cause::RandomLoss);
            }
            self.ledger
                .receive(frame, receiver, outcome, now, &self.world);
            if outcome.is_ok() {
                receivers.push(receiver);
            }
        }
        self.fleet.hear(&receivers, frame.message, packet, now);
        Ok(())
    }
}
