//! The loop that joins link, clock, Sender, Receiver and applications.

mod sending;
mod upkeep;

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use postroad_capture::Frame;
use postroad_host::now;
use postroad_station::{Event, MessageEvidence, Receiver, Reception, TrustStore};
use postroad_threads::ThreadedExecutor;
use postroad_wire::framing::Message;
use postroad_wire::network::Network;
use postroad_wire::{Psid, Time64};

use crate::applications::Applications;
use crate::inbox::{Inbox, Work};
use crate::link::Link;
use crate::neighbours::Neighbours;
use crate::recorder::Recorder;
use crate::transmitter::Transmitter;
use crate::trust_watch::TrustWatch;
use crate::{Counters, Error, Fix, Line, Observer, Positions, Settings, SupplyNews, failed};

/// For the status, the recording, trust files and pseudonym changes.
const UPKEEP_INTERVAL: Duration = Duration::from_millis(500);
/// How soon a stop or a new application is noticed.
const LONGEST_WAIT: Duration = Duration::from_millis(50);
/// A receiver takes a moment to give its first position, which is worth no warning.
const POSITION_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Station {
    link: Link,
    inbox: Arc<Inbox>,
    receiver: Receiver,
    executor: ThreadedExecutor,
    trust: TrustWatch,
    /// The configuration in force, by which the station judges its own tickets.
    configured: TrustStore,
    transmitter: Option<Transmitter>,
    supply: Option<mpsc::Receiver<SupplyNews>>,
    /// Whether the supply may still bring a ticket.
    expects_tickets: bool,
    /// The warnings of the supply's last round, which are not repeated.
    supply_warnings: Vec<String>,
    /// Since when the link has refused every frame, and when it last did.
    link_failure: Option<(Instant, Instant)>,
    positions: Positions,
    applications: Option<Applications>,
    recorder: Option<Recorder>,
    neighbours: Neighbours,
    counters: Counters,
    started: Instant,
    /// When a position was last known, until its loss has been reported.
    last_fix: Option<Instant>,
    /// Not yet told.
    lines: Vec<Line>,
    /// A lasting fault is reported once, until another comes.
    last_fault: String,
}

impl Station {
    /// Opens everything, and starts to queue the frames that it hears.
    pub fn open(settings: Settings) -> Result<Self, Error> {
        let (trust, loaded) = TrustWatch::load(settings.trust)?;
        let mut transmitter = settings.sending.map(Transmitter::new);
        let first =
            (transmitter.as_mut()).map(|it| it.change_pseudonym_if_due(&loaded.store, now()));
        let pseudonym = match first.transpose() {
            Ok(line) => line.flatten(),
            Err(Error::File(_)) if settings.supply.is_some() => None,
            Err(error) => return Err(error),
        };
        let inbox = Arc::new(Inbox::new(settings.queue.get()));
        let link = Link::open(settings.link, inbox.clone())?;
        let listen = |path: std::path::PathBuf| {
            Applications::open(&path, inbox.clone())
                .map_err(failed(format_args!("cannot listen on {}", path.display())))
        };
        let mut lines = vec![Line::Started {
            format: 1,
            listen: link.address().map(|address| address.to_string()),
        }];
        lines.extend(loaded.warnings.iter().map(Line::warning));
        lines.extend(pseudonym);
        Ok(Self {
            configured: loaded.store.clone(),
            expects_tickets: settings.supply.is_some(),
            supply: settings.supply,
            supply_warnings: Vec::new(),
            link_failure: None,
            receiver: Receiver::new(loaded.store, settings.policy),
            executor: ThreadedExecutor::new(settings.threads, settings.backend)
                .map_err(failed("cannot start threads"))?,
            applications: settings.socket.map(listen).transpose()?,
            recorder: settings
                .record
                .as_deref()
                .map(Recorder::create)
                .transpose()?,
            positions: settings.positions,
            neighbours: Neighbours::default(),
            counters: Counters::default(),
            started: Instant::now(),
            last_fix: Some(Instant::now()),
            last_fault: String::new(),
            link,
            inbox,
            trust,
            transmitter,
            lines,
        })
    }

    /// The UDP address in use.
    pub fn address(&self) -> Option<SocketAddr> {
        self.link.address()
    }

    /// Runs until `stop` is set or `duration` is over. It ends early if its recording cannot be
    /// written, and with [`Error::CannotSend`] after its summary.
    pub fn run(
        mut self,
        duration: Option<Duration>,
        stop: &AtomicBool,
        observer: &mut dyn Observer,
    ) -> Result<Counters, Error> {
        let mut next_upkeep = Instant::now();
        let mut ending = Ok(());
        while ending.is_ok()
            && !stop.load(Ordering::Relaxed)
            && duration.is_none_or(|duration| self.started.elapsed() < duration)
        {
            self.tell(observer);
            let work = self.inbox.take(self.poll_timeout());
            self.applications.iter_mut().for_each(Applications::accept);
            self.work(work)?;
            if next_upkeep <= Instant::now() {
                next_upkeep = Instant::now() + UPKEEP_INTERVAL;
                ending = self.upkeep();
                self.save_recording()?;
                observer.status(
                    self.started.elapsed(),
                    &self.counters,
                    &self.neighbours.current(),
                );
            }
        }
        self.send_keys(Transmitter::last_keys)?;
        self.lines
            .extend(self.transmitter.iter_mut().flat_map(Transmitter::tend_keys));
        self.verify_all();
        self.receiver.finish();
        self.verify_all();
        self.save_recording()?;
        self.lines.push(Line::Summary(self.counters.clone()));
        self.tell(observer);
        observer.status(
            self.started.elapsed(),
            &self.counters,
            &self.neighbours.current(),
        );
        ending.map(|()| self.counters)
    }

