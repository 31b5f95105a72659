//! `pki ticket` under the US profile: one run stands for one vehicle, and plays its part too.

use std::sync::atomic::AtomicBool;

use postroad_pki::enrolment::Peer;
use postroad_pki::enrolment::scms::{Accepted, Caterpillar};
use postroad_pki::files::PkiFolder;
use postroad_pki::settings::{Settings, UsPolicy};
use postroad_pki::{Authority, Holder, KeySpec, Profile};
use postroad_wire::{HashedId8, Time64};

use super::{Issuer, Order, Roles, check_keys, periods_for};
use crate::Error;
use crate::error::stop_if;
use crate::store::TicketStore;
use crate::store::us::{Demand, random_id};

/// What one run is to issue.
#[derive(Debug)]
pub(crate) struct Run {
    policy: UsPolicy,
    /// Within the first period.
    start: Time64,
    now: Time64,
}

impl Run {
    /// `None` under the European profile.
    pub fn new(settings: &Settings, keys: KeySpec, now: Time64) -> Result<Option<Self>, Error> {
        let Some(policy) = settings.us_policy() else {
            return Ok(None);
        };
        check_keys(keys)?;
        let start = settings.tickets.start.as_ref().map_or(now, |it| it.value);
        Ok(Some(Self { policy, start, now }))
    }

    /// Hands over `count` tickets like `profile`, period by period.
    pub fn issue(
        &self,
        pki: &PkiFolder,
        authority: &Authority,
        profile: &Profile,
        count: u32,
        cancel: &AtomicBool,
        mut issued: impl FnMut(Holder) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self { policy, start, now } = self;
        let roles = Roles::of(pki, policy)?;
        let issuer = &Issuer {
            authority,
            tickets: &TicketStore::open(pki)?,
            keeps_tags: pki.settings().finds_owners(),
            seals_later: false,
        };
        let first = policy.period_at(*start)?;
        let present = policy.period_at(*now)?;
        let per_period = policy.tickets_per_period;
        let last = first + (periods_for(count, per_period, first, present)? - 1);
        let caterpillar = Caterpillar::generate()?;
        let mut request = caterpillar.request(profile, policy.form, *now)?;
        request.most_tickets = Some(count);
        let accepted = Accepted {
            hash: HashedId8::from_hash(&random_id()),
            request,
            key: None,
        };
        let vehicle = format!("pki-ticket-{}", accepted.hash);
        let chain = roles.chain_of(vehicle.as_bytes(), first.min(present))?;
        let demand = Demand {
            periods: first..=last,
            per_period,
            quota: per_period,
        };
        roles
            .registration
            .allot(&chain.id, &accepted, &demand, present)?;

        let peer = Peer::danger_unvalidated(&issuer.authority.certified());
        let peer = peer.ok_or(postroad_pki::Error::NotP256)?;
        let mut left = count;
        for period in demand.periods {
            stop_if(cancel)?;
            let share = left.min(per_period.into());
            left -= share;
            let order = Order {
                chain,
                request: &accepted.request,
                period,
                indices: 0..share as u8,
                is_attested: issuer.authority.keys.post_quantum.is_some(),
            };
            for (index, answer) in roles.issue(order, issuer, policy, *now)? {
                issued(Holder {
                    chain: issuer.authority.whole_chain(),
                    ..caterpillar.open_ticket((period, index), &answer, &peer)?
                })?;
            }
        }
        Ok(())
    }
}
