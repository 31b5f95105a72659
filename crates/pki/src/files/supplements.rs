//! What `tesla` and `+batch` put beside a ticket `NAME.oer`. docs/small-evidence.md gives the layouts.
//!
//! These are files of their own, so the first release still uses the ticket, as one of `partial` or `hybrid`.

use std::path::{Path, PathBuf};

use postroad_crypto::{PublicKey, Zeroizing};
use postroad_files::{
    FileError, OutputSet, check_format, parse_versioned_toml, read_bytes, read_document,
    write_atomic,
};
use postroad_station::Supplements;
use postroad_station::delayed_keys::{DelayedKeys, ReleaseRecord};
use postroad_wire::attestation::Attestation;
use postroad_wire::batch::BatchPath;
use postroad_wire::coer::{self, Problem, Reader, Writer};
use serde::{Deserialize, Serialize};

use super::{OBJECT_LIMIT, Passphrase, envelope, read_attestation};

const KEYS: &str = "tesla.key";
const COMMITTED: &str = "tesla.att";
const RECORD: &str = "released";
const PATH: &str = "path";

const MAGIC: &[u8] = b"POSTROAD-DELAYED-KEYS";
const KEYS_FORMAT: u8 = 1;
const RECORD_FORMAT: u32 = 1;
/// The longest ticket's keys take 1.35 MB.
const KEYS_LIMIT: u64 = 3 << 19;

/// The files that may lie beside one ticket.
#[derive(Debug, Clone)]
pub struct SupplementFiles {
    certificate: PathBuf,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RecordFile {
    #[serde(default)]
    format: u32,
    highest: Option<u32>,
    retired: bool,
}

impl SupplementFiles {
    /// Their extensions.
    pub const ALL: [&str; 4] = [COMMITTED, KEYS, RECORD, PATH];

    pub fn beside(certificate: &Path) -> Self {
        Self {
            certificate: certificate.to_owned(),
        }
    }

    pub fn has_delayed_keys(&self) -> bool {
        self.file(COMMITTED).exists()
    }

    pub fn has_path(&self) -> bool {
        self.file(PATH).exists()
    }

    /// The attestation with the commitment, if the ticket has delayed keys.
    pub fn committed(&self) -> Result<Option<Attestation>, FileError> {
        read_attestation(&self.file(COMMITTED))
    }

    /// `key` is the ticket's verification key.
    pub fn read(
        &self,
        key: &PublicKey,
        passphrase: Option<&Passphrase>,
    ) -> Result<Supplements, FileError> {
        let mut supplements = Supplements::default();
        if let Some(attestation) = self.committed()? {
            let path = self.file(KEYS);
            let mut keys =
                decode_keys(&path, &envelope::read(&path, KEYS_LIMIT)?, key, passphrase)?;
            if Some(keys.commitment()) != attestation.claims().commitment {
                let problem = format!(
                    "the keys are damaged, or are not those that {} commits to",
                    self.file(COMMITTED).display()
                );
                return Err(FileError::new(path, problem));
            }
            keys.record = self.record()?;
            supplements.delayed_keys = Some((keys, attestation));
        }
        if self.has_path() {
            let path = self.file(PATH);
            let decoded =
                BatchPath::decode(&read_bytes(&path, OBJECT_LIMIT)?).map_err(|error| {
                    FileError::new(
                        &path,
                        format_args!(
                            "not a batch path: {error}. The ticket works without this file"
                        ),
                    )
                })?;
            supplements.batch_path = Some(decoded);
        }
        Ok(supplements)
    }

    /// Adds the files to a set in the ticket's folder.
    pub fn add_to(
        &self,
        files: &mut OutputSet,
        supplements: &Supplements,
        passphrase: Option<&Passphrase>,
    ) -> Result<(), FileError> {
        if let Some((keys, attestation)) = &supplements.delayed_keys {
            let bytes = envelope::close(
                &self.file(KEYS),
                (MAGIC, KEYS_FORMAT),
                &encode_keys(keys),
                passphrase,
            )?;
            files.add_private(self.name(KEYS), &*bytes)?;
            // Readers look for the attestation, so it appears after its keys.
            files.add(self.name(COMMITTED), attestation.as_bytes())?;
        }
        match &supplements.batch_path {
            Some(path) => files.add(self.name(PATH), path.encode()),
            None => {
                // A path from before the commitment would leave it out.
                files.retire(self.name(PATH));
                Ok(())
            }
        }
    }

    pub fn store_path(&self, path: &BatchPath) -> Result<(), FileError> {
        write_atomic(self.file(PATH), path.encode())
    }

    /// A ticket that has no record has released no key.
    pub fn record(&self) -> Result<ReleaseRecord, FileError> {
        let path = self.file(RECORD);
        if !path.exists() {
            return Ok(ReleaseRecord::default());
        }
        let file: RecordFile = parse_versioned_toml(&path, &read_document(&path)?, RECORD_FORMAT)?;
        Ok(ReleaseRecord {
            highest: file.highest,
            is_retired: file.retired,
        })
    }

    /// Adds to the stored record, which another process may have taken further, and never takes it back.
    pub fn store_record(&self, record: ReleaseRecord) -> Result<(), FileError> {
        let stored = self.record()?;
        let file = RecordFile {
            format: RECORD_FORMAT,
            highest: record.highest.max(stored.highest),
            retired: record.is_retired || stored.is_retired,
        };
        let text = toml::to_string(&file).expect("a record is numbers and a flag");
        write_atomic(self.file(RECORD), text)
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.certificate.with_extension(extension)
    }

    fn name(&self, extension: &str) -> PathBuf {
        self.file(extension).file_name().unwrap_or_default().into()
    }
}

/// The leaves are stored with the secret, since making them again would take as long as making the ticket.
fn encode_keys(keys: &DelayedKeys) -> Zeroizing<Vec<u8>> {
    let leaves = Vec::from_iter(keys.leaves());
    let mut writer = Writer::with_capacity(64 + leaves.as_flattened().len());
    writer.preamble([keys.prompt]);
    writer.u8(keys.commitment().depth);
    writer.u32(keys.segments().start);
    writer.octets(leaves.as_flattened());
    writer.bytes(&**keys.secret());
    writer.into_bytes().into()
}

fn decode_keys(
    path: &Path,
    bytes: &[u8],
    key: &PublicKey,
    passphrase: Option<&Passphrase>,
) -> Result<DelayedKeys, FileError> {
    let Some([format, rest @ ..]) = bytes.strip_prefix(MAGIC) else {
        return Err(FileError::new(path, "not a file of delayed keys"));
    };
    check_format(path, (*format).into(), KEYS_FORMAT.into())?;
    if bytes.len() as u64 > KEYS_LIMIT {
        return Err(FileError::new(
            path,
            format_args!("larger than the limit of {KEYS_LIMIT} bytes"),
        ));
    }
    let read = |reader: &mut Reader<'_>| {
        let [prompt] = reader.preamble("delayed keys")?;
        let depth = reader.u8("depth")?;
        let first_segment = reader.u32("first segment")?;
        let (leaves, _) = reader.octets("leaves")?.as_chunks();
        let secret = Zeroizing::new(reader.array("secret")?);
        let keys = DelayedKeys::from_leaves(secret, key, depth, first_segment, leaves);
        let mut keys = keys.ok_or_else(|| reader.error("leaves", Problem::OutOfRange))?;
        keys.prompt = prompt;
        Ok(keys)
    };
    coer::decode(
        "delayed keys",
        &envelope::open(path, rest, passphrase)?,
        read,
    )
    .map_err(|error| FileError::new(path, format_args!("the key file is damaged: {error}")))
}
