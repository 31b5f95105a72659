//! A file is written beside its place and then renamed, so nobody sees half of it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::FileError;
use crate::unfinished::Unfinished;

/// Writes a file, replacing one of that name.
pub fn write_atomic(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), FileError> {
    let mut file = AtomicFile::create(path)?;
    file.fill(bytes.as_ref())?;
    file.commit()
}

/// What to do about a file that already has the name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Replace,
    Refuse,
}

/// A buffered writer whose file appears on [`commit`](Self::commit). Dropped earlier, it leaves nothing.
#[derive(Debug)]
pub struct AtomicFile {
    writer: BufWriter<File>,
    /// `None` for a pipe or a device, which is written directly: renaming over it would destroy it.
    staged: Option<Staged>,
    path: PathBuf,
}

/// A complete file under a temporary name.
#[derive(Debug)]
pub(crate) struct Staged {
    pub temporary: TempPath,
    /// The file's place, with symbolic links followed.
    pub target: PathBuf,
    pub existing: Existing,
}

impl AtomicFile {
    /// Starts a file that will replace one of that name.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::public(path, Existing::Replace)
    }

    /// Starts a file with the usual permissions, or those of the file that it replaces.
    pub fn public(path: impl AsRef<Path>, existing: Existing) -> Result<Self, FileError> {
        let path = path.as_ref();
        Self::start(path, existing, false).map_err(|error| FileError::writing(path, &error))
    }

    /// Starts a file that only its owner may read, from its first byte on.
    pub fn private(path: impl AsRef<Path>, existing: Existing) -> Result<Self, FileError> {
        let path = path.as_ref();
        Self::start(path, existing, true).map_err(|error| FileError::writing(path, &error))
    }

    fn start(path: &Path, existing: Existing, private: bool) -> io::Result<Self> {
        let old = fs::metadata(path).ok();
        let (file, staged) = match &old {
            Some(old) if old.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Some(_) if existing == Existing::Refuse => {
                return Err(io::ErrorKind::AlreadyExists.into());
            }
            Some(old) if !old.is_file() => (File::options().write(true).open(path)?, None),
            Some(old) if old.permissions().readonly() => {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            _ => {
                let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
                let (file, temporary) =
                    temporary_beside(&target, private, &mut Unfinished::lock())?;
                if let (Some(old), false) = (old, private) {
                    file.set_permissions(old.permissions())?;
                }
                (
                    file,
                    Some(Staged {
                        temporary,
                        target,
                        existing,
                    }),
                )
            }
        };
        // A buffer would keep a copy of a secret that nobody wipes.
        let capacity = if private { 0 } else { 64 << 10 };
        Ok(Self {
            writer: BufWriter::with_capacity(capacity, file),
            staged,
            path: path.to_owned(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Puts the file in its place, durably.
    pub fn commit(self) -> Result<(), FileError> {
        let path = self.path.clone();
        match self.close()? {
            Some(staged) => staged
                .publish()
                .map_err(|error| FileError::writing(path, &error)),
            None => Ok(()),
        }
    }

    pub(crate) fn close(mut self) -> Result<Option<Staged>, FileError> {
        let mut written = self.writer.flush();
        if self.staged.is_some() {
            written = written.and_then(|()| self.writer.get_ref().sync_all());
        }
        written.map_err(|error| FileError::writing(&self.path, &error))?;
        Ok(self.staged)
    }

    pub(crate) fn fill(&mut self, bytes: &[u8]) -> Result<(), FileError> {
        self.write_all(bytes)
            .map_err(|error| FileError::writing(&self.path, &error))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl Staged {
    pub fn publish(self) -> io::Result<()> {
        match self.existing {
            Existing::Replace => self.temporary.persist(&self.target)?,
            Existing::Refuse => self.temporary.persist_noclobber(&self.target)?,
        }
        // The new name survives a power cut only once its folder is on disk. Not every system can do that.
        let _ = File::open(folder_of(&self.target)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

pub(crate) fn temporary_beside(
    target: &Path,
    private: bool,
    unfinished: &mut Unfinished,
) -> io::Result<(File, TempPath)> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if private { 0o600 } else { 0o666 });
    #[cfg(not(unix))]
    let _ = private;
    make_beside(target, unfinished, |path| options.open(path))
}

/// A file's content under a second, temporary name. The file stays, so readers never miss it.
pub(crate) fn backup_of(target: &Path, unfinished: &mut Unfinished) -> io::Result<TempPath> {
    if let Ok(((), link)) = make_beside(target, unfinished, |path| fs::hard_link(target, path)) {
        return Ok(link);
    }
    // Memory sticks and some network drives have no links.
    let (_, copy) = temporary_beside(target, true, unfinished)?;
    fs::copy(target, &copy)?;
    Ok(copy)
}

fn make_beside<T>(
    target: &Path,
    unfinished: &mut Unfinished,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    let made = tempfile::Builder::new()
        .prefix(unfinished.prefix_in(folder_of(target)))
        .suffix(".tmp")
        .make_in(folder_of(target), make)?;
    Ok(made.into_parts())
}