    /// How long the loop may wait for frames and requests before something else is due.
    fn poll_timeout(&self) -> Duration {
        let beacon = self.transmitter.as_ref().and_then(Transmitter::next_beacon);
        let key = self.transmitter.as_ref().and_then(Transmitter::next_key);
        let waits = [
            key.map(|at| at.since(now())),
            beacon.map(|at| at.saturating_duration_since(Instant::now())),
            self.receiver.next_deadline().map(|at| at.since(now())),
        ];
        waits
            .into_iter()
            .flatten()
            .fold(LONGEST_WAIT, Duration::min)
    }

    fn work(&mut self, work: Work) -> Result<(), Error> {
        self.counters.shed += work.shed;
        work.frames
            .iter()
            .try_for_each(|(time, frame)| self.hear(*time, frame))?;
        // Time moves on only past frames that have been read, or waits would end before their pieces.
        if work.is_drained {
            self.verify_all();
            self.receiver.advance(now());
        }
        self.collect_events();

        self.send_keys(Transmitter::due_keys)?;
        let fix = (self.positions)(self.started.elapsed());
        self.beacon(fix)?;
        for request in work.requests {
            let is_geonetworking = (self.transmitter.as_ref())
                .is_some_and(|it| it.network() == Network::GeoNetworking);
            if request.message().psid == Psid::DENM && fix.is_none() && is_geonetworking {
                self.warn(
                    "no position is known, so a DENM goes a single hop, and without a location",
                );
            }
            let sent = self.send(request.message(), fix)?;
            sent.unwrap_or_else(|fault| request.client.refuse(fault));
        }
        Ok(())
    }

    fn beacon(&mut self, fix: Option<Fix>) -> Result<(), Error> {
        let Some(transmitter) = self
            .transmitter
            .as_mut()
            .filter(|it| it.next_beacon().is_some())
        else {
            return Ok(());
        };
        if let Some(body) = transmitter.due_cam(fix, now()) {
            self.send(Message::new(Psid::CAM, &body), fix)?
                .unwrap_or_else(|fault| self.warn(fault));
        }
        if fix.is_some() {
            self.last_fix = Some(Instant::now());
        } else if self
            .last_fix
            .take_if(|at| at.elapsed() > POSITION_TIMEOUT)
            .is_some()
        {
            self.lines
                .push(Line::warning("no position is known, so no CAM is sent"));
        }
        Ok(())
    }

    fn save_recording(&mut self) -> Result<(), Error> {
        Ok(self.recorder.iter_mut().try_for_each(Recorder::save)?)
    }

    fn hear(&mut self, time: Time64, frame: &Frame) -> Result<(), Error> {
        self.counters.frames_received += 1;
        self.recorder
            .iter_mut()
            .try_for_each(|recorder| recorder.add_heard(time, frame))?;
        if let Some(bytes) = frame.body.for_receiver() {
            // The lowest bit of the tag remembers the network, by which the payload is read later.
            let is_wsmp = frame
                .network
                .is_some_and(|header| header.network() == Network::Wsmp);
            self.receiver.receive(
                bytes,
                Reception::tagged(2 * self.counters.frames_received + u64::from(is_wsmp)),
                time,
            );
            self.executor.step(&mut self.receiver, time);
        }
        Ok(())
    }

    fn verify_all(&mut self) {
        let time = self.receiver.time();
        self.executor.run(&mut self.receiver, time);
        self.collect_events();
    }

    fn collect_events(&mut self) {
        for event in self.receiver.take_events() {
            self.lines.push(match event {
                Event::Accepted(delivery) => {
                    self.counters.accepted += 1;
                    self.neighbours.heard(&delivery);
                    Line::message(&delivery, delivery.tag() % 2 == 0)
                }
                Event::Upgraded {
                    tag,
                    signer,
                    protection,
                    evidence,
                    ..
                } => {
                    self.neighbours.upgraded(signer, protection, evidence);
                    Line::Upgraded {
                        id: tag,
                        signer: signer.to_string(),
                        protection: protection.name(),
                        evidence: evidence.map(MessageEvidence::name),
                    }
                }
                Event::Rejected(refusal) => {
                    *self
                        .counters
                        .rejected
                        .entry(refusal.rejection.reason().name())
                        .or_default() += 1;
                    Line::rejected(&refusal)
                }
                _ => continue,
            });
        }
    }

    fn warn(&mut self, fault: impl ToString) {
        let detail = fault.to_string();
        let kind = upkeep::kind_of(&detail);
        if kind != self.last_fault {
            self.last_fault = kind;
            self.lines.push(Line::Warning { detail });
        }
    }

    fn tell(&mut self, observer: &mut dyn Observer) {
        for line in self.lines.drain(..) {
            self.counters.lines_dropped += self
                .applications
                .as_ref()
                .map_or(0, |applications| applications.publish(&line));
            observer.line(&line);
        }
    }
}
