//! A receiver that checks signatures itself, on the caller's thread.

use postroad_station::InlineExecutor;

use crate::{Backend, Event, Policy, Reception, Rejection, Sender, Time64, TrustStore, Usage};

/// Verifies what a radio hears. Each call returns the events that it caused.
#[derive(Debug)]
pub struct Receiver {
    station: postroad_station::Receiver,
    executor: InlineExecutor,
}

impl Receiver {
    /// With the tuned back end.
    pub fn new(trust: TrustStore, policy: Policy) -> Self {
        Self::with_backend(trust, policy, Backend::Tuned)
    }

    /// [`Backend::Library`] uses only outside libraries.
    pub fn with_backend(trust: TrustStore, policy: Policy, backend: Backend) -> Self {
        Self {
            station: postroad_station::Receiver::new(trust, policy),
            executor: InlineExecutor::new(backend),
        }
    }

    /// Takes a secured message with any trailer, or a continuation frame, without network headers.
    #[must_use = "the verdicts are in the events"]
    pub fn receive(&mut self, frame: &[u8], reception: Reception, now: Time64) -> Vec<Event> {
        self.station.receive(frame, reception, now);
        self.work()
    }

    /// When [`advance`](Self::advance) is next needed, if no frame comes before.
    pub fn next_deadline(&self) -> Option<Time64> {
        self.station.next_deadline()
    }

    /// Lets time pass, so that messages stop waiting for pieces.
    #[must_use = "the verdicts are in the events"]
    pub fn advance(&mut self, now: Time64) -> Vec<Event> {
        self.station.advance(now);
        self.work()
    }

    /// At the end of the input: decides every message that still waits.
    #[must_use = "the verdicts are in the events"]
    pub fn finish(&mut self) -> Vec<Event> {
        self.station.finish();
        self.work()
    }

    /// Tells the station's sender what neighbours have asked for, and what to ask them. Call it
    /// before each [`Sender::send`].
    pub fn inform(&mut self, sender: &mut Sender) {
        sender.listen(&mut self.station);
    }

    /// Replaces the trust configuration, and keeps neighbours, replay records and revocations.
    /// Fails, changing nothing, if one of the new store's lists is older than the known one.
    pub fn set_trust(&mut self, trust: &TrustStore) -> Result<Vec<Event>, Rejection> {
        self.station.set_trust(trust)?;
        Ok(self.work())
    }

    /// How full its tables are.
    pub fn usage(&self) -> Usage {
        self.station.usage()
    }

    fn work(&mut self) -> Vec<Event> {
        let now = self.station.time();
        self.executor.run(&mut self.station, now);
        std::iter::from_fn(|| self.station.poll_event()).collect()
    }
}
