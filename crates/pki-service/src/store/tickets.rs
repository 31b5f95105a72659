//! What the authorisation authority remembers: its tickets, and nothing of who asked.

use postroad_files::FileError;
use postroad_pki::files::PkiFolder;
use postroad_station::Certified;
use postroad_station::signing::hashed_id8;
use postroad_wire::HashedId8;
use rusqlite::{OptionalExtension, params};

use super::certified;
use super::database::Database;

const SCHEMA: &str = "
    CREATE TABLE tickets (id BLOB NOT NULL, certificate BLOB NOT NULL, attestation BLOB) STRICT;
    CREATE INDEX tickets_by_id ON tickets (id);
";

#[derive(Debug)]
pub struct TicketStore(Database);

impl TicketStore {
    pub fn open(pki: &PkiFolder) -> Result<Self, FileError> {
        Database::open(pki.path(), "authorisation", SCHEMA).map(Self)
    }

    pub fn add(
        &self,
        Certified {
            certificate,
            attestation,
        }: &Certified,
    ) -> Result<(), FileError> {
        let (id, attestation) = (
            hashed_id8(certificate),
            attestation.as_ref().map(|it| it.as_bytes()),
        );
        self.0.write(|db| {
            let mut insert = db.prepare_cached("INSERT INTO tickets VALUES (?, ?, ?)")?;
            insert
                .execute(params![id.0, certificate.as_bytes(), attestation])
                .map(drop)
        })
    }

    pub fn find(&self, id: HashedId8) -> Result<Option<Certified>, FileError> {
        let query = "SELECT certificate, attestation FROM tickets WHERE id = ?";
        self.0.read(|db| {
            db.query_row(query, [id.0], |row| certified(row, 0))
                .optional()
        })
    }

    pub fn count(&self) -> Result<u64, FileError> {
        self.0.read(|db| {
            db.query_row("SELECT count(*) FROM tickets", [], |row| row.get(0))
                .map(i64::unsigned_abs)
        })
    }

    /// Visits the tickets in the order of their issue.
    pub fn for_each(&self, mut visit: impl FnMut(Certified)) -> Result<(), FileError> {
        self.0.read(|db| {
            let mut query =
                db.prepare("SELECT certificate, attestation FROM tickets ORDER BY rowid")?;
            query
                .query_map([], |row| certified(row, 0))?
                .try_for_each(|ticket| ticket.map(&mut visit))
        })
    }
}
