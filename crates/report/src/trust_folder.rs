//! The trust files that a simulation and a migration leave beside their capture.

use std::path::Path;

use postroad_files::{FileError, OutputSet};

pub(crate) const TRUST_FOLDER: &str = "trust";

/// Trust files that only some suites have. Left from another suite's run, they would confuse `verify`.
const ATTESTATIONS: [&str; 2] = ["root.att", "authorisation.att"];

/// Replaces an earlier run's trust files, if there are any to put in their place.
pub fn add_trust_files(
    trust_files: &[(String, Vec<u8>)],
    files: &mut OutputSet,
) -> Result<(), FileError> {
    let trust = Path::new(TRUST_FOLDER);
    for (name, bytes) in trust_files {
        files.add(trust.join(name), bytes)?;
    }
    for name in ATTESTATIONS {
        let mut written = trust_files.iter().map(|(written, _)| written);
        if !trust_files.is_empty() && written.all(|written| written != name) {
            files.retire(trust.join(name));
        }
    }
    Ok(())
}

/// Refuses trust files that lack `own_file`, which an earlier run would have left beside them: a PKI's have the
/// same names.
pub(crate) fn refuse_foreign(
    folder: &Path,
    own_file: &str,
    problem: &str,
) -> Result<(), FileError> {
    let trust = folder.join(TRUST_FOLDER);
    let is_used = trust
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_some());
    match is_used && !folder.join(own_file).exists() {
        true => Err(FileError::new(trust, problem)),
        false => Ok(()),
    }
}
