//! Temporary files, for readers that take a path.

use std::fs;
use std::path::{Path, PathBuf};

/// A folder's files, by their paths inside it.
pub type Files = Vec<(PathBuf, Vec<u8>)>;

/// A temporary folder, which is removed when this is dropped.
pub struct Scratch {
    pub folder: tempfile::TempDir,
    /// The file that it was made with, or else the folder.
    pub path: PathBuf,
}

impl Scratch {
    pub fn new(name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let mut scratch = Self::with_files(&[]);
        scratch.path = scratch.add(name, bytes);
        scratch
    }

    pub fn with_files(files: &[(PathBuf, Vec<u8>)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().to_owned();
        let scratch = Self { folder, path };
        for (name, bytes) in files {
            scratch.add(name, bytes);
        }
        scratch
    }

    pub fn add(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }
}

/// Sorted, so that an input names the same file in every run.
pub fn files_under(root: &Path) -> Files {
    let mut files = Files::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                folders.push(path);
            } else {
                let name = path.strip_prefix(root).unwrap().to_owned();
                files.push((name, fs::read(&path).unwrap()));
            }
        }
    }
    files.sort();
    files
}

/// A sample that a crate keeps of what users have stored.
pub fn kept_sample(crate_name: &str, sample: &str) -> Files {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates");
    files_under(&crates.join(crate_name).join("tests/samples").join(sample))
}
