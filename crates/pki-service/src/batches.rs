//! Sealing a PKI's batches: those of tickets at hand, and those of the tickets that the service has issued.

mod list;

use std::time::Duration;

use postroad_pki::files::{Passphrase, PkiFolder, SupplementFiles};
use postroad_pki::settings::Settings;
use postroad_pki::{BATCH_CAPACITY, BATCHES_IN_A_LIST, BatchMember, deal_into_batches};
use postroad_station::signing::hashed_id8;
use postroad_wire::Time64;
use postroad_wire::batch::{Batch, BatchPath};

use crate::Error;
use crate::store::{Period, SealedTicket, TicketStore};
pub(crate) use list::{ListKeeper, file_name};

/// The tickets that the service waits for before it seals a period's. A batch hides a ticket among no more than those.
pub const USUAL_CROWD: u32 = 1000;
/// A run of up to this many tickets is taken for one vehicle's.
const MAX_FOR_ONE_VEHICLE: usize = 1000;
/// Tickets in memory at a time, of up to 10 kB each.
const AT_A_TIME: u32 = BATCH_CAPACITY as u32;
/// How often to start again when another process has replaced the list.
const ATTEMPTS: usize = 5;

/// What has been sealed.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Sealed {
    pub tickets: usize,
    pub batches: usize,
    /// Tickets that are left for later.
    pub waiting: usize,
    pub warnings: Vec<String>,
}

/// Seals tickets whose files are at hand, publishes their batches, and then stores their paths.
///
/// One run's tickets usually go to one vehicle, and a batch number that they shared would link them. So each gets a
/// batch of its own while the list has room for that.
pub(crate) fn seal_at_hand(
    keeper: &ListKeeper<'_>,
    tickets: Vec<(SupplementFiles, BatchMember)>,
    now: Time64,
) -> Result<Sealed, Error> {
    let mut sealed = Sealed::default();
    if tickets.is_empty() {
        return Ok(sealed);
    }
    let has_room = keeper.read(now)?.batches.len() + tickets.len() <= BATCHES_IN_A_LIST / 2;
    let capacity = if tickets.len() <= MAX_FOR_ONE_VEHICLE && has_room {
        1
    } else {
        sealed.warnings.push(format!(
            "these {} tickets share batch numbers, so hand them to many vehicles and not to one",
            tickets.len()
        ));
        BATCH_CAPACITY
    };
    let (batches, paths) = seal_groups(keeper, deal_into_batches(tickets, capacity))?;
    for _ in 0..ATTEMPTS {
        if keeper.publish(keeper.read(now)?, &batches, &[])? {
            keeper.write_file()?;
            for (files, path) in &paths {
                files.store_path(path)?;
            }
            sealed.tickets = paths.len();
            sealed.batches = batches.len();
            return Ok(sealed);
        }
    }
    Err(list_keeps_changing())
}

/// Seals the service's tickets of each period in which at least `crowd` wait. Vehicles then fetch their paths.
pub fn seal_waiting(
    pki: &PkiFolder,
    passphrase: Option<&Passphrase>,
    crowd: u32,
    now: Time64,
) -> Result<Sealed, Error> {
    let store = TicketStore::open(pki)?;
    let mut sealed = Sealed::default();
    for period in store.open_periods(now)? {
        // The key of an authority that has a successor may have been taken away.
        let issuer = pki.find(period.issuer)?.map(|(generation, _)| generation);
        let issuer = issuer.filter(|it| pki.key_path(*it).exists());
        let has_enough = period.waiting >= crowd as usize;
        let (Some(generation), true) = (issuer, has_enough) else {
            sealed.waiting += period.waiting;
            continue;
        };
        let authority = pki.authority_of(generation, passphrase)?;
        let keeper = ListKeeper::new(
            pki.path(),
            &generation.name(),
            authority.sealer()?,
            Some(&store),
        );
        // Equal shares, so that the last batch is no small one.
        let shares = period.waiting.div_ceil(AT_A_TIME as usize);
        let share = period.waiting.div_ceil(shares) as u32;
        for _ in 0..shares {
            seal_share(&keeper, (&store, &period), share, now, &mut sealed)?;
        }
        // Vehicles get the list from the database, so a replica's folder may be read-only.
        sealed
            .warnings
            .extend(keeper.write_file().err().map(|it| it.to_string()));
    }
    Ok(sealed)
}

/// When a service next looks for tickets to seal: eight times in a ticket's lifetime, at the same moments on every
/// replica. Vehicles refill with a third of a lifetime left, so they have their paths before they need the tickets.
pub fn next_sealing(settings: &Settings, now: Time64) -> Time64 {
    let interval = (settings.ticket_lifetime() / 8).max(Duration::from_secs(1));
    let interval_us = u64::try_from(interval.as_micros()).unwrap_or(u64::MAX);
    Time64(now.0 - now.0 % interval_us) + interval
}

fn seal_share(
    keeper: &ListKeeper<'_>,
    (store, period): (&TicketStore, &Period),
    share: u32,
    now: Time64,
    sealed: &mut Sealed,
) -> Result<(), Error> {
    for _ in 0..ATTEMPTS {
        // Read before the tickets: whoever seals any of them first replaces this list, and our attempt then fails.
        let list = keeper.read(now)?;
        let mut members = Vec::new();
        let mut done = Vec::new();
        for (certificate, attestation) in store.waiting_in(period, share)? {
            let ticket = SealedTicket {
                id: hashed_id8(&certificate),
                end: certificate.tbs().validity.end(),
                path: None,
            };
            match keeper.sealer.member(certificate, &attestation) {
                Some(member) => members.push((ticket, member)),
                None => done.push(ticket),
            }
        }
        let unattested = done.len();
        let (batches, paths) = seal_groups(keeper, deal_into_batches(members, BATCH_CAPACITY))?;
        done.extend(paths.into_iter().map(|(ticket, path)| SealedTicket {
            path: Some(path),
            ..ticket
        }));
        if done.is_empty() || keeper.publish(list, &batches, &done)? {
            sealed.tickets += done.len() - unattested;
            sealed.batches += batches.len();
            if unattested > 0 {
                sealed.warnings.push(format!(
                    "the database held {unattested} waiting tickets that this authority has not attested; they were left out"
                ));
            }
            return Ok(());
        }
    }
    Err(list_keeps_changing())
}

type Paths<T> = Vec<(T, BatchPath)>;

/// A batch for each group, and each member's path beside what the caller knows it by.
fn seal_groups<T>(
    keeper: &ListKeeper<'_>,
    groups: Vec<Vec<(T, BatchMember)>>,
) -> Result<(Vec<Batch>, Paths<T>), Error> {
    let mut batches = Vec::new();
    let mut paths = Vec::new();
    for group in groups {
        let (names, members): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let sealed = keeper.sealer.seal(&members)?;
        batches.push(sealed.batch);
        paths.extend(names.into_iter().zip(sealed.paths));
    }
    Ok((batches, paths))
}

fn list_keeps_changing() -> Error {
    Error::Usage("other commands keep replacing the batch list; run this one again".into())
}
