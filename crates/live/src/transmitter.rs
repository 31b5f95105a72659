//! The sending half: pseudonyms, CAMs and network headers.

mod delayed_keys;
mod usability;

use std::time::{Duration, Instant};

use postroad_files::FileError;
use postroad_station::{Credentials, Outgoing, Receiver, Sender, TrustStore};
use postroad_wire::framing::{Message, Source};
use postroad_wire::network::{Headers, Network};
use postroad_wire::{Psid, Time64};

use crate::report::Line;
use crate::{Error, Fix, Sending};
use delayed_keys::KeyDuties;
use usability::{Usability, usability};

/// A ticket is given up this long before it expires, so that its last messages are still good.
const EXPIRY_MARGIN: Duration = Duration::from_secs(1);
/// Between attempts, while no ticket can be loaded.
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) struct Transmitter {
    settings: Sending,
    /// `None` while there is no ticket to sign with.
    sender: Option<Sender>,
    /// The last sender, while there is none. It remembers a clock that has stepped.
    dormant: Option<Sender>,
    keys: KeyDuties,
    next_change: Instant,
    next_beacon: Instant,
    /// Replaced with each ticket.
    source: Source,
}

/// The packets of one message, from their network header on.
pub(crate) struct Packets {
    pub source: [u8; 6],
    pub network: Network,
    pub time: Time64,
    pub packets: Vec<Vec<u8>>,
}

impl Transmitter {
    /// It takes its first ticket at the first [`change_pseudonym_if_due`](Self::change_pseudonym_if_due).
    pub fn new(settings: Sending) -> Self {
        Self {
            source: Source {
                network: settings.network,
                link_address: [0; 6],
                sequence: 0,
            },
            settings,
            sender: None,
            dormant: None,
            keys: KeyDuties::new(),
            next_change: Instant::now(),
            next_beacon: Instant::now(),
        }
    }

    pub fn has_ticket(&self) -> bool {
        self.sender.is_some()
    }

    pub fn network(&self) -> Network {
        self.settings.network
    }

    /// Whether the folder holds a ticket whose validity is still to begin.
    pub fn has_later_ticket(&self, now: Time64) -> bool {
        self.settings.tickets.has_one_after(now)
    }

    /// Has the folder read again at once, if there is no ticket.
    pub fn retry(&mut self) {
        if self.sender.is_none() {
            self.next_change = Instant::now();
        }
    }

    /// Gives up a ticket that receivers no longer take. Returns a warning if that is news to the user.
    pub fn check_ticket(&mut self, trust: &TrustStore, now: Time64) -> Option<Line> {
        let sender = self.sender.as_ref()?;
        let ticket = sender.ticket_id();
        match usability(sender.credentials(), trust, now) {
            Usability::Until(end) => {
                let left = (end - EXPIRY_MARGIN).since(now);
                self.next_change = self.next_change.min(Instant::now() + left);
                None
            }
            Usability::Refused(why) => {
                self.give_up_ticket();
                self.next_change = Instant::now();
                Some(Line::warning(format_args!(
                    "ticket {ticket} is no longer used: {why}"
                )))
            }
        }
    }

    fn give_up_ticket(&mut self) {
        self.store_record();
        self.dormant = self.sender.take().or(self.dormant.take());
    }

    pub fn is_change_due(&self) -> bool {
        Instant::now() >= self.next_change
    }

    /// Changes to the next usable ticket when that is due, and says so. Without one, it keeps the ticket that it has
    /// for as long as that is usable.
    pub fn change_pseudonym_if_due(
        &mut self,
        trust: &TrustStore,
        now: Time64,
    ) -> Result<Option<Line>, Error> {
        if !self.is_change_due() {
            return Ok(None);
        }
        self.next_change = Instant::now() + RETRY_INTERVAL;
        let soon = now + EXPIRY_MARGIN;
        let present = self
            .sender
            .as_ref()
            .map(|it| usability(it.credentials(), trust, soon));
        if matches!(present, Some(Usability::Refused(_))) {
            self.give_up_ticket();
        }
        let mut last_refusal = "";
        let next = self.settings.tickets.next_usable(soon, |credentials| {
            match usability(credentials, trust, soon) {
                Usability::Until(_) => true,
                Usability::Refused(why) => {
                    last_refusal = why;
                    false
                }
            }
        });
        let changed = next.map_err(Error::from).and_then(|next| {
            let problem =
                format!("no ticket here can be used; of the last one tried, {last_refusal}");
            let credentials =
                next.ok_or_else(|| FileError::new(self.settings.tickets.folder(), problem))?;
            self.take_up(credentials)
        });
        if self.sender.is_some() && changed.is_ok() {
            self.next_change = Instant::now() + self.settings.pseudonym_interval;
        }
        self.check_ticket(trust, now);
        changed
    }

