//! A new ticket for each one in the capture, from a PKI made for the purpose.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::time::Duration;

use postroad_pki::{Authority, KeySpec, Keys, Profile, TestPki, default_permission};
use postroad_station::{ClockReading, Credentials, Mode, Sender, Suite};
use postroad_wire::network::{Headers, Network};
use postroad_wire::{CertificateId, PsidSsp, Time32, Time64, ValidityPeriod, coer};

use super::Error;
use super::original::{Original, Source};

/// A sender that is silent for this long can make room. If it returns, that is a pseudonym change.
const LONGEST_SILENCE: Duration = Duration::from_secs(2);
/// Real tickets have a few permissions of a few bytes. Larger sets are not copied or added to.
const MAX_PERMISSION_BYTES: usize = 1024;
/// The capture's dates are not known in advance, and lab clocks show any year.
const AUTHORITY_VALIDITY: ValidityPeriod = ValidityPeriod {
    start: Time32(0),
    duration: postroad_wire::Duration::Years(130),
};
/// As often as a station sends its ticket, for captures that have none.
const TICKET_INTERVAL: Duration = Duration::from_secs(1);
/// Under `tesla`, a week's keys take half a second to make. Most senders pass by in minutes, so a source's first
/// ticket gets keys for this long only, and one that outlasts them gets a second ticket with all.
const FIRST_KEY_WINDOW: Duration = Duration::from_secs(3600);
/// Frames that are this much out of order still find their keys.
const REORDERING_TOLERANCE: Duration = Duration::from_secs(60);
/// As many as a receiver has replay records for one ticket. It refuses an older message whatever its time.
const REMEMBERED_TIMES: usize = 512;

pub(super) fn can_certify(time: Time64) -> bool {
    AUTHORITY_VALIDITY.contains(time + postroad_pki::TICKET_LIFETIME)
}

pub(super) struct Pseudonyms {
    pki: TestPki,
    in_use: HashMap<Source, Pseudonym>,
    capacity: usize,
    uses: u64,
    /// Given up, and still owing a delayed key.
    retired: Vec<Pseudonym>,
    /// The id of the latest ticket that was shown, if that was implicit.
    implicit_id: Option<CertificateId>,
    has_seen_ticket: bool,
}

pub(super) struct Pseudonym {
    pub sender: Sender,
    pub address: [u8; 6],
    last_use: u64,
    last_time: Option<Time64>,
    /// The latest generation times of its messages.
    used_times: BTreeSet<Time64>,
    clock: Time64,
    attestation_bytes_left: usize,
    key_window: Option<Range<Time64>>,
    /// Those of its latest message, for a frame with a key alone.
    pub headers: Option<Headers>,
}

impl Pseudonyms {
    pub fn new(suite: Suite, capacity: usize) -> Result<Self, Error> {
        let epoch = Time64(0);
        let keys = || Keys::generate(KeySpec::authority(suite));
        let lasting = |profile| Profile {
            validity: AUTHORITY_VALIDITY,
            ..profile
        };
        let root = Authority::self_signed(
            suite.mode(),
            &lasting(Profile::root("Migration root", epoch)),
            keys()?,
        )?;
        let profile = lasting(Profile::authorisation_authority(
            "Migration authorisation authority",
            epoch,
        ));
        let authorisation = root.issue_to(&profile, keys()?)?;
        Ok(Self {
            pki: TestPki::of(root, authorisation, suite, epoch),
            in_use: HashMap::new(),
            capacity,
            uses: 0,
            retired: Vec::new(),
            implicit_id: None,
            has_seen_ticket: false,
        })
    }

