//! The name under which a run is kept.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use postroad_files::{FileError, open};
use postroad_model::device::Device;
use sha2::{Digest, Sha256};

use crate::Scenario;

pub(super) const KEY_DIGITS: usize = 32;

/// Makes keys, and reads each file that scenarios name only once.
#[derive(Default)]
pub(super) struct Keys {
    contents: BTreeMap<PathBuf, String>,
}

impl Keys {
    /// Files count by content, so that an edited trace is run again and a moved one is not.
    pub fn of(&mut self, scenario: &Scenario) -> Result<String, FileError> {
        let mut decisive = Scenario {
            name: String::new(),
            threads: None,
            ..scenario.clone()
        };
        for (_, path) in decisive.files_mut() {
            *path = self.content(path)?.into();
        }
        if let Some(device) = decisive
            .device
            .as_mut()
            .filter(|device| !Device::is_built_in(device))
        {
            *device = self.content(Path::new(device))?;
        }
        let mut hash = Sha256::new_with_prefix(env!("CARGO_PKG_VERSION"));
        hash.update(serde_json::to_vec(&decisive).unwrap_or_default());
        Ok(digits(hash))
    }

    fn content(&mut self, path: &Path) -> Result<String, FileError> {
        if let Some(known) = self.contents.get(path) {
            return Ok(known.clone());
        }
        let mut hash = Sha256::new();
        if path.is_dir() {
            for file in crate::mobility::tables_in(path)? {
                hash.update(self.content(&file)?);
            }
        } else {
            // Before opening it, since that waits for a pipe's writer.
            if path == Path::new("-") || (path.exists() && !path.is_file()) {
                return Err(FileError::new(
                    path,
                    "a sweep reads this many times, so it must be an ordinary file",
                ));
            }
            let mut file = open(path)?;
            let mut block = vec![0; 64 << 10];
            while let count @ 1.. = file
                .read(&mut block)
                .map_err(|error| FileError::reading(path, &error))?
            {
                hash.update(&block[..count]);
            }
        }
        Ok(self
            .contents
            .entry(path.to_owned())
            .or_insert(digits(hash))
            .clone())
    }
}

fn digits(hash: Sha256) -> String {
    hash.finalize()[..KEY_DIGITS / 2]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
