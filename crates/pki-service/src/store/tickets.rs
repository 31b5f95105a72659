//! What the authorisation authority remembers: its tickets, and nothing of who asked.
//!
//! With each ticket it may keep the `keyTag` of the request. The enrolment authority keeps the same tag with the
//! vehicle, so the two databases together tell a ticket's owner, and neither does alone.

mod batches;

use postroad_files::FileError;
use postroad_pki::files::PkiFolder;
use postroad_station::Certified;
use postroad_station::signing::hashed_id8;
use postroad_wire::attestation::Attestation;
use postroad_wire::{Certificate, HashedId8, Time64};

use super::database::{Database, Schema};
use super::session::values;

pub(super) const SCHEMA: Schema = Schema {
    name: "authorisation",
    definition: "
        CREATE TABLE IF NOT EXISTS tickets (id BLOB NOT NULL, certificate BLOB NOT NULL, attestation BLOB) STRICT;
        CREATE INDEX IF NOT EXISTS tickets_by_id ON tickets (id);
        CREATE TABLE IF NOT EXISTS ticket_tags (tag BLOB PRIMARY KEY, ticket BLOB) STRICT, WITHOUT ROWID;
        CREATE INDEX IF NOT EXISTS ticket_tags_by_ticket ON ticket_tags (ticket);
        CREATE TABLE IF NOT EXISTS ticket_lookups (time INTEGER NOT NULL, ticket BLOB NOT NULL) STRICT;
        CREATE TABLE IF NOT EXISTS unsealed (
            ticket BLOB PRIMARY KEY, issuer BLOB NOT NULL, valid_from INTEGER NOT NULL, valid_until INTEGER NOT NULL,
            certificate BLOB NOT NULL, attestation BLOB NOT NULL
        ) STRICT, WITHOUT ROWID;
        CREATE INDEX IF NOT EXISTS unsealed_by_period ON unsealed (issuer, valid_from, valid_until, ticket);
        CREATE TABLE IF NOT EXISTS batch_paths (ticket BLOB PRIMARY KEY, valid_until INTEGER NOT NULL, path BLOB NOT NULL) STRICT;
        CREATE INDEX IF NOT EXISTS batch_paths_by_end ON batch_paths (valid_until);
        CREATE TABLE IF NOT EXISTS batch_lists (authority BLOB PRIMARY KEY, content BLOB NOT NULL) STRICT;
    ",
    tables: &["tickets", "ticket_tags", "ticket_lookups", "unsealed", "batch_paths", "batch_lists"],
};

pub(crate) use batches::{Period, SealedTicket};

pub(crate) type KeyTag = [u8; 16];

#[derive(Debug)]
pub struct TicketStore(Database);

impl TicketStore {
    pub fn open(pki: &PkiFolder) -> Result<Self, FileError> {
        Database::open(pki, &SCHEMA).map(Self)
    }

    /// Returns false, and adds nothing, if `tag` has had its ticket already or is [barred](Self::bar).
    pub(crate) fn add(&self, ticket: &Certified, tag: Option<&KeyTag>) -> Result<bool, FileError> {
        self.add_unsealed(ticket, tag, None)
    }

    /// As [`add`](Self::add). With its `fullest` attestation, the ticket waits for a batch.
    pub(crate) fn add_unsealed(
        &self,
        ticket: &Certified,
        tag: Option<&KeyTag>,
        fullest: Option<&Attestation>,
    ) -> Result<bool, FileError> {
        let id = hashed_id8(&ticket.certificate);
        let attestation = ticket.attestation.as_ref().map(|it| it.as_bytes());
        self.0.write(|db| {
            if let Some(tag) = tag {
                let claim = "INSERT INTO ticket_tags VALUES (?1, ?2) ON CONFLICT DO NOTHING";
                if db.execute(claim, values![&tag[..], &id.0[..]])? == 0 {
                    return Ok(false);
                }
            }
            let row = values![&id.0[..], ticket.certificate.as_bytes(), attestation];
            db.execute("INSERT INTO tickets VALUES (?1, ?2, ?3)", row)?;
            if let Some(attestation) = fullest {
                batches::add_waiting(db, &ticket.certificate, attestation)?;
            }
            Ok(true)
        })
    }

