//! The authorities of one suite, and the tickets that they have issued. All runs share them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use postroad_pki::{BATCH_CAPACITY, Error, Holder, Keys, TestPki, default_permission};
use postroad_station::signing::hashed_id8;
use postroad_station::{Certified, Credentials, Mode, Suite};
use postroad_wire::{HashedId3, Psid};

use super::{calendar_time, implicit};
use crate::time::Nanos;

pub(super) struct Issuer {
    suite: Suite,
    is_implicit: bool,
    pub upgraded: TestPki,
    /// Today's PKI, which has no post-quantum keys.
    pub legacy: TestPki,
    issued: Mutex<Issued>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TicketKind {
    Upgraded,
    Legacy,
    Minted,
}

#[derive(Default)]
struct Issued {
    tickets: BTreeMap<(TicketKind, u32), Credentials>,
    short_ids: BTreeSet<HashedId3>,
    /// Under `+batch`: the upgraded tickets below this number are sealed, and these lists name their batches.
    sealed: u32,
    batch_lists: Vec<Vec<u8>>,
}

impl Issuer {
    /// Tickets permit `psids` as well as the usual applications, and have delayed keys until `end`.
    /// With `implicit_bytes` they are implicit.
    pub(super) fn new(
        suite: Suite,
        psids: &[Psid],
        implicit_bytes: Option<usize>,
        end: Nanos,
    ) -> Result<Self, Error> {
        let pki = |suite| {
            let mut pki = TestPki::new(suite, calendar_time(0))?;
            pki.key_window = Some(calendar_time(0)..calendar_time(end));
            let permissions = &mut pki.ticket_profile.app_permissions;
            for &psid in psids {
                if permissions.iter().all(|known| known.psid != psid) {
                    permissions.push(default_permission(psid));
                }
            }
            if let Some(bytes) = implicit_bytes {
                pki.ticket_profile = implicit::of_size(pki.ticket_profile, psids, bytes);
            }
            Ok::<_, Error>(pki)
        };
        let upgraded = pki(suite)?;
        let legacy = pki(Suite::CLASSICAL)?;
        let authorities = [&upgraded, &legacy]
            .into_iter()
            .flat_map(|pki| [&pki.root, &pki.authorisation]);
        let issued = Issued {
            short_ids: authorities.map(|authority| authority.id().into()).collect(),
            ..Issued::default()
        };
        Ok(Self {
            suite,
            is_implicit: implicit_bytes.is_some(),
            upgraded,
            legacy,
            issued: Mutex::new(issued),
        })
    }

    /// Under `+batch`, issues and seals the upgraded tickets that are numbered below `count`. Which
    /// run comes first decides the batches, but no result: every path is as long as any other.
    /// It gives up as soon as `goes_on` says no.
    pub(super) fn seal(&self, count: u32, mut goes_on: impl FnMut() -> bool) -> Result<(), Error> {
        let mut issued = self.issued();
        while issued.sealed < count {
            let wanted = BATCH_CAPACITY.min((count - issued.sealed) as usize);
            let mut batch: Vec<Holder> = Vec::new();
            while batch.len() < wanted {
                if !goes_on() {
                    return Ok(());
                }
                let ticket = self.unsealed(&self.upgraded)?;
                if issued.short_ids.insert(ticket.id().into()) {
                    batch.push(ticket);
                }
            }
            self.upgraded.seal(&mut batch)?;
            for ticket in batch {
                let name = (TicketKind::Upgraded, issued.sealed);
                issued.tickets.insert(name, ticket.credentials()?);
                issued.sealed += 1;
            }
            issued.batch_lists = self.upgraded.batch_lists();
        }
        Ok(())
    }

    pub(super) fn batch_lists(&self) -> Vec<Vec<u8>> {
        self.issued().batch_lists.clone()
    }

    fn issued(&self) -> MutexGuard<'_, Issued> {
        self.issued.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Issues a ticket when it is first asked for, unless it was sealed ahead.
    pub(super) fn ticket(&self, kind: TicketKind, number: u32) -> Result<Credentials, Error> {
        let mut issued = self.issued();
        loop {
            if let Some(ticket) = issued.tickets.get(&(kind, number)) {
                return Ok(ticket.clone());
            }
            let ticket = match kind {
                TicketKind::Upgraded => self.unsealed(&self.upgraded)?.credentials(),
                TicketKind::Legacy => self.unsealed(&self.legacy)?.credentials(),
                TicketKind::Minted => self.mint(),
            }?;
            // Requests name a ticket by three bytes. A chance match would make results depend on keys.
            if issued.short_ids.insert(hashed_id8(ticket.ticket()).into()) {
                issued.tickets.insert((kind, number), ticket);
            }
        }
    }

    fn unsealed(&self, pki: &TestPki) -> Result<Holder, Error> {
        match self.is_implicit {
            true => pki.unsealed_implicit(&pki.ticket_profile),
            false => pki.unsealed(&pki.ticket_profile),
        }
    }

    /// A ticket signed with an authority's ECDSA key alone. Under `pure` only today's PKI has one.
    fn mint(&self) -> Result<Credentials, Error> {
        let pki = if self.suite.mode() == Mode::Pure {
            &self.legacy
        } else {
            &self.upgraded
        };
        if self.is_implicit {
            let keys = Keys::generate(self.legacy.ticket_keys)?;
            let mut minted = pki
                .authorisation
                .issue_implicit_to(&pki.ticket_profile, keys)?;
            minted.attestation = None;
            return minted.credentials();
        }
        let pattern = self.legacy.ticket()?;
        let certificate = pki.authorisation.sign_certificate(pattern.ticket().tbs())?;
        let ticket = Certified {
            certificate,
            attestation: None,
        };
        Ok(Credentials::new(
            ticket,
            pattern.key().clone(),
            None,
            vec![pki.authorisation.certified()],
        )?)
    }
}