    /// The pseudonym that stands for a message's source, with a ticket that can sign it.
    pub fn of(
        &mut self,
        original: &Original,
        time: Time64,
        new_sender: impl FnOnce(Credentials, Duration) -> Result<Sender, Error>,
    ) -> Result<&mut Pseudonym, Error> {
        self.uses += 1;
        if original.has_certificate {
            self.implicit_id.clone_from(&original.implicit_id);
            self.has_seen_ticket = true;
        }
        let mut pseudonym = match self.in_use.remove(&original.source) {
            Some(known) if known.can_sign(original, time) => known,
            earlier => {
                self.make_room(original, time)?;
                let is_tesla = self.pki.ticket_suite().mode() == Mode::Tesla;
                let key_window = (is_tesla && earlier.is_none())
                    .then(|| time - REORDERING_TOLERANCE..time + FIRST_KEY_WINDOW);
                self.pki.key_window.clone_from(&key_window);
                let ticket = self.ticket(original, earlier.as_ref(), time)?;
                let attestation_bytes_left = ticket.round_len();
                // A signed capture shows when its senders send their tickets.
                let interval = if let Source::Ticket(_) = original.source {
                    Duration::MAX
                } else {
                    TICKET_INTERVAL
                };
                self.retire(earlier);
                let [.., a, b, c, d, e] = self.uses.to_be_bytes();
                let address = original.address.unwrap_or([0x02, a, b, c, d, e]);
                Pseudonym {
                    sender: new_sender(ticket, interval)?,
                    address,
                    last_use: 0,
                    last_time: None,
                    used_times: BTreeSet::new(),
                    clock: time,
                    attestation_bytes_left,
                    key_window,
                    headers: None,
                }
            }
        };
        (pseudonym.address, pseudonym.last_use) =
            (original.address.unwrap_or(pseudonym.address), self.uses);
        Ok(self.in_use.entry(original.source).or_insert(pseudonym))
    }

    pub fn get_mut(&mut self, source: Source) -> Option<&mut Pseudonym> {
        self.in_use.get_mut(&source)
    }

    pub fn take_retired(&mut self) -> Vec<Pseudonym> {
        std::mem::take(&mut self.retired)
    }

    pub fn trust_files(&self) -> Vec<(String, Vec<u8>)> {
        self.pki.trust_files()
    }

    /// Dropping a sender that is still sending would give each of its messages a new ticket and
    /// attestation, and so overstate the cost.
    fn make_room(&mut self, original: &Original, time: Time64) -> Result<(), Error> {
        if self.in_use.len() < self.capacity {
            return Ok(());
        }
        let is_silent = |last: Time64| time.since(last).max(last.since(time)) >= LONGEST_SILENCE;
        let (&source, _) = self
            .in_use
            .iter()
            .min_by_key(|(_, pseudonym)| pseudonym.last_use)
            .filter(|(_, pseudonym)| pseudonym.last_time.is_none_or(is_silent))
            .ok_or(Error::TooManySenders {
                frame: original.frame,
                limit: self.capacity,
            })?;
        let silent = self.in_use.remove(&source);
        self.retire(silent);
        Ok(())
    }

    fn retire(&mut self, pseudonym: Option<Pseudonym>) {
        let owing = pseudonym.filter(|it| it.sender.last_key_time().is_some());
        self.retired.extend(owing);
    }

    /// With the original's permissions where they are known, so that it is of the same size.
    fn ticket(
        &self,
        original: &Original,
        earlier: Option<&Pseudonym>,
        time: Time64,
    ) -> Result<Credentials, Error> {
        let mut profile = Profile::ticket(time);
        let known = match earlier {
            Some(earlier) if original.permissions.is_empty() => {
                &earlier.sender.credentials().ticket().tbs().app_permissions
            }
            _ => &original.permissions,
        };
        let len = coer::encode(|writer| writer.sequence_of(known, PsidSsp::write)).len();
        if !known.is_empty() && len <= MAX_PERMISSION_BYTES {
            profile.app_permissions.clone_from(known);
            // IEEE 1609.2, 6.4.8: a ticket that has a PSID twice is invalid.
            let mut seen = BTreeSet::new();
            profile.app_permissions.retain(|it| seen.insert(it.psid));
        }
        if profile
            .app_permissions
            .iter()
            .all(|permission| permission.psid != original.psid)
        {
            profile
                .app_permissions
                .push(default_permission(original.psid));
        }
        // A sender that is first heard by its digest most likely has a ticket like its neighbours'. Before any is
        // shown, the network tells: all US tickets are implicit.
        let is_signed = matches!(original.source, Source::Ticket(_));
        let id = match &self.implicit_id {
            None if !self.has_seen_ticket && original.network == Network::Wsmp => {
                Some(CertificateId::None)
            }
            id => id.clone(),
        };
        let holder = match id {
            Some(id) if is_signed => self.pki.implicit_holder(&Profile { id, ..profile })?,
            _ => self.pki.holder(&profile)?,
        };
        Ok(holder.credentials()?)
    }
}

