//! What the registration authority remembers: who asked for how many tickets. It holds none that it can read.
//!
//! For each ticket it keeps a random tag, which the certificate authority keeps with the ticket. The two databases
//! together tell a ticket's owner, and neither does alone.

use std::ops::{Range, RangeInclusive};

use postroad_crypto::Zeroizing;
use postroad_files::FileError;
use postroad_pki::enrolment::scms::{Accepted, FileName};
use postroad_pki::files::PkiFolder;
use postroad_station::encryption::SessionKey;
use postroad_wire::Time64;
use postroad_wire::scms::Pdu;

use super::{ChainId, random_id};
use crate::store::database::{Database, Schema};
use crate::store::session::{Fault, Result as Outcome, Row, Session, Value, values};
use crate::store::tickets::KeyTag;

pub(super) const SCHEMA: Schema = Schema {
    name: "registration",
    definition: "
        CREATE TABLE IF NOT EXISTS chains (
            id BLOB PRIMARY KEY, vehicle BLOB NOT NULL, first_period INTEGER NOT NULL,
            last_period INTEGER NOT NULL, most_tickets INTEGER NOT NULL, revoked INTEGER NOT NULL
        ) STRICT, WITHOUT ROWID;
        CREATE INDEX IF NOT EXISTS chains_by_vehicle ON chains (vehicle);
        CREATE UNIQUE INDEX IF NOT EXISTS chains_in_use ON chains (vehicle) WHERE revoked = 0;
        CREATE TABLE IF NOT EXISTS requests (
            hash BLOB PRIMARY KEY, chain BLOB NOT NULL, last_period INTEGER NOT NULL, content BLOB NOT NULL, key BLOB
        ) STRICT, WITHOUT ROWID;
        CREATE INDEX IF NOT EXISTS requests_by_chain ON requests (chain);
        CREATE TABLE IF NOT EXISTS allotments (
            chain BLOB, period INTEGER, request BLOB, first_index INTEGER NOT NULL, count INTEGER NOT NULL,
            download BLOB, PRIMARY KEY (chain, period, request)
        ) STRICT, WITHOUT ROWID;
        CREATE TABLE IF NOT EXISTS chain_tags (
            tag BLOB PRIMARY KEY, chain BLOB NOT NULL, period INTEGER NOT NULL
        ) STRICT, WITHOUT ROWID;
        CREATE INDEX IF NOT EXISTS chain_tags_by_chain ON chain_tags (chain);
        CREATE TABLE IF NOT EXISTS chain_lookups (time INTEGER NOT NULL, vehicle BLOB NOT NULL) STRICT;
    ",
    tables: &["chains", "requests", "allotments", "chain_tags", "chain_lookups"],
};

const CHAIN: &str = "id, first_period, chains.last_period, most_tickets";
/// A ticket's owner can be found for this many periods after its own.
const TAG_PERIODS: u16 = 15;

#[derive(Debug)]
pub(crate) struct RegistrationStore(Database);

/// A vehicle's chain of linkage seeds. It has one, and gets a new one only if it is revoked and registered anew.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Chain {
    pub id: ChainId,
    pub first_period: u16,
    pub last_period: u16,
    /// In any one period.
    pub most_tickets: u8,
}

/// What a request is to get, as far as its vehicle's quota goes.
#[derive(Debug, Clone)]
pub(crate) struct Demand {
    pub periods: RangeInclusive<u16>,
    pub per_period: u8,
    /// For one period, over all of the vehicle's requests.
    pub quota: u8,
}

/// The tickets of one request in one period.
#[derive(Debug)]
pub(crate) struct Allotment {
    pub chain: Chain,
    pub accepted: Accepted,
    pub indices: Range<u8>,
    /// The answer, once the tickets are made. Making them again would give two tickets one linkage value.
    pub download: Option<Vec<u8>>,
}

impl RegistrationStore {
    pub fn open(pki: &PkiFolder) -> Result<Self, FileError> {
        Database::open(pki, &SCHEMA).map(Self)
    }

    /// The chain that a vehicle has in use. A new one starts with `period`.
    pub fn chain_of(&self, vehicle: &[u8], period: u16) -> Result<Chain, FileError> {
        self.0.write(|db| {
            db.execute(
                "INSERT INTO chains VALUES (?1, ?2, ?3, ?3, 0, 0) ON CONFLICT DO NOTHING",
                values![&random_id()[..], vehicle, u32::from(period)],
            )?;
            let query = format!("SELECT {CHAIN} FROM chains WHERE vehicle = ?1 AND revoked = 0");
            let row = db.row(&query, values![vehicle])?;
            chain(&row.ok_or(Fault::Other("the vehicle was revoked just now".into()))?)
        })
    }

