//! A PKI's databases and folders, and a vehicle's: kept samples with some damage, through the commands that read them.

use std::fs;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;

use postroad_pki::files::{PkiFolder, Role, TicketWriter};
use postroad_pki_service::lists::{ListKind, Publisher};
use postroad_pki_service::operator::{self, TicketIssuer};
use postroad_pki_service::{Duties, Endpoint, Maintainer, Server, Service, batches, now, overview};
use rusqlite::Connection;
use rusqlite::types::{Value, ValueRef};

use crate::input::{Input, explained, seed};
use crate::scratch::{Files, Scratch, kept_sample};

/// Each has `pki/`, a vehicle in `car/` and its tickets in `car-tickets/`. Their keys are fixed, so inputs keep their meaning.
static SAMPLES: LazyLock<[Files; 2]> =
    LazyLock::new(|| ["format-1-fleet", "format-1-us"].map(|it| kept_sample("pki-service", it)));

type Command = fn(&PkiFolder, &Path) -> Option<()>;
const COMMANDS: [Command; 6] = [list, issue_lists, issue_tickets, revoke, rotate, maintain];

pub fn run(input: &[u8]) -> bool {
    let input = &mut Input(input);
    let files = input.pick(&*SAMPLES);
    let command = input.pick(&COMMANDS);
    let scratch = Scratch::with_files(files);
    let mut databases = Vec::from_iter(files.iter().map(|(name, _)| name));
    databases.retain(|name| name.extension().is_some_and(|it| it == "sqlite"));
    for _ in 0..input.index(4) {
        match input.index(4) {
            // The file may be gone already.
            0 => drop(fs::remove_file(scratch.path.join(&input.pick(files).0))),
            1 => {
                let (name, bytes) = input.pick(files);
                scratch.add(name, input.damage(bytes));
            }
            // A database that an earlier step has damaged may refuse the change.
            _ => drop(damage_row(
                &scratch.path.join(input.pick(&databases)),
                input,
            )),
        }
    }
    let pki = explained(PkiFolder::open(scratch.path.join("pki")));
    pki.and_then(|pki| command(&pki, &scratch.path)).is_some()
}

/// Each changes one row to what it was, and leaves the fuzzer room for more.
pub fn seeds() -> Vec<Vec<u8>> {
    let script = |sample, command| seed(&[sample, command, 1, 2], [0; 40]);
    let scripts = |sample| (0..COMMANDS.len() as u8).map(move |command| script(sample, command));
    (0..2).flat_map(scripts).collect()
}

/// Changes one value, or deletes its row. Damage to the file's bytes seldom gets past SQLite to our readers.
fn damage_row(database: &Path, input: &mut Input<'_>) -> rusqlite::Result<()> {
    let connection = Connection::open(database)?;
    connection.execute_batch("PRAGMA foreign_keys = OFF; PRAGMA synchronous = OFF")?;
    let mut columns = connection.prepare(
        "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'",
    )?;
    let columns = columns.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let columns: Vec<(String, String)> = columns.collect::<Result<_, _>>()?;
    if columns.is_empty() {
        return Ok(());
    }
    let (table, column) = input.pick(&columns);
    let chosen = format!(
        "(SELECT {column} FROM {table} LIMIT 1 OFFSET {})",
        input.index(4)
    );
    let [is_deleted, is_null, ..] = input.flags();
    if is_deleted {
        return connection.execute_batch(&format!("DELETE FROM {table} WHERE {column} = {chosen}"));
    }
    let value = connection.query_row(&format!("SELECT {chosen}"), [], |row| {
        Ok(match row.get_ref(0)? {
            _ if is_null => Value::Null,
            ValueRef::Integer(number) => Value::Integer(input.number_or(number as u64) as i64),
            ValueRef::Blob(bytes) => Value::Blob(input.damage(bytes)),
            ValueRef::Text(text) => {
                Value::Text(String::from_utf8_lossy(&input.damage(text)).into())
            }
            ValueRef::Null | ValueRef::Real(_) => Value::Blob(input.counted().into()),
        })
    })?;
    let update = format!("UPDATE {table} SET {column} = ?1 WHERE {column} IS {chosen}");
    connection.execute(&update, [value]).map(drop)
}

fn list(pki: &PkiFolder, _: &Path) -> Option<()> {
    let are_read = [
        explained(overview::authorities(pki, now())).is_some(),
        explained(overview::lists(pki, now())).is_some(),
        explained(overview::vehicles(pki, now())).is_some(),
        explained(overview::tickets(pki, now())).is_some(),
        explained(overview::owner_lookups(pki)).is_some(),
    ];
    (!are_read.contains(&false)).then_some(())
}

fn issue_lists(pki: &PkiFolder, _: &Path) -> Option<()> {
    let publisher = explained(Publisher::open(pki, None))?;
    let issued =
        ListKind::of_any_profile().filter_map(|it| explained(publisher.issue(it, &[], now())));
    (issued.count() > 0).then_some(())
}

fn issue_tickets(pki: &PkiFolder, folder: &Path) -> Option<()> {
    explained(batches::seal_waiting(pki, None, 1, now()));
    let settings = pki.settings();
    let issuer = explained(TicketIssuer::new(
        pki,
        settings,
        settings.ticket_keys(),
        None,
        now(),
    ))?;
    let mut writer = TicketWriter::new(folder.join("new"), None).unwrap();
    explained(issuer.issue(1, &mut writer, &AtomicBool::new(false), |_, _| ())).map(drop)
}

fn revoke(pki: &PkiFolder, folder: &Path) -> Option<()> {
    let ticket = folder.join("car-tickets/0.oer");
    let (owners, _) = explained(operator::revoke_owner(pki, ticket.to_str()?, None, now()))?;
    assert!(!owners.is_empty());
    Some(())
}

fn rotate(pki: &PkiFolder, _: &Path) -> Option<()> {
    explained(operator::rotate(
        pki,
        Role::Authorisation,
        None,
        None,
        now(),
    ))
    .map(drop)
}

/// The vehicle updates its trust and gets a ticket. It speaks to this service, whichever address its settings have.
fn maintain(pki: &PkiFolder, folder: &Path) -> Option<()> {
    let service = explained(Service::open(pki.clone(), Duties::Both, None))?;
    let server = Server::start(service, (Ipv4Addr::LOCALHOST, 0).into(), None).unwrap();
    let url = server.url();
    let mut maintainer = Maintainer::new(folder.join("car"), move |_| Endpoint::new(&url, None));
    maintainer.tickets = Some(folder.join("car-tickets"));
    maintainer.stock = 4;
    let round = maintainer.round(&AtomicBool::new(false));
    round.failure.is_none().then_some(())
}
