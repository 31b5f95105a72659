//! Migrating files under several suites in one reading.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use postroad_capture::{Merged, MergedItem, Unread};
use postroad_files::{AtomicFile, FileError};
use postroad_station::{SenderConfig, Suite};
use postroad_wire::Time64;

use super::{Error, Migrated, Migration, Radio, Settings};

/// Frames read ahead of the one being signed.
const READ_AHEAD: usize = 16;
/// How soon a wish to stop is noticed while a pipe is silent.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Each suite holds its own tickets and its own memory of repeats.
const MAX_SUITES: usize = 16;

/// What to migrate, and how.
#[derive(Clone, Debug)]
pub struct Request {
    captures: Vec<PathBuf>,
    suites: Vec<Suite>,
    /// The time of a first message that has none.
    now: Time64,
    /// By default that of the first message's network.
    pub radio: Option<Radio>,
    /// By default that of each message's network, or the sidelink's.
    pub mtu: Option<usize>,
    /// By default that of the radio.
    pub key_margin: Option<Duration>,
    pub sender: SenderConfig,
}

/// What happens on the way.
#[derive(Debug)]
pub enum Progress {
    /// The frame of this number is being signed.
    Frame(u64),
    Warning(FileError),
}

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("give at least one capture and one suite")]
    Empty,
    #[error("--suite names {0} suites; give at most {MAX_SUITES} in one run")]
    TooManySuites(usize),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("cannot start a thread: {0}")]
    Thread(std::io::Error),
    #[error("interrupted")]
    Interrupted,
}

impl Request {
    /// A suite that is named twice counts once.
    pub fn new(captures: &[PathBuf], named: &[Suite], now: Time64) -> Result<Self, RequestError> {
        let mut suites = Vec::new();
        for suite in named {
            if !suites.contains(suite) {
                suites.push(*suite);
            }
        }
        if captures.is_empty() || suites.is_empty() {
            return Err(RequestError::Empty);
        }
        if suites.len() > MAX_SUITES {
            return Err(RequestError::TooManySuites(suites.len()));
        }
        Ok(Self {
            captures: captures.to_vec(),
            suites,
            now,
            radio: None,
            mtu: None,
            key_margin: None,
            sender: SenderConfig::default(),
        })
    }

    /// There is at least one.
    pub fn captures(&self) -> &[PathBuf] {
        &self.captures
    }

    /// There is at least one.
    pub fn suites(&self) -> &[Suite] {
        &self.suites
    }

    /// Writes each suite's capture into its file, and leaves committing those to the caller.
    pub fn run(
        &self,
        outputs: Vec<AtomicFile>,
        cancel: &AtomicBool,
        progress: impl FnMut(Progress),
    ) -> Result<Vec<Migrated<AtomicFile>>, RequestError> {
        let runs = self.suites.iter().zip(outputs);
        let runs = runs.map(|(&suite, output)| self.start(suite, output));
        let mut runs = runs.collect::<Result<Vec<_>, _>>()?;
        let unread = self.sign_anew(&mut runs, cancel, progress)?;

        let first = &self.captures[0];
        let finish = |run: Run| {
            let migrated = run.migration.finish();
            let mut migrated = migrated.map_err(|error| file_error(error, first, &run.written))?;
            if migrated.summary.after.messages == 0 {
                let problem = "there is no V2X message with a readable payload to migrate; postroad inspect shows what there is";
                return Err(FileError::new(first, problem).into());
            }
            migrated.summary.unread = unread.clone();
            Ok(migrated)
        };
        runs.into_iter().map(finish).collect()
    }

    fn start(&self, suite: Suite, output: AtomicFile) -> Result<Run, FileError> {
        let written = output.path().to_owned();
        let settings = Settings {
            suite,
            mtu: self.mtu,
            key_margin: self.key_margin,
            sender: self.sender.clone(),
        };
        let mut migration = Migration::new(settings, output, self.now)
            .map_err(|error| file_error(error, &self.captures[0], &written))?;
        if let Some(radio) = self.radio {
            migration = migration.on_radio(radio);
        }
        Ok(Run { migration, written })
    }

    /// Reads on another thread, since Ctrl-C does not end a read from a silent pipe. Gives what was not read.
    fn sign_anew(
        &self,
        runs: &mut [Run],
        cancel: &AtomicBool,
        mut progress: impl FnMut(Progress),
    ) -> Result<Unread, RequestError> {
        let mut merged = Merged::new(&self.captures);
        let (sender, items) = sync_channel(READ_AHEAD);
        let reader = std::thread::Builder::new().spawn(move || {
            let _ = merged.try_for_each(|item| sender.send(item).map_err(drop));
            merged.unread().clone()
        });
        let reader = reader.map_err(RequestError::Thread)?;
        loop {
            if cancel.load(Ordering::Relaxed) {
                return Err(RequestError::Interrupted);
            }
            match items.recv_timeout(POLL_INTERVAL) {
                Ok(MergedItem::Frame(file, frame)) => {
                    progress(Progress::Frame(frame.number));
                    for run in runs.iter_mut() {
                        let added = run.migration.add(&frame);
                        added.map_err(|error| file_error(error, &file, &run.written))?;
                    }
                }
                Ok(MergedItem::Warning(warning)) => progress(Progress::Warning(warning)),
                Ok(MergedItem::Failure(error)) => return Err(error.into()),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(reader
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

/// The migration to one suite.
struct Run {
    migration: Migration<AtomicFile>,
    written: PathBuf,
}

/// Names the output if writing failed, and otherwise the input.
fn file_error(error: Error, read: &Path, written: &Path) -> FileError {
    match error {
        Error::Write(error) => FileError::writing(written, &error),
        error => FileError::new(read, error),
    }
}
