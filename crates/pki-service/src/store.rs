//! A PKI's state: one SQLite database for each authority, so that neither holds the other's knowledge.

mod database;
mod revocations;
mod tickets;
mod vehicles;

pub(crate) use revocations::RevocationStore;
pub use tickets::TicketStore;
pub use vehicles::VehicleStore;

use postroad_station::Certified;
use postroad_wire::attestation::Attestation;
use postroad_wire::{Certificate, DecodeError};
use rusqlite::Row;
use rusqlite::types::Type;

/// Reads a column that holds COER.
fn decoded<T>(
    row: &Row<'_>,
    column: usize,
    decode: impl FnOnce(&[u8]) -> Result<T, DecodeError>,
) -> rusqlite::Result<T> {
    decode(&row.get::<_, Vec<u8>>(column)?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Blob, error.into())
    })
}

fn optional<T>(
    row: &Row<'_>,
    column: usize,
    decode: impl FnOnce(&[u8]) -> Result<T, DecodeError>,
) -> rusqlite::Result<Option<T>> {
    (row.get_ref(column)?.data_type() != Type::Null)
        .then(|| decoded(row, column, decode))
        .transpose()
}

/// Reads a certificate from `column`, and any attestation from the next.
fn certified(row: &Row<'_>, column: usize) -> rusqlite::Result<Certified> {
    let attestation = optional(row, column + 1, Attestation::decode)?;
    Ok(Certified {
        certificate: decoded(row, column, Certificate::decode)?,
        attestation,
    })
}
