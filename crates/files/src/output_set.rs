use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempPath;

use crate::atomic::{Staged, backup_of, temporary_beside};
use crate::unfinished::Unfinished;
use crate::{AtomicFile, Existing, FileError};

/// Files in one folder that appear together on [`commit`](Self::commit), or not at all.
///
/// Only the names given are touched; whatever else the folder holds stays. Dropped without a commit, the set
/// removes its temporary files and the folders that it made. Make it before long work, so that a folder that
/// cannot be written is reported at once.
#[derive(Debug)]
pub struct OutputSet {
    folder: PathBuf,
    existing: Existing,
    staged: Vec<Staged>,
    retired: Vec<PathBuf>,
    made_folders: Vec<PathBuf>,
}

impl OutputSet {
    /// A set whose files replace those of the same names, as a report does.
    pub fn replacing(folder: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::start(folder.as_ref(), Existing::Replace)
    }

    /// A set that fails if one of its names is taken, as keys must.
    pub fn creating(folder: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::start(folder.as_ref(), Existing::Refuse)
    }

    fn start(folder: &Path, existing: Existing) -> Result<Self, FileError> {
        let mut set = Self {
            folder: folder.to_owned(),
            existing,
            staged: Vec::new(),
            retired: Vec::new(),
            made_folders: Vec::new(),
        };
        set.make_folder(folder)?;
        temporary_beside(&folder.join("probe"), true, &mut Unfinished::lock())
            .map_err(|e| FileError::writing(folder, &e))?;
        Ok(set)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Adds a file. `name` is relative to the folder and may lead through subfolders (`trust/root.oer`).
    pub fn add(
        &mut self,
        name: impl AsRef<Path>,
        bytes: impl AsRef<[u8]>,
    ) -> Result<(), FileError> {
        let mut file = self.stream(name)?;
        file.fill(bytes.as_ref())?;
        self.adopt(file)
    }

    /// Adds a file that only its owner may read.
    pub fn add_private(
        &mut self,
        name: impl AsRef<Path>,
        bytes: impl AsRef<[u8]>,
    ) -> Result<(), FileError> {
        let mut file = AtomicFile::private(self.place(name.as_ref())?, self.existing)?;
        file.fill(bytes.as_ref())?;
        self.adopt(file)
    }

    /// Starts a file too large for memory. Write to it, then hand it to [`adopt`](Self::adopt).
    pub fn stream(&mut self, name: impl AsRef<Path>) -> Result<AtomicFile, FileError> {
        AtomicFile::public(self.place(name.as_ref())?, self.existing)
    }

    /// Makes a fully written file, in this folder or anywhere else, part of the set.
    pub fn adopt(&mut self, file: AtomicFile) -> Result<(), FileError> {
        let path = file.path().to_owned();
        let Some(staged) = file.close()? else {
            return Ok(());
        };
        if self.staged.iter().any(|other| {
            other.temporary.parent() == staged.temporary.parent()
                && other.target.file_name() == staged.target.file_name()
        }) {
            return Err(FileError::new(
                path,
                "two outputs would share this name; choose another for one",
            ));
        }
        self.staged.push(staged);
        Ok(())
    }

    /// Has the commit delete a file that an earlier run wrote and this one does not, if it is there.
    pub fn retire(&mut self, name: impl AsRef<Path>) {
        self.retired.push(self.folder.join(name));
    }

    /// Puts every file in its place. If one fails, those before it are taken back.
    pub fn commit(mut self) -> Result<(), FileError> {
        // Held throughout, so that a signal cannot end the process with half of the set in place.
        let mut unfinished = Unfinished::lock();
        let mut placed = Vec::new();
        for staged in std::mem::take(&mut self.staged) {
            let target = staged.target.clone();
            match publish_keeping_old(staged, &mut unfinished) {
                Ok(old) => placed.push((target, old)),
                Err(error) => {
                    placed
                        .into_iter()
                        .rev()
                        .for_each(|(target, old)| take_back(&target, old));
                    return Err(FileError::writing(target, &error));
                }
            }
        }
        for path in &self.retired {
            // The new files are in place, so a leftover is no reason to fail.
            let _ = fs::remove_file(path);
        }
        self.made_folders.clear();
        Ok(())
    }

    fn place(&mut self, name: &Path) -> Result<PathBuf, FileError> {
        let path = self.folder.join(name);
        if let Some(parent) = path.parent() {
            self.make_folder(parent)?;
        }
        Ok(path)
    }

    fn make_folder(&mut self, folder: &Path) -> Result<(), FileError> {
        let is_missing = |path: &&Path| !path.as_os_str().is_empty() && !path.exists();
        let missing: Vec<_> = folder.ancestors().take_while(is_missing).collect();
        let mut unfinished = Unfinished::lock();
        for folder in missing.into_iter().rev() {
            unfinished.note_made(folder);
            self.made_folders.push(folder.to_owned());
        }
        fs::create_dir_all(folder).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => {
                FileError::writing(folder, &io::ErrorKind::NotADirectory.into())
            }
            _ => FileError::writing(folder, &error),
        })
    }
}

impl Drop for OutputSet {
    fn drop(&mut self) {
        self.staged.clear();
        for folder in self.made_folders.iter().rev() {
            // Fails, rightly, if someone has put a file there meanwhile.
            let _ = fs::remove_dir(folder);
        }
    }
}

/// Returns the file that was replaced, under a temporary name.
fn publish_keeping_old(
    staged: Staged,
    unfinished: &mut Unfinished,
) -> io::Result<Option<TempPath>> {
    if staged.existing == Existing::Refuse || !staged.target.is_file() {
        return staged.publish().map(|()| None);
    }
    let old = backup_of(&staged.target, unfinished)?;
    staged.publish().map(|()| Some(old))
}

fn take_back(target: &Path, old: Option<TempPath>) {
    match old {
        // If even this fails, the old content is better left under its temporary name than deleted.
        Some(old) => drop(old.persist(target).map_err(|failure| failure.path.keep())),
        None => drop(fs::remove_file(target)),
    }
}
