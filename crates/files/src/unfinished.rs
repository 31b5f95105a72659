//! What to remove if a signal ends the process, when no destructor runs.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// Tells this process's temporary files from those of others. Process ids repeat across containers.
static PREFIX: LazyLock<String> =
    LazyLock::new(|| format!(".postroad-{:08x}-", RandomState::new().hash_one(0) as u32));

/// `None` unless asked for, so that the lists do not grow in someone else's program.
static FOLDERS: Mutex<Option<Folders>> = Mutex::new(None);

#[derive(Default)]
struct Folders {
    written_to: BTreeSet<PathBuf>,
    made: BTreeSet<PathBuf>,
}

/// Starts to note where temporary files and new folders are, for [`remove_unfinished_and`].
pub fn track_unfinished() {
    Unfinished::lock().0.get_or_insert_default();
}

/// Waits for any set that is being committed, removes temporary files and the empty folders made
/// for them, and calls `exit` before another thread can make more.
pub fn remove_unfinished_and<T>(exit: impl FnOnce() -> T) -> T {
    let unfinished = Unfinished::lock();
    if let Some(folders) = &*unfinished.0 {
        let entries = folders.written_to.iter().flat_map(fs::read_dir).flatten();
        // Nobody is left to act on a failure here.
        for entry in entries.flatten() {
            if entry.file_name().to_string_lossy().starts_with(&*PREFIX) {
                let _ = fs::remove_file(entry.path());
            }
        }
        for folder in folders.made.iter().rev() {
            let _ = fs::remove_dir(folder);
        }
    }
    exit()
}

/// While one exists, [`remove_unfinished_and`] waits.
pub(crate) struct Unfinished(MutexGuard<'static, Option<Folders>>);

impl Unfinished {
    pub fn lock() -> Self {
        Self(FOLDERS.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// How to start the name of a temporary file in a folder.
    pub fn prefix_in(&mut self, folder: &Path) -> &'static str {
        if let Some(folders) = &mut *self.0 {
            folders.written_to.insert(folder.to_owned());
        }
        &PREFIX
    }

    pub fn note_made(&mut self, folder: &Path) {
        if let Some(folders) = &mut *self.0 {
            folders.made.insert(folder.to_owned());
        }
    }
}
