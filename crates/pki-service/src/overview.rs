//! What a PKI holds, as rows for tables and JSON.

use std::collections::HashSet;

use postroad_pki::enrolment::post_quantum_fingerprint;
use postroad_pki::files::load_trust;
use postroad_pki::files::{PkiFolder, Role};
use postroad_pki::settings::UsPolicy;
use postroad_station::signing::hashed_id8;
use postroad_station::{Certified, Material};
use postroad_wire::{Algorithm, HashedId8, Time64};
use serde::Serialize;

use crate::Error;
use crate::lists::{ListId, Published, managers};
use crate::store::{ListStore, TicketStore, VehicleStore};
use crate::us::Roles;
use crate::us::revocation::{linkage_of, present_period, revoked_among};
use crate::vehicle::vehicle_name;

/// Of vehicles and of tickets, this many of the newest are shown. A busy PKI has more than fit in memory.
pub const MAX_ROWS: u32 = 100_000;

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CertificateRow {
    /// `root`, `enrolment`, `authorisation`, `credential` or `ticket`.
    pub role: &'static str,
    pub hashed_id8: String,
    pub name: Option<String>,
    /// Its holder's signature keys, then its keys for encryption.
    pub keys: Vec<&'static str>,
    /// Whether it has a reconstruction value in place of a key and a signature.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub implicit: bool,
    pub valid_from: String,
    pub valid_until: String,
    /// `valid`, or a receiver's reason against it.
    pub status: String,
    /// For an authority: its number among those of its role, from 1. The highest issues.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generation: Option<u32>,
    /// For a root: the fingerprint of its post-quantum key, which vehicles can be given out of band.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
}

