//! The folder of finished runs.

use std::fs;
use std::path::{Path, PathBuf};

use postroad_files::{FileError, check_format, read_bytes, write_atomic};
use serde::Deserialize;

use super::key::KEY_DIGITS;
use super::{Cell, FORMAT, Finished, Plan};

/// With the most distance bins, a run takes under a megabyte.
const LARGEST_RUN_BYTES: u64 = 16 << 20;

#[derive(Deserialize)]
struct Version {
    format: u32,
}

/// A folder of finished runs, one JSON file each. Several sweeps and processes may share it.
#[derive(Debug, Clone)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// The folder is made when the first run is saved.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self {
            folder: folder.as_ref().to_owned(),
        }
    }

    pub fn save(&self, finished: &Finished) -> Result<(), FileError> {
        let path = self.path(&finished.key)?;
        fs::create_dir_all(&self.folder)
            .map_err(|error| FileError::writing(&self.folder, &error))?;
        write_atomic(
            &path,
            serde_json::to_vec(finished).map_err(|error| FileError::new(&path, error))?,
        )
    }

    /// The run kept under `key`. A damaged one counts as missing, since running it again mends it.
    pub fn load(&self, key: &str) -> Result<Option<Finished>, FileError> {
        let path = self.path(key)?;
        if !path.exists() {
            return Ok(None);
        }
        let bytes = read_bytes(&path, LARGEST_RUN_BYTES)?;
        if let Ok(Version { format }) = serde_json::from_slice(&bytes) {
            check_format(&path, format, FORMAT)?;
        }
        Ok(serde_json::from_slice(&bytes)
            .ok()
            .filter(|finished: &Finished| finished.key == key))
    }

    /// The cells that are still to run. Of several with the same settings, only the first.
    pub fn pending<'a>(&self, plan: &'a Plan) -> Result<Vec<&'a Cell>, FileError> {
        let mut seen = std::collections::BTreeSet::new();
        let mut pending = Vec::new();
        for cell in &plan.cells {
            if seen.insert(&cell.key) && self.load(&cell.key)?.is_none() {
                pending.push(cell);
            }
        }
        Ok(pending)
    }

    /// Keys come back from other machines, and must not lead out of the folder.
    fn path(&self, key: &str) -> Result<PathBuf, FileError> {
        match key.len() == KEY_DIGITS && key.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            true => Ok(self.folder.join(format!("{key}.json"))),
            false => Err(FileError::new(
                &self.folder,
                format_args!("{key:?} is not the key of a run"),
            )),
        }
    }
}