    /// Adds tickets at random places, since those that lie side by side would be one vehicle's.
    pub(crate) fn add_unordered(
        &self,
        tickets: &[(Certified, Option<KeyTag>)],
        are_to_be_sealed: bool,
    ) -> Result<(), FileError> {
        self.0.write(|db| {
            for (ticket, tag) in tickets {
                let id = hashed_id8(&ticket.certificate);
                if let Some(tag) = tag {
                    let claim = "INSERT INTO ticket_tags VALUES (?1, ?2) ON CONFLICT DO NOTHING";
                    db.execute(claim, values![&tag[..], &id.0[..]])?;
                }
                if are_to_be_sealed && let Some(attestation) = &ticket.attestation {
                    batches::add_waiting(db, &ticket.certificate, attestation)?;
                }
                // The id is a hash, and so is as good as a random number. With two bits less the rowid is positive, and
                // leaves room above it for the rows that the database numbers itself.
                let place = (u64::from_be_bytes(id.0) >> 2) as i64;
                let attestation = ticket.attestation.as_ref().map(|it| it.as_bytes());
                db.execute(
                    "INSERT INTO tickets (rowid, id, certificate, attestation) VALUES (?1, ?2, ?3, ?4)",
                    values![place, &id.0[..], ticket.certificate.as_bytes(), attestation],
                )?;
            }
            Ok(())
        })
    }

    /// For a ticket that turns out never to have reached its holder.
    pub(crate) fn remove(&self, ticket: &Certificate) -> Result<(), FileError> {
        let delete = "DELETE FROM tickets WHERE id = ?1 AND certificate = ?2";
        let id = hashed_id8(ticket);
        self.0.write(|db| {
            db.execute(delete, values![&id.0[..], ticket.as_bytes()])
                .map(drop)
        })
    }

    pub fn find(&self, id: HashedId8) -> Result<Option<Certified>, FileError> {
        let query = "SELECT certificate, attestation FROM tickets WHERE id = ?1";
        self.0.read(|db| {
            db.row(query, values![&id.0[..]])?
                .map(|row| row.certified(0))
                .transpose()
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
        let query = "SELECT certificate, attestation FROM tickets ORDER BY rowid DESC LIMIT ?1";
        self.0.read(|db| {
            db.visit(query, values![most], &mut |row| {
                row.certified(0).map(&mut visit)
            })
        })
    }

    /// Whether a ticket's request left a tag. It tells nothing of the owner, so it is not recorded.
    pub(crate) fn has_tag(&self, ticket: HashedId8) -> Result<bool, FileError> {
        let query = "SELECT count(*) FROM ticket_tags WHERE ticket = ?1";
        Ok(self.0.read(|db| db.number(query, values![&ticket.0[..]]))? > 0)
    }

    /// The tag of a ticket's request. No tag leaves this store without a record of that.
    pub(crate) fn look_up_tag(
        &self,
        ticket: HashedId8,
        time: Time64,
    ) -> Result<Option<KeyTag>, FileError> {
        self.0.write(|db| {
            let record = values![time.to_unix_micros(), &ticket.0[..]];
            db.execute("INSERT INTO ticket_lookups VALUES (?1, ?2)", record)?;
            let row = db.row(
                "SELECT tag FROM ticket_tags WHERE ticket = ?1",
                values![&ticket.0[..]],
            )?;
            row.map(|row| row.array(0)).transpose()
        })
    }

    /// The tickets of these tags. A tag that has none yet, because its request is under way, will get none.
    pub(crate) fn bar(&self, tags: &[KeyTag]) -> Result<Vec<Certificate>, FileError> {
        self.0.write(|db| {
            let mut tickets = Vec::new();
            for tag in tags {
                let tag = values![&tag[..]];
                db.execute("INSERT INTO ticket_tags VALUES (?1, NULL) ON CONFLICT DO NOTHING", tag)?;
                let query = "SELECT certificate FROM ticket_tags JOIN tickets ON ticket = id WHERE tag = ?1";
                for row in db.rows(query, tag)? {
                    tickets.push(row.decoded(0, Certificate::decode)?);
                }
            }
            Ok(tickets)
        })
    }

    /// When which ticket's owner was looked up, the earliest first.
    pub(crate) fn lookups(&self) -> Result<Vec<(Time64, HashedId8)>, FileError> {
        self.0.read(|db| {
            let rows = db.rows(
                "SELECT time, ticket FROM ticket_lookups ORDER BY rowid",
                &[],
            )?;
            (rows.iter())
                .map(|row| {
                    Ok((
                        Time64::from_unix_micros(row.integer(0)?),
                        HashedId8(row.array(1)?),
                    ))
                })
                .collect()
        })
    }
}
