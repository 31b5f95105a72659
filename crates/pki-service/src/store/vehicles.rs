//! What the enrolment authority remembers: vehicles, their credentials, and how many tickets each has had.

use postroad_files::FileError;
use postroad_pki::enrolment::{
    Admission, CLOCK_TOLERANCE, Credential, Demand, Records, RecordsError, Registration,
};
use postroad_pki::files::PkiFolder;
use postroad_station::Certified;
use postroad_station::signing::hashed_id8;
use postroad_wire::{HashedId8, PsidSsp, Time64, VerificationKey, coer};
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::database::Database;
use super::{certified, decoded, optional};

const SCHEMA: &str = "
    CREATE TABLE vehicles (
        id BLOB PRIMARY KEY, key BLOB NOT NULL, post_quantum_key BLOB,
        permissions BLOB NOT NULL, quota INTEGER NOT NULL, revoked INTEGER NOT NULL
    ) STRICT;
    CREATE TABLE credentials (
        id BLOB NOT NULL, vehicle BLOB NOT NULL REFERENCES vehicles,
        certificate BLOB NOT NULL, attestation BLOB, superseded INTEGER NOT NULL
    ) STRICT;
    CREATE INDEX credentials_by_id ON credentials (id);
    CREATE INDEX credentials_by_vehicle ON credentials (vehicle);
    CREATE TABLE usage (
        vehicle BLOB REFERENCES vehicles, is_ticket INTEGER, day INTEGER, count INTEGER NOT NULL,
        PRIMARY KEY (vehicle, is_ticket, day)
    ) STRICT, WITHOUT ROWID;
    CREATE TABLE recent_requests (hash BLOB PRIMARY KEY, expiry INTEGER NOT NULL) STRICT, WITHOUT ROWID;
    CREATE INDEX recent_requests_by_expiry ON recent_requests (expiry);
";
const REGISTRATION: &str = "vehicles.id, key, post_quantum_key, permissions, quota, revoked";

/// A quota covers today and the six days before, by UTC.
const QUOTA_DAYS: i64 = 7;
/// A vehicle needs one in years. The limit keeps a faulty one from filling the disk.
const CREDENTIAL_QUOTA: u32 = 20;

#[derive(Debug)]
pub struct VehicleStore(Database);

#[derive(Debug, Clone)]
pub(crate) struct VehicleSummary {
    pub registration: Registration,
    pub credentials: u32,
    /// In the days that its quota covers.
    pub tickets: u32,
}

impl VehicleStore {
    pub fn open(pki: &PkiFolder) -> Result<Self, FileError> {
        Database::open(pki.path(), "enrolment", SCHEMA).map(Self)
    }

    /// Returns false if the identifier is taken and not to be replaced. Replacing ends the earlier credentials.
    pub(crate) fn register(
        &self,
        vehicle: &Registration,
        replace: bool,
    ) -> Result<bool, FileError> {
        let key = |key: &VerificationKey| coer::encode(|writer| key.write(writer));
        let permissions =
            coer::encode(|writer| writer.sequence_of(&vehicle.permissions, PsidSsp::write));
        let Registration {
            id,
            post_quantum_key,
            quota,
            revoked,
            ..
        } = vehicle;
        self.0.write(|db| {
            let changed = db.execute(
                "INSERT INTO vehicles VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
                 SET key = ?2, post_quantum_key = ?3, permissions = ?4, quota = ?5, revoked = ?6 WHERE ?7",
                params![id, key(&vehicle.key), post_quantum_key.as_ref().map(key), permissions, quota, revoked, replace],
            )?;
            if changed > 0 {
                db.execute("UPDATE credentials SET superseded = 1 WHERE vehicle = ?", [id])?;
            }
            Ok(changed > 0)
        })
    }

    pub(crate) fn revoke(&self, ids: &[Vec<u8>]) -> Result<(), FileError> {
        self.0.write(|db| {
            let mut update = db.prepare("UPDATE vehicles SET revoked = 1 WHERE id = ?")?;
            ids.iter().try_for_each(|id| update.execute([id]).map(drop))
        })
    }

    pub fn count(&self) -> Result<u64, FileError> {
        self.0.count("vehicles")
    }

    /// The `most` that were registered last, by identifier.
    pub(crate) fn summaries(
        &self,
        most: u32,
        now: Time64,
    ) -> Result<Vec<VehicleSummary>, FileError> {
        let query = format!(
            "SELECT {REGISTRATION}, (SELECT count(*) FROM credentials WHERE vehicle = vehicles.id)
             FROM (SELECT * FROM vehicles ORDER BY rowid DESC LIMIT ?) AS vehicles ORDER BY id"
        );
        self.0.read(|db| {
            let summary = |row: &Row<'_>| {
                let registration = registration(row)?;
                let tickets = used(db, &registration.id, Demand::Ticket, now)?;
                Ok(VehicleSummary {
                    registration,
                    credentials: row.get(6)?,
                    tickets,
                })
            };
            db.prepare(&query)?.query_map([most], summary)?.collect()
        })
    }
}

