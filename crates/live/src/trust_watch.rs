//! Noticing that the trust configuration has changed on disk.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use postroad_capture::{Trust, load_trust};
use postroad_files::FileError;

pub(crate) struct TrustWatch {
    paths: Vec<PathBuf>,
    loaded: Stamps,
    seen: Stamps,
}

type Stamps = Vec<(PathBuf, u64, Option<SystemTime>)>;

impl TrustWatch {
    pub fn load(paths: Vec<PathBuf>) -> Result<(Self, Trust), FileError> {
        let stamps = stamps(&paths);
        let trust = load_trust(&paths)?;
        Ok((
            Self {
                paths,
                loaded: stamps.clone(),
                seen: stamps,
            },
            trust,
        ))
    }

    /// Loads anew once the files have changed and then stayed the same for one poll, so that a
    /// copy in progress is not taken for the new configuration.
    pub fn poll(&mut self) -> Option<Result<Trust, FileError>> {
        let previous = std::mem::replace(&mut self.seen, stamps(&self.paths));
        (self.seen == previous && self.seen != self.loaded).then(|| {
            self.loaded = previous;
            load_trust(&self.paths)
        })
    }
}

fn stamps(paths: &[PathBuf]) -> Stamps {
    let files = paths.iter().flat_map(|path| match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![path.clone()],
    });
    let stamp = |path: PathBuf| {
        fs::metadata(&path)
            .ok()
            .map(|file| (path, file.len(), file.modified().ok()))
    };
    let mut stamps: Stamps = files.filter_map(stamp).collect();
    stamps.sort();
    stamps
}
