//! A receiver, and what must hold of it whatever it hears.

use std::collections::HashSet;
use std::time::Duration;

use postroad_station::job::{Checked, Job};
use postroad_station::{
    Backend, Delivery, Event, InlineExecutor, Policy, Protection, Receiver, Reception,
};
use postroad_wire::{HashedId8, Time64};

use super::traffic::{MESSAGES, TRAFFIC, Vehicle};
use crate::input::Input;
use crate::samples::at;

pub struct Listener {
    pub receiver: Receiver,
    pub now: Time64,
    /// Jobs wait until the script runs them.
    pub is_lazy: bool,
    /// How many times a script has had each payload signed, beyond the recorded ones.
    pub signed: Vec<(HashedId8, Vec<u8>)>,
    time_from_message: bool,
    executor: InlineExecutor,
    is_revoking: bool,
    tags: u64,
    delivered: HashSet<Vec<u8>>,
    /// The tags of deliveries whose protection may still rise.
    rising: Vec<u64>,
    pub deliveries: usize,
}

impl Listener {
    pub fn new(input: &mut Input<'_>) -> Self {
        let mut policy = Policy::requiring(*input.pick(&Protection::ALL));
        let [
            forensic,
            legacy,
            time_from_message,
            is_lazy,
            roots_only,
            few,
            library,
            has_clock_bound,
        ] = input.flags();
        policy.forensic = forensic;
        policy.legacy = legacy;
        policy.memory_bytes = *input.pick(&[policy.memory_bytes, 1 << 20, 1 << 18, 1 << 16]);
        policy.clock_bound = has_clock_bound.then_some(Duration::from_millis(5));
        if few {
            policy.max_signers = 2;
        }
        let backend = if library {
            Backend::Library
        } else {
            Backend::default()
        };
        Self {
            receiver: Receiver::new(TRAFFIC.stores[usize::from(roots_only)].clone(), policy),
            now: at(MESSAGES * 100),
            is_lazy,
            signed: Vec::new(),
            time_from_message,
            executor: InlineExecutor::new(backend),
            is_revoking: false,
            tags: 0,
            delivered: HashSet::new(),
            rising: Vec::new(),
            deliveries: 0,
        }
    }

    pub fn frames_heard(&self) -> u64 {
        self.tags
    }

    pub fn hear(&mut self, frame: &[u8]) {
        self.tags += 1;
        let mut reception = Reception::tagged(self.tags);
        reception.time_from_message = self.time_from_message;
        self.receiver.receive(frame, reception, self.now);
        let usage = self.receiver.usage();
        let policy = self.receiver.policy();
        assert!(usage.memory_bytes <= policy.memory_bytes, "{usage:?}");
        self.check_events();
        if !self.is_lazy {
            self.work();
        }
    }

    pub fn set_time(&mut self, now: Time64) {
        self.now = now;
        self.receiver.advance(now);
        let deadline = self.receiver.next_deadline();
        assert!(deadline.is_none_or(|it| it > now), "a host would spin");
        self.check_events();
    }

    pub fn set_trust(&mut self, store: usize) {
        self.check_events();
        self.is_revoking |= self.receiver.set_trust(&TRAFFIC.stores[store]).is_ok() && store == 2;
        self.check_events();
    }

    /// Answers the jobs that wait, out of order, and sheds some.
    pub fn work_badly(&mut self, rotation: usize, shed: [bool; 8]) {
        let jobs: Vec<Job> = std::iter::from_fn(|| self.receiver.poll_job()).collect();
        let mut outcomes = self.executor.execute(&jobs);
        let rotation = rotation % outcomes.len().max(1);
        outcomes.rotate_left(rotation);
        for (mut outcome, shed) in outcomes.into_iter().rev().zip(shed.into_iter().cycle()) {
            if shed {
                outcome.result = Checked::Shed;
            }
            self.receiver.complete(outcome, self.receiver.time());
        }
        self.check_events();
    }

    pub fn finish(&mut self) {
        self.work();
        self.receiver.finish();
        self.work();
        let usage = self.receiver.usage();
        assert_eq!((usage.messages, usage.unanswered_jobs), (0, 0));
        assert!(self.rising.is_empty(), "never settled: {:?}", self.rising);
    }

    fn work(&mut self) {
        let now = self.receiver.time();
        self.executor.run(&mut self.receiver, now);
        self.check_events();
    }

    fn check_events(&mut self) {
        while let Some(event) = self.receiver.poll_event() {
            match event {
                Event::Accepted(delivery) => self.check_delivery(&delivery),
                Event::Upgraded {
                    tag,
                    signer,
                    protection,
                    ..
                } => {
                    assert!(self.rising.contains(&tag));
                    assert!(Some(protection) <= vehicle(signer).best);
                }
                Event::TicketProtected { signer, protection } => {
                    assert!(Some(protection) <= vehicle(signer).best);
                }
                Event::Settled { tag, .. } => {
                    let place = self.rising.iter().position(|rising| *rising == tag);
                    self.rising.swap_remove(place.expect("settled once"));
                }
                Event::Rejected(refusal) => assert!(!refusal.rejection.to_string().is_empty()),
                _ => {}
            }
        }
    }

    fn check_delivery(&mut self, delivery: &Delivery) {
        let vehicle = vehicle(delivery.signer());
        let payload = delivery.payload();
        let scripted = |(id, signed): &(HashedId8, Vec<u8>)| *id == vehicle.id && signed == payload;
        match self.signed.iter().position(scripted) {
            Some(place) => drop(self.signed.swap_remove(place)),
            None => {
                assert!(
                    vehicle.payloads.iter().any(|it| it == payload),
                    "forged or repeated"
                );
                assert!(self.delivered.insert(payload.to_vec()), "delivered twice");
            }
        }
        assert!(Some(delivery.protection()) <= vehicle.best);
        assert!(delivery.protection() >= self.receiver.policy().require);
        assert!(!(self.is_revoking && vehicle.is_revocable), "revoked");
        self.rising
            .extend(delivery.may_rise().then_some(delivery.tag()));
        self.deliveries += 1;
    }
}

fn vehicle(id: HashedId8) -> &'static Vehicle {
    let found = TRAFFIC.vehicles.iter().find(|vehicle| vehicle.id == id);
    found.expect("only genuine tickets are believed")
}
