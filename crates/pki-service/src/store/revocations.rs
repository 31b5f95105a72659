//! What has been revoked, and how far each list has counted.

use postroad_files::FileError;
use postroad_pki::Edition;
use postroad_pki::files::PkiFolder;
use postroad_wire::{Certificate, Time64};
use rusqlite::params;

use super::database::Database;
use super::decoded;

const SCHEMA: &str = "
    CREATE TABLE revoked (certificate BLOB PRIMARY KEY) STRICT;
    CREATE TABLE editions (list TEXT PRIMARY KEY, sequence INTEGER NOT NULL, issued INTEGER NOT NULL) STRICT;
";

#[derive(Debug)]
pub(crate) struct RevocationStore(Database);

impl RevocationStore {
    pub fn open(pki: &PkiFolder) -> Result<Self, FileError> {
        Database::open(pki.path(), "lists", SCHEMA).map(Self)
    }

    pub fn add(&self, certificate: &Certificate) -> Result<(), FileError> {
        self.0.write(|db| {
            db.execute(
                "INSERT OR IGNORE INTO revoked VALUES (?)",
                [certificate.canonical()],
            )
            .map(drop)
        })
    }

    pub fn all(&self) -> Result<Vec<Certificate>, FileError> {
        self.0.read(|db| {
            let mut query = db.prepare("SELECT certificate FROM revoked ORDER BY rowid")?;
            query
                .query_map([], |row| decoded(row, 0, Certificate::decode))?
                .collect()
        })
    }

    /// Counts a list on, from 1. Its date moves on by at least a second, whatever the clock does.
    pub fn next_edition(&self, list: &str, now: Time64) -> Result<Edition, FileError> {
        let count = "INSERT INTO editions VALUES (?1, 1, ?2) ON CONFLICT DO UPDATE
                     SET sequence = sequence + 1, issued = max(issued + 1000000, ?2) RETURNING issued, sequence";
        let edition = |row: &rusqlite::Row<'_>| {
            Ok(Edition::new(
                Time64::from_unix_micros(row.get(0)?),
                row.get(1)?,
            ))
        };
        self.0
            .write(|db| db.query_row(count, params![list, now.to_unix_micros()], edition))
    }
}
