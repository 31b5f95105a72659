//! The US profile: the roles of IEEE 1609.2.1, each with its records, and the way of an order through them.

pub mod archive;
pub(crate) mod electors;
pub(crate) mod offline;
pub(crate) mod revocation;

use std::ops::Range;

use postroad_pki::enrolment::Peer;
use postroad_pki::enrolment::scms::{self, TicketOrder};
use postroad_pki::files::PkiFolder;
use postroad_pki::settings::UsPolicy;
use postroad_pki::{Authority, KeySpec, Profile};
use postroad_wire::Time64;
use postroad_wire::scms::TicketRequest;

use crate::Error;
use crate::store::TicketStore;
use crate::store::us::{Chain, LinkageStore, RegistrationStore, random_id};

/// Three years of weeks: the furthest ahead that tickets are issued.
pub(crate) const MAX_PERIODS_AHEAD: u16 = 156;

/// The registration authority and the two linkage authorities. The certificate authority's records are the
/// [`TicketStore`], as in Europe.
#[derive(Debug)]
pub(crate) struct Roles {
    pub registration: RegistrationStore,
    linkage: [LinkageStore; 2],
}

/// The certificate authority, as the other roles reach it.
pub(crate) struct Issuer<'a> {
    pub authority: &'a Authority,
    pub tickets: &'a TicketStore,
    /// Whether tickets get the tags that `pki revoke --owner-of` needs.
    pub keeps_tags: bool,
    /// Whether tickets wait in the records for a batch.
    pub seals_later: bool,
}

/// One request's tickets in one period.
pub(crate) struct Order<'a> {
    pub chain: Chain,
    pub request: &'a TicketRequest,
    pub period: u16,
    pub indices: Range<u8>,
    pub is_attested: bool,
}

impl Roles {
    /// `None` under the European profile.
    pub fn open(pki: &PkiFolder) -> Result<Option<Self>, Error> {
        let policy = pki.settings().us_policy();
        policy.map(|policy| Self::of(pki, &policy)).transpose()
    }

    fn of(pki: &PkiFolder, policy: &UsPolicy) -> Result<Self, Error> {
        Ok(Self {
            registration: RegistrationStore::open(pki)?,
            linkage: LinkageStore::open_both(pki, policy.linkage_authorities)?,
        })
    }

    /// A vehicle's chain. One that has no tickets yet gets its seeds, which start with `period`.
    pub fn chain_of(&self, vehicle: &[u8], period: u16) -> Result<Chain, Error> {
        let chain = self.registration.chain_of(vehicle, period)?;
        if chain.most_tickets == 0 {
            self.linkage.iter().try_for_each(|it| it.start(&chain))?;
        }
        Ok(chain)
    }

    /// Has the tickets made. Returns each one's index with its answer, which only the vehicle can read.
    pub fn issue(
        &self,
        order: Order<'_>,
        issuer: &Issuer<'_>,
        policy: &UsPolicy,
        now: Time64,
    ) -> Result<Vec<(u8, Vec<u8>)>, Error> {
        let Order {
            chain,
            request,
            period,
            indices,
            is_attested,
        } = order;
        let authority = issuer.authority;
        let whole_period = Profile {
            validity: policy.periods.validity(period),
            ..Profile::ticket(now)
        };
        let validity = whole_period
            .within(&authority.certificate.tbs().validity)
            .map(|it| it.validity);
        let validity = validity.ok_or_else(|| {
            let start = policy.periods.start_of(period);
            Error::Usage(format!(
                "the authorisation authority is not valid in the period from {start}"
            ))
        })?;
        let peer = Peer::danger_unvalidated(&authority.certified());
        let peer = peer.ok_or(postroad_pki::Error::NotP256)?;
        let [first, second] = self.linkage.each_ref().map(|it| it.seed(&chain, period));
        let seeds = [first?, second?];

        let mut answers = Vec::new();
        let mut records = Vec::new();
        for index in indices {
            let [first, second] = seeds
                .each_ref()
                .map(|it| scms::seal_share(it, index, &peer));
            let order = TicketOrder::expand(
                request,
                (period, index),
                validity,
                [first?, second?],
                is_attested,
            )?;
            let (ticket, answer) = scms::certify_ticket(authority, order, now)?;
            answers.push((index, answer));
            records.push((ticket, issuer.keeps_tags.then(random_id)));
        }
        // On disk first: a crash may lose tickets that nobody got, but never the record of one that somebody did.
        let tags = Vec::from_iter(records.iter().filter_map(|(_, tag)| *tag));
        self.registration.add_tags(&chain.id, period, &tags)?;
        issuer.tickets.add_unordered(&records, issuer.seals_later)?;
        Ok(answers)
    }
}

/// How many periods `count` tickets take, if they do not reach too far ahead.
pub(crate) fn periods_for(
    count: u32,
    per_period: u8,
    first: u16,
    present: u16,
) -> Result<u16, Error> {
    let periods = count.div_ceil(per_period.into());
    let furthest = present.saturating_add(MAX_PERIODS_AHEAD);
    match periods.saturating_add(first.into()) <= u32::from(furthest) + 1 {
        true => Ok(periods as u16),
        false => Err(Error::Usage(format!(
            "at {per_period} tickets a period, that reaches more than {MAX_PERIODS_AHEAD} periods ahead; \
             lower --count, or give an earlier --start"
        ))),
    }
}

/// Refuses keys that an expansion does not give.
pub(crate) fn check_keys(keys: KeySpec) -> Result<(), Error> {
    match keys.ecies.is_some() || keys.kem.is_some() {
        true => Err(Error::Usage(
            "tickets of the us profile have no key for encryption; leave out --encryption and --kem".into(),
        )),
        false => Ok(()),
    }
}