impl CertificateRow {
    /// The status is by the dates alone.
    pub fn new(
        role: &'static str,
        Certified {
            certificate,
            attestation,
        }: &Certified,
        now: Time64,
    ) -> Self {
        let tbs = certificate.tbs();
        let claims = attestation.as_ref().map(|it| it.claims());
        let second_key = tbs
            .alt_verification_key
            .as_ref()
            .or(claims.and_then(|it| it.verification_key.as_ref()));
        let mut keys: Vec<_> = certificate
            .verification_key()
            .into_iter()
            .chain(second_key)
            .map(|key| key.algorithm().name())
            .collect();
        if certificate.is_implicit() {
            keys.insert(0, Algorithm::EcdsaP256.name());
        }
        let kem_key = claims.and_then(|claims| claims.kem_key.as_ref());
        let recipient = postroad_station::encryption::Recipient::danger_unvalidated(
            certificate.clone(),
            kem_key,
        );
        keys.extend(recipient.schemes().next().map(|scheme| scheme.name()));
        let status = match tbs.validity.contains(now) {
            true => "valid",
            false if now < tbs.validity.end() => "certificate-not-yet-valid",
            false => "certificate-expired",
        };
        Self {
            role,
            hashed_id8: hashed_id8(certificate).to_string(),
            name: certificate.name().map(String::from),
            keys,
            implicit: certificate.is_implicit(),
            valid_from: tbs.validity.start.to_string(),
            valid_until: tbs.validity.end().to_string(),
            status: status.into(),
            generation: None,
            fingerprint: None,
        }
    }
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ListRow {
    pub list: &'static str,
    pub path: String,
    pub next_update: Option<String>,
    /// Its protection, or a receiver's reason against it.
    pub status: String,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct VehicleRow {
    /// As text if it is that, else as `0x` and hex.
    pub id: String,
    pub post_quantum: bool,
    pub psids: Vec<u32>,
    pub credentials: u32,
    /// Under the US profile: in the present period.
    pub tickets_in_7_days: u32,
    pub quota: u32,
    pub revoked: bool,
}

/// A use of `pki revoke --owner-of`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LookupRow {
    pub time: String,
    pub ticket: String,
    /// `None` if none was found.
    pub vehicle: Option<String>,
}

/// The lists in force. A PKI that has no state yet gets none from being looked at.
fn published(pki: &PkiFolder, now: Time64) -> Result<Option<Published>, Error> {
    if !pki.path().join("state").exists() {
        return Ok(None);
    }
    Ok(Some(Published::load(pki, &ListStore::open(pki)?, now)?))
}

/// The authorities as a receiver sees them: the three that issue, and then their predecessors.
pub fn authorities(pki: &PkiFolder, now: Time64) -> Result<Vec<CertificateRow>, Error> {
    let trust = match published(pki, now)? {
        Some(published) => published.trust(pki)?,
        None => load_trust([pki.trust_path()])?.store,
    };
    let mut all = pki.all_certified()?;
    all.sort_by_cached_key(|(generation, _)| *generation != pki.current(generation.role));
    let mut rows = Vec::new();
    for (generation, certified) in all {
        let mut row = CertificateRow::new(generation.role.name(), &certified, now);
        if let Err(rejection) = trust.validate(&certified.certificate, None, now) {
            row.status = rejection.reason().to_string();
        }
        row.generation = Some(generation.number);
        if generation.role == Role::Root {
            row.fingerprint = post_quantum_fingerprint(&certified).map(hex::encode);
        }
        rows.push(row);
    }
    Ok(rows)
}

pub fn lists(pki: &PkiFolder, now: Time64) -> Result<Vec<ListRow>, Error> {
    let published = Published::load(pki, &ListStore::open(pki)?, now)?;
    let mut trust = published.trust(pki)?;
    for manager in managers(pki)? {
        let Certified {
            certificate,
            attestation,
        } = manager.certified;
        trust.add_all(
            attestation
                .iter()
                .map(|it| it.as_bytes())
                .chain([certificate.as_bytes()]),
        );
    }
    let row = |list: ListId| {
        let finding = trust.check(published.get(list)?, None);
        let due = match finding.material {
            Material::List { next_update, .. } => Some(next_update),
            _ => None,
        };
        let status = match &finding.result {
            Err(rejection) => rejection.reason().to_string(),
            Ok(_) if due.is_some_and(|due| due < now) => "overdue".into(),
            Ok(protection) => protection.to_string(),
        };
        Some(ListRow {
            list: list.kind.name(),
            path: list.path(pki).display().to_string(),
            next_update: due.map(|due| due.to_string()),
            status,
        })
    };
    Ok(ListId::all(pki)?.into_iter().filter_map(row).collect())
}

/// Each authority has its own half of the record, and the time joins them.
pub fn owner_lookups(pki: &PkiFolder) -> Result<Vec<LookupRow>, Error> {
    let vehicles = match Roles::open(pki)? {
        Some(roles) => roles.registration.lookups()?,
        None => VehicleStore::open(pki)?.lookups()?,
    };
    let row = |(time, ticket): (Time64, HashedId8)| {
        let found = vehicles.iter().filter(|(when, _)| *when == time);
        let names = Vec::from_iter(found.map(|(_, id)| vehicle_name(id)));
        LookupRow {
            time: time.to_time32().to_string(),
            ticket: ticket.to_string(),
            vehicle: (!names.is_empty()).then(|| names.join(", ")),
        }
    };
    Ok(TicketStore::open(pki)?
        .lookups()?
        .into_iter()
        .map(row)
        .collect())
}

pub fn vehicles(pki: &PkiFolder, now: Time64) -> Result<Vec<VehicleRow>, Error> {
    let mut summaries = VehicleStore::open(pki)?.summaries(MAX_ROWS, now)?;
    if let Some(roles) = Roles::open(pki)? {
        let period = present_period(pki, now)?;
        for summary in &mut summaries {
            let vehicle = &mut summary.registration;
            summary.tickets = roles.registration.tickets_in(&vehicle.id, period)?;
            vehicle.quota = UsPolicy::quota_per_period(vehicle.quota).into();
        }
    }
    let rows = summaries.into_iter().map(|summary| VehicleRow {
        id: vehicle_name(&summary.registration.id),
        post_quantum: summary.registration.is_post_quantum(),
        psids: summary
            .registration
            .permissions
            .iter()
            .map(|permission| permission.psid.0)
            .collect(),
        credentials: summary.credentials,
        tickets_in_7_days: summary.tickets,
        quota: summary.registration.quota,
        revoked: summary.registration.revoked,
    });
    Ok(rows.collect())
}

pub fn tickets(pki: &PkiFolder, now: Time64) -> Result<Vec<CertificateRow>, Error> {
    let mut revoked = HashSet::new();
    ListStore::open(pki)?.for_each_revoked(|it| revoked.extend([hashed_id8(&it)]))?;
    let mut rows = Vec::new();
    let mut linked = Vec::new();
    TicketStore::open(pki)?.for_latest(MAX_ROWS, |ticket| {
        let mut row = CertificateRow::new("ticket", &ticket, now);
        let issuer = ticket.certificate.issuer().digest();
        if issuer.is_some_and(|it| revoked.contains(&it))
            || revoked.contains(&hashed_id8(&ticket.certificate))
        {
            row.status = "revoked".into();
        }
        linked.extend(linkage_of(&ticket.certificate).map(|it| (rows.len(), it)));
        rows.push(row);
    })?;
    let revoked = revoked_among(pki, &Vec::from_iter(linked.iter().map(|(_, it)| *it)))?;
    for (at, data) in &linked {
        if revoked.contains(&(data.i_cert, data.linkage_value)) {
            rows[*at].status = "revoked".into();
        }
    }
    rows.reverse();
    if !linked.is_empty() {
        // Their records have no order.
        rows.sort_by(|one, other| one.valid_from.cmp(&other.valid_from));
    }
    Ok(rows)
}
