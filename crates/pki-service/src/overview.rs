//! What a PKI holds, as rows for tables and JSON.

use std::collections::HashSet;

use postroad_capture::load_trust;
use postroad_pki::files::{PkiFolder, Role};
use postroad_station::signing::hashed_id8;
use postroad_station::{Certified, Material};
use postroad_wire::Time64;
use serde::Serialize;

use crate::Error;
use crate::lists::ListKind;
use crate::store::{RevocationStore, TicketStore, VehicleStore};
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
    pub valid_from: String,
    pub valid_until: String,
    /// `valid`, or a receiver's reason against it.
    pub status: String,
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
        let (tbs, claims) = (
            certificate.tbs(),
            attestation.as_ref().map(|it| it.claims()),
        );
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
            valid_from: tbs.validity.start.to_string(),
            valid_until: tbs.validity.end().to_string(),
            status: status.into(),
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
    pub tickets_in_7_days: u32,
    pub quota: u32,
    pub revoked: bool,
}

/// The three authorities, as a receiver with the PKI's `trust/` sees them.
pub fn authorities(pki: &PkiFolder, now: Time64) -> Result<Vec<CertificateRow>, Error> {
    let trust = load_trust([pki.trust_path()])?.store;
    let row = |role: Role| {
        let certified = pki.certified(role)?;
        let mut row = CertificateRow::new(role.name(), &certified, now);
        if let Err(rejection) = trust.validate(&certified.certificate, None, now) {
            row.status = rejection.reason().to_string();
        }
        Ok(row)
    };
    Role::ALL.into_iter().map(row).collect()
}

pub fn lists(pki: &PkiFolder, now: Time64) -> Result<Vec<ListRow>, Error> {
    let manager = Some(pki.path().join("manager")).filter(|folder| folder.exists());
    let items = load_trust([pki.trust_path()].into_iter().chain(manager))?.items;
    let row = |kind: ListKind| {
        let item = items.iter().find(|item| item.path == kind.path(pki))?;
        let due = match item.finding.material {
            Material::List { next_update, .. } => Some(next_update),
            _ => None,
        };
        let status = match &item.finding.result {
            Err(rejection) => rejection.reason().to_string(),
            Ok(_) if due.is_some_and(|due| due < now) => "overdue".into(),
            Ok(protection) => protection.to_string(),
        };
        let (path, next_update) = (
            item.path.display().to_string(),
            due.map(|due| due.to_string()),
        );
        Some(ListRow {
            list: kind.name(),
            path,
            next_update,
            status,
        })
    };
    Ok(ListKind::ALL.into_iter().filter_map(row).collect())
}

pub fn vehicles(pki: &PkiFolder, now: Time64) -> Result<Vec<VehicleRow>, Error> {
    let rows = VehicleStore::open(pki)?
        .summaries(MAX_ROWS, now)?
        .into_iter()
        .map(|summary| VehicleRow {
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
    RevocationStore::open(pki)?.for_each(|it| revoked.extend([hashed_id8(&it)]))?;
    let authority = pki.certified(Role::Authorisation)?.certificate;
    let all_revoked = revoked.contains(&hashed_id8(&authority));
    let mut rows = Vec::new();
    TicketStore::open(pki)?.for_latest(MAX_ROWS, |ticket| {
        let mut row = CertificateRow::new("ticket", &ticket, now);
        if all_revoked || revoked.contains(&hashed_id8(&ticket.certificate)) {
            row.status = "revoked".into();
        }
        rows.push(row);
    })?;
    rows.reverse();
    Ok(rows)
}
