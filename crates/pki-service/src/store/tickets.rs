//! What the authorisation authority remembers: its tickets, and nothing of who asked.

use postroad_files::FileError;
use postroad_pki::files::PkiFolder;
use postroad_station::Certified;
use postroad_station::signing::hashed_id8;
use postroad_wire::{Certificate, HashedId8};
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

    pub(crate) fn add(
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

    /// For a ticket that turns out never to have reached its holder.
    pub(crate) fn remove(&self, ticket: &Certificate) -> Result<(), FileError> {
        let delete = "DELETE FROM tickets WHERE id = ? AND certificate = ?";
        let values = params![hashed_id8(ticket).0, ticket.as_bytes()];
        self.0.write(|db| db.execute(delete, values).map(drop))
    }

    pub fn find(&self, id: HashedId8) -> Result<Option<Certified>, FileError> {
        let query = "SELECT certificate, attestation FROM tickets WHERE id = ?";
        self.0.read(|db| {
            db.query_row(query, [id.0], |row| certified(row, 0))
                .optional()
        })
    }

    pub fn count(&self) -> Result<u64, FileError> {
        self.0.count("tickets")
    }

    /// Visits at most `most` tickets, the newest first.
    pub(crate) fn for_latest(
        &self,
        most: u32,
        mut visit: impl FnMut(Certified),
    ) -> Result<(), FileError> {
        self.0.read(|db| {
            db.prepare("SELECT certificate, attestation FROM tickets ORDER BY rowid DESC LIMIT ?")?
                .query_map([most], |row| certified(row, 0))?
                .try_for_each(|ticket| ticket.map(&mut visit))
        })
    }
}