    /// Sets tickets aside for a request, and returns the first period that has any. `None` if the quota leaves none,
    /// or if the chain is revoked. A request that is sent twice gets the same answer, and no more tickets.
    pub fn allot(
        &self,
        chain_id: &ChainId,
        accepted: &Accepted,
        demand: &Demand,
        present: u16,
    ) -> Result<Option<u16>, FileError> {
        let id = &chain_id[..];
        let hash = &accepted.hash.0[..];
        self.0.write(|db| {
            // The lock makes a vehicle's requests, and its revocation, take turns on all replicas.
            let locked =
                format!("SELECT {CHAIN} FROM chains WHERE id = ?1 AND revoked = 0 FOR UPDATE");
            let Some(mut chain) = db
                .row(&locked, values![id])?
                .as_ref()
                .map(chain)
                .transpose()?
            else {
                return Ok(None);
            };
            let earlier =
                "SELECT period FROM allotments WHERE chain = ?1 AND request = ?2 ORDER BY period";
            if let Some(row) = db.row(earlier, values![id, hash])? {
                return row.integer(0).map(Some);
            }
            // Whoever passes a request on can change its hash without making it invalid. So such
            // copies are recognised by their content, or replaying one request would use up the vehicle's quota.
            let content = Pdu::TicketRequest(accepted.request.clone()).encode();
            let copies = "SELECT count(*) FROM requests WHERE chain = ?1 AND content = ?2";
            if db.number(copies, values![id, &content[..]])? > 0 {
                return Ok(None);
            }
            forget_before(db, id, present)?;
            // A period uses up its share of the count even if the quota leaves it fewer tickets.
            let mut wanted = accepted.request.most_tickets.unwrap_or(u32::MAX);
            let mut first = None;
            for period in demand
                .periods
                .clone()
                .filter(|it| *it >= chain.first_period)
            {
                let used = count_in(db, id, period)?;
                let share = wanted.min(demand.per_period.into());
                wanted -= share;
                let count = (share as u8).min(demand.quota.saturating_sub(used));
                if count > 0 {
                    db.execute(
                        "INSERT INTO allotments VALUES (?1, ?2, ?3, ?4, ?5, NULL)",
                        values![
                            id,
                            u32::from(period),
                            hash,
                            u32::from(used),
                            u32::from(count)
                        ],
                    )?;
                    first.get_or_insert(period);
                    chain.last_period = chain.last_period.max(period);
                    chain.most_tickets = chain.most_tickets.max(used + count);
                }
            }
            if first.is_some() {
                let key = accepted.key.as_ref().map(SessionKey::as_bytes);
                db.execute(
                    "INSERT INTO requests VALUES (?1, ?2, ?3, ?4, ?5)",
                    values![
                        hash,
                        id,
                        u32::from(*demand.periods.end()),
                        &content[..],
                        key
                    ],
                )?;
                db.execute(
                    "UPDATE chains SET last_period = ?2, most_tickets = ?3 WHERE id = ?1",
                    values![
                        id,
                        u32::from(chain.last_period),
                        u32::from(chain.most_tickets)
                    ],
                )?;
            }
            Ok(first)
        })
    }

    /// `None` unless the download is this vehicle's, under a chain that is not revoked.
    pub fn allotment(
        &self,
        vehicle: &[u8],
        name: FileName,
    ) -> Result<Option<Allotment>, FileError> {
        let query = format!(
            "SELECT {CHAIN}, content, key, first_index, count, download FROM requests
             JOIN chains ON requests.chain = id JOIN allotments ON allotments.chain = id AND request = hash
             WHERE hash = ?1 AND period = ?2 AND vehicle = ?3 AND revoked = 0"
        );
        let allotment = |row: Row| {
            let Pdu::TicketRequest(request) = row.decoded(4, Pdu::decode)? else {
                return Err(Fault::Other("a request is damaged".into()));
            };
            let key = match row.0.get(5) {
                Some(Value::Null) => None,
                _ => Some(SessionKey::Aes256(Zeroizing::new(row.array(5)?))),
            };
            let first: u8 = row.integer(6)?;
            Ok(Allotment {
                chain: chain(&row)?,
                accepted: Accepted {
                    hash: name.request,
                    request,
                    key,
                },
                indices: first..first.saturating_add(row.integer(7)?),
                download: row.optional(8, |bytes| Ok(bytes.to_vec()))?,
            })
        };
        let asked = values![&name.request.0[..], u32::from(name.period), vehicle];
        self.0
            .read(|db| db.row(&query, asked)?.map(allotment).transpose())
    }

    pub fn add_tags(&self, chain: &ChainId, period: u16, tags: &[KeyTag]) -> Result<(), FileError> {
        let insert = "INSERT INTO chain_tags VALUES (?1, ?2, ?3)";
        self.0.write(|db| {
            let row = |tag: &KeyTag| {
                db.execute(insert, values![&tag[..], &chain[..], u32::from(period)])
                    .map(drop)
            };
            tags.iter().try_for_each(row)
        })
    }

