//! What has been revoked, and how far each list has counted.

use std::time::Duration;

use postroad_files::FileError;
use postroad_pki::Edition;
use postroad_pki::files::PkiFolder;
use postroad_wire::{Certificate, Time64};
use rusqlite::{OptionalExtension, Row, params};

use super::database::Database;
use super::decoded;
use crate::lists::ListKind;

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

    /// Visits the revoked certificates in the order of their revocation.
    pub fn for_each(&self, mut visit: impl FnMut(Certificate)) -> Result<(), FileError> {
        self.0.read(|db| {
            db.prepare("SELECT certificate FROM revoked ORDER BY rowid")?
                .query_map([], |row| decoded(row, 0, Certificate::decode))?
                .try_for_each(|certificate| certificate.map(&mut visit))
        })
    }

    /// Lists count from 1. The date moves on by at least a second, whatever the clock does.
    pub fn next_edition(&self, list: ListKind, now: Time64) -> Result<Edition, FileError> {
        let following = |row: &Row<'_>| {
            let (issued, sequence): (i64, u32) = (row.get(0)?, row.get(1)?);
            let earliest = Time64::from_unix_micros(issued) + Duration::from_secs(1);
            Ok(Edition::new(now.max(earliest), sequence.saturating_add(1)))
        };
        let query = "SELECT issued, sequence FROM editions WHERE list = ?";
        let next = (self.0).read(|db| db.query_row(query, [list.name()], following).optional())?;
        Ok(next.unwrap_or(Edition::new(now, 1)))
    }

    /// Records revocations together with the lists that tell of them.
    pub fn record(
        &self,
        revoked: &[Certificate],
        editions: &[(ListKind, Edition)],
    ) -> Result<(), FileError> {
        self.0.write(|db| {
            for certificate in revoked {
                db.prepare_cached("INSERT OR IGNORE INTO revoked VALUES (?)")?
                    .execute([certificate.canonical()])?;
            }
            for (list, edition) in editions {
                let issued = edition.issued.to_unix_micros();
                db.execute(
                    "INSERT OR REPLACE INTO editions VALUES (?, ?, ?)",
                    params![list.name(), edition.sequence, issued],
                )?;
            }
            Ok(())
        })
    }
}
