//! Revoking a vehicle by publishing its seeds, which takes the registration authority and both linkage authorities.

use std::collections::HashSet;

use postroad_crypto::linkage::{self, Seed, Value};
use postroad_pki::files::{Passphrase, PkiFolder, Role};
use postroad_pki::{Edition, Holder, VehicleSeeds};
use postroad_wire::lists::{LinkageCrl, List};
use postroad_wire::{Certificate, CertificateId, LinkageData, Time64};

use super::Roles;
use crate::Error;
use crate::lists::{ListKind, Publisher, read_list};
use crate::store::us::MisbehaviourStore;

/// At 33 bytes each, within the longest list and within what a receiver keeps.
const MAX_ENTRIES: usize = 120_000;

impl Roles {
    /// Ends the vehicles' chains, and issues the lists with their seeds for the present period. Earlier seeds never
    /// leave the linkage authorities.
    pub fn revoke(
        &self,
        pki: &PkiFolder,
        vehicles: &[Vec<u8>],
        publisher: &Publisher<'_>,
        now: Time64,
    ) -> Result<(), Error> {
        let present = present_period(pki, now)?;
        let store = MisbehaviourStore::open(pki)?;
        for vehicle in vehicles {
            for chain in self.registration.revoke(vehicle)? {
                let period = present.max(chain.first_period);
                if period <= chain.last_period {
                    let [first, second] = self.linkage.each_ref().map(|it| it.seed(&chain, period));
                    store.add(&VehicleSeeds {
                        period,
                        seeds: [first?, second?],
                        last_period: chain.last_period,
                        tickets_per_period: chain.most_tickets,
                    })?;
                }
            }
        }
        publisher.renew(&[ListKind::LinkageCrl], now)
    }
}

/// Fails for a wrong passphrase, before anything is changed or anybody's identity is shown.
pub(crate) fn check_passphrase(
    pki: &PkiFolder,
    passphrase: Option<&Passphrase>,
) -> Result<(), Error> {
    Ok(pki.authority(Role::Authorisation, passphrase).map(drop)?)
}

pub(crate) fn present_period(pki: &PkiFolder, now: Time64) -> Result<u16, Error> {
    let policy = pki.settings().us_policy().ok_or_else(|| {
        Error::Usage("only a PKI of the us profile has a list by linkage value".into())
    })?;
    Ok(policy.period_at(now)?)
}

/// The full list that follows `last`.
pub(crate) fn sign_list(
    pki: &PkiFolder,
    signer: &Holder,
    edition: Edition,
    last: Option<&[u8]>,
    now: Time64,
) -> Result<Vec<u8>, Error> {
    let last = match last.and_then(read_list) {
        Some((_, List::LinkageCrl(last))) => Some(last),
        _ => None,
    };
    // Receivers refuse a list whose period goes back, as it would after a clock has been corrected.
    let period = present_period(pki, now)?.max(last.as_ref().map_or(0, |it| it.period));
    let revoked = MisbehaviourStore::open(pki)?.since(period)?;
    if revoked.len() > MAX_ENTRIES {
        return Err(Error::Usage(format!(
            "a list by linkage value holds at most {MAX_ENTRIES} vehicles that still have tickets; revoke the \
             authorisation authority instead"
        )));
    }
    if let Some(last) = &last
        && !are_all_on_record(last, &revoked, period)
    {
        return Err(Error::Usage(
            "the last linkage-crl revokes a vehicle that state/misbehaviour.sqlite lacks, so the next would undo \
             it; restore that database"
                .into(),
        ));
    }
    let index = match last {
        Some(last) if last.period == period => last.index.saturating_add(1),
        _ => 0,
    };
    Ok(signer.linkage_crl(&revoked, period, index, edition)?)
}

/// Whether each vehicle on the `last` list that still has tickets in `period` is among `revoked`. Counting them would
/// not do, since new revocations make up for lost ones. `period` is that of `last`, or a later one.
fn are_all_on_record(last: &LinkageCrl, revoked: &[VehicleSeeds], period: u16) -> bool {
    let entries = revoked.iter().filter_map(|it| it.entry(period));
    let on_record: HashSet<_> = entries.map(|it| it.seeds.seeds[0]).collect();
    let listed = last.individual.iter().map(|it| it.seeds);
    listed.filter(|it| it.last_period >= period).all(|it| {
        let seed = Seed {
            authority: it.authorities[0],
            bytes: it.seeds[0],
        };
        on_record.contains(&seed.after(period - last.period).bytes)
    })
}

/// Those of `tickets` that the published seeds revoke, for `pki list`.
pub(crate) fn revoked_among(
    pki: &PkiFolder,
    tickets: &[LinkageData],
) -> Result<HashSet<(u16, Value)>, Error> {
    let mut revoked = HashSet::new();
    if tickets.is_empty() {
        return Ok(revoked);
    }
    let held: HashSet<_> = tickets
        .iter()
        .map(|it| (it.i_cert, it.linkage_value))
        .collect();
    for vehicle in MisbehaviourStore::open(pki)?.since(0)? {
        let mut seeds = vehicle.seeds;
        for period in vehicle.period..=vehicle.last_period {
            let indices = 0..vehicle.tickets_per_period.into();
            linkage::for_each_value(&seeds, indices, |it| {
                revoked.extend(held.get(&(period, it)))
            });
            seeds = seeds.map(|it| it.after(1));
        }
    }
    Ok(revoked)
}

pub(crate) fn linkage_of(ticket: &Certificate) -> Option<LinkageData> {
    match ticket.tbs().id {
        CertificateId::Linkage(data) => Some(data),
        _ => None,
    }
}
