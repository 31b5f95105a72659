//! Fills a trust store from the files and folders that the user names.

use postroad_capture::{Body, Capture, Format};
use postroad_files::FileError;
use postroad_station::{Finding, Material, Rejection, TrustStore};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Of all files together. Real configurations have tens of items and some kilobytes; far more is a
/// log of messages, named by mistake.
const MAX_ITEMS: usize = 10_000;
const MAX_BYTES: usize = 16 << 20;

/// A trust store, and what became of everything that was offered to it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Trust {
    pub store: TrustStore,
    pub items: Vec<TrustItem>,
    /// What was passed over or grants nothing. Show these to the user.
    pub warnings: Vec<FileError>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TrustItem {
    pub path: PathBuf,
    pub line: Option<u64>,
    pub finding: Finding,
}

struct Encoded {
    path: PathBuf,
    line: Option<u64>,
    bytes: Vec<u8>,
}

/// What has been read so far.
#[derive(Default)]
struct Collection {
    encoded: Vec<Encoded>,
    warnings: Vec<FileError>,
    /// Of files that were then passed over too, so that all reading is bounded.
    items_read: usize,
    bytes_read: usize,
}

/// Loads certificates, attestations and lists, raw or as hex lines, in any order.
///
/// Fails if a file cannot be opened, if one that is named is not trust material at all, or beyond
/// 10,000 items or 16 MiB in all. A folder's subfolders are left alone, so that nothing becomes an
/// anchor by lying nearby.
pub fn load_trust(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Trust, FileError> {
    let mut collection = Collection::default();
    let mut first_path = None;
    for path in paths {
        let path = path.as_ref();
        first_path.get_or_insert_with(|| path.to_owned());
        if path.is_dir() {
            collection.add_folder(path)?;
        } else {
            collection.add_file(path)?;
        }
    }
    let Collection {
        encoded,
        mut warnings,
        ..
    } = collection;
    let mut store = TrustStore::new();
    let findings = store.add_all(encoded.iter().map(|item| item.bytes.as_slice()));
    let items: Vec<_> = encoded
        .into_iter()
        .zip(findings)
        .map(|(Encoded { path, line, .. }, finding)| TrustItem {
            path,
            line,
            finding,
        })
        .collect();
    warnings.extend(items.iter().filter_map(TrustItem::warning));
    if !store.has_anchor()
        && let Some(path) = first_path
    {
        warnings.push(FileError::new(
            path,
            "no self-signed certificate was given, so nothing can be accepted",
        ));
    }
    Ok(Trust {
        store,
        items,
        warnings,
    })
}

impl TrustItem {
    /// A remark about this item, with its file and line.
    pub fn remark(&self, message: impl std::fmt::Display) -> FileError {
        match self.line {
            Some(line) => FileError::at_line(&self.path, line, message),
            None => FileError::new(&self.path, message),
        }
    }

    fn warning(&self) -> Option<FileError> {
        let rejection = self.finding.result.as_ref().err()?;
        let effect = match (self.finding.material, rejection) {
            (Material::List { .. } | Material::BatchList { .. }, _) => "is not applied",
            (_, Rejection::UnprovenImplicit(_)) => "is kept, but not proven",
            _ => "grants nothing",
        };
        Some(self.remark(format_args!(
            "{effect} ({}): {rejection}",
            rejection.reason()
        )))
    }
}

impl Collection {
    fn add_folder(&mut self, folder: &Path) -> Result<(), FileError> {
        for path in visible_entries(folder)? {
            if !path.is_file() {
                let remark = "passed over: only the folder's own files are read";
                self.warnings.push(FileError::new(path, remark));
                continue;
            }
            match self.add_file(&path) {
                Ok(()) => {}
                // What was not read may be the revocation list.
                Err(error) if error.io_kind.is_some() || self.is_overfull() => return Err(error),
                Err(mut error) => {
                    error.message.insert_str(0, "passed over: ");
                    self.warnings.push(error);
                }
            }
        }
        Ok(())
    }

    /// Adds all of the file, or nothing.
    fn add_file(&mut self, path: &Path) -> Result<(), FileError> {
        let mut capture = Capture::open(path)?;
        if !matches!(capture.format(), Format::HexLines | Format::Raw) {
            let problem = "it is a capture, and nothing heard on the air is taken on trust";
            return Err(FileError::new(path, problem));
        }
        let mut items = Vec::new();
        for frame in capture.by_ref() {
            let frame = frame?;
            let (Body::Certificate(bytes)
            | Body::Attestation(bytes)
            | Body::Batch(bytes)
            | Body::Secured(bytes)) = frame.body
            else {
                return Err(FileError::new(
                    path,
                    "not a certificate, attestation or list",
                ));
            };
            self.items_read += 1;
            self.bytes_read += bytes.len();
            if self.is_overfull() {
                let limits = format!("{MAX_ITEMS} items or {} MiB", MAX_BYTES >> 20);
                let problem = format!(
                    "with this file there are more than {limits} to trust; is it the right one?"
                );
                return Err(FileError::new(path, problem));
            }
            items.push(Encoded {
                path: path.to_owned(),
                line: frame.line,
                bytes,
            });
        }
        self.encoded.extend(items);
        self.warnings.extend(capture.warnings());
        Ok(())
    }

    fn is_overfull(&self) -> bool {
        self.items_read > MAX_ITEMS || self.bytes_read > MAX_BYTES
    }
}

/// In the order of their names.
fn visible_entries(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let list = || {
        fs::read_dir(folder)?
            .take(MAX_ITEMS + 1)
            .map(|entry| Ok(entry?.path()))
            .collect::<io::Result<Vec<_>>>()
    };
    let mut paths = list().map_err(|error| FileError::reading(folder, &error))?;
    if paths.len() > MAX_ITEMS {
        let problem = format!("more than {MAX_ITEMS} files to trust; is it the right folder?");
        return Err(FileError::new(folder, problem));
    }
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    paths.retain(|path| !path.file_name().is_some_and(is_hidden));
    paths.sort();
    Ok(paths)
}