impl Pseudonym {
    fn can_sign(&self, original: &Original, time: Time64) -> bool {
        let ticket = self.sender.credentials().ticket().tbs();
        ticket.validity.contains(time)
            && self.key_window.as_ref().is_none_or(|it| it.contains(&time))
            && ticket.validity.contains(time + Duration::from_secs(1))
            && ticket
                .app_permissions
                .iter()
                .any(|permission| permission.psid == original.psid)
    }

    /// The capture's clock stands in for the sender's, and is never taken back.
    pub fn set_clock(&mut self, time: Time64) {
        self.clock = self.clock.max(time);
        let monotonic = Duration::from_micros(self.clock.0);
        self.sender
            .declare_clock(ClockReading::new(self.clock, monotonic));
    }

    /// Under a capture clock that is coarse or goes back, two messages could become identical, and the second a replay.
    pub fn distinct_time(&mut self, time: Time64) -> Time64 {
        const STEP: Duration = Duration::from_micros(1);
        let mut distinct = match self.last_time {
            Some(last) if time <= last && last.since(time) < Duration::from_millis(1) => {
                last + STEP
            }
            _ => time,
        };
        while !self.used_times.insert(distinct) {
            distinct = distinct + STEP;
        }
        if self.used_times.len() > REMEMBERED_TIMES {
            self.used_times.pop_first();
        }
        self.last_time = Some(distinct);
        distinct
    }

    /// Counts a message's piece of the attestation.
    pub fn attestation_is_complete(&mut self, piece_bytes: usize) -> bool {
        self.attestation_bytes_left = self.attestation_bytes_left.saturating_sub(piece_bytes);
        self.attestation_bytes_left == 0
    }
}

#[cfg(test)]
mod tests {
    use postroad_capture::Frame;
    use postroad_station::SenderConfig;
    use postroad_wire::{Psid, wsmp};

    use super::*;

    /// Has a sender send at a time, and gives the number of its ticket's permissions.
    fn send(pseudonyms: &mut Pseudonyms, sender: u8, psid: u32, ms: u64) -> Result<usize, Error> {
        let packet = wsmp::encode(Psid(psid), b"body").unwrap();
        let frame = [&[sender; 12][..], &wsmp::ETHER_TYPE.to_be_bytes(), &packet].concat();
        let original = Original::in_frame(&Frame::from_ethernet(&frame)).unwrap();
        let time = Time64(1 << 49) + Duration::from_millis(ms);
        let pseudonym = pseudonyms.of(&original, time, |ticket, _| {
            Ok(Sender::new(ticket, SenderConfig::default()).unwrap())
        })?;
        pseudonym.distinct_time(time);
        Ok(pseudonym
            .sender
            .credentials()
            .ticket()
            .tbs()
            .app_permissions
            .len())
    }

    #[test]
    fn only_a_silent_sender_makes_room() {
        let pseudonyms = &mut Pseudonyms::new(Suite::CLASSICAL, 2).unwrap();
        for (sender, ms) in [(1, 0), (2, 0), (1, 1900), (3, 2000)] {
            send(pseudonyms, sender, 32, ms).unwrap();
        }
        assert!(
            !pseudonyms
                .in_use
                .contains_key(&Source::Unsigned(Some([2; 6])))
        );
        let crowded = send(pseudonyms, 4, 32, 2100);
        assert!(matches!(
            crowded,
            Err(Error::TooManySenders { limit: 2, .. })
        ));
    }

    #[test]
    fn ever_new_applications_do_not_grow_a_ticket_for_ever() {
        let pseudonyms = &mut Pseudonyms::new(Suite::CLASSICAL, 1).unwrap();
        let counts = (1000..1400).map(|psid| send(pseudonyms, 1, psid, 0).unwrap());
        assert!((200..300).contains(&counts.max().unwrap()));
    }
}
