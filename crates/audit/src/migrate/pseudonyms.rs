//! A new ticket for each one in the capture, from a PKI made for the purpose.

use std::collections::HashMap;
use std::time::Duration;

use postroad_pki::{Authority, KeySpec, Keys, Profile, TestPki, default_permission};
use postroad_station::{Credentials, Sender, Suite};
use postroad_wire::{Time32, Time64, ValidityPeriod};

use super::Error;
use super::original::{Original, Source};

/// Tickets in use at once. One that returns after it was dropped counts as a pseudonym change.
const MAX_PSEUDONYMS: usize = 4096;
/// The capture's dates are not known in advance, and lab clocks show any year.
const AUTHORITY_VALIDITY: ValidityPeriod = ValidityPeriod {
    start: Time32(0),
    duration: postroad_wire::Duration::Years(130),
};
/// As often as a station sends its ticket, for captures that have none.
const TICKET_INTERVAL: Duration = Duration::from_secs(1);

pub(super) fn can_certify(time: Time64) -> bool {
    AUTHORITY_VALIDITY.contains(time + postroad_pki::TICKET_LIFETIME)
}

pub(super) struct Pseudonyms {
    pki: TestPki,
    in_use: HashMap<Source, Pseudonym>,
    uses: u64,
}

pub(super) struct Pseudonym {
    pub sender: Sender,
    pub address: [u8; 6],
    last_use: u64,
    last_time: Option<Time64>,
    attestation_bytes_left: usize,
}

impl Pseudonyms {
    pub fn new(suite: Suite) -> Result<Self, Error> {
        let (epoch, keys) = (Time64(0), || Keys::generate(KeySpec::authority(suite)));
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
        let pki = TestPki {
            root,
            authorisation,
            ticket_profile: Profile::ticket(epoch),
            ticket_keys: KeySpec::ticket(suite),
        };
        Ok(Self {
            pki,
            in_use: HashMap::new(),
            uses: 0,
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
        let mut pseudonym = match self.in_use.remove(&original.source) {
            Some(known) if known.can_sign(original, time) => known,
            earlier => {
                let ticket = self.ticket(original, earlier.as_ref(), time)?;
                let attestation_bytes_left = ticket
                    .attestation()
                    .map_or(0, |attestation| attestation.as_bytes().len());
                // A signed capture shows when its senders send their tickets.
                let interval = if let Source::Ticket(_) = original.source {
                    Duration::MAX
                } else {
                    TICKET_INTERVAL
                };
                let [.., a, b, c, d, e] = self.uses.to_be_bytes();
                let address = original.address.unwrap_or([0x02, a, b, c, d, e]);
                Pseudonym {
                    sender: new_sender(ticket, interval)?,
                    address,
                    last_use: 0,
                    last_time: None,
                    attestation_bytes_left,
                }
            }
        };
        (pseudonym.address, pseudonym.last_use) =
            (original.address.unwrap_or(pseudonym.address), self.uses);
        if self.in_use.len() >= MAX_PSEUDONYMS {
            let idle = self
                .in_use
                .iter()
                .min_by_key(|(_, pseudonym)| pseudonym.last_use);
            idle.map(|(source, _)| *source)
                .map(|source| self.in_use.remove(&source));
        }
        Ok(self.in_use.entry(original.source).or_insert(pseudonym))
    }

    pub fn trust_files(&self) -> Vec<(String, Vec<u8>)> {
        self.pki.trust_files()
    }

    /// With the original's permissions where they are known, so that it is of the same size.
    fn ticket(
        &self,
        original: &Original,
        earlier: Option<&Pseudonym>,
        time: Time64,
    ) -> Result<Credentials, Error> {
        let mut profile = Profile::ticket(time);
        if !original.permissions.is_empty() {
            profile.app_permissions.clone_from(&original.permissions);
        } else if let Some(earlier) = earlier {
            profile
                .app_permissions
                .clone_from(&earlier.sender.credentials().ticket().tbs().app_permissions);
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
        Ok(self.pki.holder(&profile)?.credentials()?)
    }
}

impl Pseudonym {
    fn can_sign(&self, original: &Original, time: Time64) -> bool {
        let ticket = self.sender.credentials().ticket().tbs();
        ticket.validity.contains(time)
            && ticket.validity.contains(time + Duration::from_secs(1))
            && ticket
                .app_permissions
                .iter()
                .any(|permission| permission.psid == original.psid)
    }

    /// Under a coarse capture clock two messages could become identical, and the second a replay.
    pub fn distinct_time(&mut self, time: Time64) -> Time64 {
        let clash = self
            .last_time
            .filter(|last| time <= *last && last.since(time) < Duration::from_millis(1));
        *self
            .last_time
            .insert(clash.map_or(time, |last| last + Duration::from_micros(1)))
    }

    /// Counts a message's piece of the attestation.
    pub fn attestation_is_complete(&mut self, piece_bytes: usize) -> bool {
        self.attestation_bytes_left = self.attestation_bytes_left.saturating_sub(piece_bytes);
        self.attestation_bytes_left == 0
    }
}
