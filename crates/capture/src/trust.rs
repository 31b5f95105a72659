//! Fills a trust store from the files and folders that the user names.

use crate::{Body, Capture, Format};
use postroad_files::FileError;
use postroad_station::{Finding, Material, TrustStore};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Real configurations have tens of items. More is a log of messages, named by mistake.
const MAX_ITEMS_IN_A_FILE: usize = 10_000;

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

/// Loads certificates, attestations and lists, raw or as hex lines, in any order.
///
/// Fails if a file cannot be opened, or if one that is named is not trust material at all. A
/// folder's subfolders are left alone, so that nothing becomes an anchor by lying nearby.
pub fn load_trust(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Trust, FileError> {
    let (mut encoded, mut warnings, mut first_path) = (Vec::new(), Vec::new(), None);
    for path in paths {
        let path = path.as_ref();
        first_path.get_or_insert_with(|| path.to_owned());
        if path.is_dir() {
            read_folder(path, &mut encoded, &mut warnings)?;
        } else {
            encoded.extend(read_file(path, &mut warnings)?);
        }
    }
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
    if let Some(path) = first_path.filter(|_| !store.has_anchor()) {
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
        let effect = match self.finding.material {
            Material::List { .. } => "is not applied",
            _ => "grants nothing",
        };
        Some(self.remark(format_args!(
            "{effect} ({}): {rejection}",
            rejection.reason()
        )))
    }
}

fn read_folder(
    folder: &Path,
    encoded: &mut Vec<Encoded>,
    warnings: &mut Vec<FileError>,
) -> Result<(), FileError> {
    let list = || {
        fs::read_dir(folder)?
            .map(|entry| Ok(entry?.path()))
            .collect::<io::Result<Vec<_>>>()
    };
    let mut paths = list().map_err(|error| FileError::reading(folder, &error))?;
    paths.retain(|path| {
        !path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    });
    paths.sort();
    for path in paths {
        if !path.is_file() {
            warnings.push(FileError::new(
                path,
                "passed over: only the folder's own files are read",
            ));
            continue;
        }
        match read_file(&path, warnings) {
            Ok(items) => encoded.extend(items),
            // It may be the revocation list.
            Err(error) if error.io_kind.is_some() => return Err(error),
            Err(mut error) => {
                error.message.insert_str(0, "passed over: ");
                warnings.push(error);
            }
        }
    }
    Ok(())
}

fn read_file(path: &Path, warnings: &mut Vec<FileError>) -> Result<Vec<Encoded>, FileError> {
    let mut capture = Capture::open(path)?;
    if matches!(capture.format(), Format::Pcap | Format::Pcapng) {
        return Err(FileError::new(
            path,
            "it is a capture, and nothing heard on the air is taken on trust",
        ));
    }
    let mut items = Vec::new();
    for frame in capture.by_ref() {
        let frame = frame?;
        let (Body::Certificate(bytes) | Body::Attestation(bytes) | Body::Secured(bytes)) =
            frame.body
        else {
            return Err(FileError::new(
                path,
                "not a certificate, attestation or list",
            ));
        };
        if items.len() == MAX_ITEMS_IN_A_FILE {
            return Err(FileError::new(
                path,
                format_args!("more than {MAX_ITEMS_IN_A_FILE} items; is it the right file?"),
            ));
        }
        items.push(Encoded {
            path: path.to_owned(),
            line: frame.line,
            bytes,
        });
    }
    warnings.extend(capture.warnings());
    Ok(items)
}