impl Records for VehicleStore {
    fn vehicle(&self, id: &[u8]) -> Result<Option<Registration>, RecordsError> {
        let query = format!("SELECT {REGISTRATION} FROM vehicles WHERE id = ?");
        self.0
            .read(|db| {
                db.prepare_cached(&query)?
                    .query_row([id], registration)
                    .optional()
            })
            .map_err(unavailable)
    }

    fn credential(&self, id: HashedId8) -> Result<Option<Credential>, RecordsError> {
        let query = format!(
            "SELECT {REGISTRATION}, certificate, attestation FROM credentials JOIN vehicles ON vehicle = vehicles.id
             WHERE credentials.id = ? AND NOT superseded"
        );
        let credential = |row: &Row<'_>| {
            Ok(Credential {
                vehicle: registration(row)?,
                certified: certified(row, 6)?,
            })
        };
        self.0
            .read(|db| {
                db.prepare_cached(&query)?
                    .query_row([id.0], credential)
                    .optional()
            })
            .map_err(unavailable)
    }

    fn admit(
        &self,
        vehicle: &Registration,
        demand: Demand,
        request: [u8; 32],
        now: Time64,
    ) -> Result<Admission, RecordsError> {
        let quota = if demand == Demand::Ticket {
            vehicle.quota
        } else {
            CREDENTIAL_QUOTA
        };
        let (seconds, expiry) = (
            now.to_unix_seconds(),
            (now + 2 * CLOCK_TOLERANCE).to_unix_seconds(),
        );
        let decide = |db: &Connection| {
            db.prepare_cached("DELETE FROM recent_requests WHERE expiry < ?")?
                .execute([seconds])?;
            if db
                .prepare_cached("SELECT 1 FROM recent_requests WHERE hash = ?")?
                .exists([request])?
            {
                return Ok(Admission::Replayed);
            } else if used(db, &vehicle.id, demand, now)? >= quota {
                return Ok(Admission::OverQuota);
            }
            db.prepare_cached("INSERT INTO recent_requests VALUES (?, ?)")?
                .execute(params![request, expiry])?;
            db.prepare_cached("DELETE FROM usage WHERE vehicle = ? AND day <= ?")?
                .execute(params![vehicle.id, day(now) - QUOTA_DAYS])?;
            db.prepare_cached(
                "INSERT INTO usage VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1",
            )?
            .execute(params![vehicle.id, demand == Demand::Ticket, day(now)])?;
            Ok(Admission::Admitted)
        };
        self.0.write(decide).map_err(unavailable)
    }

    fn add_credential(
        &self,
        vehicle: &Registration,
        credential: &Certified,
    ) -> Result<(), RecordsError> {
        let Certified {
            certificate,
            attestation,
        } = credential;
        let (id, attestation) = (
            hashed_id8(certificate),
            attestation.as_ref().map(|it| it.as_bytes()),
        );
        // If the vehicle was registered anew meanwhile, this credential was asked for with the old key.
        let key = coer::encode(|writer| vehicle.key.write(writer));
        let insert =
            "INSERT INTO credentials SELECT ?1, id, ?3, ?4, key != ?5 FROM vehicles WHERE id = ?2";
        let values = params![id.0, vehicle.id, certificate.as_bytes(), attestation, key];
        self.0
            .write(|db| db.execute(insert, values).map(drop))
            .map_err(unavailable)
    }
}

fn registration(row: &Row<'_>) -> rusqlite::Result<Registration> {
    let key = |bytes: &[u8]| coer::decode("key", bytes, VerificationKey::read);
    let permissions = |bytes: &[u8]| {
        coer::decode("permissions", bytes, |it| {
            it.sequence_of("permissions", PsidSsp::read)
        })
    };
    Ok(Registration {
        id: row.get(0)?,
        key: decoded(row, 1, key)?,
        post_quantum_key: optional(row, 2, key)?,
        permissions: decoded(row, 3, permissions)?,
        quota: row.get(4)?,
        revoked: row.get(5)?,
    })
}

fn used(db: &Connection, vehicle: &[u8], demand: Demand, now: Time64) -> rusqlite::Result<u32> {
    db.prepare_cached(
        "SELECT coalesce(sum(count), 0) FROM usage WHERE vehicle = ? AND is_ticket = ? AND day > ?",
    )?
    .query_row(
        params![vehicle, demand == Demand::Ticket, day(now) - QUOTA_DAYS],
        |row| row.get(0),
    )
}

fn day(time: Time64) -> i64 {
    time.to_unix_seconds() / 86_400
}

fn unavailable(error: FileError) -> RecordsError {
    RecordsError(error.to_string())
}
