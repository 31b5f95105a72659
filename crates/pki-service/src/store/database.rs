//! A database with a schema version, whose writes are durable when they return.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use std::{fs, io};

use postroad_files::{FileError, check_format};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

const SCHEMA_VERSION: u32 = 1;
/// A command may have to wait for a running service, or for another that is signing with SLH-DSA.
const PATIENCE: Duration = Duration::from_secs(30);
/// Bounds how long the first writer of a batch waits.
const MAX_BATCH: usize = 64;

#[derive(Debug)]
pub(super) struct Database {
    path: PathBuf,
    /// Its own connection, so that reading never waits for the disk.
    reader: Mutex<Connection>,
    writer: Mutex<Writer>,
    queued_writers: AtomicUsize,
}

/// Writers that queue up share one transaction, and so one wait for the disk.
#[derive(Debug)]
struct Writer {
    connection: Connection,
    batch_len: usize,
    committed: Arc<OnceLock<Result<(), FileError>>>,
}

impl Database {
    /// Opens `state/NAME.sqlite` in a PKI's folder, and makes it with `schema` if it is new.
    pub fn open(folder: &Path, name: &str, schema: &str) -> Result<Self, FileError> {
        let path = folder.join("state").join(name).with_extension("sqlite");
        create_private_folder(&folder.join("state"))?;
        let fault = |error| fault(&path, error);
        let mut connection = connect(&path).map_err(fault)?;
        check_format(
            &path,
            prepare(&mut connection, schema).map_err(fault)?,
            SCHEMA_VERSION,
        )?;
        let reader = Mutex::new(connect(&path).map_err(fault)?);
        let writer = Mutex::new(Writer {
            connection,
            batch_len: 0,
            committed: Arc::default(),
        });
        Ok(Self {
            path,
            reader,
            writer,
            queued_writers: AtomicUsize::new(0),
        })
    }

    pub fn read<T>(
        &self,
        query: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, FileError> {
        query(&lock(&self.reader)).map_err(|error| fault(&self.path, error))
    }

    pub fn count(&self, table: &'static str) -> Result<u64, FileError> {
        let query = format!("SELECT count(*) FROM {table}");
        let count = self.read(|db| db.query_row(&query, [], |row| row.get(0)));
        count.map(i64::unsigned_abs)
    }

    /// Makes all of `change` or none of it, and returns once that is on disk.
    pub fn write<T>(
        &self,
        change: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, FileError> {
        self.queued_writers.fetch_add(1, Ordering::SeqCst);
        let mut writer = lock(&self.writer);
        let is_last = self.queued_writers.fetch_sub(1, Ordering::SeqCst) == 1;
        let result = writer
            .apply(change)
            .map_err(|error| fault(&self.path, error));
        let committed = Arc::clone(&writer.committed);
        // A failure may have rolled back the whole transaction, so it ends the batch too.
        if is_last || result.is_err() || writer.batch_len >= MAX_BATCH {
            let outcome = writer.commit().map_err(|error| {
                result
                    .as_ref()
                    .err()
                    .cloned()
                    .unwrap_or(fault(&self.path, error))
            });
            committed.get_or_init(|| outcome);
        }
        drop(writer);
        committed.wait().clone().and(result)
    }
}

impl Writer {
    fn apply<T>(
        &mut self,
        change: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        self.batch_len += 1;
        if self.batch_len == 1 {
            self.connection.execute_batch("BEGIN IMMEDIATE")?;
        }
        let savepoint = self.connection.savepoint()?;
        let value = change(&savepoint)?;
        savepoint.commit().map(|()| value)
    }

    fn commit(&mut self) -> rusqlite::Result<()> {
        (self.batch_len, self.committed) = (0, Arc::default());
        let committed = self.connection.execute_batch("COMMIT");
        if !self.connection.is_autocommit() {
            self.connection.execute_batch("ROLLBACK")?;
        }
        committed
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
    Ok(connection)
}

/// Returns the schema's version.
fn prepare(connection: &mut Connection, schema: &str) -> rusqlite::Result<u32> {
    let version = |connection: &Connection| {
        connection.pragma_query_value(None, "user_version", |row| row.get(0))
    };
    if version(connection)? == 0 {
        // Of two processes that switch at once, one is told at once that the file is busy. The other's switch lasts.
        let _ = connection.pragma_update(None, "journal_mode", "WAL");
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if version(&transaction)? == 0 {
            transaction.execute_batch(schema)?;
            transaction.pragma_update(None, "user_version", SCHEMA_VERSION)?;
        }
        transaction.commit()?;
    }
    version(connection)
}

/// Who is enrolled is nobody else's business.
fn create_private_folder(path: &Path) -> Result<(), FileError> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(path)
        .map_err(|error| FileError::writing(path, &error))
}

fn fault(path: &Path, error: rusqlite::Error) -> FileError {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => FileError::writing(path, &io::ErrorKind::StorageFull.into()),
        Some(ErrorCode::SystemIoFailure | ErrorCode::CannotOpen) => FileError::new(
            path,
            format_args!("cannot use the database: {error}; is the disk full or read-only?"),
        ),
        _ => FileError::new(path, format_args!("cannot use the database: {error}")),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