    fn take_up(&mut self, credentials: Credentials) -> Result<Option<Line>, Error> {
        let suite = credentials.suite().to_string();
        // The same ticket may have been attested or sealed meanwhile.
        let is_unchanged = |held: &Credentials| {
            held.ticket() == credentials.ticket()
                && held.attestation() == credentials.attestation()
                && held.suite() == credentials.suite()
        };
        if self
            .sender
            .as_ref()
            .is_some_and(|it| is_unchanged(it.credentials()))
        {
            return Ok(None);
        }
        self.prepare_keys(&credentials)?;
        let sender = match self.sender.take().or(self.dormant.take()) {
            Some(mut sender) => {
                sender.change_pseudonym(credentials);
                sender
            }
            None => Sender::new(credentials, self.settings.config.clone())?,
        };
        let sender = self.sender.insert(sender);
        let ticket = sender.ticket_id().to_string();
        self.begin_pseudonym();
        Ok(Some(Line::Pseudonym { ticket, suite }))
    }

    /// New addresses, a new sequence number and a new beacon phase, or they would link the two tickets.
    fn begin_pseudonym(&mut self) {
        let mut random = [0; 3];
        let address = &mut self.source.link_address;
        postroad_crypto::random_bytes(address);
        postroad_crypto::random_bytes(&mut random);
        let [phase, sequence @ ..] = random;
        address[0] = address[0] & 0xfc | 0x02; // Locally administered, and no group.
        self.source.sequence = u16::from_be_bytes(sequence);
        let interval = self.settings.beacon_interval.unwrap_or_default();
        self.next_beacon = Instant::now() + interval * u32::from(phase) / 256;
    }

    pub fn next_beacon(&self) -> Option<Instant> {
        self.sender.as_ref()?;
        self.settings.beacon_interval.map(|_| self.next_beacon)
    }

    /// The body of the CAM that is due, if one is and the position is known.
    pub fn due_cam(&mut self, fix: Option<Fix>, now: Time64) -> Option<Vec<u8>> {
        let interval = self.settings.beacon_interval?;
        if Instant::now() < self.next_beacon {
            return None;
        }
        // A station that has fallen behind skips beacons, and sends no burst.
        self.next_beacon = (self.next_beacon + interval).max(Instant::now() + interval / 2);
        Some(self.source.cam(fix?, now, self.settings.payload))
    }

    pub fn sign(
        &mut self,
        message: Message<'_>,
        fix: Option<Fix>,
        receiver: &mut Receiver,
    ) -> Result<Packets, Error> {
        let now = self.read_clock();
        let sender = (self.sender.as_mut())
            .ok_or(Error::Unsendable("this station has no usable ticket now"))?;
        let framed = self.source.frame(&message, fix, now)?;
        let mut outgoing = Outgoing::new(message.psid, &framed.payload);
        outgoing.location = framed.location;
        sender.listen(receiver);

        let frames = sender.send(&outgoing, now)?.frames;
        self.wrap(&framed.headers, &frames, now)
    }

    /// Frames with delayed keys, which are continuation frames.
    pub fn wrap_keys(
        &self,
        frames: &[Vec<u8>],
        fix: Option<Fix>,
        now: Time64,
    ) -> Result<Packets, Error> {
        self.wrap(&self.source.headers(Psid::CAM, fix, now), frames, now)
    }

    fn wrap(&self, headers: &Headers, frames: &[Vec<u8>], time: Time64) -> Result<Packets, Error> {
        let packets = frames.iter().map(|frame| headers.wrap(frame));
        Ok(Packets {
            source: self.source.link_address,
            network: self.network(),
            time,
            packets: packets.collect::<Result<_, _>>()?,
        })
    }
}