    /// Returns the download that counts, which is another if that was stored meanwhile.
    pub fn keep_download(
        &self,
        chain: &ChainId,
        name: FileName,
        download: &[u8],
    ) -> Result<Vec<u8>, FileError> {
        let row = values![
            &chain[..],
            u32::from(name.period),
            &name.request.0[..],
            download
        ];
        self.0.write(|db| {
            db.execute(
                "UPDATE allotments SET download = ?4 WHERE chain = ?1 AND period = ?2 AND request = ?3 AND download IS NULL",
                row,
            )?;
            let query = "SELECT download FROM allotments WHERE chain = ?1 AND period = ?2 AND request = ?3";
            let kept = db.row(query, &row[..3])?;
            Ok(kept.ok_or(Fault::Other("the period has passed".into()))?.blob(0)?.to_vec())
        })
    }

    /// The vehicle whose request had this tag. No vehicle leaves this store without a record of that.
    pub fn look_up_owner(&self, tag: &KeyTag, time: Time64) -> Result<Option<Vec<u8>>, FileError> {
        self.0.write(|db| {
            let query = "SELECT vehicle FROM chain_tags JOIN chains ON chain = id WHERE tag = ?1";
            let Some(row) = db.row(query, values![&tag[..]])? else {
                return Ok(None);
            };
            let record = values![time.to_unix_micros(), row.blob(0)?];
            db.execute("INSERT INTO chain_lookups VALUES (?1, ?2)", record)?;
            Ok(Some(row.blob(0)?.to_vec()))
        })
    }

    pub fn lookups(&self) -> Result<Vec<(Time64, Vec<u8>)>, FileError> {
        let lookup = |row: &Row| {
            Ok((
                Time64::from_unix_micros(row.integer(0)?),
                row.blob(1)?.to_vec(),
            ))
        };
        let query = "SELECT time, vehicle FROM chain_lookups ORDER BY rowid";
        self.0
            .read(|db| db.rows(query, &[])?.iter().map(lookup).collect())
    }

    /// Ends a vehicle's chain. Returns every chain with tickets that the vehicle has had, since an earlier revocation
    /// may have failed before it published their seeds.
    pub fn revoke(&self, vehicle: &[u8]) -> Result<Vec<Chain>, FileError> {
        self.0.write(|db| {
            db.execute(
                "UPDATE chains SET revoked = 1 WHERE vehicle = ?1",
                values![vehicle],
            )?;
            let query =
                format!("SELECT {CHAIN} FROM chains WHERE vehicle = ?1 AND most_tickets > 0");
            db.rows(&query, values![vehicle])?
                .iter()
                .map(chain)
                .collect()
        })
    }

    /// The tags of a vehicle's tickets from `period` on.
    pub fn tags_of(&self, vehicle: &[u8], period: u16) -> Result<Vec<KeyTag>, FileError> {
        let query = "SELECT tag FROM chain_tags JOIN chains ON chain = id WHERE vehicle = ?1 AND period >= ?2";
        let asked = values![vehicle, u32::from(period)];
        self.0.read(|db| {
            db.rows(query, asked)?
                .iter()
                .map(|row| row.array(0))
                .collect()
        })
    }

    /// What counts against a vehicle's quota in `period`.
    pub fn tickets_in(&self, vehicle: &[u8], period: u16) -> Result<u32, FileError> {
        let query = "SELECT CAST(coalesce(sum(count), 0) AS BIGINT) FROM allotments JOIN chains ON chain = id
            WHERE vehicle = ?1 AND period = ?2";
        let count = self
            .0
            .read(|db| db.number(query, values![vehicle, u32::from(period)]))?;
        Ok(count.try_into().unwrap_or(u32::MAX))
    }
}

fn count_in(db: &mut dyn Session, chain: &[u8], period: u16) -> Outcome<u8> {
    let query = "SELECT CAST(coalesce(sum(count), 0) AS BIGINT) FROM allotments WHERE chain = ?1 AND period = ?2";
    let count = db.number(query, values![chain, u32::from(period)])?;
    Ok(count.try_into().unwrap_or(u8::MAX))
}

/// Expired downloads and their keys go. The last period's stay, for a replica whose clock is behind.
fn forget_before(db: &mut dyn Session, chain: &[u8], present: u16) -> Outcome<()> {
    let deletions = [
        ("DELETE FROM allotments WHERE chain = ?1 AND period < ?2", 1),
        (
            "DELETE FROM requests WHERE chain = ?1 AND last_period < ?2",
            1,
        ),
        (
            "DELETE FROM chain_tags WHERE chain = ?1 AND period < ?2",
            TAG_PERIODS,
        ),
    ];
    for (statement, periods_kept) in deletions {
        db.execute(
            statement,
            values![chain, u32::from(present.saturating_sub(periods_kept))],
        )?;
    }
    Ok(())
}

fn chain(row: &Row) -> Outcome<Chain> {
    Ok(Chain {
        id: row.array(0)?,
        first_period: row.integer(1)?,
        last_period: row.integer(2)?,
        most_tickets: row.integer(3)?,
    })
}
